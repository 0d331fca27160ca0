"""Nested and ambiguous counts: their masks are exact, and their cost does not grow."""

import itertools
import os
import random

import pytest
from reference.generate import counted_rules, counted_vocabulary, node_of
from support import allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
RANGES = [(low, high) for low in range(5) for high in [*range(max(low, 1), 6), None]]
LONGEST = 30


def test_a_repeat_of_a_repeat_has_the_right_lengths():
    for (a, b), (c, d) in itertools.product(RANGES, RANGES):
        node = _core.repeat(_core.repeat("a", a, b), c, d)
        lengths = {
            length
            for rounds in range(c, (d or LONGEST) + 1)
            for length in range(rounds * a, min(rounds * (b or LONGEST), LONGEST) + 1)
        }
        short = _core.intersection([node, _core.repeat("a", 0, LONGEST)])
        assert set(map(len, _core.list_texts(short))) == lengths, (a, b, c, d)


def test_counts_multiply_unless_they_overflow():
    assert _core.repeat(_core.repeat("a", 2, 50), 1, 50) == _core.repeat("a", 2, 2500)
    huge = _core.repeat(_core.repeat("a", 1, 2**16), 1, 2**16)
    assert gm.Grammar(huge).accepts("aaa")
    assert huge != _core.repeat("a", 1, None)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_counts_too_large_for_the_reference_give_the_unoptimised_masks(seed):
    rng = random.Random(seed)
    vocabulary = counted_vocabulary(rng, 40)
    plain, *engines = (
        gm.Engine(vocabulary, disable=names)
        for names in (_core.OPTIMISATIONS, [], ["clamp"], ["slices"])
    )
    bodies = counted_rules(rng, *rng.choice([(4, 3), (10, 2), (40, 1)]))
    node = _core.rules([node_of(body) for body in bodies])[0]
    grammar = gm.Grammar(_core.choice([node, "z"]))
    matchers = [engine.matcher(grammar) for engine in [plain, *engines]]
    for _ in range(10):
        masks = [allowed(matcher, vocabulary.size) for matcher in matchers[1:]]
        try:
            expected = allowed(matchers[0], vocabulary.size)
        except gm.LimitError:  # without pruning, a rare grammar has too many counts
            break
        assert all(mask == expected for mask in masks), bodies
        onward = [token for token in expected if token != 0]
        if not onward:
            break
        token = rng.choice(onward)
        assert all(matcher.accept(token) for matcher in matchers), bodies


SENTENCES = 'root ::= s{1,20}\ns ::= w{1,40} "."? " "?\nw ::= [a-z]{1,20} " "?'
WORDS = {"type": "string", "pattern": r"^(\w{1,30}[ .]?){1,200}$", "maxLength": 900}


@pytest.mark.parametrize(
    ("grammar", "opening"),
    [
        (gm.regex(r"(\w{1,30}[ .]?){1,200}"), ""),
        (gm.regex(r"(\w{2,30}[ .]?){80,200}"), ""),
        (gm.regex(r"(([a-z]{1,9}|[a-f0-9]{2,4})[ .]?){90}"), ""),
        (gm.regex("((.{1,50}){1,50}){1,50}"), ""),
        (gm.json_schema(WORDS), '"'),
        (gm.ebnf(SENTENCES), ""),
        (gm.ebnf(SENTENCES + ' | "(" s ")"'), ""),
    ],
)
def test_a_token_adds_little_to_the_cache(grammar, opening):
    words = ["".join(letters) for letters in itertools.product("abcde", repeat=4)]
    tokens = ["!", '"', *words, *(word + end for word in words for end in " .")]
    engine = gm.Engine(gm.Vocabulary([token.encode() for token in tokens], eos_ids=[0]))
    matcher, mask = engine.matcher(grammar), gm.allocate_mask(1, len(tokens))
    assert all(matcher.accept(tokens.index(char)) for char in opening)
    sizes = []
    for token in random.Random(0).choices(range(2, len(tokens)), k=30):
        matcher.fill_mask(mask)
        assert matcher.accept(token)
        sizes.append(engine.stats().bytes)
    assert sizes[-1] - sizes[9] < 600_000
