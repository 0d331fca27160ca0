"""Token classes against the reference matcher, and the gather for other engines."""

import os
import random

import numpy as np
import pytest
from reference.generate import ANY_TEXT, node_of, random_case, random_rules, random_vocabulary
from reference.matcher import ReferenceMatcher
from support import allowed

import gramask as gm
from gramask import _core, grammars

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
A, B, ZERO, SELF = ("text", "a"), ("text", "b"), ("text", "0"), ("ref", 0)
EITHER = ("words", ["a", "b"])
HARD_FOR_THE_PAPER = {
    "left recursion": [("alt", [("seq", [SELF, ZERO, SELF]), ("seq", [SELF, B]), A])],
    "hidden left recursion": [
        ("alt", [("seq", [("rep", ZERO, 0, 1), ("ref", 1), A]), B]),
        ("seq", [SELF, ("rep", B, 0, None)]),
    ],
    "counted characters": [("seq", [("rep", EITHER, 3, 7), ("text", '"')])],
    "counted calls": [("rep", ("call", ("seq", [EITHER, ("rep", B, 0, 2)])), 2, 5)],
    "counted recursion": [("alt", [("seq", [("rep", SELF, 2, 3), B]), A])],
}
WORDS = [b"<end>", b"<tool>", b"cat", b"a", b"dog", b"b", b"12", b"7", b"a1", b"", b"?", b"cat"]
SMALL = gm.Vocabulary(WORDS, eos_ids=[0], special_ids=[1])


def walk(rng, engine, grammar, reference, place):
    """One random output, followed by the engine, and by the reference on other tokens."""
    vocabulary, classes = engine.vocabulary, engine.token_classes(grammar)
    engine.prefetch(grammar, rng.choice([0, 3]), classes=True).result()
    matcher, plain = engine.matcher(grammar), gm.Engine(vocabulary).matcher(grammar)
    for _ in range(12):
        expected = reference.allowed()
        assert allowed(matcher, vocabulary.size) == expected, place
        assert allowed(plain, vocabulary.size) == expected, place
        whole_classes = np.isin(classes.class_of, classes.class_of[expected])
        assert np.flatnonzero(whole_classes).tolist() == expected, place
        onward = [token for token in expected if token != 0]
        if not onward:
            return
        token = rng.choice(onward)
        assert matcher.accept(token) and plain.accept(token), place
        reference.accept(int(classes.representatives[classes.class_of[token]]))
        place = (*place, vocabulary.tokens[token])


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_representatives_give_the_reference_masks(seed):
    rng = random.Random(seed)
    engine = gm.Engine(random_vocabulary(rng), cache_bytes=rng.choice([0, *[1 << 28] * 7]))
    for _ in range(2):
        grammar, reference, bodies = random_case(rng, engine.vocabulary)
        walk(rng, engine, grammar, reference, (bodies,))


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_longer_walks_agree_with_an_engine_without_classes(seed):
    """The reference is slow, and a class that is too wide shows in one grammar of a hundred."""
    rng = random.Random(seed)
    vocabulary = random_vocabulary(rng)
    engine, plain = gm.Engine(vocabulary), gm.Engine(vocabulary)
    for bodies in (random_rules(rng) for _ in range(8)):
        node = _core.rules([node_of(body) for body in bodies])[0]
        if node.is_nothing:
            continue
        grammar = gm.Grammar(node)
        classes = engine.token_classes(grammar)
        engine.prefetch(grammar, 0, classes=True).result()
        matcher, swapped = engine.matcher(grammar), plain.matcher(grammar)
        for _ in range(60):
            expected = allowed(swapped, vocabulary.size)
            assert allowed(matcher, vocabulary.size) == expected, bodies
            if not (onward := [token for token in expected if token != 0]):
                break
            token = rng.choice(onward)
            assert matcher.accept(token), bodies
            assert swapped.accept(classes.representatives[classes.class_of[token]]), bodies


