"""Brings every way to define a tool into one form."""

from __future__ import annotations

import dataclasses
import difflib
import inspect
import typing
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from gramask._util.optional import require
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.limits import check_data
from gramask.schema.pydantic.adapter import read_type
from gramask.schema.resolve.tool_parameters import SCHEMA_KEYS, nesting_key, of_an_object, schema_of
from gramask.tools.custom_input import FRONT_ENDS, INPUT, InputGrammar, input_grammar
from gramask.tools.fields import Fields, load_request, shown, unknown

_TYPES = ("function", "custom", "namespace")
_BUILT_IN_LIKE_FUNCTIONS = ("tool_search", "builtin_function")  # OpenAI's and Moonshot's
_GEMINI_LISTS = ("function_declarations", "functionDeclarations")


class Tool(NamedTuple):
    name: str
    description: str
    schema: Any
    reader: Callable[[str], Any] | None = None  # from JSON text to the tool's own types
    function: Callable[..., Any] | None = None
    warnings: tuple[str, ...] = ()  # of what its Python types demand beyond the schema
    grammar: InputGrammar | None = None  # of a custom tool's input

    def convert(self, arguments: dict[str, Any], as_json: str) -> Any:
        """The reader gets the text, since a float has lost digits that a `Decimal` keeps."""
        if self.grammar and not input_grammar(*self.grammar).accepts(arguments[INPUT]):
            raise ValueError("its input does not follow the tool's grammar")
        return arguments if self.reader is None else self.reader(as_json)


def read_tools(tools: Any) -> tuple[dict[str, Tool], list[str]]:
    """The tools of a list, or of an object that has one as `tools`, by name.

    The second result names the built-in tools, which only their vendor's model knows how to call.
    """
    if isinstance(tools, str | bytes):
        tools = load_request(tools, "a list of tools")
    tools = (
        tools.get("tools", tools) if isinstance(tools, Mapping) else getattr(tools, "tools", tools)
    )
    if isinstance(tools, Mapping | str) or not isinstance(tools, Iterable):
        raise GrammarError(f"expected a list of tools, not {shown(tools)}; put one tool in a list")
    found: dict[str, Tool] = {}
    built_in: list[str] = []
    for index, definition in enumerate(tools):
        for tool in _read(definition, index):
            if isinstance(tool, str):
                built_in.append(tool)
            elif found.setdefault(tool.name, tool) is not tool:
                raise GrammarError(f"two tools are named {tool.name!r}; rename one")
    check_data([(name, tool.schema) for name, tool in found.items()], "the list of tools")
    return found, built_in


def qualified(namespace: str, name: str) -> str:
    """A name that is still legal where an API allows only letters, digits, `_` and `-`."""
    return f"{namespace}__{name}"


