"""Exact, fast constrained decoding for language models."""
