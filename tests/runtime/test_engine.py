"""Sharing, eviction, limits and threads."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BYTES, STOP, allowed

import gramask as gm
from gramask import _core

NESTED = 'root ::= "(" root* ")" | [a-z]{1,3}'


def masks_along(engine, grammar, text):
    matcher, masks = engine.matcher(grammar), []
    for byte in text:
        masks.append(allowed(matcher))
        assert matcher.accept(byte)
    return masks


def test_grammars_share_the_masks_of_their_common_parts():
    def misses(engine, key, bound):
        schema = {"properties": {key: {"type": "string", "maxLength": bound}}, "type": "object"}
        before = engine.stats().misses
        masks_along(engine, gm.json_schema(schema), json.dumps({key: "some text"}).encode())
        return engine.stats().misses - before

    shared, apart = gm.Engine(BYTES), gm.Engine(BYTES, disable=["share"])
    assert misses(shared, "a", 500) == misses(apart, "a", 500)
    assert misses(shared, "b", 600) < misses(apart, "b", 600)
    assert misses(shared, "b", 600) == 0


def test_live_matchers_survive_eviction_within_the_budget():
    small, grammar = gm.Engine(BYTES, cache_bytes=200_000), gm.ebnf(NESTED)
    idle = small.matcher(grammar)
    assert all(map(idle.accept, b"((ab"))
    for n in range(300):
        masks_along(small, gm.regex(f"{n}[a-f]{{20}}"), b"%d" % n + b"abcde" * 4)
        assert small.stats().bytes <= 200_000
    assert small.stats().evictions > 3
    assert allowed(idle) == masks_along(gm.Engine(BYTES), grammar, b"((ab)")[-1]
    idle.rollback(4)
    assert allowed(idle) == allowed(small.matcher(grammar))


def test_memory_follows_live_grammars_not_requests():
    engine, largest = gm.Engine(BYTES), 0
    for n in range(2200):
        text = f"{n:04}" * 50
        masks_along(engine, gm.choice([text]), text.encode())
        largest = max(largest, engine.stats().bytes)
    assert engine.stats().evictions > 0 and largest < 80 << 20


def test_nodes_are_freed_with_their_grammar():
    before = _core.live_node_count()
    node = _core.literal("only here")
    for _ in range(100_000):
        node = _core.sequence([node, _core.ANY_CHAR])
    rule = _core.rules([_core.choice([node, _core.sequence(["(", _core.ref(0), ")"])])])
    assert _core.live_node_count() > before + 100_000
    del node, rule
    assert _core.live_node_count() <= before


def test_recursive_rules_are_one_node_whatever_their_names():
    one = gm.ebnf('root ::= "[" a "]"\na ::= root ("," root)* | "1"')
    other = gm.ebnf('items ::= start ("," start)* | "1"\nstart ::= "[" items "]"', root="start")
    assert one == other


def test_the_work_limit_fails_one_request_alone():
    engine = gm.Engine(BYTES, max_work=2000)
    bystander = engine.matcher(gm.regex("ab"))
    with pytest.raises(gm.LimitError, match="the limit `work`"):
        masks_along(engine, gm.regex("[ab]*a[ab]{3000}"), b"a" * 3000)
    assert allowed(bystander) == [ord("a")]


def test_deep_output_and_huge_counts_are_cheap():
    engine, depth = gm.Engine(BYTES), 50_000
    text = [*b"(" * depth, *b")" * depth, STOP]
    assert engine.matcher(gm.ebnf(NESTED)).validate(text) == len(text)
    matcher = engine.matcher(gm.repeat(gm.ebnf(NESTED), 10**9, 2 * 10**9))
    assert matcher.validate([*b"()()", STOP]) == 4


def test_deep_rules_on_a_small_stack_raise_instead_of_crashing():
    node = _core.call("a")
    for _ in range(20_000):
        node = _core.call(_core.sequence([node, "b"]))
    before = threading.stack_size(256 << 10)
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(gm.Engine(BYTES).matcher, gm.Grammar(node))
    threading.stack_size(before)
    with pytest.raises(gm.LimitError, match="nested too deeply"):
        started.result()


def test_a_length_bound_blocks_what_could_not_finish():
    grammar = gm.json_schema({"type": "string", "pattern": "^a*b{300}$", "maxLength": 1000})
    masks = masks_along(gm.Engine(BYTES), grammar, b'"' + b"a" * 700 + b"b")
    assert ord("a") in masks[-2] and ord("a") not in masks[-1]


@pytest.mark.parametrize("cache_bytes", [1 << 28, 100_000])
def test_threads_share_an_engine(cache_bytes):
    def job(engine, seed):
        rng = random.Random(seed)
        value = {"".join(rng.choices("abc", k=4)): [rng.random(), "é" * seed] for _ in range(3)}
        grammar = gm.json_schema({"properties": {key: {"type": "array"} for key in value}})
        return masks_along(engine, grammar, json.dumps(value).encode())

    shared = gm.Engine(BYTES, cache_bytes=cache_bytes)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(job, [shared] * 24, range(24)))
    assert results == [job(gm.Engine(BYTES), seed) for seed in range(24)]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: gm.Engine([b"a"]),
        lambda: gm.Engine(BYTES, cache_bytes=-1),
        lambda: gm.Engine(BYTES, disable=["speed"]),
        lambda: gm.Engine(BYTES).matcher({"type": "string"}),
        lambda: gm.Engine(BYTES).matcher(gm.choice(["a"]), stop_ids=[999]),
    ],
)
def test_misuse_is_a_usage_error(misuse):
    with pytest.raises(gm.UsageError):
        misuse()
