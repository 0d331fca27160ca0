"""Reads back the JSON that an output ends inside.

Other text may come before it, so the scan runs backwards. It stops at the bracket that it needs, or
at a place where an earlier scan left a note; so a long output is not read again for each member.
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator
from typing import Any

from gramask._util.tenancy import caches

# In reversed text, an escaped quote is one that a backslash follows. A lone quote is a cut string.
_BACKWARDS = re.compile(r'(:\s*)?("[^"]*(?:"\\[^"]*)*")(?!\\)|([\]}])|([\[{])|(,)|(")')
KEY, _CLOSER, OPENER, COMMA, _CUT = range(2, 7)
_FIRST_WINDOW = 128
_NOTED_ENDING = 32  # tells apart most outputs of one length
_BYTES_PER_CHARACTER = 8  # of an output, for its copy and what is noted of it

_notes = caches(1 / 32)


def _number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() else value


# Values as a reader sees them, and a text that is equal exactly for equal values.
decode = json.JSONDecoder(parse_float=_number).decode
identity = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def marks(output: str, end: int) -> Iterator[tuple[int, int, int]]:
    """The kind, start and end of each key, comma and opener of the open containers, last first.

    `end` is not inside a string.
    """
    depth, window = 0, _FIRST_WINDOW
    while True:
        low, high = max(end - window, 0), end
        for match in _BACKWARDS.finditer(output[low:high][::-1]):
            kind, start = match.lastindex or _CUT, high - match.end()
            if low and (kind == _CUT or start == low):
                break
            end = start
            if kind == _CLOSER:
                depth += 1
            elif depth:
                depth -= kind == OPENER
            elif kind != _CUT and (kind != KEY or match[1]):
                yield kind, start, high - match.start(kind)
        if not low:
            return
        window *= 2


def noted(output: str, end: int, topic: Hashable) -> Any:
    """What was noted of `output[:end]`, or None."""
    known = _notes().get(_key(output, end, topic))
    return known[1] if known and output.startswith(known[0]) else None


def note(output: str, end: int, topic: Hashable, value: object) -> None:
    notes = _notes()
    cost = min(_BYTES_PER_CHARACTER * end, notes.largest)
    notes.store(_key(output, end, topic), (output[:end], value), cost)


def _key(output: str, end: int, topic: Hashable) -> Hashable:
    return topic, end, output[max(end - _NOTED_ENDING, 0) : end]


def open_containers(output: str, count: int) -> tuple[int, list[str]]:
    """Where the innermost `count` open arrays and objects begin, and each up to the next."""
    texts: list[str] = []
    end = len(output)
    openers = (start for kind, start, _ in marks(output, end) if kind == OPENER)
    for _, start in zip(range(count), openers, strict=False):
        texts.append(output[start:end])
        end = start
    return end, texts[::-1]


def contents(text: str) -> Any:
    """What an open container holds so far. A key that awaits its value is last, with None."""
    text = text.rstrip().removesuffix(",")
    return decode(text + ("]" if text[0] == "[" else "null}" if text[-1] == ":" else "}"))
