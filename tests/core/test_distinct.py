"""Distinct parts and their scopes: whole masks against a reference, examples, and misuse."""

import os
import random
from functools import cache

import numpy as np
import pytest
from reference.distinct import DistinctReference
from reference.generate import QUOTINGS
from reference.generate_distinct import (
    FREE_STRING,
    SYNTAXES,
    node_of,
    random_grammar,
    random_text,
    random_vocabulary,
)
from support import ENGINE, STOP, allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "16"))
CONFIGURATIONS = [
    {},
    {"cache_bytes": 0},
    {"disable": _core.OPTIMISATIONS},
    *({"disable": [name]} for name in _core.OPTIMISATIONS),
]


def rows_of(mask, size):
    bits = np.unpackbits(mask.view(np.uint8), axis=1, bitorder="little")
    return [np.flatnonzero(row[:size]).tolist() for row in bits]


class Walk:
    """A matcher of each engine and the reference, in step."""

    def __init__(self, rng, root, vocabulary, engines):
        self.rng, self.root, self.tokens = rng, root, vocabulary.tokens
        self.special_ids = frozenset(vocabulary.special_ids)
        self.reference = DistinctReference(root)
        self.matchers = [engine.matcher(gm.Grammar(node_of(root))) for engine in engines]
        self.places, self.accepted = [self.reference.start], []
        self.aim = random_text(rng, [root])
        self.expected = cache(self._expected)

    def after(self, place, token):
        return self.reference.after(place, self.tokens[token], token in self.special_ids)

    def _expected(self, place):
        onward = [token for token in range(1, len(self.tokens)) if self.after(place, token)]
        return [0] * self.reference.is_complete(place) + onward

    def where(self, *more):
        return f"{[self.tokens[token] for token in self.accepted]} {more} in {self.root}"

    def check_mask(self, found, expected, *more):
        assert found == expected, self.where(
            [(self.tokens[token], token in found) for token in set(found) ^ set(expected)], *more
        )

    def check(self):
        size, expected = len(self.tokens), self.expected(self.places[-1])
        refused = sorted(set(range(size)) - set(expected))
        forced = self.reference.forced_bytes(self.places[-1])
        mask = gm.allocate_mask(len(self.matchers), size)
        for i, matcher in enumerate(self.matchers):
            matcher.fill_mask(mask, i)
        masks = rows_of(mask, size)
        for options, matcher, found in zip(CONFIGURATIONS, self.matchers, masks, strict=True):
            self.check_mask(found, expected, options)
            assert not any(map(matcher.accept, refused)), self.where(options)
            assert matcher.is_complete == (0 in expected), self.where(options)
            assert matcher.forced_bytes() == forced, self.where(options)
        matcher = self.rng.choice(self.matchers)
        self.check_mask([t for t in range(size) if matcher.validate([t])], expected, "validate")

    def check_batch(self):
        size = len(self.tokens)
        backs = [self.rng.randint(0, len(self.accepted)) for _ in range(3)]
        matcher = self.rng.choice(self.matchers)
        forks, mask = [matcher.fork() for _ in backs], gm.allocate_mask(len(backs), size)
        for fork, n in zip(forks, backs, strict=True):
            fork.rollback(n)
        assert gm.fill_masks(forks, mask) == {}
        expected = [self.expected(self.places[-1 - n]) for n in backs]
        assert rows_of(mask, size) == expected, self.where(backs)
        tokens = [self.rng.choice([*row, self.rng.randrange(size)]) for row in expected]
        verdicts = [token in row for token, row in zip(tokens, expected, strict=True)]
        assert gm.accept_batch(forks, tokens) == verdicts, self.where(backs, tokens)

    def check_drafts(self):
        size, places, drafts, parents = len(self.tokens), [self.places[-1]], [], []
        for i in range(4):
            parents.append(self.rng.randint(-1, i - 1))
            before = places[1 + parents[-1]]
            onward = [token for token in self.expected(before) if token]
            drafts.append(self.rng.choice([*onward, self.rng.randrange(1, size)]))
            places.append(self.after(before, drafts[-1]))
        mask = gm.allocate_mask(len(places), size)
        verdicts = self.rng.choice(self.matchers).fill_draft_masks(mask, drafts, parents)
        assert verdicts == [bool(place) for place in places[1:]], self.where(drafts, parents)
        expected = [self.expected(place) if place else list(range(size)) for place in places]
        assert rows_of(mask, size) == expected, self.where(drafts, parents)

    def move(self):
        """Mostly along a text that repeats its values, for as long as that is allowed."""
        onward = [token for token in self.expected(self.places[-1]) if token]
        if not onward or self.rng.random() < 0.04:
            return self.roll_back(self.rng.randint(0, len(self.accepted)))
        output = b"".join(self.tokens[token] for token in self.accepted)
        aimed = [token for token in onward if self.aim.startswith(output + self.tokens[token])]
        token = self.rng.choice(aimed or onward)
        self.accepted.append(token)
        self.places.append(self.after(self.places[-1], token))
        assert all(matcher.accept(token) for matcher in self.matchers), self.where()
        if not aimed:
            environment, stack = self.rng.choice(self.places[-1])
            self.aim = output + self.tokens[token] + random_text(self.rng, stack, environment)

    def roll_back(self, n):
        del self.accepted[len(self.accepted) - n :], self.places[len(self.places) - n :]
        self.matchers = [matcher.fork() for matcher in self.matchers]
        for matcher in self.matchers:
            matcher.rollback(n)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_give_the_reference_masks(seed):
    rng = random.Random(seed)
    roots = [random_grammar(rng) for _ in range(3)]
    vocabulary = random_vocabulary(rng, roots)
    engines = [gm.Engine(vocabulary, **options) for options in CONFIGURATIONS]
    for root in roots:  # later grammars meet what earlier ones left in the caches
        walk = Walk(rng, root, vocabulary, engines)
        for _ in range(20):
            walk.check()
            walk.move()
        walk.check_batch()
        walk.check_drafts()


