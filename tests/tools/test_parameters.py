"""A tool's schema is found wherever an API keeps it, and never overlooked."""

import dataclasses
import json

import pytest
from support import accepts

import gramask as gm

DICE = {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]}
GEMINI = {"type": "OBJECT", "properties": {"sides": {"type": "INTEGER"}}, "required": ["sides"]}
EMPTY = {"type": "object", "properties": {}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
EMPTY_LISTS = [
    EMPTY,
    {"$ref": "#/$defs/A", "$defs": {"A": EMPTY}},
    {"$schema": DRAFT_7, "$ref": "#/definitions/A", "definitions": {"A": EMPTY}},
    {"allOf": [EMPTY]},
    {"anyOf": [{"$ref": "#/components/A"}, {"type": "null"}], "components": {"A": EMPTY}},
]


def admits(grammar, **arguments):
    call = json.dumps({"name": "f", "arguments": arguments})
    return accepts(grammar, f"<tool_call>\n{call}\n</tool_call>")


@dataclasses.dataclass
class Definition:
    name: str
    parameters_json_schema: dict


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "f", "parameters": None, "parameters_json_schema": DICE},
        {"name": "f", "parameters": {}, "parametersJsonSchema": DICE},
        {"name": "f", "params_json_schema": DICE, "returns": {"type": "string"}},
        {"name": "f", "inputSchema": {"json": DICE}},
        {"toolSpec": {"name": "f", "inputSchema": {"json": json.dumps(DICE)}}},
        {"type": "function", "function": {"name": "f"}, "parameters": DICE},
        {"name": "f", "parameters": DICE, "input_schema": DICE},
        {"name": "f", "parameters": GEMINI},
        Definition("f", DICE),
    ],
)
def test_each_place_of_a_schema(tool):
    grammar = gm.tools([tool])
    assert admits(grammar, sides=6)
    assert not admits(grammar) and not admits(grammar, sides="6")
    if isinstance(tool, dict):
        assert gm.json_schema(tool) == gm.json_schema(DICE)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"args_schema": DICE}, "unknown key 'args_schema' holds a schema"),
        ({"paramaters": json.dumps(DICE)}, "unknown key 'paramaters'"),
        ({"schema": Definition}, "unknown key 'schema'"),
        ({"parameters": {}, "inputs": {"a": {"type": "str"}}}, "unknown key 'inputs'"),
        ({"args": [{"name": "a", "type": "string"}]}, "unknown key 'args'"),
        ({"properties": {"a": {}}}, "unknown key 'properties'"),
        ({"inputSchema": {"jsonSchema": DICE}}, "'jsonSchema' in 'inputSchema' holds a schema"),
        ({"parameters": DICE["properties"]}, "'sides' in 'parameters' holds a schema"),
        ({"parameters": {"title": {"type": "string"}}}, "'title' in 'parameters'"),
        ({"parameters": {"name": "string"}}, "'name' in 'parameters'"),
        ({"parameters": DICE, "inputSchema": {"required": ["a"]}}, "different schemas"),
    ],
)
def test_a_schema_in_another_place_is_refused(fields, message):
    with pytest.raises(gm.GrammarError, match=f"in the tool 'f': .*{message}"):
        gm.tools([{"name": "f", **fields}])
    for tool in {"name": "f", **fields}, {"type": "function", "function": {"name": "f", **fields}}:
        if "properties" not in tool:  # which makes it a schema
            with pytest.raises(gm.GrammarError, match=message):
                gm.json_schema(tool)


@pytest.mark.parametrize(
    "fields",
    [
        {"outputSchema": DICE, "responseJsonSchema": DICE, "cache_control": {"type": "ephemeral"}},
        {"parameters": {"type": "object", "properties": None, "required": None}},
        {"parameters": {"type": "object", "properties": {}, "$id": "f", "$defs": {"a": DICE}}},
        {"parameters": {"type": "OBJECT", "properties": None, "anyOf": None}},
        {"inputSchema": {"json": {"type": "object"}}},
    ],
)
def test_an_empty_parameter_list_means_no_arguments(fields):
    grammar = gm.tools([{"name": "f", **fields}])
    assert admits(grammar) and not admits(grammar, a=1)


