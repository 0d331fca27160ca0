"""Counting and listing a regular node's texts, against trying every short text."""

import itertools
import random

import pytest

import gramask as gm
from gramask import _core
from gramask.syntax.regex import full_match

ALPHABET = "abé😀"
LONGEST = 4
TEXTS = sorted(
    "".join(text) for n in range(LONGEST + 1) for text in itertools.product(ALPHABET, repeat=n)
)
SHORT = _core.repeat(_core.words(list(ALPHABET)), 0, LONGEST)
MANY = 2**40


def random_language(rng, depth):
    """A node, and the set of its texts among `TEXTS`."""
    if not depth:
        if rng.random() < 0.5:
            some = rng.sample(ALPHABET, rng.randint(1, 3))
            return _core.chars([(ord(c), ord(c)) for c in some]), set(some)
        some = rng.sample([text for text in TEXTS if len(text) < 3], rng.randint(1, 4))
        return _core.words(some), set(some)
    (a, left), (b, right) = random_language(rng, depth - 1), random_language(rng, depth - 1)
    match rng.randrange(5):
        case 0:
            return _core.sequence([a, b]), joined(left, right)
        case 1:
            return _core.choice([a, b]), left | right
        case 2:
            return _core.intersection([a, b]), left & right
        case 3:
            return _core.complement(a), set(TEXTS) - left
        case _:
            return _core.repeat(a, 1, 2), left | joined(left, left)


def joined(left, right):
    return {x + y for x in left for y in right if len(x) + len(y) <= LONGEST}


@pytest.mark.parametrize("seed", range(30))
def test_texts_are_those_that_brute_force_finds(seed):
    rng = random.Random(seed)
    for _ in range(10):
        node, texts = random_language(rng, rng.randint(0, 3))
        node = _core.intersection([node, SHORT])
        assert _core.list_texts(node) == sorted(texts)
        for maximum in (0, 1, 7, len(texts), len(texts) + 1, 2**64 - 1):
            assert _core.count_texts(node, maximum) == min(len(texts), maximum)


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("a+", MANY),
        ("x|a*b", MANY),
        ("(a?){3}", 4),
        ("[a-z]{2}|[a-c][0-9a]", 26**2 + 30),
        ("[0-9]{12}", 10**12),
        ("(?s:.)", 0x110000 - 0x800),
        ("[ ace]{0,1000000}", MANY),
        ("[ab]*a[ab]{40}", MANY),
        ("(?!ab)[ab]{3}", 6),
    ],
)
def test_large_languages_are_counted_without_listing_them(pattern, count):
    assert _core.count_texts(full_match(pattern), MANY) == count


def test_a_huge_automaton_gets_a_lower_bound():
    assert 100_000 <= _core.count_texts(full_match("a{0,1000000000}"), MANY) <= 10**9 + 1
    costly = _core.intersection([full_match("[ab]*a[ab]{18}"), full_match(".{0,1000000}")])
    assert _core.count_texts(costly, MANY) > 1024


def test_every_length_of_utf8_is_listed():
    codes = [0, 0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
    assert _core.list_texts(_core.chars([(c, c) for c in codes])) == list(map(chr, codes))


@pytest.mark.parametrize("pattern", ["a*", "a*b", "[a-z]{9}"])
def test_listing_too_many_texts_ends_at_a_limit(pattern):
    with pytest.raises(gm.LimitError):
        _core.list_texts(full_match(pattern))


def test_only_regular_nodes_are_counted():
    with pytest.raises(gm.GrammarError, match="counting texts"):
        _core.count_texts(_core.marker("a"), 1)
