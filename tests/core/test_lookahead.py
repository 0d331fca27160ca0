"""Lookaheads in any place, against Python's `re` on every short text."""

import itertools
import os
import random
import re

import pytest
from support import ENGINE, STOP

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "60"))
LONGEST = 6
TEXTS = ["".join(text) for n in range(LONGEST + 1) for text in itertools.product("ab", repeat=n)]


def random_pattern(rng, depth):
    """A node, and the same in `re` syntax."""
    if not depth or rng.random() < 0.15:
        text = rng.choice(["a", "b", "ab"])
        return _core.literal(text), text
    (a, left), (b, right) = random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)
    ahead = _core.sequence([a, _core.ANY_TEXT])
    low, high = rng.choice([(0, None), (0, 1), (1, None), (2, 3)])
    return rng.choice(
        [
            (_core.sequence([a, b]), left + right),
            (_core.sequence([a, b]), left + right),
            (_core.choice([a, b]), f"(?:{left}|{right})"),
            (_core.repeat(a, low, high), f"(?:{left}){{{low},{high or ''}}}"),
            (_core.lookahead(ahead), f"(?={left})"),
            (_core.lookahead(_core.complement(ahead)), f"(?!{left})"),
        ]
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_exactly_the_prefixes_of_matches_are_allowed(seed):
    rng = random.Random(seed)
    for _ in range(10):
        node, pattern = random_pattern(rng, 4)
        node = _core.intersection([node, _core.repeat(_core.ANY_CHAR, 0, LONGEST)])
        matches = set(filter(re.compile(pattern).fullmatch, TEXTS))
        assert node.is_nothing == (not matches), pattern
        if not matches:
            continue
        matcher = ENGINE.matcher(gm.Grammar(node))
        prefixes = {text[:n] for text in matches for n in range(len(text) + 1)}
        for text in TEXTS:
            viable = max(n for n in range(len(text) + 1) if text[:n] in prefixes)
            assert matcher.validate([*text.encode(), STOP]) == viable + (text in matches), pattern
