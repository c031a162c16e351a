"""From a spec to files on disk, and what has changed since they were written."""