def test_geminis_schema_keeps_its_constraints():
    floor = {"type": "INTEGER", "format": "enum", "enum": ["1", "2"], "nullable": True}
    floors = {"type": "ARRAY", "items": floor, "max_items": "2", "minItems": None}
    schema = {"type": "OBJECT", "properties": {"all_floors": {"any_of": [floors]}}}
    grammar = gm.tools([{"name": "f", "parameters": schema}])
    assert admits(grammar, all_floors=[1, 2])
    assert not admits(grammar, all_floors=[3]) and not admits(grammar, all_floors=[1, 1, 1])


def test_geminis_enums_of_numbers_and_nullable_values():
    properties = {
        "n": {"type": "NUMBER", "enum": ["1.5", "-2"]},
        "s": {"type": "STRING", "enum": ["1.5"], "nullable": True},
        "u": {"anyOf": [{"type": "INTEGER"}], "nullable": True},
        "r": {"ref": "#/defs/r", "nullable": True},
    }
    schema = {"type": "OBJECT", "properties": properties, "defs": {"r": {"type": "BOOLEAN"}}}
    grammar = gm.tools([{"name": "f", "parameters": schema}])
    assert admits(grammar, n=1.5, s="1.5", u=1, r=True)
    assert admits(grammar, n=-2, s=None, u=None, r=None)
    for wrong in {"n": "1.5"}, {"n": 1}, {"n": None}, {"s": 1.5}, {"u": "a"}, {"r": 1}:
        assert not admits(grammar, **wrong)


def tagged(schema):
    content = {"type": "json_schema", "json_schema": schema}
    return gm.structural_tag({"type": "tag", "begin": "", "content": content, "end": ""})


@pytest.mark.parametrize("schema", [*EMPTY_LISTS, {}, {"type": "object"}])
def test_no_arguments_at_each_entry_point(schema):
    tool = {"name": "f", "parameters": schema}
    assert admits(gm.tools([tool])) and not admits(gm.tools([tool]), a=1)
    alone = gm.json_schema(tool, for_generation=True)
    assert [text for text in ("{}", '{"a": 1}', "1") if alone.accepts(text)] == ["{}"]
    assert gm.json_schema(tool).accepts('{"a": 1}')
    assert tagged(schema).accepts("{}")
    assert tagged(schema).accepts('{"a": 1}') == (schema not in EMPTY_LISTS)


def test_a_reference_to_arguments_keeps_them():
    schema = {"allOf": [EMPTY, {"$ref": "#/$defs/A"}], "$defs": {"A": DICE}}
    assert admits(gm.tools([{"name": "f", "parameters": schema}]), sides=6)
    for broken, message in ("#/$defs/B", "points to nothing"), ("#", "defined by itself"):
        with pytest.raises(gm.GrammarError, match=message):
            gm.tools([{"name": "f", "parameters": {"$ref": broken}}])


@pytest.mark.parametrize("empty", [EMPTY, {"$ref": "#/$defs/A"}])
def test_no_arguments_in_the_schema_of_a_forced_call(empty):
    def call(name, parameters):
        properties = {"name": {"type": "string", "enum": [name]}, "parameters": parameters}
        return {"properties": properties, "required": ["name", "parameters"]}

    def text(name, **parameters):
        return json.dumps([{"name": name, "parameters": parameters}])

    calls = [call("roll", {"properties": {"notes": EMPTY}}), call("now", empty)]
    required = {"type": "array", "minItems": 1, "$defs": {"A": EMPTY}}
    required["items"] = {"type": "object", "anyOf": calls}
    named = {**required, "items": calls[1]}
    for schema in required, named:
        for grammar in gm.json_schema(schema, for_generation=True), tagged(schema):
            assert grammar.accepts(text("now")) and not grammar.accepts(text("now", a=1))
            assert grammar.accepts(text("roll", notes={"a": 1})) == (schema is required)
        assert gm.json_schema(schema).accepts(text("now", a=1))


def test_a_named_schema_is_no_tool_and_a_list_of_tools_no_schema():
    assert gm.json_schema({"name": "n", "definitions": {"a": DICE}}).accepts("1")
    with pytest.raises(gm.GrammarError, match="list of tools"):
        gm.json_schema({"tools": [{"name": "f", "input_schema": DICE}]})
