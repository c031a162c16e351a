"""Findings and verdicts, as codes with values."""
