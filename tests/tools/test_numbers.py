"""A number in tools or a tag that come as text keeps its digits."""

import json
import pickle

import pytest

import gramask as gm
from gramask.tools.cache_keys import key_of
from gramask.tools.fields import load_request

NUMBER = "99999999999999.99"
SCHEMA = f'{{"type": "object", "properties": {{"x": {{"const": {NUMBER}}}}}, "required": ["x"]}}'
TOOLS = f'[{{"name": "pay", "parameters": {SCHEMA}}}]'
TAG = f'{{"type": "structural_tag", "format": {{"type": "json_schema", "json_schema": {SCHEMA}}}}}'
ARGUMENTS = f'{{"x": {NUMBER}}}'
CALL = f'<tool_call>\n{{"name": "pay", "arguments": {ARGUMENTS}}}\n</tool_call>'


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: gm.tools(TOOLS, "hermes"), CALL),
        (lambda: pickle.loads(pickle.dumps(gm.tools(TOOLS.encode(), "hermes"))), CALL),
        (lambda: gm.structural_tag(TAG), ARGUMENTS),
    ],
)
def test_a_constant_is_the_number_that_was_written(make, text):
    grammar = make()
    assert grammar.accepts(text) and not grammar.accepts(text.replace(".99", ".98"))


def test_a_float_stays_wherever_it_is_the_same_number():
    numbers = load_request(f"[0.1, 1.10, 0.30000000000000004, {NUMBER}, 1e999]", "a list")
    assert json.dumps(numbers[:3]) == "[0.1, 1.1, 0.30000000000000004]"
    assert list(map(str, numbers[3:])) == [NUMBER, "1E+999"]


def test_such_tools_can_be_described():
    assert f"pay(x: {NUMBER})" in gm.tools(TOOLS, "hermes").instructions()


def test_such_tools_have_a_cache_key():
    keys = {key_of(load_request(text, "tools")) for text in (TOOLS, TOOLS.replace(".99", ".93"))}
    assert len(keys) == 2 and all(keys)
