"""Names from outside the examples: the user's list, and the members of modules."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from gramask.errors import UsageError

LISTED = "listed"  # the sort of these names

_OPTION = re.compile(r"(?<= )--?[A-Za-z][\w-]*")


@dataclass(eq=False)
class Listed:
    """A tree of names. Its root has no name."""

    members: dict[str, Listed] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)  # at the root: the names of keyword arguments
    attributes: set[str] = field(default_factory=set)  # at the root: members of any value

    def add(self, path: Iterable[str]) -> bool:
        """Whether that is a new name."""
        node, is_new = self, False
        for name in path:
            if name.endswith("=") and len(name) > 1:
                self.keys.add(name[:-1])
                return False
            is_new = name not in node.members
            node = node.members.setdefault(name, Listed())
        return is_new

    def has_dashes(self) -> bool:
        return any("-" in name or node.has_dashes() for name, node in self.members.items())

    def depth(self) -> int:
        return 1 + max((node.depth() for node in self.members.values()), default=0)

    def seed(self) -> dict[str, Any]:
        return {
            name: {"sort": LISTED, "members": node.seed()} if node.members else LISTED
            for name, node in sorted(self.members.items())
        }


def read_listed(names: Iterable[str], modules: Iterable[str], texts: Sequence[str]) -> Listed:
    """The examples' `texts` show whether a module goes by its name."""
    root = Listed()
    for line in map(str.strip, names):
        if line.startswith(".") and line[1:].isidentifier():
            root.attributes.add(line[1:])
        elif not line.startswith("#"):
            root.add(part for word in line.split() for part in _parts(word))
    for spec in modules:
        alias, _, path = spec.rpartition("=")
        name = alias or path.rpartition(".")[2]
        is_named = alias or any(re.search(rf"\b{re.escape(name)}\b", text) for text in texts)
        for member in _paths(_imported(path)):
            root.add([name, *member] if is_named else member)
    return root


def with_commands(listed: Listed, texts: Sequence[str]) -> tuple[Listed, list[str]]:
    """The list with the commands and options of any command lines, and those that are new."""
    lines = [re.sub(r"""'[^']*'|"[^"]*\"""", "0", text.strip()) for text in texts]
    is_shell = all(re.fullmatch(r"[A-Za-z][\w-]*(?: .*)?", line) for line in lines)
    if not is_shell or 4 * sum(bool(_OPTION.search(line)) for line in lines) < len(lines):
        return listed, []
    listed, added = deepcopy(listed), []
    seconds: dict[str, list[str]] = {}
    for command, second, *_ in (f"{line} -".split() for line in lines):
        seconds.setdefault(command, []).append(second)
    for line in lines:
        command, second, *_ = f"{line} -".split()
        words = [x for x in seconds[command] if re.fullmatch(r"[a-z][\w-]*", x)]
        recur = len(words) >= 0.8 * len(seconds[command]) and len(set(words)) < len(words)
        is_listed = second in listed.members.get(command, Listed()).members
        owner = [command, second] if second in words and (recur or is_listed) else [command]
        paths = [owner[:1], owner, *([*owner, option] for option in _OPTION.findall(line))]
        added += [" ".join(path) for path in paths if listed.add(path)]
    return listed, added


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
