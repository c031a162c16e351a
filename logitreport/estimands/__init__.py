"""A `Fit` becomes tidy frames, with one module for each question."""
