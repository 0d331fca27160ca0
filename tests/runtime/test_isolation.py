"""No matcher waits for another, and no cache decides what a matcher may do."""

import json
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from reference.generate import random_case, random_vocabulary
from support import BYTES, allowed

import gramask as gm
from gramask import scope

WORD = gm.regex("[a-z]+")
LETTERS = list(range(ord("a"), ord("z") + 1))


def test_a_policy_that_waits_holds_up_no_other_matcher():
    engine, inside, leave = gm.Engine(BYTES), threading.Event(), threading.Event()
    waiting = engine.matcher(scope.slot(lambda _: (inside.set(), leave.wait(), "x")[-1]))
    with ThreadPoolExecutor(1) as pool:
        mask = pool.submit(allowed, waiting)
        inside.wait()
        assert allowed(engine.matcher(WORD)) == LETTERS  # a miss
        leave.set()
        assert mask.result() == [ord("x")]


def test_a_policy_may_use_the_engine_but_not_its_own_matcher():
    engine = gm.Engine(BYTES)
    first_letter = scope.slot(lambda _: chr(allowed(engine.matcher(WORD))[0]))
    assert allowed(engine.matcher(first_letter)) == [ord("a")]
    matcher = engine.matcher(scope.slot(lambda _: str(matcher.is_finished)))
    with pytest.raises(gm.UsageError, match="cannot use the matcher"):
        allowed(matcher)


@pytest.mark.parametrize("cache_bytes", [1 << 28, 60_000])
def test_threads_that_miss_the_same_entries_get_the_reference_masks(cache_bytes):
    rng = random.Random(0)
    vocabulary = random_vocabulary(rng)
    engine = gm.Engine(vocabulary, threads=4, cache_bytes=cache_bytes)
    mask = gm.allocate_mask(48, vocabulary.size)
    for _ in range(3):
        grammar, reference, _ = random_case(rng, vocabulary)
        matchers = [engine.matcher(grammar) for _ in mask]
        while len(reference.history) < 12 and (onward := [t for t in reference.allowed() if t]):
            assert gm.fill_masks(matchers, mask) == {}
            assert (mask == mask[0]).all()
            assert [t for t in allowed(matchers[0], vocabulary.size) if t] == onward
            reference.accept(token := rng.choice(onward))
            assert all(gm.accept_batch(matchers, [token] * len(matchers)))


def test_threads_share_distinct_values_and_one_cache():
    grammar = gm.json_schema({"uniqueItems": True})
    text = json.dumps([{"k": i, f"k{i}": [i, "x"]} for i in range(12)]).encode()

    def masks(engine):
        matcher = engine.matcher(grammar, max_tokens=len(text) + 9)
        return [(allowed(matcher), matcher.accept(byte)) for byte in text]

    shared = gm.Engine(BYTES)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(masks, [shared] * 3)) == [masks(gm.Engine(BYTES))] * 3
    before = shared.stats().misses
    masks(shared)
    assert shared.stats().misses == before


def test_after_an_eviction_a_long_history_is_replayed_in_stages():
    updates = []
    counted = scope.update(gm.regex("[a-z]"), lambda n, _: updates.append(n) or (n or 0) + 1)
    grammar = gm.repeat(counted + scope.guard(lambda n: n > 0))
    engine = gm.Engine(BYTES, cache_bytes=4 << 20)
    matcher = engine.matcher(grammar)
    assert all(map(matcher.accept, b"a" * 400))
    expected = allowed(matcher)
    for count in range(1, 1000):
        assert engine.matcher(gm.regex(f"[a-z]{{1,{count}}}x{count}")).validate(b"a" * count)
        if engine.stats().evictions:
            break
    assert engine.stats().evictions == 1
    replayed = []
    for step in range(60):
        updates.clear()
        if step == 20:
            matcher.rollback(100)
        assert allowed(matcher) == expected
        replayed.append(len(updates))
    assert max(replayed) < 20 and sum(replayed) >= 300 and replayed[-1] == 0


def verdicts(engine, grammar, text):
    try:
        matcher = engine.matcher(grammar)
        for count, byte in enumerate(text):
            try:
                allowed(matcher), matcher.accept(byte)
            except gm.LimitError:
                return count
    except gm.LimitError:
        return "at the start"
    return "served"


def test_a_step_passes_the_limit_on_work_or_not_whatever_is_cached():
    parts = [{"type": kind} for kind in ("string", "number", "array", "object", "boolean")]
    whole, text = gm.json_schema({"anyOf": parts}), b'[{"a": 1.5}, "b"]'
    outcomes = set()
    for work in range(200, 6000, 170):
        cold = verdicts(gm.Engine(BYTES, max_work=work), whole, text)
        engine = gm.Engine(BYTES, max_work=work)
        for part, sample in zip(parts, [b'"a"', b"1.5", text, b'{"a": 1}', b"true"], strict=True):
            verdicts(engine, gm.json_schema(part), sample)
        assert [verdicts(engine, whole, text) for _ in range(4)] == [cold] * 4, work
        outcomes.add(cold)
    assert "served" in outcomes and len(outcomes) > 1


def test_ctrl_c_ends_a_long_call_and_leaves_the_matcher_as_it_was():
    def tokens():
        yield from b"a" * 300_000
        # Python would see a signal at once, so the timer is set as the core takes over.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.004)

    def interrupt(*_):
        raise KeyboardInterrupt

    matcher = gm.Engine(BYTES).matcher(gm.ebnf('root ::= "a" root "b" | "c"'))
    before, reached = signal.signal(signal.SIGVTALRM, interrupt), []
    try:
        with pytest.raises(KeyboardInterrupt):
            reached.extend(map(matcher.validate, [tokens()]))
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert reached == [] and allowed(matcher) == list(b"ac")