@pytest.mark.parametrize("name", HARD_FOR_THE_PAPER)
def test_left_recursion_and_counted_repetition(name):
    bodies, rng = HARD_FOR_THE_PAPER[name], random.Random(0)
    grammar = gm.Grammar(_core.rules([node_of(body) for body in bodies])[0])
    for _ in range(SEEDS // 5 + 1):
        engine = gm.Engine(random_vocabulary(rng))
        walk(rng, engine, grammar, ReferenceMatcher(bodies, engine.vocabulary), ())
        assert len(engine.token_classes(grammar)) < len(set(engine.vocabulary.tokens))


@pytest.mark.parametrize("name", grammars.NAMES)
def test_an_engine_on_the_representatives_gives_the_same_masks(name):
    rng, grammar, source = random.Random(0), grammars.load(name), grammars.source(name).encode()
    starts = (rng.randrange(len(source)) for _ in range(3000))
    pieces = [source[start : start + rng.randint(2, 6)] for start in starts]
    vocabulary = gm.Vocabulary([b"<end>", *(bytes([b]) for b in range(256)), *pieces], eos_ids=[0])
    engine = gm.Engine(vocabulary)
    classes = engine.token_classes(grammar)
    assert len(classes) < len(set(vocabulary.tokens))
    other = gm.Engine(classes.vocabulary)
    mask, class_mask = gm.allocate_mask(1, vocabulary.size), gm.allocate_mask(1, len(classes))
    for _ in range(10):
        matcher, lent = engine.matcher(grammar), other.matcher(grammar)
        for _ in range(40):
            matcher.fill_mask(mask)
            lent.fill_mask(class_mask)
            assert np.array_equal(classes.expand(class_mask), mask)
            chosen = rng.choice(allowed(lent, len(classes)))
            assert lent.accept(chosen)
            assert matcher.accept(int(rng.choice(np.flatnonzero(classes.class_of == chosen))))
            if matcher.is_finished:
                break


def test_ending_a_terminal_differs_from_looping_at_the_start_of_the_next():
    string = _core.call(node_of(("quoted", ANY_TEXT, "full")))
    grammar = gm.Grammar(_core.repeat(string, 1, 2))
    engine = gm.Engine(gm.Vocabulary([b"!", b'"', b'"a', b"a"], eos_ids=[0]))
    engine.prefetch(grammar, 0, classes=True).result()
    matcher = engine.matcher(grammar)
    assert matcher.accept(1)
    assert allowed(matcher, 4) == [0, 1, 3]


@pytest.fixture
def classes():
    return gm.Engine(SMALL).token_classes(gm.regex("[a-z]+|[0-9]+"))


def test_the_shortest_token_represents_its_class(classes):
    stand_ins = [WORDS[token] for token in classes.representatives[classes.class_of]]
    assert stand_ins[:8] == [b"<end>", b"", b"a", b"a", b"a", b"a", b"7", b"7"]
    assert classes.vocabulary.tokens[:4] == (b"<end>", b"", b"a", b"7")
    assert (classes.vocabulary.eos_ids, classes.vocabulary.special_ids) == ((0,), {0, 1})
    assert not classes.class_of.flags.writeable


def test_classes_are_kept_for_equal_grammars():
    engine = gm.Engine(SMALL)
    assert engine.token_classes(gm.regex("a+")) is engine.token_classes(gm.regex("a+"))


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_class_mask_reaches_the_logits(classes, library):
    arrays = pytest.importorskip(library)
    class_mask = arrays.asarray(np.array([[0b0100], [0b1001]], np.int32))
    logits = arrays.ones((2, SMALL.size + 3))
    classes.apply_mask(logits, class_mask)
    kept = [[i for i, x in enumerate(row) if x != -np.inf] for row in logits.tolist()]
    assert kept == [[2, 3, 4, 5, 11], [0, 6, 7]]
    assert classes.expand(class_mask).tolist() == [[0b100000111100], [0b11000001]]
    row = arrays.ones(SMALL.size)
    classes.apply_mask(row, class_mask[1])
    assert row.tolist() == logits[1, : SMALL.size].tolist()


@pytest.mark.parametrize(
    ("logits", "class_mask", "message"),
    [
        (np.ones(12), np.ones(2, np.int32), "1 int32 words a row"),
        (np.ones(12), np.ones(1), "1 int32 words a row"),
        (np.ones(12), [1], "1 int32 words a row"),
        (np.ones(11), np.ones(1, np.int32), "at least 12 tokens"),
        (np.ones((2, 12)), np.ones((1, 1), np.int32), "must have 1 rows"),
        (np.ones(12, int), np.ones(1, np.int32), "floating point"),
        ([1.0] * 12, np.ones(1, np.int32), "NumPy array"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(classes, logits, class_mask, message):
    with pytest.raises(gm.UsageError, match=message):
        classes.apply_mask(logits, class_mask)
