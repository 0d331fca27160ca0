"""Batches and drafts give what single calls give."""

import os
import random
import threading

import numpy as np
import pytest
from support import BYTES, ENGINE, STOP, allowed

import gramask as gm
from gramask import scope

NAME = gm.regex("[a-c]+")
GRAMMARS = [
    gm.regex("([a-z]+ [0-9]{2})*"),
    gm.json_schema({"type": "array"}),
    gm.ebnf('root ::= "(" root* ")"'),
    gm.repeat(scope.update(NAME, lambda _, text: text) + "=" + scope.slot(str, like=NAME) + ";"),
]


def rows_of(mask):
    bits = np.unpackbits(mask.view(np.uint8), axis=1, bitorder="little")
    return [np.flatnonzero(row).tolist() for row in bits]


@pytest.mark.parametrize("options", [{}, {"threads": 3}, {"threads": 2, "cache_bytes": 200_000}])
def test_a_batch_steps_like_its_matchers(options):
    rng, engine = random.Random(0), gm.Engine(BYTES, **options)
    batch = [engine.matcher(grammar) for grammar in GRAMMARS * 12]
    singles = [ENGINE.matcher(grammar) for grammar in GRAMMARS * 12]
    mask = gm.allocate_mask(len(batch), BYTES.size)
    for _ in range(20):
        assert gm.fill_masks(batch, mask) == {}
        expected = [allowed(matcher) for matcher in singles]
        assert rows_of(mask) == expected
        tokens = np.array([rng.choice([*tokens, 0]) for tokens in expected])
        assert gm.accept_batch(batch, tokens) == list(map(gm.Matcher.accept, singles, tokens))


def test_chosen_rows_and_entries_without_a_grammar():
    mask = np.ones((3, 10), np.int32)
    gm.fill_masks([ENGINE.matcher(NAME), None], mask, rows=[2, 0])
    assert rows_of(mask) == [[*range(320)], [*range(0, 320, 32)], [*b"abc"]]
    assert gm.accept_batch([None], [-1]) == [True]


def test_a_failure_stays_in_its_row():
    broken = "a" + scope.slot(lambda _: 1 / 0)
    batch = [gm.Engine(BYTES, threads=2).matcher(grammar) for grammar in [NAME, broken] * 20]
    assert all(gm.accept_batch(batch, [ord("a")] * 40))
    mask = gm.allocate_mask(40, BYTES.size)
    failures = gm.fill_masks(batch, mask)
    assert {i: type(error) for i, error in failures.items()} == dict.fromkeys(
        range(1, 40, 2), ZeroDivisionError
    )
    assert rows_of(mask) == [[*b"abc", STOP], [STOP]] * 20
    assert gm.accept_batch(batch, [ord("a")] * 40) == [True, False] * 20


def test_a_tree_of_drafts():
    matcher, mask = ENGINE.matcher(gm.choice(["ab", "ac", "x"])), gm.allocate_mask(8, BYTES.size)
    drafts, parents = [*b"axbqb", STOP], [-1, -1, 0, 0, 3, 1]
    assert matcher.fill_draft_masks(mask, drafts, parents, row=1) == [1, 1, 1, 0, 0, 1]
    anything = [*range(288)]
    assert rows_of(mask)[1:] == [[*b"ax"], [*b"bc"], [STOP], [STOP], anything, anything, [STOP]]
    assert matcher.fill_draft_masks(mask, b"abb") == [True, True, False]
    assert allowed(matcher) == [*b"ax"]


def test_a_failed_draft_leaves_the_matcher_where_it_was():
    matcher = ENGINE.matcher("ab" + scope.slot(lambda _: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        matcher.fill_draft_masks(gm.allocate_mask(3, BYTES.size), b"ab")
    assert allowed(matcher) == [ord("a")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, mask: gm.fill_masks([m, "x"], mask), "entry 1 of the batch is a str"),
        (lambda m, mask: gm.fill_masks([m] * 3, mask), "row 2 is outside"),
        (lambda m, mask: gm.fill_masks([m, m], mask, [1, 1]), "row stands twice"),
        (lambda m, mask: gm.fill_masks([m], mask, [0, 1]), "expected 1 rows"),
        (lambda m, mask: gm.fill_masks(m, mask), "matchers must be a list"),
        (lambda m, mask: gm.fill_masks([m], mask[:, :3]), "9 words or more"),
        (lambda m, _: gm.accept_batch([m, m], [97, 97]), "matcher stands twice"),
        (lambda m, _: gm.accept_batch([m], [97, 97]), "expected 1 tokens"),
        (lambda m, _: gm.accept_batch([m.fork(), m], [97, 999]), "999"),
        (lambda m, mask: m.fill_draft_masks(mask, [97], [0]), "earlier draft"),
        (lambda m, mask: m.fill_draft_masks(mask, [97, 97]), "row 2 is outside"),
    ],
)
def test_misuse(call, message):
    with pytest.raises(gm.UsageError, match=message):
        call(ENGINE.matcher(NAME), gm.allocate_mask(2, BYTES.size))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_forked_while_another_thread_is_in_the_engine_carries_on():
    engine, inside, leave = gm.Engine(BYTES, threads=1), threading.Event(), threading.Event()
    threaded = gm.Engine(BYTES, threads=2)
    batch = [threaded.matcher(NAME) for _ in range(40)] + [engine.matcher(NAME)]
    mask = gm.allocate_mask(41, BYTES.size)
    gm.accept_batch(batch, [ord("a")] * 41)
    waiting = engine.matcher(scope.guard(lambda _: inside.set() or leave.wait()))
    thread = threading.Thread(target=allowed, args=[waiting])
    thread.start()
    inside.wait()
    if (child := os.fork()) == 0:
        try:
            os._exit(gm.fill_masks(batch, mask) != {} or rows_of(mask) != [[*b"abc", STOP]] * 41)
        finally:
            os._exit(2)
    leave.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
