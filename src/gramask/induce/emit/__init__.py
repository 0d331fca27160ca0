"""Writes the rules of a `.lang` file."""
