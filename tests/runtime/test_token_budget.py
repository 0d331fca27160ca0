"""With `max_tokens`, every output closes in time, and an ample budget changes nothing."""

import json
import os
import random

import pytest
from reference.generate import random_case, random_vocabulary
from support import BYTES, ENGINE, STOP, allowed, least_budget

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "10"))


def with_every_byte(vocabulary):
    tokens = [*vocabulary.tokens, *(bytes([byte]) for byte in range(256))]
    return gm.Vocabulary(tokens, vocabulary.eos_ids, vocabulary.special_ids)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_close_in_time(seed):
    rng = random.Random(seed)
    vocabulary = with_every_byte(random_vocabulary(rng))
    settings = [{}, {"disable": ["ample"]}, {"cache_bytes": 0}]
    engines = [gm.Engine(vocabulary, **options) for options in settings]
    for _ in range(8):
        grammar, reference, bodies = random_case(rng, vocabulary)
        budget = least_budget(engines[0], grammar) + rng.choice([0, 1, 3, 25])
        matchers = [engine.matcher(grammar, max_tokens=budget) for engine in engines]
        free, ample = engines[0].matcher(grammar), engines[0].matcher(grammar, max_tokens=10**6)
        was_narrowed = False
        for _ in range(budget):
            mask, *others = [allowed(matcher, vocabulary.size) for matcher in matchers]
            whole = allowed(free, vocabulary.size)
            assert mask and set(mask) <= set(whole) and others == [mask, mask], bodies
            assert allowed(ample, vocabulary.size) == whole, bodies
            assert not any(map(matchers[0].accept, set(whole) - set(mask))), bodies
            was_narrowed |= mask != whole
            token = rng.choice([token for token in mask if token != 0] or mask)
            assert all(matcher.accept(token) for matcher in [*matchers, free, ample]), bodies
            if token == 0:
                break
            reference.accept(token)
        assert free.is_finished and reference.history[-1].is_complete, bodies
        assert matchers[0].was_cut_short == was_narrowed and not ample.was_cut_short, bodies


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_least_budget_in_bytes_is_the_shortest_text(seed):
    """One byte a token, so no other text may fit in less: checked by breadth-first search."""
    rng = random.Random(seed)
    for _ in range(5):
        grammar, _, bodies = random_case(rng, BYTES, whole_tokens=False)
        shortest = least_budget(ENGINE, grammar) - 1
        level = [ENGINE.matcher(grammar)]
        for _ in range(shortest):
            assert not any(matcher.is_complete for matcher in level), bodies
            steps = [(matcher, byte) for matcher in level for byte in allowed(matcher)]
            level = []
            for matcher, byte in rng.sample(steps, min(len(steps), 150)):
                level.append(matcher.fork())
                level[-1].accept(byte)


def test_cost_is_counted_in_tokens_not_bytes():
    vocabulary = gm.Vocabulary([*BYTES.tokens, b"hello", b" world"], eos_ids=[STOP])
    engine, grammar = gm.Engine(vocabulary), gm.choice(["hello world"])
    assert allowed(engine.matcher(grammar, max_tokens=3), vocabulary.size) == [STOP + 1]
    with pytest.raises(gm.UsageError, match="max_tokens is 2"):
        engine.matcher(grammar, max_tokens=2)


def test_a_number_cut_short_is_reported_and_rollback_forgets_it():
    matcher = ENGINE.matcher(gm.json_schema({"type": "integer"}), max_tokens=2)
    assert matcher.accept(ord("2"))
    assert not matcher.accept(ord("8"))
    assert matcher.accept(STOP) and matcher.was_cut_short
    matcher.rollback(2)
    assert not matcher.was_cut_short


def test_an_exact_fit_is_not_cut_short():
    matcher = ENGINE.matcher(gm.choice(["ab"]), max_tokens=3)
    assert all(map(matcher.accept, [*b"ab", STOP]))
    assert not matcher.was_cut_short


def test_a_rambling_model_still_writes_every_required_key():
    schema = {
        "properties": {"a": {"type": "string"}, "b": {"type": "array"}},
        "required": ["a", "b"],
    }
    matcher, out = ENGINE.matcher(gm.json_schema({"type": "object", **schema}), max_tokens=30), b""
    while not matcher.is_finished:
        options = allowed(matcher)
        token = ord("x") if ord("x") in options else options[-1]
        matcher.accept(token)
        out += BYTES.tokens[token] * (token != STOP)
    assert json.loads(out) == {"a": "x" * 14, "b": []}


def test_a_huge_least_count_is_refused_at_once():
    with pytest.raises(gm.UsageError, match="max_tokens"):
        ENGINE.matcher(gm.repeat(gm.ebnf('root ::= "(" root? ")"'), 10**9), max_tokens=100)
