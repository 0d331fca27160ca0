"""Whole masks against the reference matcher, with each optimisation off in turn."""

import os
import random
from functools import partial

import pytest
from reference.generate import (
    counted_vocabulary,
    random_case,
    random_vocabulary,
    special_case,
    special_vocabulary,
)
from support import allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
CONFIGURATIONS = [
    {},
    {"cache_bytes": 0},
    {"disable": _core.OPTIMISATIONS},
    *({"disable": [name]} for name in _core.OPTIMISATIONS),
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_give_the_reference_masks(seed):
    rng = random.Random(seed)
    compare_random_walks(rng, random_vocabulary(rng), grammars=8, steps=14)


@pytest.mark.parametrize("seed", range(SEEDS // 5))
def test_nested_counts_give_the_reference_masks(seed):
    rng = random.Random(seed)
    case = partial(random_case, counted=True)
    compare_random_walks(rng, counted_vocabulary(rng, 5), grammars=1, steps=6, case=case)


@pytest.mark.parametrize("seed", range(SEEDS // 8 + 1))
def test_special_texts_give_the_reference_masks(seed):
    rng = random.Random(seed)
    compare_random_walks(rng, special_vocabulary(rng), grammars=6, steps=10, case=special_case)


def compare_random_walks(rng, vocabulary, grammars, steps, case=random_case):
    engines = [gm.Engine(vocabulary, **options) for options in CONFIGURATIONS]
    for _ in range(grammars):  # later grammars meet what earlier ones left in the caches
        grammar, reference, bodies = case(rng, vocabulary)
        matchers, accepted = [engine.matcher(grammar) for engine in engines], []
        for _ in range(steps):
            expected = reference.allowed()
            refused = [token for token in range(vocabulary.size) if token not in expected]
            for options, matcher in zip(CONFIGURATIONS, matchers, strict=True):
                place = options, bodies, [vocabulary.tokens[token] for token in accepted]
                assert allowed(matcher, vocabulary.size) == expected, place
                assert not any(map(matcher.accept, refused)), place
                assert matcher.is_complete == (0 in expected), place
            onward = [token for token in expected if token != 0]
            if not onward or rng.random() < 0.1:
                n = rng.randint(0, len(accepted))
                del accepted[len(accepted) - n :]
                matchers = [matcher.fork() for matcher in matchers]
                for matcher in [reference, *matchers]:
                    matcher.rollback(n)
            else:
                accepted.append(rng.choice(onward))
                reference.accept(accepted[-1])
                assert all(matcher.accept(accepted[-1]) for matcher in matchers), place
