"""Sets of code points, as sorted, disjoint, inclusive ranges."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from gramask._util import compile_budget
from gramask._util.compile_budget import built_once
from gramask._util.tenancy import memoised

Ranges: TypeAlias = tuple[tuple[int, int], ...]

MAX_CODE_POINT = 0x10FFFF
_LAST_CASED = 0x1FFFF
_UNITS_PER_SCAN = 20_000  # of every code point


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    ordered = sorted(ranges)
    compile_budget.spend(2 + len(ordered) // 2)
    for first, last in ordered:
        if not merged or first > merged[-1][1] + 1:
            merged.append((first, last))
        elif last > merged[-1][1]:
            merged[-1] = (merged[-1][0], last)
    return tuple(merged)


def negate(ranges: Ranges) -> Ranges:
    compile_budget.spend(len(ranges) // 8)
    gaps = []
    start = 0
    for first, last in ranges:
        if first > start:
            gaps.append((start, first - 1))
        start = last + 1
    if start <= MAX_CODE_POINT:
        gaps.append((start, MAX_CODE_POINT))
    return tuple(gaps)


def intersect(left: Ranges, right: Ranges) -> Ranges:
    return negate(union(negate(left) + negate(right)))


def contains(ranges: Ranges, code: int) -> bool:
    index = bisect_right(ranges, (code, MAX_CODE_POINT))
    return index > 0 and code <= ranges[index - 1][1]


def partition(sets: set[Ranges]) -> list[Ranges]:
    """Blocks of characters that none of the sets tells apart."""
    blocks = [ANY]
    for ranges in sorted(sets):
        sides = (ranges, negate(ranges))
        blocks = [part for b in blocks for side in sides if (part := intersect(b, side))]
    return blocks


def _spans(*pairs: str) -> Ranges:
    return union((ord(pair[0]), ord(pair[-1])) for pair in pairs)


ANY: Ranges = ((0, MAX_CODE_POINT),)
NOT_NEWLINE = negate(_spans("\n"))
NOT_LINE_END = negate(_spans("\n", "\r", "\u2028\u2029"))

POSIX = {
    "alnum": _spans("09", "AZ", "az"),
    "alpha": _spans("AZ", "az"),
    "ascii": _spans("\0\x7f"),
    "blank": _spans(" ", "\t"),
    "cntrl": _spans("\0\x1f", "\x7f"),
    "digit": _spans("09"),
    "graph": _spans("!~"),
    "lower": _spans("az"),
    "print": _spans(" ~"),
    "punct": _spans("!/", ":@", "[`", "{~"),
    "space": _spans("\t\r", " "),
    "upper": _spans("AZ"),
    "word": _spans("09", "AZ", "_", "az"),
    "xdigit": _spans("09", "AF", "af"),
}
_ASCII_SHORTHANDS = {"d": POSIX["digit"], "w": POSIX["word"], "s": POSIX["space"]}
_ECMA_SPACE = _spans("\t\r", "\u2000\u200a", *" \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff")


@built_once
def shorthand(letter: str, is_unicode: bool, is_ascii: bool) -> Ranges:
    r"""`\d`, `\w`, `\s` or a negation: Python's in either of its modes, else ECMA-262's."""
    if letter.isupper():
        return negate(shorthand(letter.lower(), is_unicode, is_ascii))
    if is_unicode:
        return _runs(match.span() for match in re.finditer(rf"\{letter}+", _characters()))
    return _ECMA_SPACE if letter == "s" and not is_ascii else _ASCII_SHORTHANDS[letter]


@memoised(256)
def unicode_property(name: str) -> Ranges | None:
    """A general category, script or binary property; None if there is none by that name."""
    import regex

    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_ &=:.-]{0,255}", name):
        return None
    compile_budget.spend(_UNITS_PER_SCAN)
    try:
        pattern = regex.compile(rf"\p{{{name}}}+")
    except regex.error:
        return None
    return _runs(match.span() for match in pattern.finditer(_characters()))


def fold_case(ranges: Ranges, is_ascii: bool) -> Ranges:
    """The set with every character that has the same simple case folding as one in it."""
    if is_ascii:
        cased, variants = _case_table(0x7F)
    elif not ranges or ranges[-1][1] < 0x80:
        cased, variants = _case_table(0x7F, "\u017f\u212a")  # the two that fold into ASCII
    else:
        cased, variants = _case_table(_LAST_CASED)
    found = list(ranges)
    for first, last in ranges:
        for code in cased[bisect_left(cased, first) : bisect_right(cased, last)]:
            found += variants[code]
    return union(found)


@built_once
def _case_table(last: int, extra: str = "") -> tuple[list[int], dict[int, list[tuple[int, int]]]]:
    groups: dict[str, list[tuple[int, int]]] = {}
    every = _characters(last)
    pages = (every[start : start + 256] for start in range(0, last, 256))
    for char in extra + "".join(page for page in pages if page.casefold() != page):
        folded = char.casefold()
        if len(folded) > 1:
            folded = char.lower()
        if folded != char and len(folded) == 1:
            groups.setdefault(folded, [(ord(folded), ord(folded))]).append((ord(char), ord(char)))
    variants = {code: group for group in groups.values() for code, _ in group}
    return sorted(variants), variants


def _characters(last: int = MAX_CODE_POINT) -> str:
    codes = np.arange(last + 1, dtype="<u4")
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def _runs(spans: Iterable[tuple[int, int]]) -> Ranges:
    return tuple((start, end - 1) for start, end in spans)
