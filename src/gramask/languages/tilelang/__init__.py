"""TileLang kernels: Python in which every buffer and `T.` function exists, and shapes match."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.python.hooks import grammar_from, starting_state
from gramask.languages.python.library.finder import is_name
from gramask.languages.python.library.values import ANY_CALL, signature
from gramask.languages.python.state import Binding, Sort, State
from gramask.languages.tilelang.hooks import TileLangHooks
from gramask.languages.tilelang.library import Source, TileLangLibrary
from gramask.languages.tilelang.values import Buffer, Known
from gramask.scope import Environment, Symbol
from gramask.scope.types import ANY, Type

__all__ = ["grammar"]

_SORTS = ("buffer", "function", "module", "scalar", "value")
_HOOKS = TileLangHooks()


def grammar(
    context: str | Iterable[str] | Mapping[str, Any] | None = None,
    *,
    open_names: bool = False,
    library: Source = None,
    modules: Iterable[str] | None = None,
) -> Grammar:
    """Python source that defines one or more kernels, or the functions that make them.

    `context` gives the names outside the output: a list, a mapping from each to None, an integer or
    a symbol's description, or the Python source that binds them (which is read, never run).
    `library` gives the `T.` names: the imported `tilelang`, the path of its sources, or a list.
    `modules` lists what else may be imported. With `open_names`, only the syntax is checked.
    """
    source = context if isinstance(context, str) else None
    names = TileLangLibrary(library, modules, source or "")
    state = starting_state(_HOOKS, names, source, is_limited=modules is not None)
    for symbol in _given(context) if source is None else ():
        compile_budget.spend(50, "shorten the context")
        state = _declared(state, symbol)
    return grammar_from(_HOOKS, state, "kernels", open_names)


def _given(context: Any) -> list[Symbol]:
    if isinstance(context, Mapping):
        context = {
            name: {"sort": "scalar", "size": entry} if type(entry) is int else entry
            for name, entry in context.items()
        }
    return Environment(context).symbols()


def _declared(state: State, symbol: Symbol) -> State:
    """A bare "T" or "math" among the outer names means the one that is known."""
    name, library = symbol.name, state.program.library
    if symbol == Symbol(name) and name in ("T", "tilelang", "math"):
        own = library.module("tilelang.language" if name == "T" else name) or ANY
    else:
        own = _type_of(symbol)
    return _HOOKS.bind(state, name, Binding(Sort.ANNOTATED, own))


def _type_of(symbol: Symbol) -> Type:
    name = symbol.name
    if not is_name(name):
        raise GrammarError(f"{name!r} is no Python name, so a kernel cannot refer to it")
    implied = "module" if symbol.members else "buffer" if "shape" in symbol.attributes else "value"
    sort = symbol.sort or implied
    if sort not in _SORTS:
        raise GrammarError(f"the sort of {name!r} must be one of {', '.join(_SORTS)}, not {sort!r}")
    for key, kinds in (("shape", (int, str, type(None))), ("keywords", (str,))):
        items = symbol.get(key)
        if items is not None and not (
            isinstance(items, tuple) and all(type(item) in kinds for item in items)
        ):
            raise GrammarError(f"the {key} of {name!r} must be a list of sizes or names: {items!r}")
    if sort == "buffer":
        return Buffer(symbol.get("shape"))
    if sort in ("scalar", "value") and not symbol.members:
        return Known(symbol.get("size", name))
    members = {member.name: _type_of(member) for member in symbol.members.symbols()}
    keywords = symbol.get("keywords")
    call = ANY_CALL if keywords is None else signature(keywords, ANY, False)
    return Type(name, members, signature=call, element=ANY, is_open=sort != "module")
