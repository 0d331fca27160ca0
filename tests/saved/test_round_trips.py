"""A grammar comes back whole from a file, a pickle or a copy, or says what is missing."""

import copy
import json
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest
from saved.test_saved import put_grammar
from support import BYTES, accepts

import gramask as gm
from gramask.scope.nodes import slot
from gramask.tools import FORMATS

VERSION_3 = Path(__file__).with_name("version-3.gramask")  # never write this file again
PRICE = {"type": "number", "minimum": Decimal("0.10000000000000000001"), "maximum": 7.5}
PAY = {"name": "pay", "description": "Pays.", "parameters": {"properties": {"total": PRICE}}}
OWN = gm.ToolFormat(calls="<c $name #$id>$arguments</c>", style="glm_xml", thinking=None)


def call(name, arguments):
    return f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'


def paid(total, **more):
    return gm.Reply(calls=(gm.ToolCall("pay", {"total": total}, **more),))


CASES = {
    "regex": (lambda: gm.regex("[0-9]"), "2", "2"),
    "schema": (lambda: gm.json_schema({"type": "object"}), '{"a": [1]}', {"a": [1]}),
    "unique": (lambda: gm.json_schema({"uniqueItems": True}), '["a", 1]', ["a", 1]),
    "warnings": (lambda: gm.json_schema({"a": 1}), "1", 1),
    "choice": (lambda: gm.choice({"Yes": "agreed", "No": lambda: 0}), "No", "No"),
    "loose choice": (
        lambda: gm.choice(["Y", "N"], leading_space=True, ignore_case=True),
        " y",
        "Y",
    ),
    "bound": (lambda: gm.Template('root ::= "<" a').bind(a=["x", "y"]), "<y", "<y"),
    "tools": (lambda: gm.tools([PAY]), call("pay", '{"total": 2}'), paid(2)),
    "order as a number": (
        lambda: gm.tools([PAY], any_order=0),
        call("pay", '{"total": 2}'),
        paid(2),
    ),
    "lenient": (
        lambda: gm.tools([{"name": "pay", "parameters": {"type": "dict"}}], lenient=True),
        call("pay", '{"total": []}'),
        paid([]),
    ),
    "own format": (
        lambda: gm.tools([PAY], OWN, require_all=True),
        "<c pay #12><arg_key>total</arg_key><arg_value>2</arg_value></c>",
        paid(2, id="12"),
    ),
    "reasoning": (
        lambda: gm.with_reasoning(gm.choice(["A", "B"], ignore_case=True), end="|"),
        "hm|\nb",
        gm.Reasoned("hm", "B"),
    ),
}


@pytest.fixture
def saved(tmp_path):
    def again(grammar):
        gm.Engine(BYTES).save(grammar, tmp_path / "saved")
        return gm.Engine(BYTES).load(tmp_path / "saved")

    return again


def pickled(grammar):
    return pickle.loads(pickle.dumps(grammar))


@pytest.mark.parametrize("name", CASES)
def test_a_grammar_comes_back_whole(name, saved):
    make, text, value = CASES[name]
    grammar = make()
    for twin in pickled(grammar), copy.deepcopy(grammar), pickled(saved(saved(grammar))):
        assert twin == grammar and accepts(twin, text)
        assert twin.parse(text) == value
        assert twin.instructions() == grammar.instructions()


@pytest.mark.parametrize("model", FORMATS)
def test_each_format_comes_back(model, saved):
    grammar = gm.tools([PAY], model)
    twin = saved(grammar)
    assert (twin.reader, twin.describer) == (grammar.reader, grammar.describer)


def test_a_version_3_file_keeps_opening():
    grammar = gm.Engine(BYTES).load(VERSION_3)
    text = "hm</think>" + call("pay", '{"total": 2}')
    assert accepts(grammar, text)
    assert grammar.parse(text) == gm.Reasoned("hm", paid(2))
    assert not grammar.parse(text.replace("2", "0.1")).value.calls[0].is_safe
    assert "- pay(total?: number" in grammar.instructions()


