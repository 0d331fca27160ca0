"""The options by which every command names its constraint."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import gramask as gm
from gramask._util.text import plain_line_ends
from gramask.cli import scoped
from gramask.cli.arguments import template_arguments
from gramask.cli.console import say
from gramask.cli.files import DATA_SUFFIXES, name_of, read_text
from gramask.saved import has_magic, path_of, read_content, read_grammar

_ALSO_FOR_TOOLS = ("any_order", "lenient", "require_all")
_EBNF_SUFFIXES = (".gbnf", ".ebnf", ".bnf")
_EBNF_RULE = re.compile(r"^\s*[\w.-]+\s*::=", re.MULTILINE)
_LANG_START = re.compile(r"(?:\s|#.*\n)*%gramask\b")
_LARK_RULE = re.compile(r"^[ \t]*[?!]*[\w-]+(\.-?\d+)?[ \t]*:(?!:)", re.MULTILINE)


def _source(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Constraint (give one)")


def _json(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="With --schema")


def _tools(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="With --tools")


def _names(help: str, *names: str, metavar: str | None = None) -> Any:
    panel = "With --language or a .lang grammar"
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def _template(help: str, name: str, metavar: str) -> Any:
    return typer.Option(name, help=help, metavar=metavar, rich_help_panel="With a template")


@dataclass(frozen=True)
class Constraint:
    schema: Annotated[str | None, _source("A JSON Schema: a file, or the JSON.", "FILE")] = None
    regex: Annotated[str | None, _source("A regex for the whole text.", "PATTERN")] = None
    grammar: Annotated[Path | None, _source("An EBNF, Lark, .lang or saved one.", "FILE")] = None
    tools: Annotated[Path | None, _source("A JSON list of OpenAI or MCP tools.", "FILE")] = None
    language: Annotated[str | None, _source(f"{', '.join(scoped.LANGUAGES)}.", "NAME")] = None
    template: Annotated[Path | None, _source("EBNF with parameters, or saved.", "FILE")] = None
    any_order: Annotated[
        bool | None,
        _json("By default only required properties keep theirs.", "--any-order/--declared-order"),
    ] = None
    require_all: Annotated[bool, _json("Write every declared property.", "--require-all")] = False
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
    context: Annotated[Path | None, _names("Where the names come from.", metavar="PATH")] = None
    open_names: Annotated[bool, _names("Allow any name, even a ghost.", "--open-names")] = False
    arg: Annotated[
        list[str] | None,
        _template("Repeat a name for a list; NAME:=3 gives a count.", "--arg", "NAME=TEXT"),
    ] = None
    args: Annotated[Path | None, _template("Arguments in JSON or YAML.", "--args", "FILE")] = None
    for_generation: bool = True  # only `check` has an option for it

    def build(self, warn: bool = True) -> gm.Grammar:
        """The grammar. With `warn`, its warnings are printed."""
        name, make = self._maker
        with self._named_errors():
            grammar = make()
        for warning in grammar.warnings if warn else ():
            say("warning", f"{name}: {warning}")
        return grammar

    def unbound_template(self) -> gm.Template | None:
        """The --template, if it is given no arguments."""
        if self.template is None or self.arg or self.args:
            return None
        with self._named_errors():
            return self._template if self._template.parameters else None

    @property
    def saved_file(self) -> Path | None:
        """The --grammar or --template file, if `gramask compile` wrote it."""
        given = self.grammar or self.template
        path = given and path_of(given)
        return path if path and (path.suffix == ".gramask" or has_magic(path)) else None

    def in_any_order(self) -> gm.Grammar | None:
        """The grammar that --any-order would give, where that is another one."""
        if (self.schema is None and self.tools is None) or self.any_order:
            return None
        try:
            return self._maker[1](any_order=True)
        except gm.GramaskError:
            return None

    def with_open_names(self) -> gm.Grammar | None:
        """The grammar that --open-names would give, where that is another one."""
        if not self.is_scoped or self.open_names:
            return None
        try:
            return self._maker[1](open_names=True)
        except gm.GramaskError:
            return None

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        name, _ = self._maker
        try:
            yield
        except gm.GrammarError as error:
            if self.saved_file is not None and name in str(error):
                raise
            raise gm.GrammarError(f"{name}: {error}") from error

    @cached_property
    def _maker(self) -> tuple[str, Callable[..., gm.Grammar]]:
        """The source's name, and its front end with the text bound."""
        sources = [self.schema, self.regex, self.grammar, self.tools, self.language, self.template]
        if sources.count(None) != len(sources) - 1:
            raise typer.BadParameter(
                "give one of --schema, --regex, --grammar, --tools, --language and --template"
            )
        options = self._schema_options()
        tool_options = self._tool_options()
        if self.tools is not None:
            tool_options |= {key: options.pop(key) for key in _ALSO_FOR_TOOLS if key in options}
        elif tool_options:
            raise typer.BadParameter("the options for tool calls go with --tools only")
        if self.schema is None and options:
            raise typer.BadParameter("the options for JSON go with --schema only")
        if self.template is None and (self.arg or self.args):
            raise typer.BadParameter("--arg and --args go with --template only")
        if not self.is_scoped and (self.context or self.open_names):
            raise typer.BadParameter("--context and --open-names need --language or a .lang file")
        if self.schema is not None:
            options["for_generation"] = self.for_generation
        if self.template is not None:
            arguments = template_arguments(self.args, self.arg or [])
            return name_of(self.template), lambda: self._template.bind(**arguments)
        if self.is_scoped:
            return self._scoped_maker()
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

    def _scoped_maker(self) -> tuple[str, Callable[..., gm.Grammar]]:
        if self.language is not None:
            name, make = f"--language {self.language}", scoped.shipped(self.language, self.context)
        else:
            name, make = name_of(self._file[0]), scoped.declared(self._file[1], self.context)
        return name, partial(make, open_names=self.open_names)

    @cached_property
    def is_scoped(self) -> bool:
        if self.grammar is None or self.saved_file is not None:
            return self.language is not None
        return self.grammar.suffix.lower() == ".lang" or bool(_LANG_START.match(self._file[1]))

    @cached_property
    def _template(self) -> gm.Template:
        if self.saved_file is None:
            return gm.Template(self._file[1])
        content = read_content(self.saved_file)
        if isinstance(content, gm.Grammar):
            raise gm.UsageError(f"{self.saved_file} holds no template; pass it with --grammar")
        return gm.Template(*content)

    @cached_property
    def _file(self) -> tuple[Path, str]:
        """Kept, since a pipe can be read once."""
        path = self.tools or self.grammar or self.template or Path(self.schema or "")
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
            "any_order": self.any_order,
            "require_all": self.require_all or None,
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
    fields = dict(inspect.signature(Constraint, eval_str=True).parameters)
    del fields["for_generation"]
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
    if suffix in DATA_SUFFIXES or text.lstrip().startswith("{"):
        raise gm.UsageError(f"{name_of(path)} looks like a JSON Schema; pass it with --schema")
    return gm.lark if _LARK_RULE.search(text) and not _EBNF_RULE.search(text) else gm.ebnf
