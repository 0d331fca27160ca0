"""The one registry of languages: those of this package, and those of installed packages.

No language is imported until it is named, and a package's entry point is loaded only for its own
name. So a broken package fails only those who ask for its language.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import gramask as gm
from gramask.errors import GramaskError, GrammarError, UsageError
from gramask.grammar import Grammar
from gramask.io.files import STDIN, read_data, read_data_or_source, read_source

ENTRY_POINT_GROUP = "gramask.languages"


@dataclass(frozen=True)
class LanguagePlugin:
    """How the command line and the servers make a language's grammar from its context."""

    # Called as `grammar(context, open_names=...)`. The context is None if none was given.
    grammar: Callable[..., Grammar]
    # The context that `--context PATH` stands for.
    read_context: Callable[[Path], Any] = read_data_or_source
    # What that path must hold, in words, if the language cannot do without it.
    required_context: str | None = None
    # The grammar for a request's `environment`, which is JSON from anyone, and so must never be
    # taken for a path, a module or a command. Without this function a request brings no context.
    from_request: Callable[..., Grammar] | None = None
    # Whether a name may hold `-`, `.` and `/`, as in a shell.
    is_command_line: bool = False
    # If there are any, `grammar` and `from_request` take one of them as the keyword `dialect`.
    dialects: tuple[str, ...] = ()
    # Whether `--context` may be a URL, which is then the context as it stands.
    takes_url: bool = False
    # Whether `grammar` and `from_request` take the keyword `modules`, which lists all that may be
    # imported. A server always passes it.
    takes_modules: bool = False
    # Given the path and text of the context or the checked file, the files that may be included,
    # as a mapping. The command line passes that to `grammar` as the keyword `includes`.
    find_includes: Callable[[Path, str], Mapping[str, str]] | None = None


def plugin_of(language: gm.scope.Language) -> LanguagePlugin:
    """For a `.lang` file, whose context is an environment as plain data."""

    def grammar(environment: Any, *, open_names: bool) -> Grammar:
        return language.grammar(environment, policy="open" if open_names else None)

    return LanguagePlugin(grammar, read_data, from_request=language.grammar)


def module_names(listed: str) -> tuple[str, ...]:
    """From names with commas between them."""
    return tuple(name for name in map(str.strip, listed.split(",")) if name)


def language_names() -> list[str]:
    """Loads no entry point."""
    installed = metadata.entry_points(group=ENTRY_POINT_GROUP).names
    return [*BUILT_IN, *sorted(installed - BUILT_IN.keys())]


def find_language(name: str) -> LanguagePlugin | None:
    """An installed package cannot replace a built-in language."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    entries = list(metadata.entry_points(group=ENTRY_POINT_GROUP, name=name))
    if len(entries) > 1:
        packages = " and ".join(sorted(map(_package, entries)))
        raise UsageError(f"the packages {packages} each have a language {name!r}; keep one")
    return _load(entries[0]) if entries else None


def _package(entry: metadata.EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.value


def _load(entry: metadata.EntryPoint) -> LanguagePlugin:
    """With its functions wrapped, so that a fault in any of them names the package."""
    culprit = f"the language {entry.name!r} of the package {_package(entry)}"
    try:
        plugin = entry.load()
    except (Exception, SystemExit) as error:  # importing runs the package's code
        raise UsageError(
            f"{culprit} cannot be loaded from {entry.value}: {type(error).__name__}: {error}"
        ) from error
    if isinstance(plugin, gm.scope.Language):
        return plugin_of(plugin)
    if not isinstance(plugin, LanguagePlugin):
        raise UsageError(
            f"{culprit} must be a LanguagePlugin or a Language, "
            f"but {entry.value} is of type {type(plugin).__name__}"
        )

    def checked(function: Callable[..., Any], gives: type) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                result = function(*args, **kwargs)
            except GramaskError:
                raise
            except Exception as error:
                raise UsageError(f"{culprit} failed: {type(error).__name__}: {error}") from error
            if not isinstance(result, gives):
                raise UsageError(f"{culprit} gave {type(result).__name__}, not a {gives.__name__}")
            return result

        return call

    return replace(
        plugin,
        grammar=checked(plugin.grammar, Grammar),
        read_context=checked(plugin.read_context, object),
        find_includes=plugin.find_includes and checked(plugin.find_includes, Mapping),
        from_request=plugin.from_request and checked(plugin.from_request, Grammar),
    )


def _lazy(name: str) -> Callable[..., Grammar]:
    return lambda *args, **kwargs: getattr(gm.languages, name).grammar(*args, **kwargs)


def _read_tables(path: Path) -> Any:
    """A database stays a path."""
    if path != STDIN and (file := path.expanduser()).is_file():
        with suppress(OSError), file.open("rb") as stream:  # reading it as text reports an error
            if gm.languages.sql.sources.is_database(stream.read(16)):
                return file
    return read_data_or_source(path)


def _sql_from_request(schema: Any, dialect: str | None = None) -> Grammar:
    if not isinstance(schema, str | dict):
        message = "sql needs CREATE TABLE statements, or an object from tables to their columns"
        raise GrammarError(message, pointer="/environment")
    grammar: Grammar = gm.languages.sql.from_schema(schema, dialect=dialect)
    return grammar


def _python_from_request(source: Any, modules: tuple[str, ...] = ()) -> Grammar:
    if source is not None and not isinstance(source, str):
        message = "python needs the source that comes before the output, as a string"
        raise GrammarError(message, pointer="/environment")
    grammar: Grammar = gm.languages.python.grammar(source, modules=modules)
    return grammar


def _p4_includes(path: Path, text: str) -> Mapping[str, str]:
    files: Mapping[str, str] = gm.languages.p4.includes.files_beside(path, text)
    return files


BUILT_IN = {
    "sql": LanguagePlugin(
        _lazy("sql"),
        _read_tables,
        "a database's file or URL, a file of CREATE statements, or tables in JSON or YAML",
        _sql_from_request,
        dialects=("sqlite", "postgres", "duckdb", "mysql"),
        takes_url=True,
    ),
    "git": LanguagePlugin(_lazy("git"), Path, is_command_line=True),
    "ffmpeg": LanguagePlugin(_lazy("ffmpeg"), Path.absolute, is_command_line=True),
    "commands": LanguagePlugin(
        _lazy("commands"),
        read_data,
        "the program's description in JSON or YAML",
        is_command_line=True,
    ),
    "python": LanguagePlugin(
        _lazy("python"), read_source, from_request=_python_from_request, takes_modules=True
    ),
    "graphql": LanguagePlugin(
        _lazy("graphql"),
        read_source,
        "the schema as SDL, or an introspection result in JSON",
        from_request=_lazy("graphql"),
    ),
    "tilelang": LanguagePlugin(
        _lazy("tilelang"), from_request=_lazy("tilelang"), takes_modules=True
    ),
    "p4": LanguagePlugin(
        _lazy("p4"), read_source, from_request=_lazy("p4"), find_includes=_p4_includes
    ),
}
