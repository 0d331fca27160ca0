"""The `value` of an answer's record, with each number as the model wrote it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gramask._util.json_numbers import load_unrounded
from gramask.grammar import Grammar
from gramask.tools import Reasoned, Reply, ToolCall
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import ReasoningReader

_Reader = Callable[[str], Any] | None


def keeping_digits(grammar: Grammar) -> Grammar:
    return replace(grammar, reader=_unrounded(grammar.reader))


def as_json(value: Any) -> Any:
    """Plain data for what such a grammar has parsed."""
    if isinstance(value, Reasoned):
        return {"reasoning": value.reasoning, "value": as_json(value.value)}
    if isinstance(value, Reply):
        calls = list(map(_call, value.calls))
        return {"reasoning": value.reasoning, "content": value.content, "calls": calls}
    return value


def _unrounded(reader: _Reader) -> _Reader:
    """A whole output of JSON needs none, since its text goes into the record."""
    if isinstance(reader, ReasoningReader):
        inner = load_unrounded if reader.inner is json.loads else _unrounded(reader.inner)
        return replace(reader, inner=inner)
    if isinstance(reader, ReplyReader):
        tools = {name: tool._replace(reader=load_unrounded) for name, tool in reader.tools.items()}
        return replace(reader, tools=tools)
    return reader


def _call(call: ToolCall) -> dict[str, Any]:
    arguments = call.arguments if call.value is None else call.value
    return {"name": call.name, "arguments": arguments, "id": call.id, "problem": call.problem}
