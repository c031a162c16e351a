"""The sections that a study adds to a report."""
