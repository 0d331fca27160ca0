"""The finite view of Γ that decides whether a text can be completed.

While names cannot run out, a completion can declare unused names, which hide nothing. So only
these facts matter:

- `visible`: the kinds of the names that are visible;
- `eventual`: those that will be, once deferred declarations take effect;
- `registers`: the kind of the symbol in each register;
- `unresolved`: for each sort, how many forward references still lack a declaration, n as bit n.

A small set of names adds `has_unused`, whether a fresh one is left. A language in which more than
that matters is refused.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.scope.compiler.conditions import Condition, Fact, Logic
from gramask.scope.compiler.kinds import Kinds, union
from gramask.scope.environment import Environment, seed_of
from gramask.scope.spelling import NameSpelling, overlap, without
from gramask.scope.strictness import Fallbacks
from gramask.scope.tree import Declaration, Forward, Hooked, Leaf, Reference, Update
from gramask.syntax.expression import Expression

MAX_UNRESOLVED = 128


class View:
    """The facts of one language under one seed and one policy."""

    def __init__(
        self,
        parts: list[Expression],
        seed: Environment,
        policy: Mapping[str, Fallbacks],
        spelling: NameSpelling,
        source: str | None,
        is_hooked: bool,
    ) -> None:
        """With `is_hooked`, hooks may declare any name at any time."""
        self.seed, self.spelling, self._policy, self._source = seed, spelling, policy, source
        self.declarations = [part for part in parts if isinstance(part, Declaration)]
        references = [part for part in parts if isinstance(part, Reference)]
        uses = [part for part in parts if isinstance(part, Reference | Forward)]
        levels = {level for part in references for level in self.fallbacks(part)}
        pinned = frozenset[str]().union(*(level for level in levels if not isinstance(level, str)))
        self.kinds = Kinds(seed, self.declarations, references, pinned, uses if is_hooked else None)
        self._require_spellable()
        self.overlap = cache(overlap)
        self.is_inexhaustible = cache(spelling.is_inexhaustible)
        self.declarable = union(bit for made in self.kinds.made.values() for bit in made)
        self.is_hooked, self.namespaces = is_hooked, seed_of(seed).namespaces
        permanent, self.hideable = (0, -1) if is_hooked else self._permanent_and_hideable()

        self.logic = logic = Logic()
        self.visible = logic.fact(permanent=permanent)
        self.eventual = logic.fact(permanent=permanent)
        read = [p.register for p in self.declarations]
        read += [p.register for p in references if p.is_member or self.fallbacks(p) != ("open",)]
        self.registers = {
            name: logic.fact(universe=self.kinds.every) for name in dict.fromkeys(read) if name
        }
        forwards = [p for p in parts if isinstance(p, Forward) and self.fallbacks(p)[0] != "open"]
        self._require_declarable(forwards)
        counts = (2 << MAX_UNRESOLVED) - 1
        self.unresolved = {
            sort: logic.fact(universe=counts) for sort in dict.fromkeys(p.sort for p in forwards)
        }
        self.completions = {p.sort: p.completion for p in forwards if p.completion}
        self.all_resolved: Condition = logic.every((fact, 1) for fact in self.unresolved.values())
        self.has_unused = {
            part: logic.fact()
            for part in self.declarations
            if part.mode in ("fresh", "unique") and not self.is_inexhaustible(names_of(part))
        }

    def fallbacks(self, part: Reference | Forward) -> Fallbacks:
        return self._policy.get(part.region or "*") or self._policy.get("*", ("filtered",))

    def changed_by(self, part: Expression) -> set[Fact]:
        """The facts that one leaf may change."""
        if isinstance(part, Reference) and part.hold in self.registers:
            return {self.registers[part.hold]}
        if isinstance(part, Update) and part.may_declare:
            return {self.visible, self.eventual}
        if not isinstance(part, Declaration | Forward):
            return set()
        changed = {self.unresolved[part.sort]} if part.sort in self.unresolved else set()
        if isinstance(part, Declaration):
            changed |= {self.visible, self.eventual, *self.has_unused.values()}
        return changed

    def can_spell(self, part: Declaration, name: str) -> bool:
        compile_budget.spend(2)
        new = self.spelling.new(names_of(part))
        if self.namespaces.ignore_case:
            return overlap(new, self.spelling.words([name]))
        return any(map(new.matches, self.spelling.texts(name)))

    def at_risk(self, part: Declaration) -> int:
        """The kinds of the names that a declaration may spell."""
        seeded = self.kinds.groups(self.seed).items()
        mask = union(bit for bit, names in seeded if any(self.can_spell(part, n) for n in names))
        compile_budget.spend(len(self.kinds.made))
        for other, made in self.kinds.made.items():
            if self.may_clash(part, other):
                mask |= union(made)
        return mask & self.kinds.in_namespace(part.sort)

    def may_clash(self, first: Declaration | Forward, second: Declaration | Forward) -> bool:
        """Whether they can spell one name in one namespace."""
        is_together = self.namespaces.number(first.sort) == self.namespaces.number(second.sort)
        can_match = self.namespaces.ignore_case or self.overlap(names_of(first), names_of(second))
        return is_together and can_match

    def error(self, message: str, part: Leaf | Hooked) -> GrammarError:
        return GrammarError(message, source=self._source, offset=part.offset)

    def _permanent_and_hideable(self) -> tuple[int, int]:
        """The seeded kinds that always have a name, and those that may lose one."""
        permanent = hideable = 0
        for bit, names in self.kinds.groups(self.seed).items():
            compile_budget.spend(len(self.declarations))
            hiders = {names_of(p): p for p in self.declarations if self._may_hide(p, bit)}.values()
            outcomes = set()
            for name in names:
                outcomes.add(any(self.can_spell(part, name) for part in hiders))
                if len(outcomes) == 2 or not hiders:
                    break
            permanent |= bit if False in outcomes else 0
            hideable |= bit if True in outcomes else 0
        return permanent, hideable

    def _may_hide(self, part: Declaration, bit: int) -> bool:
        if part.mode == "unique" or list(self.kinds.made[part]) == [bit]:
            return False
        if not bit & self.kinds.in_namespace(part.sort):
            return False
        return part.mode != "assign" or not bit & self.kinds.of_sort(sorts_of(part))

    def _require_spellable(self) -> None:
        for names in self.kinds.known.values():
            for name in names:
                if not self.spelling.texts(name):
                    raise GrammarError(f"the name {name!r} can be written neither bare nor quoted")

    def _require_declarable(self, forwards: list[Forward]) -> None:
        others: list[Declaration | Forward] = [*self.declarations, *forwards]
        for part in forwards:
            if not self.is_inexhaustible(names_of(part)):
                raise self.error("these names could run out; let the pattern repeat with +", part)
            compile_budget.spend(len(others) // 2)
            for other in others:
                is_own = isinstance(other, Declaration) and other.sort == part.sort
                if is_own and not without(names_of(part), names_of(other)).is_nothing:
                    message = f"{part.sort!r} is used before it is declared, so spell it one way"
                    raise self.error(message, other)
                scarce = not self.is_inexhaustible(names_of(other))
                if scarce and self.may_clash(other, part):
                    message = "forward references could use up these names; let them repeat with +"
                    raise self.error(message, other)


def names_of(part: Declaration | Reference | Forward) -> Node:
    assert part.names is not None  # a `Language` fills in its default
    return part.names


def sorts_of(part: Declaration) -> list[str]:
    return [] if part.sort is None else [part.sort]
