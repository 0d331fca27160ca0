"""Tool calls from a real model: the example agent, a spent budget, and the command line."""

import json
import runpy
from pathlib import Path

import pytest

import gramask as gm
from gramask.cli import main

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).parents[2] / "examples"
WEATHER = EXAMPLES / "weather.tools.json"


@pytest.fixture(scope="module")
def llm():
    return gm.load(MODEL, device="cpu")


def test_the_example_agent_runs_a_function(llm, capsys):
    answer = runpy.run_path(str(EXAMPLES / "agent.py"))["answer"](llm, "What is 127 times 49?")
    assert "multiply({'a': 127, 'b': 49}): 6223" in capsys.readouterr().out
    assert "6223" in answer


def test_a_call_that_the_budget_closed_is_unsafe(llm):
    schema = {
        "properties": {"text": {"type": "string", "pattern": "^[a-z ]*$"}},
        "required": ["text"],
    }
    tools = [{"name": "say", "parameters": schema}]
    grammar = gm.tools(tools, "llama_function_tag", tool_choice="say")
    prompt = 'Repeat: <function=say>{"text": "one two three four five six seven eight nine ten"}'
    result = llm.generate(prompt, grammar, max_tokens=18, close=True)
    assert result.finish_reason == "budget"
    assert "cut short" in result.value.calls[0].problem


def exit_code(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def test_generate_writes_a_call(capsys):
    options = ["--tools", WEATHER, "--tool-choice", "required", "--one-call"]
    assert exit_code("generate", "-m", MODEL, *options, "-p", "Set an alarm for 6:15.") == 0
    (call,) = gm.tools(WEATHER.read_text()).parse(capsys.readouterr().out).calls
    assert call == gm.ToolCall("set_alarm", {"hour": 6, "minute": 15})


def test_check_takes_tools(tmp_path, capsys):
    reply = tmp_path / "reply.txt"
    reply.write_text('[TOOL_CALLS]set_alarm[ARGS]{"minute": 5, "hour": 7}')
    options = ["--tools", WEATHER, "--tool-format", "mistral", reply]
    assert exit_code("check", *options, "--any-order") == 0
    assert exit_code("check", *options) == 1
    assert "only the order" in capsys.readouterr().err
    assert exit_code("check", *options, "--compact") == 2
    assert exit_code("check", "--regex", "a", "--one-call") == 2


def test_a_bad_tool_is_named(tmp_path, capsys):
    tools = tmp_path / "tools.json"
    tools.write_text(json.dumps([{"name": "odd", "parameters": {"type": "dict"}}]))
    assert exit_code("check", "--tools", tools) == 1
    assert "in the tool 'odd'" in capsys.readouterr().err
    assert exit_code("check", "--tools", tools, "--lenient") == 0
