"""Fuzzes gramask's own parsers and its saved-file loader with atheris: `python -m tests.fuzz`."""
