"""`gm.tools`: definitions, choices, reasoning, errors, and reading replies back."""

import dataclasses
import datetime
import enum
import importlib
import json

import jsonschema
import pydantic
import pytest
from support import accepts

import gramask as gm
from gramask.tools import FORMATS, describe_tools, mark_cut_short

DICE = {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]}
TOOLS = [
    {"type": "function", "function": {"name": "roll", "parameters": DICE}},
    {"type": "function", "function": {"name": "roll_again"}},
]


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


ROLL, AGAIN = call("roll", sides=6), call("roll_again")


def test_tools_stays_a_function_beside_its_package():
    importlib.import_module("gramask.tools.formats")
    assert accepts(gm.tools(TOOLS), ROLL)


class McpTool(pydantic.BaseModel):
    name: str
    input_schema: dict = pydantic.Field(alias="inputSchema")


def roll(sides: int):
    return sides


@pytest.mark.parametrize(
    "tools",
    [
        TOOLS,
        json.dumps(TOOLS),
        [{"type": "function", "name": "roll", "parameters": DICE, "strict": False}],
        [{"name": "roll", "input_schema": DICE}],
        {"tools": [{"name": "roll", "inputSchema": DICE}]},
        [McpTool(name="roll", inputSchema=DICE)],
        [roll],
        [pydantic.create_model("roll", sides=(int, ...))],
    ],
)
def test_each_way_to_define_a_tool(tools):
    grammar = gm.tools(tools)
    assert accepts(grammar, ROLL)
    for wrong in call("roll"), call("roll", sides="6"), call("roll", sides=6, more=1):
        assert not accepts(grammar, wrong)
    assert grammar.parse(ROLL).calls == (gm.ToolCall("roll", {"sides": 6}),)


@pytest.mark.parametrize(
    ("schema", "is_open"),
    [
        (None, False),
        ({}, False),
        ({"type": "object", "properties": {}, "required": []}, False),
        ({"type": "object", "additionalProperties": {"type": "integer"}}, True),
        ({"patternProperties": {"^x": {}}}, True),
    ],
)
def test_undeclared_keys_only_on_request(schema, is_open):
    grammar = gm.tools([{"name": "f", "parameters": schema}])
    assert accepts(grammar, call("f"))
    assert accepts(grammar, call("f", x=1)) == is_open


NAMED = {"type": "function", "function": {"name": "roll"}}
REPLIES = {
    "prose": "Hello.",
    "one": ROLL,
    "other": AGAIN,
    "two": f"{ROLL}\n{ROLL}",
    "mixed": f"Well.\n{ROLL} and {AGAIN} done",
}


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({}, "prose one other two mixed"),
        ({"parallel_tool_calls": False}, "prose one other"),
        ({"tool_choice": "none"}, "prose"),
        ({"tool_choice": "required"}, "one other two"),
        ({"tool_choice": "required", "parallel_tool_calls": False}, "one other"),
        ({"tool_choice": "roll"}, "one"),
        ({"tool_choice": NAMED}, "one"),
        ({"tool_choice": {"type": "function", "name": "roll"}}, "one"),
        ({"tool_choice": ["roll"]}, "prose one two"),
        (
            {
                "tool_choice": {
                    "type": "allowed_tools",
                    "allowed_tools": {"mode": "required", "tools": [NAMED]},
                }
            },
            "one two",
        ),
    ],
)
def test_tool_choice(options, allowed):
    grammar = gm.tools(TOOLS, **options)
    assert [name for name, text in REPLIES.items() if accepts(grammar, text)] == allowed.split()


@pytest.mark.parametrize(
    ("reasoning", "expected"), [(True, [1, 1, 0]), ("auto", [1, 0, 1]), (False, [0, 0, 1])]
)
def test_reasoning_modes(reasoning, expected):
    grammar = gm.tools(TOOLS, "qwen_3", reasoning=reasoning, tool_choice="required")
    texts = [f"<think>\nhm\n</think>\n\n{ROLL}", f"hm</think>{ROLL}", ROLL]
    assert [accepts(grammar, text) for text in texts] == expected


def test_a_call_that_is_only_thought_of_is_no_call():
    reply = gm.tools(TOOLS).parse(f"<think>maybe {ROLL}</think>No.")
    assert reply == gm.Reply(f"maybe {ROLL}", "No.")


def test_a_budget_ends_the_thinking():
    for grammar, rest in [
        (gm.tools(TOOLS, reasoning=True, max_reasoning_tokens=3), ROLL),
        (gm.with_reasoning(gm.regex("[0-9]+"), max_tokens=3), "\n\n42"),
    ]:
        assert accepts(grammar, f"<think>abc</think>{rest}")
        assert accepts(grammar, f"ab</think>{rest}")
        assert not accepts(grammar, f"<think>abcd</think>{rest}")


