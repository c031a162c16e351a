"""A document becomes a file."""
