"""Which front end reads a file: its suffix decides, or else its content."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import gramask as gm
from gramask._util.text import as_text
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.io.files import DATA_SUFFIXES, name_of, read_source
from gramask.io.languages import LanguagePlugin, plugin_of
from gramask.saved import has_magic, path_of, read_content, read_grammar

FileKind = Literal["saved", "lang", "ebnf", "lark", "ddl", "database"]

# A server takes just these files from a folder, so a new suffix here would offer more of them.
SUFFIXES: dict[str, FileKind] = {
    ".gramask": "saved",
    ".lang": "lang",
    ".ebnf": "ebnf",
    ".gbnf": "ebnf",
    ".lark": "lark",
    ".sql": "ddl",
    ".sqlite": "database",
    ".db": "database",
}

_LANG_START = re.compile(r"(?:\s|#.*\n)*%gramask\b")
_FIRST_RULE = re.compile(r"^[ \t]*[?!]*[\w.-]+(?:\[[^\]\n]*\])?\s*(::=|:)", re.MULTILINE)


def syntax_of(source: str) -> Literal["ebnf", "lark"] | None:
    """Goes by the first rule, since a literal of either syntax may hold the other's mark."""
    rule = _FIRST_RULE.search(as_text(source, "the grammar"))
    return None if rule is None else "lark" if rule[1] == ":" else "ebnf"


class ConstraintFile:
    """A file with a constraint in it. It is read once at most, since it may be a pipe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._kind = SUFFIXES.get(path.suffix.lower())

    @cached_property
    def text(self) -> str:
        return read_source(self.path)

    @cached_property
    def saved_path(self) -> Path | None:
        """The path, if `Engine.save` wrote the file."""
        path = path_of(self.path)
        return path if self._kind == "saved" or has_magic(path) else None

    @property
    def is_language(self) -> bool:
        if self.saved_path is not None:
            return False
        return self._kind == "lang" or bool(_LANG_START.match(self.text))

    @property
    def is_lark(self) -> bool:
        return self.saved_path is None and not self.is_language and self._syntax() == "lark"

    def language(self) -> LanguagePlugin:
        return plugin_of(gm.scope.language(self.text))

    def grammar(self, **json_options: Any) -> Grammar:
        """A saved grammar, whatever vocabulary it was compiled for, or one in EBNF or Lark.

        `json_options` are keywords of `gm.lark`, for a grammar with `%json`.
        """
        if self.saved_path is not None:
            return read_grammar(self.saved_path)
        return gm.lark(self.text, **json_options) if self.is_lark else gm.ebnf(self.text)

    def template(self) -> gm.Template:
        if self.saved_path is None:
            return gm.Template(self.text)
        content = read_content(self.saved_path)
        if isinstance(content, Grammar):
            raise UsageError(f"{self.saved_path} holds no template; pass it with --grammar")
        return gm.Template(*content)

    def load(
        self, engine: gm.Engine, **json_options: Any
    ) -> Grammar | gm.Template | LanguagePlugin:
        """What the suffix says that it holds. A saved file must fit `engine`, and warms it."""
        loaded: Grammar | gm.Template | LanguagePlugin
        match self._kind:
            case "saved":
                loaded = engine.load(self.path)
            case "lang":
                loaded = self.language()
            case "ebnf":
                loaded = gm.Template(self.text)
            case "lark":
                loaded = gm.lark(self.text, **json_options)
            case "ddl":
                loaded = gm.languages.sql.from_schema(self.text)
            case "database":
                loaded = gm.languages.sql.grammar(self.path)
            case None:
                raise UsageError(f"expected a folder, or a file that ends in {', '.join(SUFFIXES)}")
        return loaded

    def _syntax(self) -> str | None:
        if self._kind in ("ebnf", "lark"):
            return self._kind
        if self.path.suffix.lower() in DATA_SUFFIXES or self.text.lstrip().startswith("{"):
            raise UsageError(
                f"{name_of(self.path)} looks like a JSON Schema; pass it with --schema"
            )
        return syntax_of(self.text)
