"""Opens files and frames, with one module for each format. A reader neither types nor checks."""
