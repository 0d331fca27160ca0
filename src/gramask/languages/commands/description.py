"""A program's command line, as data."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias, TypeVar

import gramask as gm

# Any text (`str`), a number, one of some choices, or a grammar of the word as the shell reads it.
Value: TypeAlias = type[str] | type[int] | type[float] | Sequence[str] | gm.Grammar

_OPTION_NAME = re.compile(r"[-+][^\s=]*|/\S+")
_TYPES = {"str": str, "int": int, "float": float}
_T = TypeVar("_T")


@dataclass(frozen=True)
class Argument:
    """Between `at_least` and `at_most` words of one kind; with `at_most=None`, no upper bound."""

    value: Value = str
    at_least: int = 1
    at_most: int | None = 1

    def __post_init__(self) -> None:
        value, at_most = self.value, self.at_most
        if isinstance(value, Sequence) and not isinstance(value, str):
            if not value or not all(isinstance(choice, str) for choice in value):
                raise gm.GrammarError(f"choices must be one or more strings, not {value!r}")
        elif not isinstance(value, gm.Grammar) and value not in (str, int, float):
            raise gm.GrammarError(
                f"a value is str, int, float, a list of choices or a Grammar, not {value!r}"
            )
        counted = isinstance(self.at_least, int) and isinstance(at_most, int | None)
        if (
            not counted
            or self.at_least < 0
            or (at_most is not None and at_most < max(self.at_least, 1))
        ):
            raise gm.GrammarError(f"cannot take from {self.at_least!r} to {at_most!r} words")


@dataclass(frozen=True)
class Option:
    """An option under each of its `names`, and the words that it `takes`."""

    names: Sequence[str]
    takes: Sequence[Argument] = ()
    attached: bool = False  # its value can only be joined to it: `--color=auto`, `-U3`
    final: bool = False  # it ends the line, whatever is still missing: `--help`
    suffix: gm.Grammar | None = None  # what follows the name within its word: `-b:v`

    def __post_init__(self) -> None:
        if isinstance(self.names, str):
            object.__setattr__(self, "names", self.names.split())
        if not self.names:
            raise gm.GrammarError("an option needs a name")
        for name in self.names:
            if not isinstance(name, str) or not _OPTION_NAME.fullmatch(name):
                raise gm.GrammarError(f"{name!r} is no option's name, like -v or --verbose")
        _require_all(self.takes, Argument, f"what {self.names[0]} takes")
        if self.attached and len(self.takes) != 1:
            raise gm.GrammarError(f"{self.names[0]} is attached, so it must take one value")


@dataclass(frozen=True)
class Command:
    """A program or a subcommand. A subcommand given as a function is read when first reached."""

    options: Sequence[Option] = ()
    arguments: Sequence[Argument] = ()
    subcommands: Mapping[str, Command | Callable[[], Command]] = field(default_factory=dict)
    needs_subcommand: bool = True
    required: Sequence[Sequence[str]] = ()  # groups of options: at least one of each
    exclusive: Sequence[Sequence[str]] = ()  # at most one of each
    rest: Argument | None = None  # what follows `--`, if not the remaining arguments
    interleaved: bool = True  # options may stand between arguments
    joined: bool = True  # `--name=value`, `-ovalue`, `-abc` and `--` are understood
    alternatives: Sequence[Command] = ()  # its other usage lines
    name: str = ""

    def __post_init__(self) -> None:
        _require_all(self.options, Option, "options")
        _require_all(self.arguments, Argument, "arguments")
        _require_all(self.alternatives, Command, "alternatives")
        if not isinstance(self.subcommands, Mapping):
            raise gm.GrammarError("subcommands must be a mapping from names to commands")
        for name, command in self.subcommands.items():
            if not isinstance(name, str) or not (isinstance(command, Command) or callable(command)):
                raise gm.GrammarError(f"the subcommand {name!r} needs a name and a Command")
        known = {name for option in self.options for name in option.names}
        for group in (*self.required, *self.exclusive):
            if isinstance(group, str) or not group or not known.issuperset(group):
                raise gm.GrammarError(f"the group {group!r} must list options of its command")


def from_mapping(data: Any) -> Command:
    """The command whose fields are the keys of JSON-like data; types go by their names."""
    parts = _fields(Command, {} if data is None else data)
    for key, read in (
        ("options", _option),
        ("arguments", _argument),
        ("alternatives", from_mapping),
    ):
        parts[key] = _each(read, parts.get(key, ()), key)
    if parts.get("rest") is not None:
        parts["rest"] = _argument(parts["rest"])
    if isinstance(subcommands := parts.get("subcommands"), Mapping):
        parts["subcommands"] = {name: _subcommand(name, sub) for name, sub in subcommands.items()}
    return Command(**parts)


def _subcommand(name: str, data: Any) -> Command:
    try:
        return from_mapping(data)
    except gm.GrammarError as error:
        raise gm.GrammarError(f"in the subcommand {name!r}: {error}") from None


def _option(data: Any) -> Option:
    if isinstance(data, str):
        return Option(data)
    parts = {"names": (), **_fields(Option, data)}
    parts["takes"] = _each(_argument, parts.get("takes", ()), "takes")
    return Option(**parts)


def _argument(data: Any) -> Argument:
    parts = _fields(Argument, data) if isinstance(data, Mapping) else {"value": data}
    if isinstance(parts.get("value"), str):
        parts["value"] = _TYPES.get(parts["value"], parts["value"])
    return Argument(**parts)


def _each(read: Callable[[Any], _T], items: Any, what: str) -> list[_T]:
    if not isinstance(items, list | tuple):
        raise gm.GrammarError(f"{what} must be a list, not {items!r}")
    return [read(item) for item in items]


def _fields(kind: type, data: Any) -> dict[str, Any]:
    known = [each.name for each in fields(kind)]
    what = kind.__name__.lower()
    if not isinstance(data, Mapping):
        raise gm.GrammarError(f"each {what} must be a mapping, not {data!r}")
    for key in data:
        if key not in known:
            raise gm.GrammarError(f"no {what} has the key {key!r}; there are {', '.join(known)}")
    return dict(data)


def _require_all(items: object, kind: type, what: str) -> None:
    if not isinstance(items, Sequence) or not all(isinstance(item, kind) for item in items):
        raise gm.GrammarError(f"{what} must be a list of {kind.__name__}s, not {items!r}")
