import itertools

import pytest
from support import accepts, is_viable

import gramask as gm
from gramask import _core


def test_grammars_combine():
    grammar = "x=" + gm.repeat(gm.regex("[0-9]") | "?", 1, 2) + gm.json_schema({"type": "null"})
    assert accepts(grammar, "x=1?null")
    assert not accepts(grammar, "x=null") and not accepts(grammar, "x=123null")


def test_strings_stay_text():
    grammar = gm.choice(["a|b", '"[', ""])
    assert all(accepts(grammar, text) for text in ["a|b", '"[', ""])
    assert not accepts(grammar, "a")


def test_warnings_carry_over_once():
    loose = gm.json_schema({"type": "string", "format": "colour"})
    assert loose.warnings and (loose + loose).warnings == loose.warnings


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gm.choice([]), "at least one"),
        (lambda: gm.choice("ab"), "not one string"),
        (lambda: gm.choice([1]), "not int"),
        (lambda: gm.choice(["\ud800"]), "lone surrogate"),
        (lambda: gm.repeat("a", 3, 2), "at_least <= at_most"),
    ],
)
def test_bad_parts_are_refused(make, message):
    with pytest.raises(gm.GrammarError, match=message):
        make()


@pytest.mark.parametrize("prefix", ["", "doc-"])
def test_a_long_list_of_words_is_sorted_whole(prefix):
    tails = ("".join(tail) for n in range(4) for tail in itertools.product("é\0ab", repeat=n))
    texts = [prefix + tail for tail in tails]
    assert _core.describe(_core.words(texts[::-1] * 2))[2] == (sorted(texts),)


def test_doubling_a_literal_takes_no_memory():
    grammar = gm.sequence("a")
    for _ in range(60):
        grammar += grammar
    assert is_viable(grammar, "a" * 10_000)
    assert not _core.is_larger(grammar.node, 1000)
    assert _core.is_larger(grammar.node, 100)


@pytest.mark.parametrize(
    ("text", "viable", "is_accepted"),
    [("café", "café", True), ("caf", "caf", False), ("cafè!", "caf", False), ("\ud800", "", False)],
)
def test_a_grammar_matches_text_with_no_vocabulary(text, viable, is_accepted):
    grammar = gm.regex("café")
    assert (grammar.viable_prefix(text), grammar.accepts(text)) == (viable, is_accepted)


def test_only_a_string_can_be_matched():
    with pytest.raises(gm.UsageError, match="not bytes"):
        gm.regex("a").accepts(b"a")


def test_text_has_no_tokens():
    reasoned = gm.with_reasoning(gm.regex("42"), max_tokens=5)
    assert reasoned.accepts("<think>Six times seven.</think>\n\n42")
    with pytest.raises(gm.UsageError, match="names tokens"):
        gm.ebnf("root ::= <[65]>").accepts("A")


def test_a_scoped_grammars_function_may_match_text():
    word = gm.regex("[ab]")
    grammar = gm.scope.slot(lambda _: gm.choice(filter(word.accepts, "bc")), like=gm.regex("."))
    assert grammar.accepts("b") and not grammar.accepts("c")
