"""Puts the symbols that a grammar can meet into kinds: classes that no reference tells apart.

A kind is one bit, so a set of kinds is an int. Bit 0 stands for an empty register.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.scope.environment import Environment, Symbol
from gramask.scope.strictness import Strictness
from gramask.scope.tree import Declaration, Held, Reference

NO_KIND = 1
_MAX_DERIVED = 4096

Groups = dict[int, list[str]]  # names by kind


class Kind(NamedTuple):
    sorts: frozenset[str]
    attributes: frozenset[tuple[str, Hashable]]  # only those that the language reads
    members: int
    pinned: str | None


_NOTHING = Kind(frozenset(), frozenset(), 0, None)


class Kinds:
    def __init__(
        self,
        seed: Environment,
        declarations: list[Declaration],
        references: list[Reference],
        pinned: frozenset[str],
    ) -> None:
        self._pinned = pinned
        self._read = {key for reference in references for key in reference.values}
        for values in [part.values for part in declarations] + [r.values for r in references]:
            self._read |= {value.attribute for value in values.values() if isinstance(value, Held)}
        self._bits = {_NOTHING._replace(pinned=""): NO_KIND}
        self._kinds = {NO_KIND: _NOTHING}
        self._with: dict[tuple[str, Hashable], int] = defaultdict(int)
        self._groups: dict[Environment, Groups] = {}
        self.known: dict[int, set[str]] = defaultdict(set)  # every seeded name and member
        self.groups(seed)
        self.made = self._close(declarations)  # by each declaration, for each set of held kinds
        self.every = (1 << len(self._bits)) - 1
        for name in sorted(pinned):
            if not self._with["pinned", name]:
                raise GrammarError(f"{name!r} is pinned, but the environment has no such name")

    def groups(self, table: Environment) -> Groups:
        """The names of the seed, or of a symbol's members."""
        if table not in self._groups:
            groups = defaultdict(list)
            for symbol in table.symbols():
                bit = self.of_known(symbol)
                groups[bit].append(symbol.name)
                self.known[bit].add(symbol.name)
            self._groups[table] = dict(groups)
        return self._groups[table]

    def of_known(self, symbol: Symbol) -> int:
        return self._of(symbol, symbol.name if symbol.name in self._pinned else None)

    def of_declared(self, symbol: Symbol) -> int:
        return self._of(symbol, None)

    def of_sort(self, sorts: Iterable[str]) -> int:
        """The kinds with one of these sorts; all, if there are none."""
        masks = [self._with.get(("sort", sort), 0) for sort in sorts]
        return union(masks) if masks else self.every & ~NO_KIND

    def admitted(self, reference: Reference, level: Strictness, held: int) -> int:
        """The kinds that a reference offers at one level, when its register holds this kind."""
        compile_budget.spend(3 + len(self._bits) // 1000)
        kind = self._kinds[held]
        mask = kind.members if reference.is_member else self.every & ~NO_KIND
        if level in ("open", "declared"):
            return mask
        mask &= self.of_sort(reference.sorts)
        if level == "sorted":
            return mask
        values = with_held(reference.values, dict(kind.attributes))
        for item in values.items():
            mask &= self._with.get(("attribute", item), 0)
        if isinstance(level, frozenset):
            mask &= union(self._with["pinned", name] for name in level)
        return mask if len(values) == len(reference.values) else 0

    def _of(self, symbol: Symbol, pinned: str | None) -> int:
        members = union(self.groups(symbol.members)) if symbol.members else 0
        return self._intern(symbol.sorts, symbol.attributes, members, pinned)

    def _intern(
        self, sorts: Iterable[str], attributes: Mapping[str, Any], members: int, pinned: str | None
    ) -> int:
        read = frozenset(item for item in attributes.items() if item[0] in self._read)
        kind = Kind(frozenset(sorts), read, members, pinned)
        if kind not in self._bits:
            compile_budget.spend(len(self._bits) // 20)  # large powers of two collide as keys
            bit = self._bits[kind] = 1 << len(self._bits)
            self._kinds[bit] = kind
            traits = [("sort", sort) for sort in kind.sorts] + [("attribute", i) for i in read]
            for trait in [*traits, ("pinned", pinned)]:
                self._with[trait] |= bit
        return self._bits[kind]

    def _close(self, declarations: list[Declaration]) -> dict[Declaration, dict[int, int]]:
        """A declaration may copy from a register, which may hold what another declared."""
        made: dict[Declaration, dict[int, int]] = {part: defaultdict(int) for part in declarations}
        for part in declarations:
            made[part][self._derived(part, _NOTHING)] = NO_KIND if part.register else -1
        copying = [part for part in declarations if part.register]
        index, limit = 1, 2 * len(self._bits) + _MAX_DERIVED
        while copying and index < len(self._bits):
            if index > limit:
                raise GrammarLimitError("the declarations copy attributes in too many combinations")
            for part in copying:
                made[part][self._derived(part, self._kinds[1 << index])] |= 1 << index
            index += 1
        return made

    def _derived(self, part: Declaration, held: Kind) -> int:
        compile_budget.spend(8 + len(part.values))
        members = part.values.get("members")
        if isinstance(members, Held):
            mask = held.members
        else:
            mask = union(self.groups(members)) if members else 0
        values = with_held(part.values, dict(held.attributes))
        values.pop("members", None)
        return self._intern([] if part.sort is None else [part.sort], values, mask, None)


def with_held(values: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with what they take from a register; without what its symbol lacks."""
    return {
        key: held[value.attribute] if isinstance(value, Held) else value
        for key, value in values.items()
        if not isinstance(value, Held) or value.attribute in held
    }


def union(masks: Iterable[int]) -> int:
    total = 0
    for mask in masks:
        total |= mask
    return total


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1
