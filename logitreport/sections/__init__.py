"""Results become blocks, with one module for each section. Nothing here does statistics."""
