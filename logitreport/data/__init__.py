"""A file or frame becomes clean, typed columns."""