def as_data(value: Any) -> Any:
    """The fields of an SDK's object; anything else as it is."""
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not callable(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def _read(definition: Any, index: int) -> list[Tool | str]:
    """The tools that one entry holds, with the name alone of each built-in one."""
    if type(definition) is not dict:
        definition = as_data(definition)
    if not isinstance(definition, Mapping):
        return [_from_callable(definition, index)]
    kind = definition.get("type")
    if kind in (None, "function") and (definition.get("name") or nesting_key(definition)):
        return [_from_json(definition, index)]
    if kind == "namespace":
        namespace = _checked_name(definition.get("name"), index)
        members = _members(definition, "tools", index)
        return [
            each if isinstance(each, str) else each._replace(name=qualified(namespace, each.name))
            for each in members
        ]
    has_schema = any(definition.get(key) is not None for key in SCHEMA_KEYS)
    if kind == "custom" and not has_schema:
        return [_from_custom(definition.get("custom") or definition, index)]
    if (
        kind is None
        and definition
        and not has_schema
        and (grouped := _from_gemini(definition, index))
    ):
        return grouped
    if kind in _BUILT_IN_LIKE_FUNCTIONS:
        return [str(kind)]
    is_misspelt = difflib.get_close_matches(str(kind), _TYPES, 1, 0.8)
    if isinstance(kind, str) and not (has_schema or nesting_key(definition) or is_misspelt):
        return [str(definition.get("name") or kind)]
    return [_from_json(definition, index)]


def _members(definition: Mapping[str, Any], key: str, index: int) -> list[Tool | str]:
    members = definition.get(key)
    if not isinstance(members, list | tuple):
        raise GrammarError(f"the `{key}` of tool {index} is {shown(members)}, not a list")
    found: list[Tool | str] = []
    for member in map(as_data, members):
        if isinstance(member, Mapping) and any(map(member.get, ("tools", *_GEMINI_LISTS))):
            raise GrammarError(f"tool {index} holds a list of tools within a list of tools")
        found += _read(member, index)
    return found


def _from_gemini(definition: Mapping[str, Any], index: int) -> list[Tool | str]:
    """Gemini's entry holds a list of functions, and an object for each built-in tool."""
    given = {key: value for key, value in definition.items() if value is not None}
    if not all(key in _GEMINI_LISTS or isinstance(given[key], Mapping) for key in given):
        return []
    if any("name" in value for value in given.values() if isinstance(value, Mapping)):
        return []  # a function under a wrong key
    return [
        tool
        for key in given
        for tool in (_members(given, key, index) if key in _GEMINI_LISTS else [str(key)])
    ]


def _from_custom(definition: Any, index: int) -> Tool:
    """A model without a notion of custom tools is offered a function of one string."""
    fields = Fields(definition, f"/{index}")
    name = _checked_name(fields.get("name", None), index)
    form = Fields(fields.get("format", {}), f"/{index}/format")
    string = {"type": "string"}
    grammar = None
    if (kind := form.text("type", "text")) not in ("text", "grammar"):
        raise form.error("type", unknown("format", kind, ["text", "grammar"]))
    if kind == "grammar":
        form = form.object("grammar") if form.has("grammar") else form
        syntax, source = grammar = form.text("syntax"), form.text("definition")
        if syntax not in FRONT_ENDS:
            raise form.error("syntax", unknown("syntax", syntax, FRONT_ENDS))
        string["description"] = f"Text that follows this {syntax} grammar:\n{source}"
    schema = {"type": "object", "properties": {INPUT: string}, "required": [INPUT]}
    return Tool(name, fields.text("description", ""), schema, grammar=grammar)


def _from_callable(definition: Any, index: int) -> Tool:
    if not callable(definition):
        message = f"tool {index} is {shown(definition)}; expected an object, a function or a class"
        raise GrammarError(message)
    name = _checked_name(getattr(definition, "__name__", None), index)
    read = _remembered if isinstance(definition, Hashable) else _from_python
    try:
        return read(definition, name)
    except GrammarError as error:
        raise error.restated(f"in the tool {name!r}: {error.reason}") from None


def _from_json(definition: Mapping[str, Any], index: int) -> Tool:
    kind = definition.get("type")
    nested = nesting_key(definition)
    fields = definition[nested] if nested else definition
    if not isinstance(fields, Mapping):
        raise GrammarError(f"the `{nested}` of tool {index} is {shown(fields)}, not an object")
    if kind not in (None, "function") and "input_schema" not in fields:
        raise GrammarError(f"tool {index}: " + unknown("type", kind, _TYPES))
    name = _checked_name(fields.get("name"), index)
    try:
        schema = schema_of(definition)
    except GrammarError as error:
        raise error.restated(
            f"in the tool {name!r}: {error.reason}", pointer=error.pointer
        ) from None
    description = fields.get("description") or ""
    if type(description) is not str:
        check_data(description, "a tool's description")
    return Tool(name, str(description), of_an_object(schema))


def _checked_name(name: Any, index: int) -> str:
    if not isinstance(name, str) or not name:
        raise GrammarError(f"tool {index} needs a name, as a string")
    if not name.isprintable() or '"' in name or "\\" in name:
        raise GrammarError(
            f"the tool name {name!r} holds a quote, backslash or control character; rename it"
        )
    return name


def _from_python(definition: Callable[..., Any], name: str) -> Tool:
    is_class = isinstance(definition, type)
    # What cannot be enforced leaves a call that is unsafe to run, so a warning is enough.
    schema, reader, gaps = read_type(
        definition if is_class else _parameters(definition), lenient=True
    )
    # A class's schema has its docstring, without the one that it inherits or is given by default.
    description = schema.get("description") if is_class else inspect.getdoc(definition)
    function = None if is_class else definition
    warnings = tuple(f"in the tool {name!r}: {gap}" for gap in gaps)
    reader = _TypedArgumentsReader(definition, name, reader)
    return Tool(name, description or "", of_an_object(schema), reader, function, warnings)


_remembered = memoised(1024)(_from_python)


@dataclasses.dataclass(frozen=True)
class _TypedArgumentsReader:
    """Pickles as the definition, since a type made from a signature has no name to import."""

    definition: Callable[..., Any]
    name: str
    read: Callable[[str], Any]

    def __call__(self, text: str) -> Any:
        return self.read(text)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reader_of, (self.definition, self.name)


def _reader_of(definition: Callable[..., Any], name: str) -> Callable[[str], Any] | None:
    return _from_python(definition, name).reader


def _parameters(function: Callable[..., Any]) -> Any:
    """A TypedDict of a function's parameters."""
    extensions = require("typing_extensions", "a tool given as a function", "pydantic")
    try:
        parameters = inspect.signature(function).parameters.values()
        hints = typing.get_type_hints(function, include_extras=True)
    except (NameError, TypeError, ValueError) as error:
        raise GrammarError(f"its signature cannot be read: {error}") from None
    fields = {}
    for parameter in parameters:
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise GrammarError(f"the parameter {parameter.name!r} must be passable by keyword")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hint = hints.get(parameter.name, Any)
            is_required = parameter.default is parameter.empty
            fields[parameter.name] = hint if is_required else extensions.NotRequired[hint]
    return extensions.TypedDict("Arguments", fields)
