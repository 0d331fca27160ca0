"""Each kind of request, through each server with the official client."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openai
import pytest

from tests.serving.cases import (
    VARIABLES,
    WORD,
    ask_for,
    constraint,
    finished_text,
    record,
    response_format,
)
from tests.serving.hosts import RELEASES, running

ARGUMENTS = {
    "vllm": ["--enable-auto-tool-choice", "--tool-call-parser", "hermes"],
    "sglang": ["--tool-call-parser", "qwen"],
}
CITY = record(city=WORD)
WEATHER = record(city={"enum": ["Oslo", "Lima"]}) | {"additionalProperties": False}
TOOLS = [
    {"type": "function", "function": {"name": "weather", "parameters": WEATHER, "strict": True}}
]


@pytest.fixture(scope="module", params=RELEASES)
def server(request):
    with running(request.param, ARGUMENTS[request.param], VARIABLES) as server:
        yield server


def test_response_format(server):
    assert ask_for(server, CITY) == {"city": "Paris"}


def test_json_object(server):
    prompt = 'Repeat this: {"a": 1}'
    reply = server.chat(prompt, response_format={"type": "json_object"})
    assert isinstance(json.loads(finished_text(reply)), dict)


def test_a_schema_that_the_stock_backend_refuses(server):
    ask_for(server, record(n={"type": "integer", "multipleOf": 7, "minimum": 50, "maximum": 99}))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("regex", r"x[0-9]{2}"),
        ("grammar", 'root ::= "x" [0-9] [0-9]'),
        ("grammar", 'start: "x" DIGIT DIGIT\nDIGIT: /[0-9]/'),
    ],
)
def test_regex_ebnf_and_lark(server, kind, text):
    reply = server.chat("Hello", temperature=1, **constraint(server, kind, text))
    assert re.fullmatch(r"x[0-9]{2}", finished_text(reply))


def test_choice_and_stop_ids(server):
    if server.name != "vllm":
        pytest.skip("SGLang gives a backend neither")
    options = {"structured_outputs": {"choice": ["tea", "coffee"]}, "stop_token_ids": [0]}
    reply = server.chat("Pick a drink.", logit_bias={"0": 100}, extra_body=options)
    assert finished_text(reply) in ("tea", "coffee")
    assert reply.choices[0].stop_reason == 0


def test_structural_tag(server):
    content = {"type": "json_schema", "json_schema": {"type": "boolean"}}
    tag = {"type": "tag", "begin": "<n>", "content": content, "end": "</n>"}
    reply = server.chat("Hello", response_format={"type": "structural_tag", "format": tag})
    assert re.fullmatch("<n>(true|false)</n>", finished_text(reply))


@pytest.mark.parametrize(
    "choice", ["required", {"type": "function", "function": {"name": "weather"}}]
)
def test_tool_calls(server, choice):
    options = {"tools": TOOLS, "tool_choice": choice, "parallel_tool_calls": False}
    reply = server.chat("Weather in Oslo?", max_tokens=80, **options)
    call = reply.choices[0].message.tool_calls[0].function
    assert call.name == "weather"
    jsonschema.validate(json.loads(call.arguments), WEATHER)


def test_streaming(server):
    prompt = "Give the capital of France as JSON."
    chunks = server.chat(prompt, response_format=response_format(CITY), stream=True)
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]
    assert len(pieces) > 3
    assert json.loads("".join(pieces)) == {"city": "Paris"}


def test_a_template(server):
    request = {"template": "cite", "arguments": {"source": ["a7", 'b"8'], "most": 1}}
    reply = server.chat("Cite a source.", **constraint(server, "grammar", request))
    assert re.fullmatch(r'See \[(a7|b"8)\]( and \[(a7|b"8)\])?\.', finished_text(reply))


def test_a_registered_language(server):
    request = {"language": "let", "environment": {"zeta": "var"}}
    options = {"max_tokens": 10, **constraint(server, "grammar", request)}
    text = server.chat("Repeat this: print zeta;", **options).choices[0].message.content
    assert text.startswith("print zeta;")


def test_scoped_sql(server):
    ddl = "CREATE TABLE crew (callsign TEXT, age INT);"
    prompt = f"{ddl}\nRepeat this: SELECT callsign FROM crew;"
    request = {"language": "sql", "environment": ddl}
    query = finished_text(server.chat(prompt, stop=";", **constraint(server, "grammar", request)))
    database = sqlite3.connect(":memory:")
    database.execute(ddl)
    assert database.execute(query).description[0][0] == "callsign"


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        ("schema", record(a={"type": "text"}), "at #/properties/a/type"),
        ("tag", {"type": "token", "token": "<|nowhere|>"}, "nowhere"),
        ("regex", "(a", "line 1, column"),
        ("grammar", "root ::= missing", "missing"),
        ("grammar", {"language": "git"}, "unknown language 'git'"),
        ("grammar", {"template": "cite", "arguments": {"most": 1}}, "source"),
    ],
)
def test_a_bad_constraint_is_a_400_with_our_message(server, kind, value, message):
    options = {
        "schema": {"response_format": response_format(value)},
        "tag": {"response_format": {"type": "structural_tag", "format": value}},
    }.get(kind) or constraint(server, kind, value)
    with pytest.raises(openai.BadRequestError, match=f"gramask: .*{message}"):
        server.chat("Hello", **options)


def test_concurrent_requests_of_which_some_fail(server):
    def fail(status, kind, value):
        with pytest.raises(openai.APIStatusError) as caught:
            server.chat("Hello", temperature=1, **constraint(server, kind, value))
        assert caught.value.status_code == status

    schemas = [record(**{f"key{i}": {"enum": [f"a{i}", f"b{i}"]}}) for i in range(1, 4)]
    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(ask_for, server, schema) for schema in schemas]
        jobs.append(pool.submit(server.chat, "Count to ten.", max_tokens=12))
        jobs.append(pool.submit(fail, 400, "regex", "[b-a]"))
        jobs.append(pool.submit(fail, 500, "grammar", {"language": "faulty"}))
        jobs.append(pool.submit(fail, 500, "regex", r"ab\x04"))  # no token of SmolLM2 spells 04
        for job in jobs:
            job.result()
    assert "the policy broke" in server.log.read_text()
