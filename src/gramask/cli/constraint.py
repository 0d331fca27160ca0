"""The options by which every command names its constraint."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import gramask as gm
from gramask.cli.console import say
from gramask.cli.files import name_of, plain_line_ends, read_text
from gramask.saved import has_magic, path_of, read_grammar
from gramask.tools import describe_tools
from gramask.tools.formats import DEFAULT_FORMAT

_ALSO_FOR_TOOLS = ("any_order", "lenient")
_EBNF_SUFFIXES = (".gbnf", ".ebnf", ".bnf")
_EBNF_RULE = re.compile(r"^\s*[\w.-]+\s*::=", re.MULTILINE)
_LARK_RULE = re.compile(r"^[ \t]*[?!]*[\w-]+(\.-?\d+)?[ \t]*:(?!:)", re.MULTILINE)


def _source(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Constraint (give one)")


def _json(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="With --schema")


def _tools(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="With --tools")


@dataclass(frozen=True)
class Constraint:
    schema: Annotated[str | None, _source("A JSON Schema: a file, or the JSON.", "FILE")] = None
    regex: Annotated[str | None, _source("A regex for the whole text.", "PATTERN")] = None
    grammar: Annotated[Path | None, _source("An EBNF, Lark or saved grammar.", "FILE")] = None
    tools: Annotated[Path | None, _source("A JSON list of OpenAI or MCP tools.", "FILE")] = None
    any_order: Annotated[bool, _json("Allow properties in any order.", "--any-order")] = False
    extra_keys: Annotated[bool | None, _json("Allow undeclared keys, unless it says no.")] = None
    lenient: Annotated[bool, _json("Warn of what cannot be enforced.", "--lenient")] = False
    compact: Annotated[bool, _json("No white space between tokens.", "--compact")] = False
    indent: Annotated[int | None, _json("One value a line, indented this much.")] = None
    max_whitespace: Annotated[int | None, _json("The longest run of white space.")] = None
    max_digits: Annotated[int | None, _json("The most digits on each side of a point.")] = None
    tool_format: Annotated[str | None, _tools("How calls are written; hermes by default.")] = None
    tool_choice: Annotated[str | None, _tools("auto, required, none or a tool's name.")] = None
    one_call: Annotated[bool, _tools("End the reply after its first call.", "--one-call")] = False
    reasoning: Annotated[bool | None, _tools("Begin with thinking; else the model decides.")] = None
    max_reasoning_tokens: Annotated[int | None, _tools("The most tokens of thinking.")] = None

    def build(self) -> gm.Grammar:
        """The grammar. Its warnings are printed."""
        name, make = self._maker
        try:
            grammar = make()
        except gm.GrammarError as error:
            if self.saved_file is not None:  # its errors name it
                raise
            raise gm.GrammarError(f"{name}: {error}") from error
        for warning in grammar.warnings:
            say("warning", f"{name}: {warning}")
        return grammar

    @property
    def saved_file(self) -> Path | None:
        """The --grammar file, if `gramask compile` wrote it."""
        path = self.grammar and path_of(self.grammar)
        return path if path and (path.suffix == ".gramask" or has_magic(path)) else None

    def instructions(self) -> str | None:
        """What a model must be told of the constraint. Call `build` first, for its errors."""
        if self.tools is None:
            return None
        return describe_tools(self._file[1], self.tool_format or DEFAULT_FORMAT)

    def in_any_order(self) -> gm.Grammar | None:
        """The grammar that --any-order would give, where that is another one."""
        if (self.schema is None and self.tools is None) or self.any_order:
            return None
        try:
            return self._maker[1](any_order=True)
        except gm.GramaskError:
            return None

    @cached_property
    def _maker(self) -> tuple[str, Callable[..., gm.Grammar]]:
        """The source's name, and its front end with the text bound."""
        if [self.schema, self.regex, self.grammar, self.tools].count(None) != 3:
            raise typer.BadParameter("give one of --schema, --regex, --grammar and --tools")
        options = self._schema_options()
        tool_options = self._tool_options()
        if self.tools is not None:
            tool_options |= {key: options.pop(key) for key in _ALSO_FOR_TOOLS if key in options}
        elif tool_options:
            raise typer.BadParameter("the options for tool calls go with --tools only")
        if self.schema is None and options:
            raise typer.BadParameter("the options for JSON go with --schema only")
        if self.regex is not None:
            return "--regex", partial(gm.regex, self.regex)
        if self.schema is not None and self.schema.lstrip().startswith("{"):
            return "--schema", partial(gm.json_schema, self.schema, **options)
        if self.saved_file is not None:
            return name_of(self.saved_file), partial(read_grammar, self.saved_file)
        path, text = self._file
        if self.tools is not None:
            return name_of(path), partial(gm.tools, text, **tool_options)
        front_end = _front_end(path, text) if self.grammar else gm.json_schema
        return name_of(path), partial(front_end, text, **options)

    @cached_property
    def _file(self) -> tuple[Path, str]:
        """Kept, since a pipe can be read once."""
        path = self.tools or self.grammar or Path(self.schema or "")
        return path, plain_line_ends(read_text(path))

    def _tool_options(self) -> dict[str, Any]:
        return _given(
            {
                "model": self.tool_format,
                "tool_choice": self.tool_choice,
                "parallel_tool_calls": False if self.one_call else None,
                "reasoning": self.reasoning,
                "max_reasoning_tokens": self.max_reasoning_tokens,
            }
        )

    def _schema_options(self) -> dict[str, Any]:
        options = {
            "any_order": self.any_order or None,
            "extra_keys": self.extra_keys,
            "lenient": self.lenient or None,
            "separators": (",", ":") if self.compact else None,
            "indent": self.indent,
            "max_whitespace": self.max_whitespace,
            "max_digits": self.max_digits,
        }
        return _given(options)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the options given, so that the defaults stay the library's."""
    return {name: value for name, value in options.items() if value is not None}


def takes_constraint(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `Constraint` in place of the command's first parameter."""
    fields = inspect.signature(Constraint, eval_str=True).parameters
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*own, *fields.values()]

    @wraps(command)
    def with_fields(**values: Any) -> None:
        command(Constraint(**{name: values.pop(name) for name in fields}), **values)

    with_fields.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_fields.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_fields


def _front_end(path: Path, text: str) -> Callable[..., gm.Grammar]:
    suffix = path.suffix.lower()
    if suffix == ".lark":
        return gm.lark
    if suffix in _EBNF_SUFFIXES:
        return gm.ebnf
    if suffix in (".json", ".yaml", ".yml") or text.lstrip().startswith("{"):
        raise gm.UsageError(f"{name_of(path)} looks like a JSON Schema; pass it with --schema")
    return gm.lark if _LARK_RULE.search(text) and not _EBNF_RULE.search(text) else gm.ebnf
