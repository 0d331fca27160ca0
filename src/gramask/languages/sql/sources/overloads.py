"""Merges a function's overloads into signatures that refuse only what all of them refuse."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

from gramask.languages.sql.database import MAX_ARGUMENTS, Function, FunctionKind, TypeFamily

Families: TypeAlias = frozenset[TypeFamily]

ALL_FAMILIES: Families = frozenset({"text", "number", "time", "boolean"})


class Overload(NamedTuple):
    name: str
    kind: FunctionKind
    # For each parameter, the families of which it takes at least one type.
    parameters: tuple[Families, ...]
    required: int
    variadic: Families | None = None  # the same for any number of further arguments


def signatures(overloads: Iterable[Overload]) -> frozenset[Function]:
    """The signatures of one name and kind share no number of arguments."""
    groups: dict[tuple[str, FunctionKind], set[Overload]] = defaultdict(set)
    for overload in overloads:
        groups[overload.name, overload.kind].add(overload)
    return frozenset(each for key, group in groups.items() for each in _merged(*key, group))


def _merged(name: str, kind: FunctionKind, overloads: set[Overload]) -> Iterator[Function]:
    beyond = max(len(overload.parameters) for overload in overloads) + 1
    for refused, run in groupby(range(beyond + 1), lambda count: _refused(overloads, count)):
        if refused is not None:
            counts = list(run)
            most = MAX_ARGUMENTS if counts[-1] == beyond else counts[-1]
            yield Function(name, kind, counts[0], most, refused)


def _refused(overloads: set[Overload], count: int) -> tuple[Families, ...] | None:
    """None if no overload takes that many arguments."""
    fitting = [
        (*each.parameters, *[each.variadic or frozenset()] * count)[:count]
        for each in overloads
        if each.required <= count and (count <= len(each.parameters) or each.variadic is not None)
    ]
    if not fitting:
        return None
    refused = [ALL_FAMILIES.difference(*taken) for taken in zip(*fitting, strict=True)]
    while refused and not refused[-1]:
        refused.pop()
    return tuple(refused)


def may_have_effects(name: str, dialect: str) -> str:
    """The warning for a user's function that does not promise to leave the data alone."""
    promise = "STABLE" if dialect == "postgres" else "READS SQL DATA"
    return f"the function {name!r} is left out: it may have effects unless it is declared {promise}"
