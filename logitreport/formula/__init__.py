"""R syntax becomes a replayable design."""
