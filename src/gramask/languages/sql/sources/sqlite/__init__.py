"""Reads a schema through SQLite itself."""
