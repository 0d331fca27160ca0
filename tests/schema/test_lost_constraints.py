"""Schemas as tools and people write them, of which no part may be lost in silence."""

import pytest
from support import accepts

import gramask as gm


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"enum": ["{"],\n"properties": {"a": {"enum": 1}, "b": {},\n"\\u0061": {}}}', 3),
        ("type: object\nrequired: [a]\nrequired: [b]\n", 3),
        ("properties:\n  1: {}\n  '1': {}\n", 3),
    ],
)
def test_a_repeated_key_is_refused(text, line):
    with pytest.raises(gm.GrammarError, match="comes twice") as caught:
        gm.json_schema(text)
    assert caught.value.line == line


def test_a_repeated_key_is_refused_around_a_schema_too():
    schema = '{"type": "object", "required": ["a"], "required": []}'
    for read, text in [
        (gm.tools, f'[{{"name": "f", "parameters": {schema}}}]'),
        (gm.lark, f"start: %json {schema}"),
        (gm.structural_tag, f'{{"type": "json_schema", "json_schema": {schema}}}'),
    ]:
        with pytest.raises(gm.GrammarError, match="'required' comes twice"):
            read(text)


def test_a_yaml_key_may_override_a_merged_one():
    grammar = gm.json_schema("$defs:\n  s: &s {type: string, maxLength: 1}\n<<: *s\nmaxLength: 2\n")
    assert accepts(grammar, '"ab"')


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("maxLenght", "maxLength"),
        ("requierd", "required"),
        ("tpye", "type"),
        ("min_items", "minItems"),
        ("oneof", "oneOf"),
        ("ref", "$ref"),
    ],
)
@pytest.mark.parametrize("more", [{}, {"minimum": 0}, {"not": {"const": 1}}])
def test_a_near_miss_is_named(key, meant, more):
    (warning,) = gm.json_schema({"properties": {"a": {key: 2, **more}}}).warnings
    assert warning.startswith(f"at #/properties/a/{key}: ")
    assert warning.endswith(f"did you mean {meant!r}?")


def test_annotations_and_property_names_are_no_near_misses():
    keys = ["x-type", "note", "name", "id", "titel", "examples"]
    schema = {"type": "object", "properties": {"tpye": {}}, **dict.fromkeys(keys, "a")}
    assert gm.json_schema(schema).warnings == ()


def test_guidance_below_the_top_is_named():
    (warning,) = gm.json_schema({"items": {"x-guidance": {}}}).warnings
    assert warning.startswith("at #/items/x-guidance: ignored")


@pytest.mark.parametrize(
    "limits",
    [
        {"pattern": r"^\d\d:\d\d$"},
        {"pattern": r"^\d\d:\d\d", "maxLength": 5},
        {"allOf": [{"pattern": r"^\d\d:\d\d$"}, {"pattern": "^1"}]},
    ],
)
def test_a_pattern_wins_over_a_format_that_contradicts_it(limits):
    time = {"type": "string", "format": "time", **limits}
    for required in ([], ["at"]):
        grammar = gm.json_schema({"properties": {"at": time}, "required": required})
        assert accepts(grammar, '{"at": "10:30"}')
        assert not accepts(grammar, '{"at": "10:30:00Z"}')
        assert "contradicts the pattern" in grammar.warnings[0]


@pytest.mark.parametrize(
    ("name", "doubtful"),
    [
        ("date-time", "2016-12-31T23:59:60Z"),
        ("hostname", "example.com."),
        ("idn-email", "a@bücher.example"),
        ("regex", "(?<a>x)(?<ab>y)"),
    ],
)
def test_what_a_format_leaves_out_is_not_offered_under_a_negation(name, doubtful):
    plain = {"format": name}
    for schema in (
        {"not": plain},
        {"not": {"not": {"not": plain}}},
        {"oneOf": [plain, {"type": "string"}]},
        {"if": {**plain, "enum": [doubtful]}, "then": False},
    ):
        grammar = gm.json_schema(schema)
        assert accepts(grammar, '"( "')
        assert not accepts(grammar, f'"{doubtful}"')


def test_null_properties_and_required_are_absent():
    grammar = gm.json_schema({"type": "object", "properties": None, "required": None})
    assert grammar.node == gm.json_schema({"type": "object"}).node
    assert gm.json_schema({"properties": {"a": {}}, "required": None}).instructions()


@pytest.mark.parametrize(
    "uri",
    [
        "http://json-schema.org/draft-04/schema#",
        "https://json-schema.org/draft-06/schema",
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ],
)
def test_meta_schemas_resolve_offline(uri):
    grammar = gm.json_schema({"$ref": uri})
    assert accepts(grammar, '{"properties": {"a": {"minLength": 1}}, "type": "object"}')
    assert not accepts(grammar, '{"properties": {"a": {"minLength": -1}}}')
    assert not accepts(grammar, '{"type": "text"}')
