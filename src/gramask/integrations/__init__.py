"""Masks in other people's decoding loops. Each module imports its host only when it is imported."""
