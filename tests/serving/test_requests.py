"""Each kind of request, through each server with the official client."""

import json
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import jsonschema
import openai
import pytest

from gramask.integrations.serving.statistics import PUBLISH_SECONDS
from tests.serving.cases import (
    BRACKET,
    CITE,
    CITED,
    VARIABLES,
    WORD,
    ask_for,
    constraint,
    finished_text,
    metrics_when,
    record,
    response_format,
    tool,
    wait_until,
)
from tests.serving.hosts import RELEASES, running
from tests.serving.hosts.server import MODEL_NAME

ARGUMENTS = {
    "vllm": ["--enable-auto-tool-choice", "--tool-call-parser", "hermes"],
    "sglang": ["--tool-call-parser", "qwen", "--enable-metrics"],
}
CITY = record(city=WORD)
WEATHER = record(city={"enum": ["Oslo", "Lima"]}) | {"additionalProperties": False}
TOOLS = [tool(WEATHER, strict=True)]
# No engine can enforce this pattern.
LOOSE = record(
    city={"enum": ["Oslo", "Lima"]}, code={"maxLength": 2, "type": "string", "pattern": r"(.)\1"}
)
ONE_CALL = {"tool_choice": "required", "parallel_tool_calls": False}


@pytest.fixture(scope="module", params=RELEASES)
def server(request):
    with running(request.param, ARGUMENTS[request.param.partition("-")[0]], VARIABLES) as server:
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
    "content", [{"type": "any_text"}, {"type": "regex", "pattern": r"[^!]*"}], ids=["text", "regex"]
)
def test_a_special_token_within_a_tag(server, content):
    tag = {"type": "tag", "begin": "n", "content": content, "end": "!"}
    options = {"logit_bias": {"1": 100}, "extra_body": {"skip_special_tokens": False}}
    response_format = {"type": "structural_tag", "format": tag}
    reply = server.chat("Hello", max_tokens=3, response_format=response_format, **options)
    assert reply.choices[0].message.content.count("<|im_start|>") == 2


@pytest.mark.parametrize(
    "choice", ["required", {"type": "function", "function": {"name": "weather"}}]
)
def test_tool_calls(server, choice):
    options = {"tools": TOOLS, "tool_choice": choice, "parallel_tool_calls": False}
    reply = server.chat("Weather in Oslo?", max_tokens=80, **options)
    call = reply.choices[0].message.tool_calls[0].function
    assert call.name == "weather"
    jsonschema.validate(json.loads(call.arguments), WEATHER)


def test_a_tool_without_strict_follows_its_schema_as_far_as_it_can(server):
    if server.name != "vllm":
        pytest.skip("SGLang's own rules for such tools stand")
    options = {"logit_bias": BRACKET, "max_tokens": 80, **ONE_CALL}
    message = server.chat("Weather in Oslo?", tools=[tool(LOOSE)], **options).choices[0].message
    arguments = json.loads(message.tool_calls[0].function.arguments)
    assert arguments["city"] in ("Oslo", "Lima") and len(arguments["code"]) <= 2
    with pytest.raises(openai.BadRequestError, match="cannot enforce pattern"):
        server.chat("Weather in Oslo?", tools=[tool(LOOSE, strict=True)], **options)


def test_a_tool_without_strict_in_the_responses_api(server):
    if server.name != "vllm":
        pytest.skip("SGLang's own rules for such tools stand")
    tools = [{"type": "function", **tool(LOOSE)["function"]}]
    options = {"temperature": 0, "max_output_tokens": 80, "tools": tools, **ONE_CALL}
    reply = server.client.responses.create(model=MODEL_NAME, input="Weather in Oslo?", **options)
    assert json.loads(reply.output[-1].arguments).keys() == {"city", "code"}
    assert reply.tools[0].parameters == LOOSE and not reply.tools[0].strict


def test_streaming(server):
    prompt = "Give the capital of France as JSON."
    chunks = server.chat(prompt, response_format=response_format(CITY), stream=True)
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]
    assert len(pieces) > 3
    assert json.loads("".join(pieces)) == {"city": "Paris"}


def test_a_template(server):
    reply = server.chat("Cite a source.", **constraint(server, "grammar", CITE))
    assert re.fullmatch(CITED, finished_text(reply))


def test_a_named_grammar_in_a_tag(server):
    content = {"type": "grammar", "grammar": json.dumps(CITE)}
    tag = {"type": "tag", "begin": "<n>", "content": content, "end": "</n>"}
    reply = server.chat("Cite a source.", response_format={"type": "structural_tag", "format": tag})
    assert re.fullmatch(f"<n>{CITED}</n>", finished_text(reply))


def test_a_named_grammar_beside_tools(server):
    options = {"tools": [tool(WEATHER)], "max_tokens": 80, **constraint(server, "grammar", CITE)}
    reply = server.chat("Cite a source.", logit_bias={"44": -100}, **options)  # "<"
    assert re.fullmatch(CITED, finished_text(reply))
    if server.name == "vllm":  # SGLang gives the grammar the whole reply
        options |= {"parallel_tool_calls": False, "logit_bias": {"44": 100}}
        call = server.chat("Weather in Oslo?", **options).choices[0].message.tool_calls[0]
        jsonschema.validate(json.loads(call.function.arguments), WEATHER)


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


def test_a_400_advises_only_what_a_client_can_do(server):
    with pytest.raises(openai.BadRequestError, match="remove this keyword") as caught:
        ask_for(server, LOOSE)
    assert "lenient" not in str(caught.value)


def test_a_slow_compilation_delays_no_other_request(server, tmp_path):
    options = constraint(server, "grammar", {"language": "slow", "environment": str(tmp_path)})
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(server.chat, "Hello", **options)
        try:
            wait_until((tmp_path / "begun").exists)
            other = pool.submit(server.chat, "Hello", **constraint(server, "regex", "hi"))
            wait_until(other.done)
        finally:
            (tmp_path / "go").touch()
    assert [finished_text(job.result()) for job in (other, slow)] == ["hi", "done"]


def test_salts_and_metrics(server):
    def after(salt, regex, count, process="engine"):
        """The change in the metrics, up to when this one counter has risen."""
        time.sleep(3 * PUBLISH_SECONDS)  # earlier requests are then all in
        before = metrics_when(server, lambda _: True, process)
        options = constraint(server, "regex", regex)
        options["extra_body"]["cache_salt"] = salt
        with suppress(openai.BadRequestError):
            server.chat("Hello", **options)
        now = metrics_when(server, lambda now: now[count] > before[count], process)
        return {name: now[name] - before[name] for name in now}

    for salt in ("ours", "theirs"):
        first = after(salt, "sal[t]", "masks_total")
        assert (first["compile_seconds_count"], first["grammar_cache_hits_total"]) == (1, 0)
        assert first["tenants"] == 1
        growing = ["compile_seconds_sum", "mask_seconds_total", "mask_cache_misses_total"]
        assert all(first[name] > 0 for name in [*growing, "cache_bytes"])
    again = after("ours", "sal[t]", "masks_total")
    assert (again["compile_seconds_count"], again["grammar_cache_hits_total"]) == (0, 1)
    assert again["mask_cache_misses_total"] == 0
    refusing = "api" if server.name == "vllm" else "engine"
    assert after("ours", "(", "refusals_total", refusing)["refusals_total"] == 1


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
