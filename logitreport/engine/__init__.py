"""Fits models and draws likelihood inference, on arrays alone."""
