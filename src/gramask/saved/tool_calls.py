"""What reads and describes tool calls, as the data of a saved file."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from gramask._util.json_numbers import dump_unrounded, load_unrounded
from gramask.errors import UsageError
from gramask.limits import check_data
from gramask.saved.values import Unsaved, checked, texts
from gramask.tools.arguments import ArgumentOptions
from gramask.tools.custom_input import FRONT_ENDS
from gramask.tools.definitions import Tool
from gramask.tools.formats import ToolFormat
from gramask.tools.markup import Markup
from gramask.tools.prompt import ToolList
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import Thinking
from gramask.tools.styles import Braces, Elements, NestedElements

_STYLES = {"elements": Elements, "nested": NestedElements, "braces": Braces}


@dataclasses.dataclass(frozen=True)
class _UnsavedTypes:
    """In place of a Python tool's reader. A call keeps its `arguments`, and has no `value`."""

    name: str
    has_checks: bool  # beyond its schema

    def __call__(self, _: str) -> Unsaved:
        if self.has_checks:
            raise UsageError(
                f"a saved file cannot hold the validators of the tool {self.name!r}; "
                "parse with the original grammar"
            )
        return Unsaved(f"the Python function or class of the tool {self.name!r}")


def _dump_tool(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "schema": dump_unrounded(tool.schema, fallback=_plain),
        "has_types": tool.reader is not None,
        "has_function": tool.function is not None,
        "warnings": tool.warnings,
        "grammar": tool.grammar,
    }


def _load_tool(data: dict[str, Any]) -> Tool:
    name, warnings = checked(data["name"], str), tuple(texts(data["warnings"]))
    if not name:
        raise ValueError("a tool has no name")
    schema = load_unrounded(data["schema"])
    check_data(schema, "the schema")
    grammar = None
    if data.get("grammar") is not None:
        syntax, source = texts(data["grammar"])
        if syntax not in FRONT_ENDS:
            raise ValueError("the syntax of a tool's grammar is unknown")
        grammar = syntax, source
    return Tool(
        name,
        checked(data["description"], str),
        schema,
        _UnsavedTypes(name, bool(warnings)) if data["has_types"] else None,
        Unsaved(f"the Python function {name!r}") if data["has_function"] else None,
        warnings,
        grammar,
    )


def _plain(value: object) -> object:
    """An annotation, such as a default, may hold anything."""
    return dict(value) if isinstance(value, Mapping) else str(value)


def _dump_form(form: Markup) -> dict[str, Any]:
    data = form.arguments()
    for kind, style in _STYLES.items():
        if isinstance(form.style, style):
            data["style"] = {kind: vars(form.style)}
    return data


def _load_form(data: Any) -> ToolFormat:
    arguments = _keywords(data)
    if isinstance(arguments.get("style"), dict):
        ((kind, fields),) = arguments["style"].items()
        arguments["style"] = _STYLES[kind](**_keywords(fields))
    return ToolFormat(**arguments)


def _keywords(data: Any) -> dict[str, Any]:
    return {name: _tuples(value) for name, value in checked(data, dict).items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def dump_thinking(thinking: Thinking) -> list[Any]:
    flags = thinking.optional, thinking.may_be_open, thinking.is_closed
    return [thinking.begin, thinking.end, *map(bool, flags)]


def load_thinking(data: Any) -> Thinking:
    begin, end, *flags = data
    if not end:
        raise ValueError("its thinking has no end")
    return Thinking(checked(begin, str), checked(end, str), *map(bool, flags))


def dump_reply(reader: ReplyReader) -> list[Any]:
    tools = [
        [_dump_tool(reader.tools[name]), options.any_order, options.lenient, options.require_all]
        for name, options in reader.tool_options.items()
    ]
    return [_dump_form(reader.form), reader.thinking and dump_thinking(reader.thinking), tools]


def load_reply(form_data: Any, thinking: Any, entries: Any) -> ReplyReader:
    form, tools, tool_options = _load_form(form_data), {}, {}
    for data, any_order, lenient, require_all in entries:
        tool = _load_tool(data)
        tools[tool.name] = tool
        tool_options[tool.name] = ArgumentOptions(
            form.style,
            any_order=checked(any_order, bool | None),
            lenient=bool(lenient),
            require_all=bool(require_all),
        )
    return ReplyReader(
        form, None if thinking is None else load_thinking(thinking), tools, tool_options
    )


def dump_list(listed: ToolList) -> list[Any]:
    return [_dump_form(listed.form), list(map(_dump_tool, listed.tools)), listed.require_all]


def load_list(form: Any, tools: Any, require_all: Any) -> ToolList:
    return ToolList(_load_form(form), list(map(_load_tool, tools)), bool(require_all))
