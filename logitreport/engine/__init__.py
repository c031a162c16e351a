"""Fitting and likelihood inference, on arrays."""
