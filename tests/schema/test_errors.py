import json

import pytest
from support import accepts

import gramask as gm

UNIQUE = {"type": "array", "items": {"type": "object"}, "not": {"uniqueItems": True}}


def nested(depth):
    schema = {}
    for _ in range(depth):
        schema = {"type": "array", "items": schema}
    return schema


@pytest.mark.parametrize(
    ("schema", "pointer", "reason"),
    [
        ({"type": "text"}, "/type", "must be one of"),
        ({"properties": {"a": "string"}}, "/properties/a", "must be an object or a boolean"),
        ({"properties": {"a": {"required": "yes"}}}, "/properties/a/required", "array of property"),
        ({"properties": []}, "/properties", "an object of schemas"),
        ({"type": "array", "minItems": -1}, "/minItems", "0 or more"),
        ({"maximum": "5"}, "/maximum", "number"),
        ({"maximum": float("nan")}, "/maximum", "finite"),
        ({"multipleOf": 0}, "/multipleOf", "above 0"),
        ({"enum": [{1}]}, "/enum", "not a JSON value"),
        ({"anyOf": [{"pattern": "("}]}, "/anyOf/0/pattern", "cannot enforce pattern"),
        ({"$ref": "#/$defs/missing"}, "/$ref", "points to nothing"),
        ({"$ref": "other.json"}, "/$ref", "registry"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "/$schema", "not supported"),
        ({"allOf": [{"$ref": "#"}]}, "", "defined by itself"),
        ({"$ref": "#"}, "", "defined by itself"),
        ({"properties": {"a": UNIQUE}}, "/properties/a/not/uniqueItems", "lenient=True"),
        ({"multipleOf": 123456789}, "/multipleOf", "too many digits"),
        (False, "", "nothing satisfies"),
        (
            {"type": "object", "properties": {"a": {"enum": []}}, "required": ["a"]},
            "/properties/a",
            "nothing satisfies this schema: no value meets its enum",
        ),
        ({"type": "array", "items": {"$ref": "#"}, "minItems": 1}, "", "without end"),
        (nested(5000), "", "nested too deeply"),
    ],
)
def test_refusals_name_the_place_and_the_cause(schema, pointer, reason):
    with pytest.raises(gm.GrammarError, match=reason) as caught:
        gm.json_schema(schema)
    assert caught.value.pointer == pointer


def test_keys_that_may_repeat_cannot_be_counted_far():
    with pytest.raises(gm.GrammarError, match="repeats") as caught:
        gm.json_schema({"minProperties": 500, "required": ["a"]}, unique_keys=False)
    assert caught.value.pointer == "/minProperties"


def test_lenient_drops_only_what_it_must_and_says_so():
    properties = {
        "a": UNIQUE,
        "b": {"pattern": r"(a)\1", "maxLength": 2},
        "c": {"multipleOf": 123456789, "minimum": 0},
    }
    grammar = gm.json_schema({"properties": properties}, lenient=True)
    assert accepts(grammar, '{"a": [{}, {}], "b": "xy", "c": 1}')
    assert not any(accepts(grammar, text) for text in ('{"a": [1]}', '{"b": "xyz"}', '{"c": -1}'))
    assert sorted(warning.split(":")[0] for warning in grammar.warnings) == [
        "at #/properties/a/not/uniqueItems",
        "at #/properties/b/pattern",
        "at #/properties/c/multipleOf",
    ]


def test_a_one_of_with_too_many_overlaps_is_refused_or_read_as_any_of():
    branches = [{"properties": {f"{c}{i}": {"type": "null"} for c in "abcdef"}} for i in range(8)]
    schema = {"type": "object", "required": ["a0"], "oneOf": branches}
    with pytest.raises(gm.GrammarError, match="at #/oneOf: cannot enforce oneOf"):
        gm.json_schema(schema)
    grammar = gm.json_schema(schema, lenient=True)
    assert grammar.warnings[0].startswith("at #/oneOf: read as anyOf")
    assert accepts(grammar, '{"a0": null}')
    assert not accepts(grammar, json.dumps({f"a{i}": 1 for i in range(8)}))


def test_lenient_still_refuses_a_malformed_schema():
    with pytest.raises(gm.GrammarError, match="minLength must be"):
        gm.json_schema({"minLength": "1"}, lenient=True)


def test_a_keyword_of_a_later_draft_is_reported():
    grammar = gm.json_schema({"$schema": "http://json-schema.org/draft-04/schema#", "const": 1})
    assert accepts(grammar, "2")
    assert grammar.warnings == ("at #/const: ignored, since draft 4 has no such keyword",)


def test_a_document_that_constrains_nothing_is_reported():
    (warning,) = gm.json_schema({"name": "string", "age": "integer"}).warnings
    assert "any JSON value" in warning
    assert gm.json_schema({}).warnings == ()


def test_unused_definitions_are_never_read():
    assert accepts(gm.json_schema({"$defs": {"bad": {"type": 1}}, "type": "null"}), "null")


@pytest.mark.parametrize(
    "options",
    [
        {"indent": "x"},
        {"indent": [2]},
        {"separators": ","},
        {"separators": 1},
        {"separators": (";", ":")},
        {"max_whitespace": -1},
        {"max_digits": 0},
        {"registry": ["a"]},
    ],
)
def test_bad_options(options):
    with pytest.raises(gm.GrammarError, match=next(iter(options))):
        gm.json_schema({}, **options)
