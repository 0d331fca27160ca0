"""Reads the examples: by their tokens and brackets alone, or with a grammar that is given."""
