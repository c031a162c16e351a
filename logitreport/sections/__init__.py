"""Results become blocks, one module a report section."""
