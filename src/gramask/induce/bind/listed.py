"""Names from outside the examples: the user's list, and the members of modules."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from gramask.errors import UsageError

OWNER = "owner"  # the sort of a listed name that has members, or whose siblings mostly do
LISTED = "listed"
OPTION = "option"


@dataclass(eq=False)
class Listed:
    """A tree of names. Its root has no name."""

    members: dict[str, Listed] = field(default_factory=dict)
    sort: str = LISTED
    keys: set[str] = field(default_factory=set)  # at the root: the names of keyword arguments
    attributes: set[str] = field(default_factory=set)  # at the root: members of any value

    def add(self, path: Iterable[str]) -> None:
        node = self
        for name in path:
            if name.endswith("=") and len(name) > 1:
                self.keys.add(name[:-1])
                return
            node = node.member(name)

    def member(self, name: str, sort: str = LISTED) -> Listed:
        if name not in self.members:
            self.members[name] = Listed(sort=OPTION if name.startswith("-") else sort)
        return self.members[name]

    def assign_sorts(self) -> None:
        words = [node for node in self.members.values() if node.sort != OPTION]
        mostly_owners = 2 * sum(bool(node.members) for node in words) >= len(words)
        for node in words:
            node.sort = OWNER if node.members or mostly_owners else LISTED
            node.assign_sorts()

    def seed(self) -> dict[str, Any]:
        return {
            name: {"sort": node.sort, "members": node.seed()} if node.members else node.sort
            for name, node in sorted(self.members.items())
        }


def read_listed(names: Iterable[str], modules: Iterable[str], words: Collection[str]) -> Listed:
    """`words` are those of the examples, which show whether a module goes by its name."""
    root = Listed()
    for line in names:
        if not isinstance(line, str):
            raise UsageError(f"each of the names must be a string, not {type(line).__name__}")
        line = line.strip()
        if line.startswith(".") and line[1:].isidentifier():
            root.attributes.add(line[1:])
        elif not line.startswith("#"):
            root.add(part for word in line.split() for part in _parts(word))
    for spec in modules:
        alias, _, path = spec.rpartition("=")
        name = alias or path.rpartition(".")[2]
        for member in _paths(_imported(path)):
            root.add([name, *member] if alias or name in words else member)
    root.assign_sorts()
    return root


def _parts(word: str) -> list[str]:
    parts = word.replace("::", ".").split(".")
    return parts if all(part.rstrip("=").isidentifier() for part in parts) else [word]


def _imported(path: str) -> ModuleType:
    try:
        return import_module(path)
    except Exception as error:  # importing runs the module's own code
        raise UsageError(f"cannot import the module {path!r}: {error}") from error


def _paths(module: ModuleType) -> Iterable[list[str]]:
    for name in _public(module):
        yield [name]
        value = getattr(module, name, None)
        is_part = inspect.ismodule(value) and value.__name__.startswith(f"{module.__name__}.")
        if inspect.isclass(value) or is_part:
            yield from ([name, member] for member in _public(value))
        try:
            parameters = inspect.signature(value).parameters.values()  # type: ignore[arg-type]
        except (TypeError, ValueError):
            continue
        for parameter in parameters:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                yield [name, f"{parameter.name}="]


def _public(owner: object) -> list[str]:
    return [name for name in dir(owner) if not name.startswith("_")]
