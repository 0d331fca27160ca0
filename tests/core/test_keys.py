"""Keys that share prefixes, under tokens that spell a whole key and run past its closing quote."""

import os
import random

import pytest
from support import BYTES, STOP, allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "8"))
VALUES = [{"const": 0}, {"type": "string", "maxLength": 2}, {"type": "object"}]
NUMBERS = [{"type": "integer"}, {"type": "number"}, {"type": "integer", "minimum": 0}]
GLUE = ["", "", '"', '":', '":0', '":0,"', '":"', '","', ',"', '{"', '"}', "\\u0061", "\\n"]


def random_object(rng, keys):
    declared = rng.sample(keys, rng.randint(2, len(keys)))
    return {
        "type": "object",
        "properties": {key: rng.choice(VALUES) for key in declared},
        "required": rng.sample(declared, rng.randint(0, 2)),
        "additionalProperties": rng.choice([False, True, {"const": 0}]),
        "minProperties": rng.choice([0, 0, 2]),
    } | rng.choice([{}, {}, {"maxProperties": 4}])


def compare_walks(rng, spelled, grammars):
    """The plain engine reads byte by byte and shares nothing, and `accept` uses no mask."""
    tokens = [*BYTES.tokens, *(text.encode() for text in spelled if len(text) > 1)]
    vocabulary = gm.Vocabulary(tokens, eos_ids=[STOP])
    engine, plain = gm.Engine(vocabulary), gm.Engine(vocabulary, disable=_core.OPTIMISATIONS)
    letters = {*"".join(spelled).encode(), *b"[]{}"}
    for grammar in grammars:  # later grammars meet what earlier ones left in the caches
        matcher, twin, text = engine.matcher(grammar), plain.matcher(grammar), b""
        for _ in range(25):
            expected = [token for token in range(len(tokens)) if twin.validate([token])]
            assert allowed(matcher, len(tokens)) == expected, text
            assert [t for t in range(len(tokens)) if matcher.validate([t])] == expected, text
            onward = [t for t in expected if t > STOP or t in letters]
            if not onward:
                break
            short = [token for token in onward if token < STOP]
            token = rng.choice(rng.choice([onward, short or onward]))
            assert matcher.accept(token) and twin.accept(token)
            text += tokens[token]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_declared_and_undeclared_keys(seed):
    rng = random.Random(seed)
    keys = sorted({"".join(rng.choices("aaab\né", k=rng.randint(0, 4))) for _ in range(14)})
    pieces = [key[rng.randint(0, 1) :].replace("\n", "\\n") for key in keys * 8]
    spelled = [rng.choice(GLUE) + piece + rng.choice(GLUE) for piece in pieces]
    grammars = [
        gm.json_schema(random_object(rng, keys), any_order=order) for order in (True, False, None)
    ]
    compare_walks(rng, spelled + GLUE, grammars)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_runs_of_digits_in_a_set(seed):
    rng = random.Random(seed)
    spelled = ["".join(rng.choices("0011,", k=rng.randint(2, 4))) for _ in range(40)]
    bounds = [{}, {"maximum": 11}, {"maximum": 101}, {"multipleOf": 10}]
    items = [number | rng.choice(bounds) for number in NUMBERS]
    grammars = [gm.json_schema({"type": "array", "items": x, "uniqueItems": True}) for x in items]
    compare_walks(rng, [*spelled, "1.0", ".0", "e1", "0,"], grammars)
