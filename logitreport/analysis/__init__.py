"""A fit becomes tidy frames, one module a question."""
