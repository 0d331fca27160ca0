"""Walks a grammar with no model, one byte at a time."""

from __future__ import annotations

from functools import cache
from random import Random

import numpy as np

from gramask._util.bytewise import END, TOKENS, byte_engine
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.runtime.matcher import Matcher, allocate_mask
from gramask.vocabulary import Vocabulary

_FIRST_BUDGET, _MAX_SAMPLE_BYTES = 32, 1 << 14
_LETTERS = frozenset(b"abcdefghijklmnopqrstuvwxyz")


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary(TOKENS, eos_ids=[END])


def byte_matcher(grammar: Grammar, prefix: str = "", max_tokens: int | None = None) -> Matcher:
    """A matcher whose tokens are bytes, after a prefix that the grammar allows.

    A limit on tokens inside the grammar binds only along with `max_tokens`.
    """
    matcher = Matcher(byte_engine(max_tokens is not None), grammar.node, [END], max_tokens)
    matcher._vocabulary = _vocabulary()
    for byte in prefix.encode():
        matcher.accept(byte)
    return matcher


def next_bytes(matcher: Matcher) -> list[int]:
    mask = allocate_mask(1, END + 1)
    matcher.fill_mask(mask)
    bits = np.unpackbits(mask.astype("<i4").view(np.uint8), count=END, bitorder="little")
    return [int(byte) for byte in np.flatnonzero(bits)]


def samples(grammar: Grammar, count: int, seed: int) -> list[str]:
    """Up to `count` different short texts, drawn at random under the masks."""
    rng = Random(seed)
    found: dict[str, None] = {}
    budget = _FIRST_BUDGET
    while budget <= _MAX_SAMPLE_BYTES and not _fits(grammar, budget):
        budget *= 2
    for _ in range(5 * count if budget <= _MAX_SAMPLE_BYTES else 0):
        text = _walk(byte_matcher(grammar, max_tokens=3 * budget), rng)
        if text is not None and len(found) < count:
            found[text] = None
        if len(found) == count:
            break
    return list(found)


def _fits(grammar: Grammar, budget: int) -> bool:
    try:
        byte_matcher(grammar, max_tokens=budget)
    except UsageError:
        return False
    return True


def _walk(matcher: Matcher, rng: Random) -> str | None:
    output = bytearray()
    while len(output) < 4 * _MAX_SAMPLE_BYTES:
        options = next_bytes(matcher)
        if matcher.is_complete and (not options or (output and rng.random() < 0.1)):
            return output.decode()
        if not options:  # only a special token can follow
            break
        output.append(pick_byte(matcher, options, rng))
        matcher.accept(output[-1])
    return None


def pick_byte(matcher: Matcher, options: list[int], rng: Random) -> int:
    """Free text is kept to a few letters, so that the structure shows."""
    visible = [byte for byte in options if 0x20 < byte < 0x7F]
    if not _LETTERS.issubset(options):
        return rng.choice(visible if visible and rng.random() < 0.9 else options[-1:] + options)
    if rng.random() < 0.75:
        return rng.choice(sorted(_LETTERS))
    marks = [byte for byte in options if byte < 0x7F and not chr(byte).isalnum() and byte != 0x5C]
    leaving = [byte for byte in marks if _options_after(matcher, byte) != options]
    return rng.choice(leaving or visible)


def _options_after(matcher: Matcher, byte: int) -> list[int]:
    fork = matcher.fork()
    fork.accept(byte)
    return next_bytes(fork)