def array(
    item,
    syntax="double",
):
    first, later = (
        _core.distinct(x, SYNTAXES[syntax]) for x in (item, _core.sequence([",", item]))
    )
    scope = _core.distinct_scope(_core.sequence([first, _core.repeat(later)]), 1)
    return _core.sequence(["[", scope, "]"])


def row(*parts, scarce):
    return _core.distinct_scope(_core.sequence(parts), len(parts), scarce)


def regex(pattern):
    return gm.regex(pattern).node


def part(pattern):
    return _core.distinct(regex(pattern), SYNTAXES["double"])


STRING = node_of(FREE_STRING)
ANY_NUMBER = regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e-?[0-9]+)?")
TENTHS = _core.words(["0.1", "0.10", "0.10000000000000001"])
FLAGS = [f'"k{i}":true' for i in range(8)]
PAIR = _core.sequence(["[", row(part("[12]"), part(",[12]"), scarce=["1", "2"]), "]"])
KEY = _core.distinct(_core.quoted(_core.ANY_TEXT, QUOTINGS["full"]), SYNTAXES["key"])
OBJECT = _core.distinct_scope(
    _core.members(
        ['"id":1', _core.sequence(['"', KEY, ":2"])], [_core.OPTIONAL, _core.COUNTED], ",", 0
    )
)
# The grammar, and a text with a bar before the first byte that is refused, if any is.
EXAMPLES = {
    "an escape": (array(STRING), '["é","\\u00E9|"]'),
    "a surrogate pair": (array(STRING), '["\\ud83d\\ude00","😀|"]'),
    "a prefix of a string": (array(STRING), '["ab","a","abc",""]'),
    "a key": (OBJECT, '"a":2,"id":1,"\\u0061|":2'),
    "equal doubles": (array(TENTHS), "[0.1|,0.10000000000000001]"),
    "different decimals": (array(TENTHS, "decimal"), "[0.1,0.10000000000000001|,0.10]"),
    "numbers as text": (array(TENTHS, "text"), "[0.1,0.10,0.10000000000000001]"),
    "a bare integer is exact": (
        array(regex(r"900719925474099[23](\.0)?")),
        "[9007199254740992,9007199254740993]",
    ),
    "a string is no word": (
        array(_core.words(["1", '"1"', "true", '"true"'])),
        '[1,"1",true,"true"]',
    ),
    "a list keeps its order": (array(regex(r"\[(1,2|2,1)\]")), "[[1,2],[2,1]]"),
    "a map does not": (array(regex(r"\{(a:1,b:2|b:2,a:1)\}")), "[{a:1,b:2}|,{b:2,a:1}]"),
    "verbatim text": (array(regex("a  ?b"), "verbatim"), "[a b,a  b|,a b]"),
    "values run out": (array(regex("[ab]")), "[a,b|,a]"),
    "the last value is forced": (array(_core.words(["ab", "ac"])), "[ab,a|b]"),
    "each scope starts afresh": (array(array(regex("[12]"))), "[[1],[1,2],[2],[2,|2]]"),
    "inner scopes may tell apart what the outer one does not": (
        array(array(regex(r"1\.00?"), "text")),
        "[[1.0],[1.0,1.00]|,",
    ),
    "a recursive item": (
        _core.rules([_core.choice(["1", array(_core.ref(0))])])[0],
        "[[1],[[1]],[1|]]",
    ),
    "a scarce value is kept": (row(part("[ab]"), part(",a"), scarce=["a"]), "|a,a"),
    "a scarce value before an endless integer": (
        row(part("[12]"), part(",[1-9][0-9]*"), part(",1"), scarce=["1"]),
        "2,12,1",
    ),
    "a scarce value after any number of parts": (
        row(part("[a-z]+"), _core.repeat(part(",[a-z]+")), part(",a"), scarce=["a"]),
        "b,c,a",
    ),
    "many scarce values": (
        row(part("[a-l]"), *[part(",[a-k]")] * 11, scarce=list("abcdefghijk")),
        "|a,b",
    ),
    "a scarce value after another scope": (
        row(part("[ab]"), _core.distinct_scope(part(",x")), part(",a"), scarce=["a"]),
        "|a,x,a",
    ),
    "scarce values inside scarce values": (
        row(
            _core.distinct(PAIR, SYNTAXES["double"]),
            _core.distinct(_core.sequence([",", PAIR]), SYNTAXES["double"]),
            scarce=["[1,2]", "[2,1]"],
        ),
        "[1,2],[2,1]",
    ),
    "doubles that differ in the eighteenth digit": (
        array(regex(r"0\.10000000000000001[0-9]")),
        "[0.100000000000000019,0.100000000000000010]",
    ),
    "a blank that cannot be left out": (
        array(_core.words(["[1, 23]", "[1,24]"])),
        "[[1,24],[1, 23]]",
    ),
    "one map of many members": (
        array(_core.sequence(["{", _core.members(FLAGS, [_core.REQUIRED] * 8, ",", 0), "}"])),
        "[{" + ",".join(FLAGS) + "}|,{",
    ),
    "no exponent changes zero": (array(ANY_NUMBER), "[0,0|e1]"),
    "no longer exponent undoes an overflow": (array(ANY_NUMBER), "[1e400,1e40|0]"),
    "digits that all overflow": (array(regex("[1-3]e400")), "[1e400|,2e400]"),
    "blanks after a repeat": (array(regex("[ab] *")), "[a ,|a ]"),
    "a map that may repeat a key": (
        array(regex(r'\{"[ab]":1,"[ab]":1\}')),
        '[{"a":1,"a":1},{"a":1,"b":1},{"b":1,"b":1}|,{',
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    node, spelled = EXAMPLES[name]
    viable, bar, rest = spelled.partition("|")
    ids = [*(viable + rest).encode(), STOP]
    expected = len(viable.encode()) if bar else len(ids)
    matcher = ENGINE.matcher(gm.Grammar(node))
    for token in ids[:expected]:
        assert token in allowed(matcher)
        assert matcher.accept(token)
    if bar:
        assert allowed(matcher)
        assert ids[expected] not in allowed(matcher)
        assert not matcher.accept(ids[expected])


def test_a_token_may_hold_a_value_and_its_repeat():
    tokens = [b"<stop>", b"[a,b]", b"[a,a]", b"[a,b,", b"[a,a", b"[b,"]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0]))
    assert allowed(engine.matcher(gm.Grammar(array(regex("[ab]")))), len(tokens)) == [1, 5]


