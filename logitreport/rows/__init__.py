"""Holds rows in blocks, and takes sums over them."""
