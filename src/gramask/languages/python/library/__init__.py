"""Installed modules as types, read from their stubs and sources when needed, and never run.

Every Python value has a `Type`: a module's members are its names and submodules, a function has a
signature, and calling a class gives an instance. What cannot be known is `ANY`. A member's type is
`symbol.type`, and members have no sorts. An open type has other members than those that it names.

The standard library is that of the running version of Python, with the names of every platform.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path

from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.languages.python.library.classes import Class, Derived, Instance, instance_of
from gramask.languages.python.library.decorators import decorated
from gramask.languages.python.library.modules import Module, Modules
from gramask.languages.python.library.values import Definition, Function, union
from gramask.scope.types import ANY, Type

__all__ = ["Library"]


class Library:
    """The modules that a program may import. Hashable, and safe to use from several threads.

    `modules` lists them, each with its submodules; by default they are all that are installed.
    `path` stands for `sys.path`. Making a library checks whether the files that were read before
    have changed, so make one for each grammar, and not in a hook.
    """

    def __init__(
        self,
        modules: Iterable[str] | None = None,
        path: Iterable[str | os.PathLike[str]] | None = None,
    ) -> None:
        folders = tuple(Path(each).absolute() for each in (sys.path if path is None else path))
        listed = None if modules is None else checked_names(modules) | {"__future__"}
        latest = _latest(folders, listed)
        if not latest[0].finder.is_current():
            latest[0] = Modules(folders, listed)
        self._modules = latest[0]
        for name in sorted(listed or ()):
            if not self._modules.get(name):
                known = self._modules.finder.submodules(name.rpartition(".")[0])
                close = get_close_matches(name.rpartition(".")[2], known, 1)
                hint = f"Did you mean {close[0]!r}?" if close else ""
                raise GrammarError(f"the module {name!r} is not installed", hint=hint)

    def top_level(self) -> frozenset[str]:
        """The names that may follow `import`."""
        modules = self._modules
        return (
            modules.finder.submodules("") if modules.is_listed("") else modules.towards_listed("")
        )

    def submodules(self, package: str) -> frozenset[str] | None:
        """The names that may follow `import package.`, or None if any may."""
        module = self.module(package)
        return (
            module.submodules() if isinstance(module, Module) else None if module else frozenset()
        )

    def module(self, name: str) -> Type | None:
        """The module of this dotted name, or None if it cannot be imported."""
        package, _, last = name.rpartition(".")
        known = self.submodules(package) if package else self.top_level()
        return (self._modules.get(name) or ANY) if known is None or last in known else None

    def star_names(self, module: str) -> frozenset[str] | None:
        """The members that `from module import *` binds, or None if they are unknown."""
        found = self.module(module)
        if not isinstance(found, Module):
            return None
        return found.star_names() if self._modules.is_listed(module) else frozenset(found.names())

    def builtins(self) -> Type:
        """Its members are the names that need no import, with `__name__` and `__file__`."""
        return self._modules.builtins()

    def literal(self, kind: str) -> Type:
        """The type of a literal of the built-in class `kind`, such as "str" or "list"."""
        of = self._modules.built_in(kind)
        return Instance(of) if isinstance(of, Class) else ANY

    @staticmethod
    def instance(annotation: Type) -> Type:
        """The type of a value whose annotation, or whose `except` clause, has this type.

        It allows for subclasses. A constructor's exact result is in the class's signature.
        """
        return instance_of(annotation)

    @staticmethod
    def union(options: Iterable[Type]) -> Type:
        """The type of a value that has one of these types."""
        return union(options)

    @staticmethod
    def function(
        name: str, keywords: Iterable[str], *, is_open: bool = False, result: Type = ANY
    ) -> Type:
        """A function or method that the program defines. It `is_open` if it has `**kwargs`."""
        definition = Definition(tuple(keywords), is_open, None, lambda _: result, attributes=None)
        return Function(name, (result,), definition)

    @staticmethod
    def decorated(decorator: Type, target: Type) -> Type:
        """What `@decorator` makes of a function or class: `ANY`, unless it is known to keep it."""
        return ANY if decorator.name == "dataclasses.dataclass" else decorated(decorator, target)

    def derive(
        self,
        name: str,
        bases: Iterable[Type] = (),
        members: Mapping[str, Type] | None = None,
        *,
        is_open: bool = False,
    ) -> Type:
        """A class that the program defines. Equal arguments give equal types.

        `members` are the names of its body and the attributes that its methods set. Its
        constructor follows from `__init__`, its own or inherited. If a base is unknown or the class
        `is_open`, as with a metaclass, then any member and keyword is allowed.
        """
        inherited = (*bases, self._modules.built_in("object"))
        return Derived(name, inherited, members or {}, is_open)

    def __hash__(self) -> int:
        return hash(self._modules)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


@memoised(16)
def _latest(path: tuple[Path, ...], listed: frozenset[str] | None) -> list[Modules]:
    """A cell, whose content is replaced when files change."""
    return [Modules(path, listed)]


def checked_names(modules: Iterable[str]) -> frozenset[str]:
    """With "stdlib" replaced by the modules of the standard library."""
    if isinstance(modules, str | bytes) or not isinstance(modules, Iterable):
        raise GrammarError(f"modules must be a list of names, such as ['json'], not {modules!r}")
    names = list(modules)
    for name in names:
        if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
            raise GrammarError(f"a module's name looks like 'os.path', not {name!r}")
    standard = sys.stdlib_module_names if "stdlib" in names else ()
    return frozenset(names).difference(["stdlib"]).union(standard)
