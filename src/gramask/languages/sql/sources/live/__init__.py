"""Reads a running database through its catalogue. Nothing here writes or ends a transaction."""
