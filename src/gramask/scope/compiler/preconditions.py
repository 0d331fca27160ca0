"""Weakest preconditions: what must hold of Γ for a part, and the text after it, to be completed.

`before(part, after)` is the weakest condition under which some text of `part` leads to a Γ where
`after` holds. It distributes over the clauses of `after`, so rules are solved one clause at a time,
as a least fixed point, and only for the facts that they can change.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import TypeAlias

from gramask.scope import tree
from gramask.scope.compiler.conditions import FALSE, Clause, Condition, Fact
from gramask.scope.compiler.kinds import NO_KIND, bits, union
from gramask.scope.compiler.view import View, names_of, sorts_of
from gramask.scope.tree import Declaration, Forward, Reference, Rules, Update, Wrapped
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

# A rule, what must hold after it, and whether it stands in a @defer.
_Goal: TypeAlias = tuple[str, Clause, bool]

_UNCHANGING = tree.Static | tree.Margin | tree.Guard | tree.Offer | tree.OfferedText | tree.Nested

# No real fact: it is listed among those that a part changes if the part holds a @settle.
_SETTLES: Fact = -1


class Preconditions:
    def __init__(self, rules: Rules, view: View, counts: int = -1) -> None:
        """`counts` bounds, as a mask, how many forward references may wait after a rule."""
        self._counts = counts
        self._bounded = cache(partial(Preconditions, rules, view))
        self._rules, self._view, self._logic = rules, view, view.logic
        self._solved: dict[_Goal, Condition] = {}
        self._dependents: dict[_Goal, dict[_Goal, None]] = defaultdict(dict)
        self._pending: dict[_Goal, None] = {}
        self._solving: _Goal | None = None
        # By the id of a part, which the entry keeps alive.
        self._memo: dict[tuple[int, Condition, bool], tuple[Expression, Condition]] = {}
        self._at_risk = cache(view.at_risk)
        self._changes: dict[str, frozenset[Fact]] = dict.fromkeys(rules, frozenset())
        callers, pending = tree.callers(rules), dict.fromkeys(rules)
        while pending:
            name, _ = pending.popitem()
            if (changes := self._changed_by(rules[name])) != self._changes[name]:
                self._changes[name] = changes
                pending |= dict.fromkeys(callers[name])

    def before(self, part: Expression, after: Condition, deferred: bool) -> Condition:
        while True:
            found = self._before(part, after, deferred)
            if not self._pending:
                return found
            self._solve()

    def split(self, part: Expression, clause: Clause, deferred: bool) -> tuple[Clause, Clause]:
        """The atoms that a call or a scope may change, and the others."""
        view = self._view
        changes = self._changes[part.text] if isinstance(part, Name) else view.unresolved.values()
        kept = view.visible if deferred else None
        changing = frozenset(atom for atom in clause if atom[0] in changes and atom[0] != kept)
        return changing, clause - changing

    def renamed(self, condition: Condition, old: Fact, new: Fact) -> Condition:
        return self._logic.either(
            self._logic.every((new if fact == old else fact, mask) for fact, mask in clause)
            for clause in condition
        )

    def before_update(self, part: Update, after: Condition) -> Condition:
        """A hook is trusted to declare whatever is needed, so that no text is barred on a guess."""
        changed = self._view.changed_by(part)
        return self._logic.either(frozenset([_without_facts(each, *changed)]) for each in after)

    def _changed_by(self, part: Expression) -> frozenset[Fact]:
        if isinstance(part, Name):
            return self._changes[part.text]
        self._logic.spend(1)
        changes = frozenset(self._view.changed_by(part))
        changes = changes.union(*map(self._changed_by, tree.children(part)))
        if isinstance(part, Wrapped) and part.form == "scope":
            return changes.intersection([*self._view.unresolved.values(), _SETTLES])
        if isinstance(part, Wrapped) and part.form == "settle":
            return changes | {_SETTLES}
        return changes

    def _solve(self) -> None:
        while self._pending:
            goal = self._solving = self._pending.popitem()[0]
            name, clause, deferred = goal
            self._memo = {}
            found = self._before(self._rules[name], frozenset([clause]), deferred)
            if not self._logic.implies(found, self._solved[goal]):
                self._solved[goal] = self._logic.either([self._solved[goal], found])
                self._pending = self._dependents[goal] | self._pending
        self._solving, self._memo = None, {}

    def _before(self, part: Expression, after: Condition, deferred: bool) -> Condition:
        if not after or tree.is_nothing(part):
            return FALSE
        if isinstance(part, _UNCHANGING):
            return after
        key = id(part), after, deferred
        if key not in self._memo:
            self._logic.spend(5)
            self._memo[key] = part, self._compute(part, after, deferred)
        return self._memo[key][1]

    def _compute(self, part: Expression, after: Condition, deferred: bool) -> Condition:
        logic, view = self._logic, self._view
        if isinstance(part, Sequence):
            for item in reversed(part.items):
                after = self._before(item, after, deferred)
            return after
        if isinstance(part, Choice):
            return logic.either([self._before(item, after, deferred) for item in part.items])
        if isinstance(part, Repeat):
            return self._repeat(part, after, deferred)
        if isinstance(part, Update):
            return self._before(part.item, self.before_update(part, after), deferred)
        if isinstance(part, Wrapped) and part.form == "defer" and not deferred:
            inner = self._before(part.item, self.renamed(after, view.visible, view.eventual), True)
            return self.renamed(inner, view.eventual, view.visible)
        if isinstance(part, Wrapped) and part.form != "scope":
            after = logic.both(after, view.all_resolved) if part.form == "settle" else after
            return self._before(part.item, after, deferred)
        return logic.either([self._clause(part, clause, deferred) for clause in after])

    def _repeat(self, part: Repeat, after: Condition, deferred: bool) -> Condition:
        logic = self._logic
        if part.at_most is None:
            done: set[Clause] = set()
            while left := after - done:
                # The loosest first: it soon makes the others redundant.
                clause = max(left, key=lambda c: (-len(c), sum(m.bit_count() for _, m in c)))
                done.add(clause)
                after = logic.either([after, *self._surely_resolved(part.item, clause, deferred)])
                if clause not in after:
                    continue
                more = self._before(part.item, frozenset([clause]), deferred)
                after = logic.either(
                    [after, more, *self._resolved_by_loop(part.item, clause, more)]
                )
        else:
            for _ in range(part.at_most - part.at_least):
                more = self._before(part.item, after, deferred)
                if logic.implies(more, after):
                    break
                after = logic.either([after, more])
        for _ in range(part.at_least):
            logic.spend(100)
            after, last = self._before(part.item, after, deferred), after
            if after == last:
                break
        return after

    def _surely_resolved(
        self, body: Expression, clause: Clause, deferred: bool
    ) -> Iterator[Condition]:
        """`_resolved_by_loop`, as far as rounds with few forward references show it.

        That spares solving each recursive rule of the body once for every count.
        """
        masks = [mask for fact, mask in clause if fact in self._view.unresolved.values()]
        if masks and self._counts == -1 and max(masks) < 4 and tree.calls(body):
            bounded = self._bounded((2 << max(masks).bit_length()) - 1)
            more = bounded.before(body, frozenset([clause]), deferred)
            yield from self._resolved_by_loop(body, clause, more)

    def _resolved_by_loop(
        self, body: Expression, clause: Clause, more: Condition
    ) -> Iterator[Condition]:
        """If a round can resolve one forward reference and keep the rest, a loop resolves all."""
        for fact, mask in clause:
            if fact in self._view.unresolved.values() and _SETTLES not in self._changed_by(body):
                rest, above = _without_facts(clause, fact), 1 << mask.bit_length()
                one_more = self._logic.every([*rest, (fact, above)])
                if one_more and self._logic.implies(one_more, more):
                    yield self._logic.every([*rest, (fact, -above)])

    def _clause(self, part: Expression, clause: Clause, deferred: bool) -> Condition:
        if isinstance(part, Declaration):
            return self._declaration(part, clause, deferred)
        if isinstance(part, Reference):
            return self._reference(part, clause)
        if isinstance(part, Forward):
            return self._forward(part, clause)
        changing, others = self.split(part, clause, deferred)
        if isinstance(part, Name):
            waiting = self._view.unresolved.values()
            atoms = ((x, mask & self._counts if x in waiting else mask) for x, mask in changing)
            goals = [changing] if self._counts == -1 else self._logic.every(atoms)
            inner = self._logic.either([self._solution((part.text, x, deferred)) for x in goals])
        else:
            assert isinstance(part, Wrapped)
            inner = self._before(part.item, frozenset([changing]), False)
            # Nothing is yet declared in a new scope.
            met = {fact for each, fact in self._view.has_unused.items() if each.mode == "fresh"}
            if self._view.has_unused and deferred:
                self._refuse_scarce(inner, met)
            inner = self._logic.either(frozenset([_without_facts(c, *met)]) for c in inner)
        return self._logic.both(inner, frozenset([others]))

    def _refuse_scarce(self, inner: Condition, met: set[Fact]) -> None:
        """A scope does not see the deferred names around it, which the fact counts as used."""
        for each, fact in self._view.has_unused.items():
            if fact not in met and any(fact in dict(clause) for clause in inner):
                raise self._view.error(_SCARCE, each)

    def _solution(self, goal: _Goal) -> Condition:
        if goal not in self._solved:
            self._solved[goal] = FALSE
            self._pending[goal] = None
        if self._solving:
            self._dependents[goal][self._solving] = None
        return self._solved[goal]

    def _reference(self, part: Reference, clause: Clause) -> Condition:
        view, logic = self._view, self._logic
        hold, read = view.registers.get(part.hold or ""), view.registers.get(part.register or "")
        wanted = next((mask for fact, mask in clause if fact == hold), view.kinds.every)
        rest, fallbacks = frozenset([_without_facts(clause, hold)]), view.fallbacks(part)
        if "open" in fallbacks and wanted & NO_KIND:
            return rest
        cases: dict[int, int] = defaultdict(int)  # the held kinds under which these kinds do
        for held in [NO_KIND] if read is None else bits(view.kinds.every):
            logic.spend(2)
            mask = union(view.kinds.admitted(part, level, held) for level in fallbacks) & wanted
            cases[bool(mask) if part.is_member else mask] |= held
        options = []
        for mask, held in cases.items():
            atoms = [] if read is None else [(read, held)]
            atoms += [] if part.is_member else [(view.visible, mask)]
            options.append(logic.every(atoms) if mask else FALSE)
        return logic.both(rest, logic.either(options))

    def _forward(self, part: Forward, clause: Clause) -> Condition:
        view, logic = self._view, self._logic
        if view.fallbacks(part)[0] == "open":
            return frozenset([clause])
        fact = view.unresolved[part.sort]
        counts = dict(clause).get(fact, logic.universe(fact))
        visible = logic.every([*clause, (view.visible, view.kinds.of_sort([part.sort]))])
        again_or_new = (fact, counts & ~1 | counts >> 1)
        return logic.either([visible, logic.every([*_without_facts(clause, fact), again_or_new])])

    def _declaration(self, part: Declaration, clause: Clause, deferred: bool) -> Condition:
        view, logic = self._view, self._logic
        target = view.eventual if deferred else view.visible
        unresolved = view.unresolved.get(part.sort or "")
        options = []
        for kind, held in view.kinds.made[part].items():
            self._require_exact(part, kind, clause, target)
            atoms = [
                (fact, mask | mask << 1 if fact == unresolved else mask)
                for fact, mask in clause
                if fact != target or not mask & kind
            ]
            atoms += [(view.registers[part.register], held)] if part.register else []
            atoms += [(view.has_unused[part], 1)] if part in view.has_unused else []
            options.append(logic.every(atoms))
        return logic.either(options)

    def _require_exact(self, part: Declaration, kind: int, clause: Clause, target: Fact) -> None:
        """Refuses a declaration if what follows depends on which of a few names it takes."""
        view = self._view
        for other, fact in view.has_unused.items():
            if (fact, 1) in clause and view.may_clash(part, other):
                raise view.error(_SCARCE, other)
        if view.is_inexhaustible(names_of(part)):
            return
        kept = view.kinds.of_sort(sorts_of(part)) if part.mode == "assign" else 0
        hidden = 0 if part.mode == "unique" else ~kept
        for fact, mask in clause:
            if fact == target and self._at_risk(part) & (
                kept & ~mask if mask & kind else hidden & mask
            ):
                raise view.error(_SCARCE, part)


_SCARCE = (
    "these names are few, and the rest of the text may depend on which are left; "
    "let their pattern repeat with +"
)


def _without_facts(clause: Clause, *facts: Fact | None) -> Clause:
    return frozenset(atom for atom in clause if atom[0] not in facts)
