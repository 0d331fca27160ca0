"""Modules: what their stubs and sources bind, import and export."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Collection
from keyword import kwlist
from pathlib import Path

from gramask.languages.python.library.blocks import Binding, Import, read_module
from gramask.languages.python.library.definitions import UNKNOWN, Scope
from gramask.languages.python.library.finder import Finder, Location
from gramask.languages.python.library.lazy import lazy
from gramask.languages.python.library.syntax import last_name
from gramask.languages.python.library.values import ANY_CALL, Value, union
from gramask.scope.environment import Symbol
from gramask.scope.types import ANY, Signature, Type

_GLOBALS = frozenset(vars(type(sys)("empty"))).union(
    ["__annotations__", "__builtins__", "__cached__", "__file__", "__path__"]
)
_OF_MODULES = _GLOBALS.union(dir(type(sys)), ["__dict__"])
# `site` adds some, unless Python was started without it, and a shell adds `_`.
_BUILT_IN = _GLOBALS.union(dir(builtins), ["WindowsError", "exit", "help", "quit"]) - {"_", *kwlist}
# Compiled modules have no source in which to find what their stubs leave out.
_BEYOND_TYPESHED = {
    "builtins": _BUILT_IN,
    "sys": dir(sys),
    "_thread": ["_set_sentinel"],
    "mmap": ["error"],
    "zlib": ["__version__"],
}


class Modules:
    """The modules on one path. Those outside `listed` are read only for what the others take."""

    def __init__(self, path: tuple[Path, ...], listed: frozenset[str] | None) -> None:
        self.finder, self._listed = Finder(path), listed

    @lazy(None)
    def get(self, name: str) -> Module | None:
        location = self.finder.locate(name)
        return None if location is None else Module(self, name, location)

    def is_listed(self, name: str) -> bool:
        """Whether it or a package above it is."""
        while name and self._listed is not None and name not in self._listed:
            name = name.rpartition(".")[0]
        return bool(name) or self._listed is None

    def towards_listed(self, package: str) -> frozenset[str]:
        """The submodules of a package that are listed, or lead to one that is."""
        prefix = f"{package}." if package else ""
        below = (name[len(prefix) :] for name in self._listed or () if name.startswith(prefix))
        return frozenset(name.partition(".")[0] for name in below)

    @lazy(ANY)
    def builtins(self) -> Type:
        """The module `builtins`, which needs no import and so need not be listed."""
        return Builtins(self)

    def built_in(self, name: str) -> Type:
        module = self.get("builtins")
        return (module and module.attribute(name)) or ANY


class Builtins(Value):
    def __init__(self, modules: Modules) -> None:
        super().__init__("builtins", modules)
        self._modules = modules

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        return _BUILT_IN

    def attribute(self, name: str) -> Type | None:
        return self._modules.built_in(name) if name in _BUILT_IN else None


class Module(Value):
    """A stub says what the types are and whether there are more names. The source adds its own."""

    def __init__(self, modules: Modules, name: str, location: Location) -> None:
        super().__init__(name, modules)
        self._modules, self._location = modules, location
        self._is_listed = modules.is_listed(name)

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        return self._names() if self._is_listed else self._modules.towards_listed(self.name)

    def member(self, name: str) -> Symbol | None:
        if self._is_listed:
            return super().member(name)
        inner = self._submodule(name) if name in self.names() else None
        return Symbol(name, type=inner) if inner else None

    def is_open(self) -> bool:
        if not self._is_listed:
            return not self.names()
        # The stub of a private compiled module often has gaps.
        is_private = self.name[0] == "_" and self.name not in _BEYOND_TYPESHED
        return self._is_dynamic() or (is_private and not self._location.source)

    def signature(self) -> Signature | None:
        """A module that puts another object in its place may be called."""
        return ANY_CALL if self.is_open() else None

    def submodules(self) -> frozenset[str] | None:
        """None if it may make them as it runs, as `six` does."""
        if not self._is_listed:
            return self._modules.towards_listed(self.name)
        source = None if self._stub() else self._source()
        if source and source.block.makes_modules:
            return None
        if not source and not self._location.folders and self._is_dynamic():
            return None
        return self._modules.finder.submodules(self.name)

    @lazy(ANY)
    def attribute(self, name: str) -> Type | None:
        stub = self._stub()
        found = stub.find(name) if stub and self._is_in_stub(name, False) else None
        if found is None and (source := self._source()):
            found = source.find(name)
        options = [found, self._submodule(name)]
        return union(filter(None, options)) if any(options) or name in self._names() else None

    def star_names(self) -> frozenset[str] | None:
        """What `from module import *` binds, or None if it may bind more than `exported`."""
        scope = self._stub() or self._source()
        is_listed = scope and scope.block.listed is not None and scope.block.is_listed_in_full
        return self.exported() if is_listed or not self._is_dynamic() else None

    @lazy(frozenset())
    def exported(self) -> frozenset[str]:
        """It follows the star imports itself, as they may form a cycle."""
        own, origins, is_computed = self._exports()
        names = set(own)
        pending = [(origin, is_computed) for origin in origins]
        reached = set(pending)
        for module, keeps_private in pending:
            own, origins, is_computed = module._exports()
            names.update(own - _OF_MODULES if keeps_private else _public(own))
            further = {(origin, keeps_private and is_computed) for origin in origins} - reached
            reached |= further
            pending += further
        return frozenset(names)

    @lazy((frozenset(), (), False))
    def _exports(self) -> tuple[frozenset[str], tuple[Module, ...], bool]:
        """Its own, the modules whose exports it passes on, and whether `__all__` is computed."""
        stub, source = self._stub(), self._source()
        block = scope.block if (scope := stub or source) else None
        listed = frozenset().union(*(s.block.listed or () for s in (stub, source) if s))
        if block and block.listed is not None and block.is_listed_in_full:
            return listed, (), False
        # A computed `__all__` may hold any of the module's names.
        is_computed = bool(block and block.listed is not None and not stub)
        is_whole = not stub or not source or source.block.listed is None
        names = self._own_names() - _OF_MODULES if is_whole else self._stub_names()
        origins = self._starred(stub, source if is_whole else None)
        return listed.union(names if is_computed else _public(names)), origins, is_computed

    def imported(self, origin: Import) -> Type:
        module = self._origin(origin)
        if module is None or origin.name is None:
            return module or ANY
        own = self._submodule(origin.name) if module is self else None
        return own or module.attribute(origin.name) or ANY

    def starred(self, origin: Import, name: str) -> Type | None:
        module = self._origin(origin)
        if module and name in module.exported():
            return module.attribute(name) or ANY
        return None if module and module.star_names() is not None else UNKNOWN

    def built_in(self, name: str) -> Type:
        return self._modules.built_in(name) if name in _BUILT_IN else ANY

    def _origin(self, origin: Import) -> Module | None:
        if not origin.level:
            return self._modules.get(origin.module)
        is_package = self._location.folders or self._location.stub_folders
        steps = [*self.name.split("."), *["__init__"] * bool(is_package)][: -origin.level]
        return self._modules.get(".".join(filter(None, [*steps, origin.module])))

    def _submodule(self, name: str) -> Module | None:
        return self._modules.get(f"{self.name}.{name}")

    @lazy(None)
    def _source(self) -> Scope | None:
        return self._read(self._location.source, False, None)

    @lazy(None)
    def _stub(self) -> Scope | None:
        stub = self._location.stub
        return self._read(stub, True, self._source()) if stub else None

    def _read(self, file: Path | None, is_stub: bool, source: Scope | None) -> Scope | None:
        block = file and read_module(file, self._modules.finder.seen(file))
        return Scope(self.name, block, self, is_stub, source) if block else None

    @lazy(frozenset())
    def _names(self) -> frozenset[str]:
        origins = self._starred(self._stub(), self._source())
        return self._own_names().union(*(module.exported() for module in origins))

    def _own_names(self) -> frozenset[str]:
        names = _OF_MODULES | self._modules.finder.submodules(self.name) | self._stub_names()
        if source := self._source():
            names = names.union(source.block.bindings, source.block.listed or ())
        return names.union(_BEYOND_TYPESHED.get(self.name, ()))

    def _stub_names(self) -> frozenset[str]:
        if not (stub := self._stub()):
            return frozenset()
        own = (name for name in stub.block.bindings if self._is_in_stub(name, True))
        return frozenset(own).union(stub.block.listed or ())

    def _is_in_stub(self, name: str, must_be_real: bool) -> bool:
        """A stub also binds names for its own use, which another stub may import."""
        stub = self._stub()
        assert stub
        bindings = stub.block.bindings.get(name)
        if not bindings or name in (stub.block.listed or ()):
            return True
        if any(_is_real(name, binding) for binding in bindings):
            return True
        source = self._source()
        return not must_be_real and not (source and name in source.block.bindings)

    def _starred(self, *scopes: Scope | None) -> tuple[Module, ...]:
        stars = (origin for scope in scopes if scope for _, origin in scope.block.stars)
        return tuple(filter(None, map(self._origin, stars)))

    @lazy(True)
    def _is_dynamic(self) -> bool:
        location = self._location
        scope = self._stub() or self._source()
        if scope is None:
            return bool(location.is_compiled or location.source or location.stub)
        origins = (self._origin(origin) for _, origin in scope.block.stars)
        return scope.block.is_dynamic or any(not o or o.star_names() is None for o in origins)


def _public(names: frozenset[str]) -> list[str]:
    return [name for name in names if name[:1] != "_"]


def _is_real(name: str, binding: Binding) -> bool:
    """Whether a stub's name exists at run time."""
    value = binding.value
    if isinstance(value, Import):
        return value.is_exported
    if any(last_name(each) == "type_check_only" for each in getattr(value, "decorator_list", ())):
        return False
    if isinstance(value, ast.AnnAssign):
        return name[0] != "_" or last_name(value.annotation) != "TypeAlias"
    is_variable = isinstance(value, ast.Call | ast.Subscript | ast.BinOp)
    return name[0] != "_" or not is_variable
