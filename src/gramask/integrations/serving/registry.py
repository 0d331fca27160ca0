"""The templates and languages that a request may name.

Files and modules are loaded here once, at start-up, and only those that the operator lists. What a
request brings is looked up in a table or passed on as data. A Python program may import only the
modules that the operator lists, whose files are read when they are first needed and never run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import gramask as gm
from gramask._util.redaction import redacted
from gramask.errors import GramaskError, GrammarError, UsageError
from gramask.grammar import Grammar
from gramask.io.constraints import SUFFIXES, ConstraintFile
from gramask.io.languages import BUILT_IN, LanguagePlugin, find_language, plugin_of
from gramask.runtime.engine import Engine
from gramask.syntax.source import depth_guarded
from gramask.tools.fields import Fields, shown, unknown

_PYTHON = "python:"
# Not git or ffmpeg, which run a program to learn its options, nor any other package's language.
_ALWAYS_SERVED = ("sql", "graphql", "p4", "python", "tilelang")
# It repeats nothing, since a comma in a password splits it between entries.
_NO_DATABASE = "GRAMASK_LANGUAGES takes files and folders, not a URL or a connection string"


class _Entry(NamedTuple):
    field: str | None  # of the request, with the data that `build` takes
    build: Callable[..., Grammar]
    dialects: tuple[str, ...] = ()


class Registry:
    """Each of `entries` is a folder, a file, a language's name, or `name=source`.

    A source is a file, a language's name or `python:module:attribute`. `modules` are all that a
    Python program may import. `json_options` apply to the `%json` schemas of a Lark file.
    """

    def __init__(
        self,
        engine: Engine,
        entries: Iterable[str],
        modules: tuple[str, ...] = (),
        **json_options: Any,
    ) -> None:
        if modules:
            try:
                gm.languages.python.library.Library(modules)
            except GrammarError as error:
                raise UsageError(f"GRAMASK_PYTHON_MODULES: {error}") from error
        self._engine, self._json_options = engine, json_options
        registered: dict[str, _Entry] = {}
        for name, source in (pair for entry in entries for pair in _named(entry)):
            if name in registered:
                raise UsageError(f"GRAMASK_LANGUAGES has the name {name!r} twice; write name=file")
            try:
                registered[name] = _entry(self._load(source), modules)
            except (GramaskError, OSError, UnicodeError) as error:
                entry = f"{name}={source}"
                if redacted(entry) != entry:
                    raise UsageError(_NO_DATABASE) from None
                reason = str(error).removeprefix(f"{source}: ")
                raise UsageError(f"GRAMASK_LANGUAGES: {source}: {reason}") from error
        served = {name: _entry(BUILT_IN[name], modules) for name in _ALWAYS_SERVED}
        self._entries = served | registered

    @depth_guarded
    def grammar(self, request: Any) -> Grammar:
        """The grammar of `{"language", "environment"}` or `{"template", "arguments"}`."""
        fields = Fields(request, "")
        if fields.has("language") == fields.has("template"):
            raise GrammarError(
                'a grammar in JSON names either a "language" or a "template"; a JSON Schema goes '
                "in response_format"
            )
        kind = "language" if fields.has("language") else "template"
        name = fields.text(kind)
        if name not in self._entries:
            raise fields.error(kind, unknown(kind, name, sorted(self._entries)))
        entry = self._entries[name]
        options = {}
        if entry.dialects and fields.has("dialect"):
            options["dialect"] = dialect = fields.text("dialect")
            if dialect not in entry.dialects:
                raise fields.error("dialect", unknown("dialect", dialect, list(entry.dialects)))
        for key in sorted(request.keys() - {kind, entry.field, entry.dialects and "dialect"}):
            takes = f"only {entry.field!r}" if entry.field else "no data"
            takes += " and 'dialect'" if entry.dialects else ""
            raise fields.error(key, f"{name!r} takes {takes}")
        return entry.build(request.get(entry.field), **options)

    def _load(self, source: str) -> Any:
        if source.startswith(_PYTHON):
            try:
                return resolve_name(source.removeprefix(_PYTHON))
            except (ImportError, AttributeError, ValueError) as error:
                raise UsageError(f"cannot import it: {error}") from error
        path = Path(source).expanduser()
        if path.suffix.lower() not in SUFFIXES and (plugin := find_language(source)):
            return plugin
        return ConstraintFile(path).load(self._engine, for_generation=True, **self._json_options)


def _named(entry: str) -> Iterator[tuple[str, str]]:
    if "://" in entry:
        raise UsageError(_NO_DATABASE)
    name, has_name, source = entry.partition("=")
    path = Path(entry).expanduser()
    if has_name and "/" not in name:
        yield name.strip(), source.strip()
    elif entry.startswith(_PYTHON):
        raise UsageError(f"GRAMASK_LANGUAGES: {entry} needs a name; write name={entry}")
    elif path.is_dir():
        files = (file for file in sorted(path.iterdir()) if not file.name.startswith("."))
        yield from ((file.stem, str(file)) for file in files if file.suffix.lower() in SUFFIXES)
    else:
        yield path.stem, entry


def _entry(item: Any, modules: tuple[str, ...] = ()) -> _Entry:
    if isinstance(item, Grammar):
        return _Entry(None, lambda _: item)
    if isinstance(item, gm.Template):
        return _Entry("arguments", lambda arguments: item.bind(**_arguments(arguments)))
    if isinstance(item, gm.scope.Language):
        return _entry(plugin_of(item))
    if not isinstance(item, LanguagePlugin):
        raise UsageError(f"expected a Grammar, a Template or a Language, not {type(item).__name__}")
    options = {"modules": modules} if item.takes_modules else {}
    if item.from_request is not None:
        return _Entry("environment", partial(item.from_request, **options), item.dialects)
    if item.required_context:
        raise UsageError(
            f"it needs {item.required_context}, which a request cannot bring; make its grammar "
            f"in a module, and list that as name={_PYTHON}module:attribute"
        )
    return _entry(item.grammar(None, open_names=False, **options))


def _arguments(arguments: Any) -> Mapping[str, Any]:
    if arguments is not None and not isinstance(arguments, dict):
        raise GrammarError(f"expected an object, not {shown(arguments)}", pointer="/arguments")
    return arguments or {}
