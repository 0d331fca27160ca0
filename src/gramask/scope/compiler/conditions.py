"""Conditions on a finite view of Γ, in disjunctive normal form.

A fact's value is a set of bits: the kinds of name that are visible, say. The atom `(fact, mask)`
holds if the value has a bit of the mask. The value of an exclusive fact has exactly one bit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from gramask._util import compile_budget

Fact: TypeAlias = int
Atom: TypeAlias = tuple[Fact, int]
Clause: TypeAlias = frozenset[Atom]
Condition: TypeAlias = frozenset[Clause]

TRUE: Condition = frozenset([frozenset()])
FALSE: Condition = frozenset()

_ADVICE = "use fewer sorts, registers or forward references in one construct"


class Logic:
    """The facts of one grammar, and a bound on the work of reasoning about them."""

    def __init__(self) -> None:
        self._universes: list[int] = []  # of exclusive facts; 0 for the others
        self._permanent: list[int] = []  # bits that a value always has

    def fact(self, *, universe: int = 0, permanent: int = 0) -> Fact:
        self._universes.append(universe)
        self._permanent.append(permanent)
        return len(self._universes) - 1

    def universe(self, fact: Fact) -> int:
        return self._universes[fact]

    def spend(self, work: int) -> None:
        compile_budget.spend(work, _ADVICE)

    def atom(self, fact: Fact, mask: int) -> Condition:
        return self.every([(fact, mask)])

    def every(self, atoms: Iterable[Atom]) -> Condition:
        clause = self._clause(atoms)
        return FALSE if clause is None else frozenset([clause])

    def both(self, first: Condition, second: Condition) -> Condition:
        if TRUE in (first, second):
            return second if first == TRUE else first
        return self.either(self.every(one | other) for one in first for other in second)

    def either(self, conditions: Iterable[Condition]) -> Condition:
        kept: list[Clause] = []
        pending = list(dict.fromkeys(clause for each in conditions for clause in each))
        while pending:
            clause = pending.pop()
            self.spend(2 + len(kept) * (4 + len(clause)) // 3)
            if any(_implies(clause, other) for other in kept):
                continue
            kept = [other for other in kept if not _implies(other, clause)]
            joined = next(filter(None, (self._joined(clause, other) for other in kept)), None)
            if joined:
                pending.extend(joined)
            else:
                kept.append(clause)
        return frozenset(kept)

    def implies(self, first: Condition, second: Condition) -> bool:
        """True only if it does. It may miss an implication that takes several clauses."""
        self.spend(len(first) * len(second))
        return all(any(_implies(one, other) for other in second) for one in first)

    def _clause(self, atoms: Iterable[Atom]) -> Clause | None:
        exclusive: dict[Fact, int] = {}
        others = set()
        for fact, mask in atoms:
            if universe := self._universes[fact]:
                exclusive[fact] = exclusive.get(fact, universe) & mask
            elif not mask & self._permanent[fact]:
                others.add((fact, mask))
        kept = [atom for atom in exclusive.items() if atom[1] != self._universes[atom[0]]]
        kept += [a for a in others if not any(b != a and _within(b, a) for b in others)]
        self.spend(2 + len(exclusive) // 2 + len(others) ** 2 // 4)
        return frozenset(kept) if all(mask for _, mask in kept) else None

    def _joined(self, first: Clause, second: Clause) -> Condition | None:
        """The one clause for two that differ only in the mask of one fact."""
        if len(first) != len(second) or len(first ^ second) != 2:
            return None
        (fact, mask), (other, more) = first ^ second
        return self.every([*(first & second), (fact, mask | more)]) if fact == other else None


def holds(condition: Condition, value: Callable[[Fact], int]) -> bool:
    return any(all(value(fact) & mask for fact, mask in clause) for clause in condition)


def facts(condition: Condition) -> set[Fact]:
    return {fact for clause in condition for fact, _ in clause}


def _within(first: Atom, second: Atom) -> bool:
    return first[0] == second[0] and not first[1] & ~second[1]


def _implies(first: Clause, second: Clause) -> bool:
    """Plain loops, since the analysis spends most of its time here."""
    for fact, mask in second - first:
        for own_fact, own_mask in first:
            if own_fact == fact and not own_mask & ~mask:
                break
        else:
            return False
    return True
