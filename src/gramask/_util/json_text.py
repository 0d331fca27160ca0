"""Decodes JSON, and refuses a repeated key, which would drop a value."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any, TypeAlias

from gramask._core import count_colons

ParseFloat: TypeAlias = Callable[[str], Any]

_ESCAPED_COLON = re.compile(r"\\u003[aA]").search
_STRING_OR_BRACE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]')


class RepeatedKeyError(json.JSONDecodeError):
    pass


def repeated(key: str) -> str:
    return f"the key {key!r:.60} comes twice in one object; merge the two, or remove one"


@cache
def _decoder(parse_float: ParseFloat) -> json.JSONDecoder:
    return json.JSONDecoder(parse_float=parse_float)


def decode_json(text: str, parse_float: ParseFloat = float) -> Any:
    value = _decoder(parse_float).decode(text)
    _refuse_repeats(value, text, 0, len(text))
    return value


def decode_json_at(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, with exact numbers, and where it ends."""
    value, end = _decoder(Decimal).raw_decode(text, start)
    _refuse_repeats(value, text, start, end)
    return value, end


def _refuse_repeats(value: Any, text: str, start: int, end: int) -> None:
    # A dropped key takes its colon with it, and counting is much faster than scanning. Only an
    # escaped colon could make up for the loss.
    own = text[start:end]
    if count_colons(own) == count_colons(value) and not ("\\" in own and _ESCAPED_COLON(own)):
        return
    open_objects: list[set[str]] = []
    for token in _STRING_OR_BRACE.finditer(text, start, end):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_objects[-1]:
                raise RepeatedKeyError(repeated(key), text, token.start())
            open_objects[-1].add(key)


def json_fault(error: json.JSONDecodeError) -> str:
    """The decoder says what it expected; for the usual slips, say what it found."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "it is empty"
    if rest.startswith("```"):
        return "remove the Markdown fence around it"
    if rest.startswith(("//", "/*", "#")):
        return "remove this comment, or in a schema move it to a $comment"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "remove the trailing comma before this"
    return error.msg
