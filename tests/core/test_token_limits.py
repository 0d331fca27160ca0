"""Limits on the tokens of a part, whether or not it is regular."""

import itertools
import os
import random

import pytest
from reference.dfa import TooLargeError
from reference.generate import LETTERS, node_of, random_body
from reference.token_limits import LimitedMatcher
from support import allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50")) // 4
PIECES = [*'abe0 "é', "aa", "ab", "ba", "a0", '"a', "0 ", "aab", "ebb"]
VOCABULARY = gm.Vocabulary(
    [b"!", b"ab", b"\xc3", b"\xa9", *map(str.encode, PIECES)], eos_ids=[0], special_ids=[1]
)
CONFIGURATIONS = [{}, {"cache_bytes": 0}, {"disable": _core.OPTIMISATIONS}]


def random_part(rng, depth):
    """No alternative begins with a rule, since the reference cannot begin a limit with itself."""
    letter = rng.choice(
        [("chars", LETTERS), ("text", "a"), ("marker", "ab"), ("tokens", {1, 5}, False)]
    )
    if not depth:
        return rng.choice([letter, ("rep", letter, 1, None), ("text", rng.choice('0 "é'))])
    left, right = random_part(rng, depth - 1), random_part(rng, rng.randrange(depth))
    match rng.randrange(8):
        case 0 | 1:
            part = "limited", rng.choice([left, ("rep", left, 0, None)]), rng.randint(1, 3)
            is_plain = not any(kind in repr(part) for kind in ("ref", "quoted", "members"))
            return ("special", part) if is_plain and rng.random() < 0.4 else part
        case 2:
            return "seq", [left, right]
        case 3:
            return "alt", [left, right]
        case 4:
            return "rep", left, rng.randrange(2), rng.choice([None, 3])
        case 5:
            return "seq", [letter, random_body(rng, 1, 2, False)]
    recursion = "seq", [letter, ("ref", rng.randrange(2)), rng.choice([right, ("text", "")])]
    return "alt", [left, recursion]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_give_the_reference_masks(seed):
    rng = random.Random(seed)
    engines = [gm.Engine(VOCABULARY, **options) for options in CONFIGURATIONS]
    for _ in range(6):
        limited = "limited", random_part(rng, 2), rng.randint(1, 4)
        bodies = [("seq", [random_part(rng, 1), ("ref", 1), random_part(rng, 1)]), limited]
        try:
            reference = LimitedMatcher(bodies, VOCABULARY)
        except TooLargeError:
            continue
        node = _core.rules(list(map(node_of, bodies)))[0]
        assert node.is_nothing == reference.matches_nothing
        matchers = [] if node.is_nothing else [e.matcher(gm.Grammar(node)) for e in engines]
        accepted = []
        while matchers and len(accepted) < 8:
            expected = reference.allowed()
            for matcher in matchers:
                assert allowed(matcher, VOCABULARY.size) == expected, (bodies, accepted)
            if not any(expected):
                break
            accepted.append(rng.choice([token for token in expected if token]))
            reference.accept(accepted[-1])
            assert all(matcher.accept(accepted[-1]) for matcher in matchers)


def takes(node, *pieces):
    tokens = [*dict.fromkeys(piece.encode() for piece in pieces), b"<stop>"]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[len(tokens) - 1]))
    ids = [*(tokens.index(piece.encode()) for piece in pieces), len(tokens) - 1]
    return engine.matcher(gm.Grammar(node)).validate(ids) == len(ids)


def test_the_token_before_a_part_is_not_counted():
    node = _core.sequence(["<", _core.token_limited(_core.repeat("a"), 2)])
    assert takes(node, "<", "a", "a")
    assert not takes(node, "<", "a", "a", "a")
    assert not takes(node, "<a", "a", "a")


@pytest.mark.parametrize("recursion", [[_core.ref(0), "a"], ["a", _core.ref(0)]])
def test_a_rule_that_begins_or_ends_with_itself_has_one_limit(recursion):
    body = _core.choice([_core.sequence(recursion), "a"])
    (node,) = _core.rules([_core.token_limited(body, 3000)])
    assert takes(node, *["aa"] * 3000)
    assert not takes(node, *["a"] * 3001)


def test_left_recursion_through_a_limit_and_another_rule_is_refused():
    bodies = [_core.token_limited(_core.ref(1), 3), _core.sequence([_core.ref(0), "a"])]
    bodies[1] = _core.choice([bodies[1], "a"])
    with pytest.raises(gm.GrammarError, match="left-recursive"):
        _core.rules(bodies)


def test_an_ending_must_follow_once_the_tokens_are_spent():
    node = _core.token_limited(gm.regex("[a-z<]*</>").node, 2, _core.words(["</>", "/>", ">"]))
    assert takes(node, "a", "b", "<", "/>")
    assert takes(node, "a", "b<", "/", ">")
    assert not takes(node, "a", "b", "c", "</>")


@pytest.mark.parametrize("max_tokens", [None, 14])
def test_values_stay_distinct_within_a_limit(max_tokens):
    schema = {"type": "array", "items": {"enum": ["a", "b", "ab"]}, "uniqueItems": True}
    array = gm.json_schema(schema | {"minItems": 2}, separators=(",", ":")).node
    plain = gm.Grammar(_core.sequence([array, "!"]))
    limited = gm.Grammar(_core.sequence([_core.token_limited(array, 2), "!"]))
    tokens = [b"<stop>", *(piece.encode() for piece in [*'[]",ab!', '","', 'a"', '"a"', ',"b"'])]
    engine, rng = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0])), random.Random(0)
    for _ in range(30):
        matchers = [engine.matcher(grammar, max_tokens=max_tokens) for grammar in (plain, limited)]
        while not matchers[0].is_finished:
            expected = allowed(matchers[0], len(tokens))
            assert allowed(matchers[1], len(tokens)) == expected
            token = rng.choice(expected)
            assert all(matcher.accept(token) for matcher in matchers)


def test_an_output_ends_within_the_matchers_own_budget():
    nested = gm.ebnf('root ::= ("(" root ")" | [ab])+').node
    grammar = gm.Grammar(_core.repeat(_core.sequence([_core.token_limited(nested, 3), ";"]), 2))
    tokens = [b"<stop>", *(piece.encode() for piece in [*"()ab;", "((", "a)", "));", ";("])]
    engine, rng = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0])), random.Random(0)
    for budget in list(range(5, 15)) * 10:
        matcher = engine.matcher(grammar, max_tokens=budget)
        for _ in range(budget):
            assert matcher.is_finished or matcher.accept(rng.choice(allowed(matcher, len(tokens))))
        assert matcher.is_finished


def test_token_classes_change_no_mask():
    grammar = gm.lark("""
        start: (a "x" b)+
        a[max_tokens=2]: ("(" a ")" | /[a-c]/)+
        b[max_tokens=1, suffix=/ab|c;/]: /.*/
    """)
    pieces = ["".join(p) for n in (1, 2, 3) for p in itertools.product("abcx();", repeat=n)]
    vocabulary = gm.Vocabulary([b"<stop>", *map(str.encode, pieces)], eos_ids=[0])
    engines, rng = [gm.Engine(vocabulary), gm.Engine(vocabulary)], random.Random(0)
    engines[1].prefetch(grammar, classes=True).result()
    for _ in range(30):
        plain, classed = (engine.matcher(grammar) for engine in engines)
        for _ in range(8):
            expected = allowed(plain, vocabulary.size)
            assert allowed(classed, vocabulary.size) == expected
            token = rng.choice([token for token in expected if token])
            assert plain.accept(token) and classed.accept(token)
