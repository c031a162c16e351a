"""The blocks, number styles and sentences of a report."""
