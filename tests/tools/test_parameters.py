"""A tool's schema is found wherever an API keeps it, and never overlooked."""

import dataclasses
import json

import pytest
from support import accepts

import gramask as gm

DICE = {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]}
GEMINI = {"type": "OBJECT", "properties": {"sides": {"type": "INTEGER"}}, "required": ["sides"]}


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
