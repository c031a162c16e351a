"""Reports inside Sphinx and MkDocs sites."""
