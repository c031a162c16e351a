"""Tidy frames become figures."""
