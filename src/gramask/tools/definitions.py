"""Brings every way to define a tool into one form."""

from __future__ import annotations

import dataclasses
import inspect
import typing
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from gramask._util.optional import require
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.limits import check_data
from gramask.schema.pydantic.adapter import read_type
from gramask.schema.resolve.tool_parameters import nesting_key, of_an_object, schema_of
from gramask.tools.fields import load_request, shown


class Tool(NamedTuple):
    name: str
    description: str
    schema: Any
    reader: Callable[[str], Any] | None = None  # from JSON text to the tool's own types
    function: Callable[..., Any] | None = None
    warnings: tuple[str, ...] = ()  # of what its Python types demand beyond the schema

    def convert(self, arguments: dict[str, Any], as_json: str) -> Any:
        """The reader gets the text, since a float has lost digits that a `Decimal` keeps."""
        return arguments if self.reader is None else self.reader(as_json)


def read_tools(tools: Any) -> dict[str, Tool]:
    """The tools of a list, or of an object that has one as `tools`, by name."""
    if isinstance(tools, str | bytes):
        tools = load_request(tools, "a list of tools")
    tools = (
        tools.get("tools", tools) if isinstance(tools, Mapping) else getattr(tools, "tools", tools)
    )
    if isinstance(tools, Mapping | str) or not isinstance(tools, Iterable):
        raise GrammarError(f"expected a list of tools, not {shown(tools)}; put one tool in a list")
    found: dict[str, Tool] = {}
    for index, definition in enumerate(tools):
        tool = _read(definition, index)
        if tool.name in found:
            raise GrammarError(f"two tools are named {tool.name!r}; rename one")
        found[tool.name] = tool
    check_data([(name, tool.schema) for name, tool in found.items()], "the list of tools")
    return found


def _read(definition: Any, index: int) -> Tool:
    if type(definition) is dict or isinstance(definition, Mapping):
        return _from_json(definition, index)
    if hasattr(definition, "model_dump") and not isinstance(definition, type):
        return _from_json(definition.model_dump(by_alias=True), index)
    if dataclasses.is_dataclass(definition) and not callable(definition):
        names = (field.name for field in dataclasses.fields(definition))
        return _from_json({name: getattr(definition, name) for name in names}, index)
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
        raise GrammarError(f"tool {index} has the type {shown(kind)}; only functions can be called")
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
