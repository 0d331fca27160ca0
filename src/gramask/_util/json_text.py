"""Decodes JSON, and refuses a repeated key, which would drop a value."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any

_STRING_OR_BRACE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]')


class RepeatedKeyError(json.JSONDecodeError):
    pass


def repeated(key: str) -> str:
    return f"the key {key!r:.60} comes twice in one object; merge the two, or remove one"


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(members)
    if len(found) < len(members):
        raise KeyError
    return found


_EXACT = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal)
_ROUNDING = json.JSONDecoder(object_pairs_hook=_object)


def decode_json(text: str, exact: bool = False) -> Any:
    """If `exact`, a number with a point or an exponent is a `Decimal`."""
    try:
        return (_EXACT if exact else _ROUNDING).decode(text)
    except KeyError:
        raise _first_repeat(text, 0) from None


def decode_json_at(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, with exact numbers, and where it ends."""
    try:
        return _EXACT.raw_decode(text, start)
    except KeyError:
        raise _first_repeat(text, start) from None


def _first_repeat(text: str, start: int) -> RepeatedKeyError:
    """The decoder's hook is told no place, so the text is scanned again."""
    open_objects: list[set[str]] = []
    for token in _STRING_OR_BRACE.finditer(text, start):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_objects[-1]:
                return RepeatedKeyError(repeated(key), text, token.start())
            open_objects[-1].add(key)
    raise AssertionError("no key repeats")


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
