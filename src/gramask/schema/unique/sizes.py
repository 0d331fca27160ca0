"""How many texts a regular node has. Keys and items that must differ can run out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TypeAlias

import numpy as np

from gramask import _core
from gramask._core import Node, chars, complement, describe, intersection, repeat, sequence
from gramask._util.tenancy import memoised
from gramask.errors import LimitError, UsageError
from gramask.schema.errors import TooComplexError
from gramask.schema.normalize.forms import UNBOUNDED

MOST_LISTED = 1024
ENDLESS = UNBOUNDED  # more than any output can use up

_MAX_STEPS = 100_000
_MAX_TRIES = 24
_ALPHABETS = (b"abcdefghijklmnopqrstuvwxyz", b"0123456789", b"ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_STOP = 256

# Every text; or, if there are more than `MOST_LISTED`, a number that is at most theirs.
Texts: TypeAlias = tuple[str, ...] | int


@memoised(512)
def texts_of(node: Node) -> Texts:
    if node.is_nothing:
        return ()
    least = _measure(node)[0]
    if least > MOST_LISTED:
        return least
    kind, _, arguments = describe(node)
    if kind in ("literal", "words"):
        return tuple(arguments if kind == "literal" else arguments[0])
    if _is_vast(node):
        return ENDLESS
    found = _search(node)
    return len(found) if len(found) > MOST_LISTED else tuple(found)


def size(texts: Texts) -> int:
    return texts if isinstance(texts, int) else len(texts)


@memoised(512)
def _measure(node: Node) -> tuple[int, int | None]:
    """A lower bound on the number of texts, and their length if all have the same."""
    kind, parts, arguments = describe(node)
    if kind == "empty":
        return 1, 0
    if kind in ("literal", "words"):
        texts = arguments if kind == "literal" else arguments[0]
        return len(texts), _same(list(map(len, texts)))
    if kind == "chars":
        return sum(last - first + 1 for first, last in arguments[0]), 1
    if kind not in ("choice", "sequence", "repeat"):
        return _measure_opaque(node, kind, parts), None
    counts, lengths = zip(*map(_measure, parts), strict=True)
    if kind == "choice":
        return max(counts), _same(list(lengths))
    if kind == "sequence":
        # With one part of free length, a text splits into the parts in just one way.
        fixed = [count for count, length in zip(counts, lengths, strict=True) if length is not None]
        free = [count for count, length in zip(counts, lengths, strict=True) if length is None]
        return min(math.prod(fixed) * max(free, default=1), ENDLESS), None if free else sum(lengths)
    (count,), (length,), (least, most) = counts, lengths, arguments
    if most is None and (count > 1 or not parts[0].is_nullable):
        return ENDLESS, None
    if not length:
        return count, None
    return min(count ** min(most, 31), ENDLESS), length * most if least == most else None


def _same(lengths: list[int | None]) -> int | None:
    return lengths[0] if len(set(lengths)) == 1 else None


def _measure_opaque(node: Node, kind: str, parts: list[Node]) -> int:
    if _excluded(node):
        return ENDLESS
    if kind == "intersection" and (removed := sum(map(_excluded, parts))):
        return max(_measure(intersection([p for p in parts if not _excluded(p)]))[0] - removed, 1)
    return 1


def _excluded(node: Node) -> int:
    """For all texts but some words, the number of those."""
    kind, parts, _ = describe(node)
    if kind != "complement":
        return 0
    kind, _, arguments = describe(parts[0])
    return len(arguments[0]) if kind == "words" else int(kind in ("literal", "empty"))


@cache
def _engine() -> _core.Engine:
    tokens = (*(bytes([byte]) for byte in range(_STOP)), b"<stop>")
    return _core.Engine(_core.Vocabulary(tokens, [_STOP], [_STOP]), 4 << 20, 50_000_000, 0)


def _start(node: Node, length: int) -> tuple[_core.Matcher, int]:
    """A matcher of the texts up to some length in bytes, this or more, of which there is one."""
    while length < _MAX_STEPS:
        try:
            return _core.Matcher(_engine(), node, [_STOP], length + 1), length
        except UsageError:
            length += length // 2
    raise _too_long()


def _next_bytes(matcher: _core.Matcher) -> tuple[bool, int]:
    """Whether the text may end, and the bytes that may follow as a set of bits."""
    mask = np.zeros((1, _STOP // 32 + 1), "<i4")
    matcher.fill_mask(mask)
    ends, onward = divmod(int.from_bytes(mask.tobytes(), "little"), 1 << _STOP)
    return bool(ends), onward


def _is_vast(node: Node) -> bool:
    """Whether one of its texts stays one with any long run of letters or digits put into it."""
    outside = complement(node)
    try:
        boxes = islice(_boxes(node), _MAX_TRIES)
        return any(intersection([box, outside]).is_nothing for box in boxes)
    except LimitError:
        return False


def _boxes(node: Node) -> Iterator[Node]:
    """Sets of more than `ENDLESS` texts each, made from one text of the node."""
    matcher, _ = _start(node, 4)
    text, runs = bytearray(), []
    while onward := _next_bytes(matcher)[1]:
        best = max(([b for b in alphabet if onward >> b & 1] for alphabet in _ALPHABETS), key=len)
        if len(best) > 1:
            runs.append((len(text), best))
        text.append(best[0] if best else (onward & -onward).bit_length() - 1)
        matcher.accept(text[-1])
    for at, alphabet in runs[:2] + runs[:1:-1]:
        width = math.ceil(31 / math.log2(len(alphabet)))
        run = repeat(chars([(byte, byte) for byte in alphabet]), width, width)
        for rest in (text[at + width :], text[at:]):
            yield sequence([text[:at].decode(), run, rest.decode(errors="ignore")])


def _search(node: Node) -> list[str]:
    """The texts, up to one more than `MOST_LISTED`. Longer ones are tried only if needed."""
    length = 16
    while True:
        matcher, length = _start(node, length)
        found = list(islice(_walk(matcher), MOST_LISTED + 1))
        if len(found) > MOST_LISTED:
            return found
        known = _core.words(found)
        if intersection([node, complement(known)]).is_nothing:
            return found
        length *= 4


def _walk(matcher: _core.Matcher) -> Iterator[str]:
    path = bytearray()
    untried: list[int] = []  # at each place of the path
    for _ in range(_MAX_STEPS):
        ends, onward = _next_bytes(matcher)
        if ends:
            yield path.decode()
        while not onward and untried:
            onward = untried.pop()
            path.pop()
            matcher.rollback()
        if not onward:
            return
        path.append((onward & -onward).bit_length() - 1)
        untried.append(onward & onward - 1)
        matcher.accept(path[-1])
    raise _too_long()


def _too_long() -> TooComplexError:
    return TooComplexError("its texts are too long to be counted", ("uniqueItems", "pattern"))
