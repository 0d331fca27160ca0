"""The options by which every command names its constraint."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import gramask as gm
from gramask.cli.arguments import template_arguments
from gramask.cli.console import say
from gramask.io.constraints import ConstraintFile
from gramask.io.files import STDIN, name_of, read_data
from gramask.io.languages import (
    BUILT_IN,
    LanguagePlugin,
    find_language,
    language_names,
    module_names,
)

_ALSO_FOR_TOOLS = ("any_order", "lenient", "require_all")
_ALSO_FOR_LARK = ("any_order", "lenient", "extra_keys")
_LANGUAGES = f"{', '.join(BUILT_IN)}, or an installed one."
_DIALECTS = f"Of SQL: {', '.join(BUILT_IN['sql'].dialects)}."
_MODULES = "All that Python may import, such as stdlib,numpy."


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
    language: Annotated[str | None, _source(_LANGUAGES, "NAME")] = None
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
    tool_format: Annotated[str | None, _tools("By default the model's, or else hermes.")] = None
    tool_choice: Annotated[str | None, _tools("auto, required, none or a tool's name.")] = None
    one_call: Annotated[bool, _tools("End the reply after its first call.", "--one-call")] = False
    reasoning: Annotated[bool | None, _tools("Begin with thinking; else the model decides.")] = None
    max_reasoning_tokens: Annotated[int | None, _tools("The most tokens of thinking.")] = None
    context: Annotated[str | None, _names("Where the names come from.", metavar="PATH")] = None
    dialect: Annotated[str | None, _names(_DIALECTS, metavar="NAME")] = None
    modules: Annotated[str | None, _names(_MODULES, metavar="NAMES")] = None
    open_names: Annotated[bool, _names("Allow any name, even a ghost.", "--open-names")] = False
    arg: Annotated[
        list[str] | None,
        _template("Repeat a name for a list; NAME:=3 gives a count.", "--arg", "NAME=TEXT"),
    ] = None
    args: Annotated[Path | None, _template("Arguments in JSON or YAML.", "--args", "FILE")] = None
    for_generation: bool = True  # only `check` has an option for it
    checked: tuple[Path, str] | None = None  # the file that `check` is given, and its text

    def build(self, warn: bool = True, **options: Any) -> gm.Grammar:
        """The grammar, with further options for its front end. `warn` prints its warnings."""
        name, make = self._maker
        with self._named_errors():
            grammar = make(**options)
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
        return self._file.saved_path if self.grammar or self.template else None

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
        lark_options = {"for_generation": self.for_generation}
        if options and self.grammar is not None and self._file.is_lark:
            lark_options |= {key: options.pop(key) for key in _ALSO_FOR_LARK if key in options}
        if self.schema is None and options:
            raise typer.BadParameter("the options for JSON go with --schema only")
        if self.template is None and (self.arg or self.args):
            raise typer.BadParameter("--arg and --args go with --template only")
        if not self.is_scoped and (self.context or self.open_names):
            raise typer.BadParameter("--context and --open-names need --language or a .lang file")
        if self.dialect is not None and (self.language is None or not self._plugin.dialects):
            raise typer.BadParameter("--dialect goes with a language that has dialects, as sql has")
        if self.modules is not None and (self.language is None or not self._plugin.takes_modules):
            raise typer.BadParameter("--modules goes with a language that imports, as python does")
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
        name = name_of(self.saved_file or self._file.path)
        if self.grammar is not None:
            return name, partial(self._file.grammar, **lark_options)
        if self.tools is not None:
            return name, partial(gm.tools, self._file.text, **tool_options)
        return name, partial(gm.json_schema, self._file.text, **options)

    def _scoped_maker(self) -> tuple[str, Callable[..., gm.Grammar]]:
        if self.language is None:  # the file is compiled later, where an error gets its name
            name = name_of(self._file.path)
        else:
            name = f"--language {self.language}"
            if self.context is None and self._plugin.required_context:
                raise typer.BadParameter(f"{name} needs --context: {self._plugin.required_context}")
        context = self._context
        modules = None if self.modules is None else module_names(self.modules)
        options = _given({"dialect": self.dialect, "modules": modules})
        if self.language is not None and self._plugin.find_includes:
            options["includes"] = self._includes

        def make(open_names: bool = self.open_names) -> gm.Grammar:
            return self._plugin.grammar(context, open_names=open_names, **options)

        return name, make

    @cached_property
    def _context(self) -> Any:
        """Read once, since it may be standard input."""
        read = read_data if self.language is None else self._plugin.read_context
        return self.context if self.context_file is None else read(self.context_file)

    @cached_property
    def _includes(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for path, text in [(self.context_file, self._context), self.checked or (None, "")]:
            if (find := self._plugin.find_includes) and path and path != STDIN:
                found |= find(path.expanduser(), text) if isinstance(text, str) else {}
        return found

    def fault_in_included_file(self, text: str, offset: int) -> gm.GrammarError | None:
        """A mask only withholds a faulty file. As a context, the line that includes it says why."""
        if self.language is None or not self._plugin.find_includes:
            return None
        context, includes = self._context or "", self._includes
        text = text[:offset] + text[offset:].partition("\n")[0]
        try:
            if any(Path(name).name in text.rpartition("\n")[2] for name in includes):
                self._plugin.grammar(f"{context}\n{text}", open_names=False, includes=includes)
        except gm.GrammarError as error:
            return error
        return None

    @property
    def context_file(self) -> Path | None:
        """The --context, unless it is a URL."""
        is_url = "://" in (self.context or "") and self.language and self._plugin.takes_url
        return None if self.context is None or is_url else Path(self.context)

    @cached_property
    def is_scoped(self) -> bool:
        return self.language is not None if self.grammar is None else self._file.is_language

    @property
    def is_command_line(self) -> bool:
        return self.language is not None and self._plugin.is_command_line

    @cached_property
    def _plugin(self) -> LanguagePlugin:
        plugin = self._file.language() if self.language is None else find_language(self.language)
        if plugin is None:
            names = ", ".join(language_names())
            raise typer.BadParameter(
                f"--language is one of {names}; pass a .lang file with --grammar"
            )
        return plugin

    @cached_property
    def _template(self) -> gm.Template:
        return self._file.template()

    @cached_property
    def _file(self) -> ConstraintFile:
        return ConstraintFile(
            self.tools or self.grammar or self.template or Path(self.schema or "")
        )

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
    del fields["for_generation"], fields["checked"]
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*own, *fields.values()]

    @wraps(command)
    def with_fields(**values: Any) -> None:
        command(Constraint(**{name: values.pop(name) for name in fields}), **values)

    with_fields.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_fields.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_fields
