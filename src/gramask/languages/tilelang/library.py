"""The names that TileLang offers: built in, or read from a module, a source tree or a list.

A *listing* maps each name to None for a value, to a listing for a namespace, or to a function's
keywords, separated by spaces, with "**" for any.
"""

from __future__ import annotations

import enum
import inspect
import json
import math
import os
from collections.abc import Iterable, Mapping
from importlib.resources import files
from keyword import iskeyword
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from gramask._util.compile_budget import built_once
from gramask.errors import GrammarError
from gramask.languages.tilelang.source_tree import read_tree
from gramask.scope import Environment, Symbol

Library: TypeAlias = ModuleType | os.PathLike[str] | str | Iterable[str] | None
Listing: TypeAlias = dict[str, Any]

_PLAIN_BUILTINS = """abs all any bool divmod float getattr hasattr isinstance len list range repr
    reversed set slice str tuple type AssertionError NotImplementedError RuntimeError TypeError
    ValueError"""
_BUILTINS: Listing = {
    **dict.fromkeys(_PLAIN_BUILTINS.split(), ""),
    **dict.fromkeys(("min", "max"), "key default"),
    **dict.fromkeys(("sum", "enumerate"), "start"),
    "dict": "**",
    "int": "base",
    "pow": "mod",
    "print": "sep end flush",
    "round": "ndigits",
    "sorted": "key reverse",
    "zip": "strict",
}


@built_once
def built_in() -> dict[str, Any]:
    """Written by benchmarks/scoped/tilelang_names.py, from the version that it states."""
    data: dict[str, Any] = json.loads(files(__package__).joinpath("names.json").read_bytes())
    return data


def describe(value: object) -> Listing | str | None:
    """The entry of a listing for a live object."""
    if isinstance(value, ModuleType):
        public = [name for name in dir(value) if not name.startswith("_")]
        members = ((name, getattr(value, name)) for name in getattr(value, "__all__", public))
        return {name: describe(each) for name, each in members if not inspect.ismodule(each)}
    if isinstance(value, enum.EnumMeta):
        return dict.fromkeys(value.__members__)
    if not callable(value) or isinstance(value, str):
        return None
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return "**"
    if any(each.kind == each.VAR_KEYWORD for each in parameters):
        return "**"
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    names = [each.name for each in parameters if each.kind in by_name]
    # The wrappers of TVM's intrinsics take a dtype as well.
    return " ".join(dict.fromkeys(names + ["dtype"] * hasattr(value, "__wrapped__")))


def outermost(library: Library) -> Environment:
    """Python's built-in functions, `T` and `tilelang`, and the modules that can be imported."""
    return _default() if library is None else _outermost(_language(library))


@built_once
def _default() -> Environment:
    return _outermost(built_in()["language"])


def _outermost(language: Listing) -> Environment:
    package = {**built_in()["tilelang"], "language": language}
    arithmetic = {n: "" if callable(v) else None for n, v in vars(math).items() if n[0] != "_"}
    modules = _symbols({"tilelang": package, "math": arithmetic})
    tilelang = modules["tilelang"]
    t = Symbol("T", "module", members=tilelang.members["language"].members)
    return Environment([*_symbols(_BUILTINS).symbols(), tilelang, t]).note("modules", modules)


def _language(library: Library) -> Listing:
    known = built_in()["language"]
    if isinstance(library, ModuleType):
        listing = describe(getattr(library, "language", library))
        assert isinstance(listing, dict)
        return listing
    if isinstance(library, str | os.PathLike):
        # What comes from TVM, or is made at run time, cannot be read from the tree.
        from_tvm = {name: known[name] for name in built_in()["from_tvm"]}
        return from_tvm | read_tree(Path(library))
    names = list(library) if isinstance(library, Iterable) else [library]
    listing = {}
    for name in names:
        if not isinstance(name, str) or not is_name(name.removeprefix("T.")):
            raise GrammarError(f"a TileLang library lists names such as 'copy', not {name!r}")
        listing[name.removeprefix("T.")] = known.get(name.removeprefix("T."))
    return listing


def is_name(text: str) -> bool:
    return text.isidentifier() and not iskeyword(text)


def _symbols(listing: Mapping[str, Any]) -> Environment:
    return Environment([_symbol(name, entry) for name, entry in listing.items() if is_name(name)])


def _symbol(name: str, entry: Any) -> Symbol:
    if entry is None:
        return Symbol(name, "value")
    if isinstance(entry, Mapping):
        return Symbol(name, "module", members=_symbols(entry))
    return Symbol(name, "function", keywords=None if entry == "**" else entry.split(), origin=name)
