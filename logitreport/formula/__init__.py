"""Turns R syntax into a replayable design, whose matrix formulaic builds."""
