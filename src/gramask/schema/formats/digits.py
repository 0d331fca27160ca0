"""A range of digit strings as a few simple patterns, for numbers, dates and times alike."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class DigitPattern(NamedTuple):
    """A prefix, one digit from `low` to `high`, and then `free` digits of any value."""

    prefix: str
    low: int
    high: int
    free: int


def digit_patterns(first: str, last: str) -> Iterator[DigitPattern]:
    """Disjoint patterns for the digit strings from `first` to `last`, which have one width."""
    width, start, end = len(first), int(first), int(last) + 1
    while start < end:
        # The largest round block that begins at `start`, as often as it fits before a carry.
        text = str(start).zfill(width)
        free = min(width - len(text.rstrip("0")), len(str(end - start)) - 1, width - 1)
        low = int(text[-free - 1])
        count = min(10 - low, (end - start) // 10**free)
        yield DigitPattern(text[: -free - 1], low, low + count - 1, free)
        start += count * 10**free
