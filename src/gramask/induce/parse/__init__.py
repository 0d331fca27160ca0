"""Reads examples into tokens, statements and blocks."""
