"""Where an output stands: in which value of JSON, or else in which word."""

from __future__ import annotations

import re
from typing import NamedTuple

WORD = rb"[\w\x80-\xff]"

_WORD_START = re.compile(rb"(?<!%s)%s" % (WORD, WORD))
_SCALARS = frozenset(b"0123456789+-.eE truefalsenull\t\r\n")
_TAIL = 40


class Place(NamedTuple):
    """JSON is found by its look, so that it may stand in a tool call or follow some prose."""

    unit: int = 0  # grows where a key or a value ends and, outside JSON, where a word begins
    path: tuple[bytes | int, ...] = ()  # the key or the index in each open container
    is_key: bool = False
    is_in_string: bool = False
    is_escaped: bool = False
    tail: bytes = b""  # of the text

    @property
    def field(self) -> str | None:
        """Such as `items[2].price`."""
        parts = (
            f"[{part}]" if isinstance(part, int) else f".{part.decode(errors='replace')}"
            for part in self.path
        )
        return "".join(parts).removeprefix(".") or None

    def after(self, data: bytes, reads_json: bool) -> Place:
        unit, path, is_key, is_in_string, is_escaped, tail = self
        text = tail + data
        for at, byte in enumerate(data, len(tail)):
            last = path[-1] if path else None
            if is_in_string and byte != 0x0A:
                is_in_string = is_escaped or byte != ord('"')
                is_escaped = not is_escaped and byte == ord("\\")
                if is_key and is_in_string and isinstance(last, bytes):
                    path = (*path[:-1], last + bytes([byte]))
            elif reads_json and byte in b"{[":
                is_key = byte == ord("{")
                unit, path = unit + 1, (*path, b"" if is_key else 0)
            elif last is None:
                unit += bool(_WORD_START.match(text, at))
            elif byte in b"}]":
                unit, path, is_key = unit + 1, path[:-1], False
            elif byte == ord(","):
                is_key = isinstance(last, bytes)
                unit, path = unit + 1, (*path[:-1], b"" if isinstance(last, bytes) else last + 1)
            elif byte == ord(":"):
                unit, is_key = unit + 1, False
            elif byte == ord('"'):
                is_in_string = True
            elif is_in_string or byte not in _SCALARS:  # it was no JSON after all
                unit, path, is_key, is_in_string, is_escaped = unit + 1, (), False, False, False
        return Place(unit, path, is_key, is_in_string, is_escaped, text[-_TAIL:])
