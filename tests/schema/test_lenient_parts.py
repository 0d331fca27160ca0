"""Schemas that would be refused, but say enough to be read another way."""

import pytest
from entry_points import ENTRY_POINTS

import gramask as gm

MARK = {"x-gramask-lenient": True}
REPEAT = {"type": "string", "pattern": r"(.)\1"}


def pair(a, b, **more):
    return {"type": "object", "properties": {"a": a, "b": b}, "required": ["a", "b"], **more}


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("part", "good", "bad"),
    [
        (REPEAT, '"xy"', "1"),
        ({"type": "array", "items": REPEAT}, '["xy"]', "[1]"),
        (pair({"type": "float", **MARK}, {"type": "null"}), '{"a": 1, "b": null}', '{"a": 1}'),
        (pair({"type": "float"}, True), '{"c": 1}', "1"),
        (pair(False, True), "{}", "[]"),
    ],
)
def test_a_marked_part_is_enforced_as_far_as_it_can_be(entry, part, good, bad):
    output, grammar = entry(pair(part | MARK, {"type": "null"}))
    assert grammar.accepts(output(f'{{"a": {good}, "b": null}}'))
    assert not grammar.accepts(output(f'{{"a": {bad}, "b": null}}'))
    assert not grammar.accepts(output(f'{{"a": {good}, "b": 1}}'))
    assert grammar.warnings


@pytest.mark.parametrize("strict", [REPEAT, {"type": "float"}])
def test_the_rest_is_still_refused(strict):
    with pytest.raises(gm.GrammarError, match="at #/properties/b/"):
        gm.json_schema(pair(REPEAT | MARK, strict))


def test_a_mark_in_data_is_data():
    with pytest.raises(gm.GrammarError, match="at #/properties/b/"):
        gm.json_schema(pair({"const": MARK}, REPEAT))


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_required_within_a_property(entry):
    properties = {
        "a": {"type": "null", "required": True},
        "b": {"const": {"required": True}, "required": False},
        "required": True,
    }
    output, grammar = entry({"type": "object", "properties": properties, "required": True})
    texts = ['{"a": null}', '{"a": null, "b": {"required": true}, "required": 1}', "{}"]
    assert [grammar.accepts(output(text)) for text in texts] == [True, True, False]
