"""How SQLite compares and quotes names."""

from __future__ import annotations

import string

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """SQLite ignores the case of ASCII letters alone."""
    return name.translate(_LOWER)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
