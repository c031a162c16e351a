"""A sample becomes a `Fit`, with one module for each estimator and each kind of variance."""
