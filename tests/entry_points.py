"""Each way to hand gramask a schema for a model to write to.

Each gives a function from a value's JSON to the whole output, and the grammar of that output.
"""

import json

from support import BYTES

import gramask as gm
from gramask.integrations.serving import Compiler, Settings

_SERVER = Compiler(BYTES, Settings())


def library(schema):
    return str, gm.json_schema(schema, for_generation=True)


def server(schema):
    return str, _SERVER.cursor("json", json.dumps(schema)).grammar


def tag(schema):
    return str, gm.structural_tag({"type": "json_schema", "json_schema": schema})


def tool(schema):
    parameters = {"properties": {"x": {"$id": "urn:x", **schema}}, "required": ["x"]}
    grammar = gm.tools([{"name": "f", "parameters": parameters}], "hermes", tool_choice="required")
    return '<tool_call>\n{{"name": "f", "arguments": {{"x": {}}}}}\n</tool_call>'.format, grammar


ENTRY_POINTS = [library, server, tag, tool]
