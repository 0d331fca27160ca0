"""Grammars that come with the package. Each is plain GBNF, so other engines read it too."""

from __future__ import annotations

from importlib import resources

from gramask._util.compile_budget import built_once
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.syntax.ebnf import ebnf

__all__ = ["NAMES", "load", "source"]

NAMES = ("bython", "cpp", "json", "xml")

_compiled = built_once(ebnf)


def load(name: str) -> Grammar:
    """The shipped grammar of this name, which is one of `NAMES`."""
    return _compiled(source(name))


def source(name: str) -> str:
    """The GBNF text of a shipped grammar."""
    if name not in NAMES:
        raise UsageError(f"no grammar is named {name!r}; choose from {', '.join(NAMES)}")
    return (resources.files(__name__) / f"{name}.gbnf").read_text(encoding="utf-8")
