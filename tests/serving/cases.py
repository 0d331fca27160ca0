"""What the tests of both servers share."""

import json
import re
import time
from collections import defaultdict
from pathlib import Path

import jsonschema

_LANGUAGES = Path(__file__).parent / "languages"
_LET = Path(__file__).parents[2] / "examples" / "let.lang"
VARIABLES = {
    "GRAMASK_LANGUAGES": f"{_LANGUAGES},{_LET},faulty=python:faulty:GRAMMAR,"
    "slow=python:slow:PLUGIN",
    "PYTHONPATH": str(_LANGUAGES),
}

WORD = {"type": "string", "pattern": "^[A-Za-z]{1,12}$"}
CITE = {"template": "cite", "arguments": {"source": ["a7", 'b"8'], "most": 1}}
CITED = r'See \[(a7|b"8)\]( and \[(a7|b"8)\])?\.'
BRACKET = {"75": 100}  # a logit bias for "["
_PATIENCE_SECONDS = 120


def tool(parameters, **more):
    return {"type": "function", "function": {"name": "weather", "parameters": parameters, **more}}


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def metrics_when(server, condition, process="engine"):
    """gramask's metrics for one kind of process, once they have been published as expected."""

    def read():
        pattern = rf'^gramask:(\w+)\{{process="{process}"\}} (\S+)'
        samples = re.findall(pattern, server.get("metrics"), re.MULTILINE)
        values = defaultdict(float, {name: float(value) for name, value in samples})
        return values if condition(values) else None

    return wait_until(read)


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def response_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}


def constraint(server, kind, value):
    """The options that carry a regex or a grammar, for which the two servers have other fields."""
    value = json.dumps(value) if isinstance(value, dict) else value
    if server.name == "vllm":
        return {"extra_body": {"structured_outputs": {kind: value}}}
    return {"extra_body": {"ebnf" if kind == "grammar" else kind: value}}


def finished_text(completion):
    assert completion.choices[0].finish_reason == "stop", completion.choices[0]
    return completion.choices[0].message.content


def ask_for(server, schema, prompt="Give the capital of France as JSON.", **options):
    reply = server.chat(prompt, response_format=response_format(schema), **options)
    value = json.loads(finished_text(reply))
    jsonschema.validate(value, schema)
    return value
