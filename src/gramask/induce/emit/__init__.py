"""Writes the language and its report."""