def test_reasoning_before_any_grammar_parses_to_both():
    grammar = gm.with_reasoning(gm.json_schema(DICE), begin="[T]", end="[/T]", optional=True)
    assert grammar.parse('[T] hm [/T]\n{"sides": 6}') == gm.Reasoned("hm", {"sides": 6})
    assert grammar.parse('{"sides": 6}') == gm.Reasoned("", {"sides": 6})
    assert grammar.parse("[T]hm") == gm.Reasoned("hm", None)
    assert not accepts(grammar, '[T]a[/T]b[/T]{"sides": 6}')


def test_reasoning_in_a_format_without_it_is_warned_of():
    assert "no block for reasoning" in gm.tools(TOOLS, "llama", reasoning=True).warnings[0]


class Unit(enum.Enum):
    DAY = "day"


@dataclasses.dataclass
class Span:
    length: int
    unit: Unit


def test_a_function_gets_its_own_types():
    def later(start: datetime.date, span: Span, json="kept", **ignored):
        return start + datetime.timedelta(days=span.length), span.unit, json

    arguments = {"start": "2024-02-28", "span": {"length": 2, "unit": "day"}}
    grammar = gm.tools([later, Span])
    text = call("later", **arguments) + call("Span", length=1, unit="day")
    assert accepts(grammar, text)
    first, second = grammar.parse(text).calls
    assert first.arguments == arguments
    assert first.run() == (datetime.date(2024, 3, 1), Unit.DAY, "kept")
    assert second.value == Span(1, Unit.DAY)
    with pytest.raises(gm.UsageError, match="no Python function"):
        second.run()


class Even(pydantic.BaseModel):
    n: int

    @pydantic.field_validator("n")
    @classmethod
    def _is_even(cls, n):
        assert n % 2 == 0, "must be even"
        return n


@pytest.mark.parametrize(
    ("text", "name", "problem"),
    [
        (ROLL[:-20], "roll", "unfinished"),
        (ROLL[:-3], "roll", "unfinished"),
        (call("roll", sides="six"), "roll", "do not fit"),
        (call("rolled", sides=6), "", "no tool on offer"),
        (call("Even", n=3), "Even", "must be even"),
    ],
)
def test_a_wrong_call_is_unsafe(text, name, problem):
    (found,) = gm.tools([roll, Even]).parse("Well. " + text).calls
    assert (found.name, found.is_safe) == (name, False)
    with pytest.raises(gm.UsageError, match=problem):
        found.run()


def test_calls_of_an_output_that_was_cut_short_are_unsafe():
    grammar = gm.with_reasoning(gm.tools([roll], reasoning=False))
    whole = grammar.parse(f"hm</think>{ROLL}")
    assert whole.value.calls[0].run() == 6
    assert "cut short" in mark_cut_short(whole).value.calls[0].problem


def test_a_bad_schema_is_reported_and_loosened_by_name():
    odd = {"properties": {"a": {"type": "string", "pattern": r"(a)\1"}}, "required": ["a"]}
    tools = [*TOOLS, {"name": "odd", "parameters": odd}]
    with pytest.raises(gm.GrammarError, match=r"(?s)tool 'odd'.*lenient=\['odd'\]") as caught:
        gm.tools(tools, lenient=["roll"])
    assert caught.value.pointer == "/properties/a/pattern"
    grammar = gm.tools(tools, lenient=["odd"])
    assert len(grammar.warnings) == 1 and "'odd'" in grammar.warnings[0]
    assert accepts(grammar, call("odd", a="b"))
    assert not accepts(grammar, call("odd", a=1))


def test_a_malformed_schema_is_loosened_to_any_arguments():
    grammar = gm.tools([*TOOLS, {"name": "bad", "parameters": {"type": "dict"}}], lenient=["bad"])
    assert "any arguments" in grammar.warnings[0]
    assert grammar.parse(call("bad", x=[1])).calls[0].is_safe
    assert not accepts(grammar, call("roll", x=[1]))


