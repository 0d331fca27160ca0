"""The code points cut into a few classes, and every spelling of each, listed in full."""

import json
from bisect import bisect_left, bisect_right
from functools import cache

import numpy as np

SINGLES = 'abeq0 "\\\né日😀'
_STARTS = sorted({0, ord("z") + 1} | {ord(c) + step for c in SINGLES for step in (0, 1)})
RANGES = list(zip(_STARTS, [start - 1 for start in _STARTS[1:]] + [0x10FFFF], strict=True))
ALL = frozenset(range(len(RANGES)))

SHORT = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
FORBIDDEN = "".join(map(chr, range(32))) + '"\\'


def class_of(char):
    return bisect_right(_STARTS, ord(char)) - 1


@cache
def _spellings(escaped):
    """Sorted spellings of all characters, in UTF-8 or as hex escapes, and their code points."""
    codes = np.r_[0:0xD800, 0xE000:0x110000]
    if not escaped:
        return [chr(code).encode() for code in codes.tolist()], codes
    spelled = [
        b"\\u%04x" % code if code < 0x80 else json.dumps(chr(code))[1:-1].encode()
        for code in codes.tolist()
    ]
    order = sorted(range(len(codes)), key=spelled.__getitem__)
    return [spelled[i] for i in order], codes[order]


@cache
def read(prefix, quoting):
    """The classes with a spelling that begins with `prefix`, and whether it is a whole one.

    `quoting` is None for plain UTF-8, or "full" or "minimal" for the inside of a JSON string.
    """
    escaped = quoting is not None and prefix[:1] == b"\\"
    if escaped and len(prefix) == 2 and chr(prefix[1]) in SHORT:
        return {class_of(SHORT[chr(prefix[1])])}, True
    if quoting and not escaped and chr(prefix[0]) in FORBIDDEN:
        return set(), False
    if escaped:
        prefix = prefix.translate(bytes.maketrans(b"ABCDEF", b"abcdef"))
    spelled, codes = _spellings(escaped)
    first = bisect_left(spelled, prefix)
    found = codes[first : bisect_left(spelled, prefix + b"\xff")]
    if escaped and quoting == "minimal":
        found = found[(found >= 0x80) | np.isin(found, [ord(c) for c in FORBIDDEN])]
    classes = set(np.unique(np.searchsorted(_STARTS, found, side="right") - 1).tolist())
    if prefix == b"\\":
        classes |= {class_of(char) for char in SHORT.values()} if escaped else set()
    return classes, len(found) > 0 and spelled[first] == prefix
