"""TileLang kernels in which every buffer, variable and `T.` function exists."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.tilelang.bindings import after
from gramask.languages.tilelang.library import Library, is_name, outermost
from gramask.languages.tilelang.source_tree import top_level
from gramask.languages.tilelang.syntax import open_program, scoped_program
from gramask.scope import Environment, Symbol, seeded

__all__ = ["grammar"]

_SORTS = ("buffer", "function", "module", "scalar", "value")


def grammar(
    context: str | Iterable[str] | Mapping[str, Any] | None = None,
    *,
    open_names: bool = False,
    library: Library = None,
) -> Grammar:
    """Python source that defines one or more kernels, or the functions that make them.

    `context` gives the names outside the output: a list, a mapping from each to None, an integer or
    a symbol's description, or the Python source that binds them (which is read, never run).
    `library` gives the `T.` names: the imported `tilelang`, the path of its sources, or a list.
    With `open_names`, any identifier may stand for a name.
    """
    env = outermost(library).enter()
    if isinstance(context, str):
        env = _after_source(env, as_text(context, "the context"))
    else:
        for symbol in _given(context):
            # A bare "T" or "math" in a list of outer names means the one that is known.
            known = env.get(symbol.name) or env.noted("modules").get(symbol.name)
            is_known = symbol == Symbol(symbol.name) and known and known.sort == "module"
            env = env.declare(known if is_known else _checked(symbol))
    if open_names:
        return seeded(open_program(), Environment())
    return seeded(scoped_program(), env)


def _after_source(env: Environment, source: str) -> Environment:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        lines = source.splitlines(keepends=True)[: (getattr(error, "lineno", None) or 1) - 1]
        offset = sum(map(len, lines)) + (getattr(error, "offset", None) or 1) - 1
        reason = f"the TileLang context is not Python: {getattr(error, 'msg', error)}"
        raise GrammarError(reason, source=source, offset=min(offset, len(source))) from None
    for statement in top_level(module.body):
        env = after(env, statement)
    # Another package cannot be looked into, but what the source takes from it must be there.
    uses = [each for each in ast.walk(module) if isinstance(each, ast.Attribute)]
    for symbol in env.declared():
        if symbol.sort in ("module", "value") and not symbol.members:
            members = _members(symbol.name, uses)
            env = env.declare(symbol.name, symbol.sort, members=members, **symbol.attributes)
    return env


def _members(name: str, uses: list[ast.Attribute]) -> dict[str, Any]:
    """As a seed: all that follows `name.` in these uses."""
    seed: dict[str, Any] = {}
    for use in uses:
        steps: list[str] = []
        node: ast.expr = use
        while isinstance(node, ast.Attribute):
            steps, node = [node.attr, *steps], node.value
        if isinstance(node, ast.Name) and node.id == name:
            level = seed
            for step in steps:
                level = level.setdefault(step, {"sort": "value", "members": {}})["members"]
    return seed


def _given(context: Any) -> list[Symbol]:
    if isinstance(context, Mapping):
        context = {
            name: {"sort": "scalar", "size": entry} if type(entry) is int else entry
            for name, entry in context.items()
        }
    return Environment(context).symbols()


def _checked(symbol: Symbol) -> Symbol:
    """With what the caller may leave out filled in."""
    name, attributes = symbol.name, dict(symbol.attributes)
    if not is_name(name):
        raise GrammarError(f"{name!r} is no Python name, so a kernel cannot refer to it")
    implied = "module" if symbol.members else "buffer" if "shape" in attributes else "value"
    sort = symbol.sort or implied
    if sort not in _SORTS:
        raise GrammarError(f"the sort of {name!r} must be one of {', '.join(_SORTS)}, not {sort!r}")
    for key, kinds in (("shape", (int, str, type(None))), ("keywords", (str,))):
        items = attributes.get(key)
        if items is not None and not (
            isinstance(items, tuple) and all(type(item) in kinds for item in items)
        ):
            raise GrammarError(f"the {key} of {name!r} must be a list of sizes or names: {items!r}")
    if sort in ("scalar", "value"):
        attributes.setdefault("size", name)
    members = [_checked(member) for member in symbol.members.symbols()]
    return Symbol(name, sort, members=members, **attributes)
