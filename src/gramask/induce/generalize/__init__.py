"""Turns the statements of the examples into rules."""
