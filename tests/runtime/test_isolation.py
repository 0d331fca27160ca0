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


def test_threads_fork_and_roll_back_through_evictions():
    names = scope.language(
        '%gramask 1\nroot ::= (@defer("let " @declare(var)) ";" | "use " @ref(var) ";")+'
    )
    cases = [
        (gm.json_schema({"uniqueItems": True}), b'[{"a":[1,"x"],"b":2},{"b":2},"x","xy",1,12]', 60),
        (gm.regex(r"(\w{1,5}\s?){1,20}"), b"some words and then a few longer ones", None),
        (names.grammar(), b"let a;let ab;use a;let b;use ab;use b;use a;", None),
    ]

    def start(engine, grammar, text, budget):
        matcher = engine.matcher(grammar, max_tokens=budget)
        return [(matcher.fork(), matcher.accept(byte))[0] for byte in text]

    expected = [list(map(allowed, start(gm.Engine(BYTES), *case))) for case in cases]
    engine = gm.Engine(BYTES, cache_bytes=300_000)
    shared = [start(engine, *case) for case in cases]

    def wander(seed):
        rng = random.Random(seed)
        for _ in range(12):
            case = rng.randrange(len(cases))
            text, masks = cases[case][1], expected[case]
            at = rng.randrange(len(text))
            if rng.random() < 0.5:  # while other threads fork it
                assert allowed(shared[case][at]) == masks[at]
            matcher = shared[case][at].fork()
            for _ in range(8):
                back = rng.randint(0, at) if at + 1 == len(text) or rng.random() < 0.2 else 0
                matcher.rollback(back)
                at -= back
                assert allowed(matcher) == masks[at]
                if at + 1 < len(text):
                    assert matcher.accept(text[at])
                    at += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(wander, range(4)))
    assert engine.stats().evictions > 2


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


@pytest.mark.parametrize(
    "grammar",
    [gm.ebnf('root ::= "a" root "b" | "c"'), WORD],
    ids=["within a miss", "between two hits"],
)
def test_ctrl_c_ends_a_long_call_and_leaves_the_matcher_as_it_was(grammar):
    def tokens():
        yield from b"a" * 2_000_000
        # Python would see a signal at once, so the timer is set as the core takes over.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)

    def interrupt(*_):
        raise KeyboardInterrupt

    matcher = gm.Engine(BYTES).matcher(grammar)
    before, reached = signal.signal(signal.SIGVTALRM, interrupt), []
    try:
        with pytest.raises(KeyboardInterrupt):
            reached.extend(map(matcher.validate, [tokens()]))
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert reached == []
    with pytest.raises(gm.UsageError, match="only 0 were accepted"):
        matcher.rollback(1)
    assert allowed(matcher) == allowed(gm.Engine(BYTES).matcher(grammar))
