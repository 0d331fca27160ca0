"""Keeps keys and items apart while decoding, by looking back at the output."""
