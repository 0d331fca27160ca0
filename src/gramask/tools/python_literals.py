"""Rewrites Python's literals and keyword arguments as JSON."""

from __future__ import annotations

import re

from gramask.tools.python_notation import KEYWORD
from gramask.tools.styles import BLANKS, PYTHON_CONSTANTS

_SPACE = f"[{BLANKS}]*"
_STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'"""
_PIECE = re.compile(rf"""(?s)(?P<string>{_STRING})|[\w.+-]+|[^'"]""")
_QUOTE_OR_ESCAPE = re.compile(r'(?s)"|\\.')
_IN_JSON = {'"': '\\"', "\\'": "'"}
_FIRST_KEYWORD = re.compile(f"{_SPACE}({KEYWORD})=")
_FURTHER_KEYWORD = re.compile(f"{_SPACE},{_SPACE}({KEYWORD})=")


def literal_as_json(text: str, at: int) -> tuple[str, int | None]:
    """The literal at `at`, and its end if it has one. It may yet be malformed."""
    pieces: list[str] = []
    depth = 0
    while piece := _PIECE.match(text, at):
        at = piece.end()
        if piece.lastgroup:
            inside = _QUOTE_OR_ESCAPE.sub(lambda it: _IN_JSON.get(it[0], it[0]), piece[0][1:-1])
            pieces.append(f'"{inside}"')
        else:
            pieces.append(PYTHON_CONSTANTS.get(piece[0], piece[0]))
        depth += (piece[0] in ("[", "{")) - (piece[0] in ("]", "}"))
        if depth <= 0:
            return "".join(pieces), at
    return "", None


def keywords_as_json(text: str, at: int) -> tuple[str, int | None]:
    """The keyword arguments at `at` as an object, and their end if they have one."""
    members: list[str] = []
    while keyword := (_FURTHER_KEYWORD if members else _FIRST_KEYWORD).match(text, at):
        value, end = literal_as_json(text, keyword.end())
        if end is None:
            return "", None
        members.append('"{}":{}'.format(keyword[1].replace("\\", "\\\\"), value))
        at = end
    return "{" + ",".join(members) + "}", at
