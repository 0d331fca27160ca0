"""The names that TileLang offers: built in, or read from a module, a source tree or a list.

A *listing* maps each name to None for a value, to a listing for a namespace, or to a function's
keywords, separated by spaces, with "**" for any.
"""

from __future__ import annotations

import enum
import inspect
import json
import os
import re
from collections.abc import Collection, Iterable
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from gramask._util.compile_budget import built_once
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.languages.python.library import Library, checked_names
from gramask.languages.python.library.finder import is_name
from gramask.languages.python.library.lazy import lazy
from gramask.languages.python.library.modules import Module
from gramask.languages.python.library.values import ANY_CALL, Value, attribute_of, signature
from gramask.scope.types import ANY, Signature, Type

Source: TypeAlias = ModuleType | os.PathLike[str] | str | Iterable[str] | None
Listing: TypeAlias = dict[str, Any]

LANGUAGE = "tilelang.language"
# TileLang needs these, so a kernel may import them even if they are not installed here.
_BESIDE = frozenset(["tilelang", "torch", "tvm"])
_IMPORTED = re.compile(r"^(?:from|import) +([A-Za-z_]\w*)(?=[., \r\n])", re.MULTILINE | re.ASCII)


class TileLangLibrary(Library):
    """Python's modules and TileLang's, with `T` and `tilelang` among the built-in names."""

    def __init__(self, source: Source, modules: Iterable[str] | None, context: str = "") -> None:
        """Unless `modules` are listed, those that the context imports are taken to exist."""
        imported = _IMPORTED.findall(context) if modules is None else ()
        self._beside = _BESIDE.union(filter(is_name, imported))
        super().__init__(None if modules is None else [*checked_names(modules), "math"])
        self._package = _package(None if source is None else json.dumps(_language(source)))
        self._builtins = _Builtins(super().builtins(), self._package)

    def top_level(self) -> frozenset[str]:
        return super().top_level() | self._beside

    def submodules(self, package: str) -> frozenset[str] | None:
        if package == "tilelang":
            return frozenset(self._package.names())
        return super().submodules(package)

    def module(self, name: str) -> Type | None:
        first, *steps = name.split(".")
        if first != "tilelang":
            is_absent = first in self._beside and first not in super().top_level()
            return ANY if is_absent else super().module(name)
        found: Type | None = self._package
        for step in steps:
            found = found and (
                attribute_of(found, step) or (None if found is self._package else ANY)
            )
        return found

    def star_names(self, module: str) -> frozenset[str] | None:
        found = self.module(module)
        if isinstance(found, _Listed):
            return frozenset(found.names()) or None
        return super().star_names(module)

    def builtins(self) -> Type:
        return self._builtins

    @staticmethod
    def decorated(decorator: Type, target: Type) -> Type:
        is_macro = decorator.name == f"{LANGUAGE}.macro"
        return target if is_macro else Library.decorated(decorator, target)

    @staticmethod
    def instance(annotation: Type) -> Type:
        """`T.Tensor(shape, dtype)` is itself the buffer that it declares."""
        return annotation if annotation.name == "buffer" else Library.instance(annotation)


class _Listed(Value):
    """An entry of a listing. Only `T`, the package and enums are listed in full."""

    def __init__(self, name: str, entry: Listing | str | None, version: str | None) -> None:
        super().__init__(name, version)
        self._entry, self._version = entry, version

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        return self._entry if isinstance(self._entry, dict) else ()

    def attribute(self, name: str) -> Type | None:
        if not isinstance(self._entry, dict) or name not in self._entry:
            return None
        return _Listed(f"{self.name}.{name}", self._entry[name], self._version)

    @lazy(ANY_CALL)
    def signature(self) -> Signature:
        if isinstance(self._entry, str) and self._entry != "**":
            return signature(self._entry.split(), ANY, False)
        return ANY_CALL

    def is_open(self) -> bool:
        is_enum = self.name.rpartition(".")[2][0].isupper() and isinstance(self._entry, dict)
        return not is_enum and self.name not in ("tilelang", LANGUAGE)


class _Builtins(Value):
    def __init__(self, python: Type, package: Type) -> None:
        super().__init__("builtins", python, package)
        self._python, self._own = (
            python,
            {"tilelang": package, "T": attribute_of(package, "language")},
        )
        self._names = frozenset([*python.names(), *self._own])

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        return self._names

    def attribute(self, name: str) -> Type | None:
        return self._own.get(name) or attribute_of(self._python, name)


@memoised(8)
def _package(language: str | None) -> _Listed:
    listing = built_in()["language"] if language is None else json.loads(language)
    return _Listed("tilelang", {**built_in()["tilelang"], "language": listing}, language)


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


def _language(library: Source) -> Listing:
    known = built_in()["language"]
    if isinstance(library, ModuleType):
        described = describe(getattr(library, "language", library))
        assert isinstance(described, dict)
        return described
    if isinstance(library, str | os.PathLike):
        # What comes from TVM, or is made at run time, cannot be read from the tree.
        listing: Listing = read_tree(Path(library))
        for known_name, entry in listing.items():
            if isinstance(entry, str) and str(known.get(known_name)).endswith(" dtype"):
                listing[known_name] = f"{entry} dtype"  # which TVM's wrappers take
        return {name: known[name] for name in built_in()["from_tvm"]} | listing
    names = list(library) if isinstance(library, Iterable) else [library]
    listing = {}
    for name in names:
        if not isinstance(name, str) or not is_name(name.removeprefix("T.")):
            raise GrammarError(f"a TileLang library lists names such as 'copy', not {name!r}")
        listing[name.removeprefix("T.")] = known.get(name.removeprefix("T."))
    return listing


def read_tree(folder: Path) -> Listing:
    """What `tilelang.language` defines, from a checkout of TileLang or its package's folder."""
    for package in (folder / "tilelang", folder):
        if (package / "language" / "__init__.py").is_file():
            package = package.resolve()
            module = Library(path=[package.parent]).module(f"{package.name}.language") or ANY
            types = {name: attribute_of(module, name) or ANY for name in module.names()}
            return {name: _entry(own) for name, own in types.items() if _is_offered(name, own)}
    raise GrammarError(f"{folder} is no TileLang source tree: it has no language/__init__.py")


def _is_offered(name: str, own: Type) -> bool:
    is_public = name[0] != "_" or (name[:2] == "__" != name[-2:])  # as `__ldg` is
    return is_public and not isinstance(own, Module)


def _entry(own: Type) -> str | None:
    call = own.signature() or ANY_CALL
    return None if call.is_open else " ".join(each.name for each in call.parameters)
