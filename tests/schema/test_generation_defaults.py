"""The defaults that hold wherever a model writes."""

import json

import pytest
from entry_points import ENTRY_POINTS
from support import BYTES, STOP, accepts

import gramask as gm
from gramask.integrations.serving import Compiler, Settings

INTEGER = {"type": "integer"}
EMPTY = {"type": "object", "properties": {}}
PAIR = {"type": "object", "properties": {"a": INTEGER, "b": INTEGER}}
CASES = {
    "optional keys in any order, and no others": (PAIR, ['{"b": 1, "a": 2}'], ['{"c": 1}']),
    "an integer has no point": (INTEGER, ["1"], ["1.0"]),
    "nor has a whole constant": ({"enum": [1, 2]}, ["1"], ["1.0"]),
    "unless it stands beside a fraction": ({"enum": [1, 1.5]}, ["1", "1.0", "1.5"], ["2"]),
    "a whole number may": ({"multipleOf": 5, "type": "number"}, ["5", "5.0"], ["6"]),
    "if": (
        {"type": "number", "if": INTEGER, "then": {"maximum": 10}},
        ["5", "5.0", "99.5"],
        ["999", "999.0"],
    ),
    "not": ({"type": "number", "not": INTEGER}, ["1.5"], ["1", "1.0", "1e0"]),
    "oneOf": ({"oneOf": [INTEGER, {"type": "number"}]}, ["1.5"], ["1", "1.0"]),
    "maxContains": ({"contains": INTEGER, "maxContains": 1}, ["[1, 1.5]"], ["[1, 2.0]"]),
    "an object that declares nothing is free-form": (
        {"properties": {"a": EMPTY}},
        ['{"a": {"any": 1, "key": 2}}'],
        ['{"b": 1}'],
    ),
    "patternProperties closes": ({"patternProperties": {"^x": {}}}, ['{"xy": 1}'], ['{"y": 1}']),
    "minProperties asks for more keys": (
        {"properties": {"p": {**PAIR, "minProperties": 3}}},
        ['{"p": {"a": 1, "b": 1, "c": 1}}'],
        ['{"p": {"a": 1, "b": 1}}', '{"q": 1}'],
    ),
    "also beyond those of a pattern": (
        {"type": "object", "patternProperties": {"^[ab]$": {}}, "minProperties": 3},
        ['{"a": 1, "b": 1, "c": 1}'],
        ['{"a": 1, "b": 1}'],
    ),
    "so does a negation that leaves no other way": (
        {**PAIR, "not": {**PAIR, "additionalProperties": False}},
        ['{"a": 1, "c": 1}'],
        ['{"a": 1}'],
    ),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("name", CASES)
def test_case(name, entry_point):
    schema, good, bad = CASES[name]
    output, grammar = entry_point(schema)
    assert [text for text in good if not accepts(grammar, output(text))] == []
    assert [text for text in bad if accepts(grammar, output(text))] == []


def test_an_empty_list_of_parameters_means_no_arguments():
    content = {"type": "json_schema", "json_schema": EMPTY}
    tag = gm.structural_tag({"type": "tag", "begin": "", "content": content, "end": ""})
    definition = gm.json_schema({"name": "f", "parameters": EMPTY}, for_generation=True)
    for grammar in (tag, definition):
        assert accepts(grammar, "{}")
        assert not accepts(grammar, '{"a": 1}')


def test_the_defaults_refuse_no_schema_that_can_be_enforced():
    inner = {"type": "array", "uniqueItems": True, "items": {"enum": [1, 2]}}
    schema = {"uniqueItems": True, "items": {"type": "object", "properties": {"a": inner}}}
    schema["items"]["properties"]["n"] = {"type": "integer", "minimum": 0, "maximum": 999}
    grammar = gm.json_schema(schema, for_generation=True)
    assert accepts(grammar, '[{"a": [1]}, {"a": [2]}]')
    assert not accepts(grammar, '[{"a": [1]}, {"a": [1]}]')
    assert not accepts(grammar, '[{"b": 1}]')
    assert grammar.warnings == ()


@pytest.mark.parametrize(
    ("fields", "is_free"),
    [
        ({}, True),
        ({"any_order": False}, False),
        ({"any_order": False, "style": "json", "max_whitespace_cnt": None, "excludes": []}, True),
    ],
)
def test_a_tag_that_spells_out_every_default_has_chosen_no_order(fields, is_free):
    grammar = gm.structural_tag({"type": "json_schema", "json_schema": PAIR, **fields})
    assert accepts(grammar, '{"b": 1, "a": 2}') == is_free


@pytest.mark.parametrize(("setting", "expected"), [("", [1, 0]), ("0", [0, 0]), ("1", [1, 1])])
def test_the_servers_setting(setting, expected, monkeypatch):
    monkeypatch.setenv("GRAMASK_ANY_ORDER", setting)
    compiler = Compiler(BYTES, Settings.from_environment())
    for required, is_taken in zip([[], ["a", "b"]], expected, strict=True):
        schema = {**PAIR, "required": required}
        tag = {"type": "json_schema", "json_schema": schema}
        for kind, source in (("json", schema), ("structural_tag", tag)):
            cursor = compiler.cursor(kind, json.dumps(source))
            assert cursor.accept([*b'{"b": 1, "a": 2}', STOP]) == is_taken
