"""Python modules in which every name, import, member and keyword exists."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.grammar import Grammar
from gramask.languages.python.hooks import PythonHooks, grammar_from, starting_state
from gramask.languages.python.library import Library

__all__ = ["grammar"]

_HOOKS = PythonHooks()


def grammar(
    context: str | None = None, *, modules: Iterable[str] | None = None, open_names: bool = False
) -> Grammar:
    """A module in the syntax of Python 3.12, checked against the installed packages.

    `context` is source that comes before the output. `modules` lists what may be imported. Nothing
    is ever run. With `open_names`, only the syntax is checked.
    """
    state = starting_state(_HOOKS, Library(modules), context, is_limited=modules is not None)
    return grammar_from(_HOOKS, state, open_names=open_names)
