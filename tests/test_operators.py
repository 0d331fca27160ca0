from itertools import product

import pytest
from support import accepts

import gramask as gm
from gramask.operators import branch, is_regular, loop, sequence, wait, write


def accepted(grammar, *texts):
    return [text for text in texts if accepts(grammar, text)]


@pytest.mark.parametrize("markers", [["ab"], ["aa"], ["aba", "bb"], ["ab", "bab"]])
def test_wait_ends_at_the_first_marker(markers):
    grammar = wait(markers)
    for text in map("".join, (t for n in range(7) for t in product("ab", repeat=n))):
        ends = [n for n in range(len(text) + 1) if text[:n].endswith(tuple(markers))]
        assert accepts(grammar, text) == (ends == [len(text)]), text


def test_wait_limits_its_free_text():
    grammar = wait(".", deny="no", allow=gm.regex("[a-z]*"), at_least=1, at_most=3)
    assert accepted(grammar, "yes.", ".", "four.", "not.", "A.") == ["yes."]


def test_wait_goes_on_by_the_marker_that_came():
    grammar = wait({"#": gm.regex("[0-9]"), "@": write("me", "you")})
    assert accepted(grammar, "a#1", "a@me", "a#me", "@#1") == ["a#1", "a@me"]


def test_branch_and_loop():
    grammar = loop(branch({"+": "1", "-": "2"}, "0"), separator=",", until=";", at_most=2)
    assert accepted(grammar, "+1,0;", "-2;", ";", "+2;", "0,;", "0,0,0;") == ["+1,0;", "-2;"]
    assert accepted(loop("a", separator=",", at_least=0), "", "a,a", ",a") == ["", "a,a"]
    assert accepted(loop("a", at_least=2), "a", "aaa") == ["aaa"]


def test_regular_parts_need_no_stack():
    item = sequence("<li>", wait("</li>", deny="<"))
    assert is_regular(loop(branch({"a": item, "b": write("x", gm.regex("y+"))}), until="."))
    nested = sequence(wait("="), gm.json_schema({"type": "array"}))
    assert not is_regular(nested)
    assert accepts(nested, "x=[[1]]")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (write, "at least one"),
        (lambda: wait([]), "at least one marker"),
        (lambda: wait(""), "`until` takes"),
        (lambda: wait("a", deny=3), "`deny` takes"),
        (lambda: wait(["ab", "a"]), "no text can lead up to 'ab'"),
        (lambda: wait("a", allow=gm.json_schema({})), "regular"),
        (lambda: wait("a", at_least=2, at_most=1), "at_least <= at_most"),
        (lambda: loop("a", at_least="1"), "whole numbers"),
        (lambda: branch({}), "mapping"),
        (lambda: branch({"a": 1}), "not int"),
    ],
)
def test_misuse_is_named(make, message):
    with pytest.raises(gm.GrammarError, match=message):
        make()