@pytest.mark.parametrize(
    ("tools", "options", "message"),
    [
        (TOOLS[0], {}, "put one tool in a list"),
        ([3], {}, "tool 0 is 3"),
        ([{}], {}, "needs a name"),
        ([{"type": "functoin", "name": "f"}], {}, "did you mean 'function'"),
        ([{"name": 'a"b'}], {}, "rename it"),
        ([{"name": "f", "parameters": "x"}], {}, "tool 'f'"),
        ([{"name": "f", "parameters": {"type": "string"}}], {}, "arguments are an object"),
        ([roll, *TOOLS], {}, "two tools are named 'roll'"),
        ([abs], {}, "by keyword"),
        ([], {"tool_choice": "required"}, "no tool is on offer"),
        (TOOLS, {"tool_choice": "rol"}, "did you mean 'roll'"),
        (TOOLS, {"tool_choice": 3}, "name of a tool"),
        (TOOLS, {"model": "qwen3"}, "did you mean 'qwen_3'"),
        (TOOLS, {"lenient": ["x"]}, "unknown tool 'x'"),
        (TOOLS, {"reasoning": "high"}, "True, False or 'auto'"),
        (TOOLS, {"max_reasoning_tokens": -1}, "number of tokens"),
    ],
)
def test_bad_input(tools, options, message):
    with pytest.raises(gm.GrammarError, match=message):
        gm.tools(tools, **options)


def test_a_format_of_ones_own():
    form = gm.ToolFormat(openings="<c>", calls="$name($arguments)", separator="; ", closing="</c>")
    grammar = gm.tools(TOOLS, form)
    text = 'So <c>roll({"sides": 6}); roll_again({})</c> then'
    assert accepts(grammar, text)
    assert [found.name for found in grammar.parse(text).calls] == ["roll", "roll_again"]
    for fields in (
        {"calls": "<$name>"},
        {"calls": "$name$arguments"},
        {"triggers": "["},
        {"thinking": "<t>"},
        {"thinking": ("<t>", "</t>", "")},
        {"closing": None},
        {"reserved": ("\ud800",)},
        {"answer": ("<a>", "</a>")},
        {"answer": ("<a>", ())},
    ):
        with pytest.raises(gm.GrammarError):
            gm.ToolFormat(**{"calls": "<$name>$arguments", **fields})


def test_white_space_after_xml_arguments_is_shared_with_the_template():
    form = gm.ToolFormat(calls="<f $name>$arguments\n</f>", style="qwen_xml")
    text = "<f roll><parameter=sides>6</parameter> \n</f>"
    assert gm.tools(TOOLS, form).parse(text).calls == (gm.ToolCall("roll", {"sides": 6}),)


MIXED = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "short": {"type": "string", "minLength": 1, "maxLength": 2},
        "either": {"anyOf": [{"type": "integer", "minimum": 5}, {"type": ["string", "null"]}]},
        "size": {"enum": ["1", 2, "null", " a\n", True]},
        "rows": {"type": "array", "items": {**DICE, "additionalProperties": {"type": "string"}}},
    },
    "required": ["text", "short", "size"],
    "additionalProperties": False,
}


@pytest.mark.parametrize("model", FORMATS)
@pytest.mark.parametrize("choice", ["auto", "required"])
def test_whatever_is_generated_reads_back_as_valid_calls(model, choice, walks):
    grammar = gm.tools([{"name": "roll.2", "parameters": MIXED}, *TOOLS], model, tool_choice=choice)
    schemas = {"roll.2": MIXED, "roll": DICE, "roll_again": {"const": {}}}
    count = 0
    for text in walks(grammar, 8):
        calls = grammar.parse(text).calls
        assert calls or choice == "auto", text
        for found in calls:
            assert found.is_safe, (text, found)
            jsonschema.validate(found.arguments, schemas[found.name])
        count += len(calls)
    assert count


@pytest.mark.parametrize(
    ("schema", "raw", "value"),
    [
        ({"type": "string"}, "\n12\n", "12"),
        ({"type": "string"}, "\n\n a\n\n", "\n a\n"),
        ({"type": "string"}, '"a"', '"a"'),
        ({"type": ["string", "null"]}, "\nNone\n", None),
        ({"anyOf": [{"type": "string"}, {"type": "integer", "minimum": 5}]}, "7", 7),
        ({"anyOf": [{"type": "string"}, {"type": "integer", "minimum": 5}]}, "3", "3"),
        ({}, "NaN", "NaN"),
    ],
)
def test_raw_text_is_typed_by_the_schema(schema, raw, value):
    grammar = gm.tools([{"name": "f", "parameters": {"properties": {"a": schema}}}], "qwen_3_coder")
    text = f"<tool_call>\n<function=f>\n<parameter=a>{raw}</parameter>\n</function>\n</tool_call>"
    assert accepts(grammar, text)
    assert grammar.parse(text).calls == (gm.ToolCall("f", {"a": value}),)


def test_the_prompt_lists_signatures_and_shows_a_call():
    def weather(city: str, days: list[int] | None = None):
        """The forecast."""

    assert describe_tools([weather], "llama_function_tag").splitlines()[1:] == [
        "- weather(city: string, days?: list of integer | null): The forecast.",
        "To call a tool, write:",
        "<function=NAME>{...}</function>",
    ]