class Even(pydantic.BaseModel):
    n: int

    @pydantic.field_validator("n")
    @classmethod
    def _is_even(cls, n):
        assert n % 2 == 0, "must be even"
        return n


class Point(pydantic.BaseModel):
    x: int


def double(amount: Decimal):
    return 2 * amount


def test_a_new_process_opens_a_pickle_with_distinct_parts():
    program = (
        "import pickle, sys; grammar = pickle.load(sys.stdin.buffer); "
        "sys.exit(grammar.accepts('[1,1]') or not grammar.accepts('[1,2]'))"
    )
    data = pickle.dumps(gm.json_schema({"uniqueItems": True}))
    assert subprocess.run([sys.executable, "-c", program], input=data).returncode == 0


def test_a_pickle_names_python_types_and_functions():
    assert pickled(gm.json_schema(Point)).parse('{"x": 2}') == Point(x=2)
    text = call("double", '{"amount": 1.5}') + call("Even", '{"n": 2}')
    first, second = pickled(gm.tools([double, Even])).parse(text).calls
    assert (first.run(), second.value) == (Decimal(3), Even(n=2))


def test_a_pickle_says_what_it_cannot_name():
    def local(n: int):
        return n

    grammar = gm.with_reasoning(gm.tools([local]))
    with pytest.raises(gm.UsageError, match=r"`parse` needs cannot be pickled.*\.local"):
        pickle.dumps(grammar)
    assert copy.deepcopy(grammar).parse("</think>" + call("local", '{"n": 1}')).value.calls[0].run()
    with pytest.raises(gm.UsageError, match="scoped grammar calls Python functions"):
        pickle.dumps(slot(lambda environment: "a"))


def test_a_saved_python_type_keeps_its_masks_and_says_what_is_missing(saved):
    grammar = gm.json_schema(Point)
    twin = saved(saved(grammar))
    assert (twin, twin.instructions()) == (grammar, grammar.instructions())
    with pytest.raises(gm.UsageError, match="cannot hold the Python type"):
        twin.parse('{"x": 2}')


def test_saved_python_tools_keep_their_arguments_and_say_what_is_missing(saved):
    text = call("double", '{"amount": 1.5}') + call("Point", '{"x": 1}') + call("Even", '{"n": 3}')
    doubled, point, even = saved(saved(gm.tools([double, Point, Even]))).parse(text).calls
    assert (doubled, point) == (
        gm.ToolCall("double", {"amount": 1.5}),
        gm.ToolCall("Point", {"x": 1}),
    )
    for use in doubled.run, lambda: doubled.value["amount"], lambda: point.value.x:
        with pytest.raises(gm.UsageError, match="cannot hold the Python function or class of"):
            use()
    assert "cannot hold the validators of the tool 'Even'" in even.problem


@pytest.mark.parametrize(
    ("reader", "instructions"),
    [
        (["os.system", "true"], None),
        ("json", None),
        (["label", [1], True, True], None),
        (["reasoning", ["a", "", True, True], ["text"]], None),
        (["reply", {"calls": ["<$name>$arguments"]}, None, [[{}, False, False, False]]], None),
        (["reply", {"calls": 3}, None, []], None),
        (["text"], ["text", 3]),
        (["text"], ["json"]),
    ],
)
def test_malformed_parts_are_refused(tmp_path, reader, instructions):
    gm.Engine(BYTES).save(gm.regex("a"), path := tmp_path / "saved")
    document = {"nodes": [["empty", []]], "warnings": [], "reader": reader}
    put_grammar(path, json.dumps(document | {"instructions": instructions}))
    with pytest.raises(gm.GrammarError, match="its grammar is malformed"):
        gm.Engine(BYTES).load(path)


def test_an_output_too_deep_to_read_gives_a_typed_error():
    text = "[" * 100_000 + "]" * 100_000
    grammar = gm.json_schema({"items": {"$ref": "#"}})
    for each, before in (grammar, ""), (gm.with_reasoning(grammar), "</think>"):
        with pytest.raises(gm.LimitError, match="nested too deeply"):
            each.parse(before + text)