def test_the_last_value_is_forced():
    matcher = ENGINE.matcher(gm.Grammar(array(_core.words(["red", "green"]))))
    assert all(map(matcher.accept, b"[red,"))
    assert matcher.forced_bytes() == b"green]"


def test_constructors_simplify():
    assert _core.distinct(_core.NOTHING, SYNTAXES["text"]).is_nothing
    assert _core.distinct_scope("a") == _core.literal("a")
    assert array(STRING).has_distinct
    assert array(STRING) == array(STRING) != array(STRING, "decimal")


ACTION = _core.update(lambda _, matched: matched, "a")


@pytest.mark.parametrize(
    "inner", ["", regex("a*"), ACTION, _core.tokens([1]), _core.token_limited("a", 3)]
)
def test_a_part_is_plain_text_and_never_empty(inner):
    with pytest.raises(gm.GrammarError, match="a distinct part cannot"):
        _core.distinct(inner, SYNTAXES["text"])
    with pytest.raises(gm.GrammarError, match="a distinct part cannot"):
        _core.rules([_core.distinct(_core.ref(1), SYNTAXES["text"]), inner])


def test_a_scope_holds_no_action():
    with pytest.raises(gm.GrammarError, match="cannot hold an action"):
        _core.distinct_scope(_core.sequence([part("a"), ACTION]))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"numbers": "float"}, "numbers"),
        ({"starts_quoted": True}, "quoting"),
        ({"blanks": "é"}, "ASCII"),
        ({"blanks": ",", "separators": ","}, "one role"),
        ({"quoting": QUOTINGS["full"], "closers": '"'}, "one role"),
    ],
)
def test_a_syntax_is_checked(keywords, message):
    with pytest.raises(gm.GrammarError, match=message):
        _core.ValueSyntax(**keywords)
