"""Puts the symbols that a grammar can meet into kinds: classes that no reference tells apart.

A kind is one bit, so a set of kinds is an int. Bit 0 stands for an empty register.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.scope.environment import Environment, Symbol, seed_of
from gramask.scope.strictness import Strictness
from gramask.scope.tree import Declaration, Forward, Held, Reference
from gramask.scope.types import Type

NO_KIND = 1
_MAX_DERIVED = 4096

Groups = dict[int, list[str]]  # names by kind


class Kind(NamedTuple):
    sorts: frozenset[str]
    attributes: frozenset[tuple[str, Hashable]]  # only those that the language reads
    members: int
    pinned: str | None
    namespace: int = 0


_NOTHING = Kind(frozenset(), frozenset(), 0, None)


class Kinds:
    def __init__(
        self,
        seed: Environment,
        declarations: list[Declaration],
        references: list[Reference],
        pinned: frozenset[str],
        hooked: list[Reference | Forward] | None,
    ) -> None:
        """`hooked` are the parts that may refer to what hooks declare, if any hook can."""
        self._pinned, self._namespaces = pinned, seed_of(seed).namespaces
        self._read = {key for reference in references for key in reference.values}
        self._copied: set[str] = set()  # what passes through registers
        for values in [part.values for part in declarations] + [r.values for r in references]:
            self._copied |= {v.attribute for v in values.values() if isinstance(v, Held)}
        self._read |= self._copied
        self._copied |= {k for r in references for k, v in r.values.items() if isinstance(v, Held)}
        self._copied |= {"members" for reference in references if reference.is_member}
        self._bits = {_NOTHING._replace(pinned=""): NO_KIND}
        self._kinds = {NO_KIND: _NOTHING}
        self._with: dict[tuple[str, Hashable], int] = defaultdict(int)
        self._of_sorts = lru_cache(256)(lambda sorts: self._of_declared(Symbol("_", sorts)))
        self._groups: dict[Environment, Groups] = {}
        self.known: dict[int, set[str]] = defaultdict(set)  # every seeded name and member
        self.groups(seed)
        self.of_hooks = 0 if hooked is None else self._told_apart_by(hooked)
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
        """One of a hook's may be of no kind that was foreseen. It then has each that it fits."""
        if not symbol.members and self._read.isdisjoint(symbol.attributes):
            return self._of_sorts(symbol.sorts)
        return self._of_declared(symbol)

    def _of_declared(self, symbol: Symbol) -> int:
        members = union(self._groups.get(symbol.members, [-1])) if symbol.members else 0
        kind = self._kind(symbol.sorts, symbol.attributes, members, None)
        if kind in self._bits:
            return self._bits[kind]
        held = {key for key, _ in kind.attributes} | ({"members"} if members else set())
        if held := held & self._copied:
            raise GrammarError(
                f"a hook gave {symbol.name!r} a value for {min(held)}, which a register reads; "
                "give the name a Type and use @path, or compare the values in a hook"
            )
        return union(
            bit
            for bit in bits(self.of_hooks)
            if (each := self._kinds[bit]).sorts <= kind.sorts
            and each.attributes <= kind.attributes
            and (each.sorts or each.namespace == kind.namespace)
        )

    def in_namespace(self, sort: str | None) -> int:
        return self._with.get(("namespace", self._namespaces.number(sort)), 0)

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

    def _told_apart_by(self, parts: list[Reference | Forward]) -> int:
        """A kind for each namespace, and for each sort and filter that a reference asks for."""
        found = [self._intern((), {}, 0, None)]
        found += [
            self._add(_NOTHING._replace(namespace=n + 1))
            for n, _ in enumerate(self._namespaces.groups)
        ]
        for part in parts:
            sorts = (part.sort,) if isinstance(part, Forward) else part.sorts
            filters = [{}] if isinstance(part, Forward) else [{}, with_held(part.values, {})]
            for own in [sorts[at : at + 1] for at in range(len(sorts) or 1)]:
                found += [self._intern(own, values, 0, None) for values in filters]
        return union(found)

    def _kind(
        self,
        sorts: tuple[str, ...],
        attributes: Mapping[str, Any],
        members: int,
        pinned: str | None,
    ) -> Kind:
        read = (item for item in attributes.items() if item[0] in self._read)
        plain = frozenset(item for item in read if not isinstance(item[1], Type))
        namespace = self._namespaces.number(sorts[0] if sorts else None)
        return Kind(frozenset(sorts), plain, members, pinned, namespace)

    def _intern(
        self,
        sorts: tuple[str, ...],
        attributes: Mapping[str, Any],
        members: int,
        pinned: str | None,
    ) -> int:
        return self._add(self._kind(sorts, attributes, members, pinned))

    def _add(self, kind: Kind) -> int:
        if kind not in self._bits:
            compile_budget.spend(len(self._bits) // 20)  # large powers of two collide as keys
            bit = self._bits[kind] = 1 << len(self._bits)
            self._kinds[bit] = kind
            traits = [("sort", sort) for sort in kind.sorts] + [
                ("attribute", i) for i in kind.attributes
            ]
            for trait in [*traits, ("pinned", kind.pinned), ("namespace", kind.namespace)]:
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
        return self._intern(() if part.sort is None else (part.sort,), values, mask, None)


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
