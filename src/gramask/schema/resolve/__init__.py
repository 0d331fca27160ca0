"""Reads schema documents, and resolves their references."""
