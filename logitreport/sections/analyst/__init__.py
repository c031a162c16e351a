"""The sections of the report for analysts."""
