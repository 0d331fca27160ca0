"""Rules to nodes, with a guard wherever a choice could lead to a dead end.

The invariant: a part reads a byte only if its precondition held when it began. A rule is lowered
once for each postcondition that its callers ask for, so that its own choices can meet it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask.scope import tree
from gramask.scope.compiler import layout, offers, state
from gramask.scope.compiler.conditions import TRUE, Condition
from gramask.scope.compiler.lookahead import Lookahead
from gramask.scope.compiler.preconditions import Preconditions
from gramask.scope.compiler.slots import Slots
from gramask.scope.compiler.view import View
from gramask.scope.environment import Environment
from gramask.scope.tree import Reference, Rules, Static, Update, Wrapped
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

_DEEPEST_CHECK = 100


class Lowered(NamedTuple):
    node: Node  # which expects a Γ that was made from the view's seed
    has_text: Callable[[Environment], bool]
    reserve: Callable[[Environment], str] | None  # for its margins


def lower(rules: Rules, start: Expression, view: View, indentation: str | None) -> Lowered:
    lowering = _GuardedLowering(rules, view, indentation)
    needed = lowering.preconditions.before(start, view.all_resolved, False)
    bodies = [lowering.node(start, view.all_resolved, False)]
    for name, after, deferred in lowering.variants:  # which grows
        bodies.append(lowering.node(rules[name], after, deferred))
    lines = layout.most_lines(rules, start)
    reserve = partial(layout.reserve, indentation, lines) if lines else None
    return Lowered(_core.rules(bodies)[0], partial(lowering.slots.test, needed), reserve)


class _GuardedLowering:
    def __init__(self, rules: Rules, view: View, indentation: str | None) -> None:
        self.rules, self.view, self.logic = rules, view, view.logic
        self.preconditions, self.slots = Preconditions(rules, view), Slots(view)
        self.variants: list[tuple[str, Condition, bool]] = []
        self.indices: dict[tuple[str, Condition, bool], int] = {}
        self.guards: dict[Condition, Node] = {}
        # By the ids of parts, which the rules keep alive.
        self.nodes: dict[tuple[int, Condition, bool], Node] = {}
        self.checks: dict[int, Condition] = {}
        self.margin = layout.margin(indentation)
        self.lookahead = Lookahead(rules, self.slots, view.spelling)

    def node(self, part: Expression, after: Condition, deferred: bool) -> Node:
        key = id(part), after, deferred
        if key not in self.nodes:
            self.logic.spend(20)
            possible = self.preconditions.before(part, after, deferred)
            self.nodes[key] = self.build(part, after, deferred) if possible else _core.NOTHING
        return self.nodes[key]

    def build(self, part: Expression, after: Condition, deferred: bool) -> Node:
        if isinstance(part, Static | tree.Nested):
            return part.node
        if isinstance(part, tree.Margin):
            return self.margin
        if isinstance(part, tree.Guard):
            return offers.guard(part)
        if isinstance(part, tree.Offer | tree.OfferedText):
            return offers.offer(part, self.view.spelling)
        if isinstance(part, Update):
            return self.update(part, after, deferred)
        if isinstance(part, tree.Declaration):
            return self.slots.declaration(part, after, deferred)
        if isinstance(part, Reference):
            return self.slots.reference(part, after)
        if isinstance(part, tree.Forward):
            return self.slots.forward(part, after)
        if isinstance(part, Name):
            key = part.text, self.narrowed(part, after, deferred) or after, deferred
            if key not in self.indices:
                self.variants.append(key)
                self.indices[key] = len(self.variants)
            return _core.ref(self.indices[key])
        if isinstance(part, Sequence):
            nodes, guards = [], self.lookahead.guards(part.items)
            for index, item in reversed(list(enumerate(part.items))):
                nodes += [self.node(item, after, deferred), guards.get(index, _core.EMPTY)]
                after = self.preconditions.before(item, after, deferred)
            return _core.sequence(nodes[::-1])
        if isinstance(part, Choice):
            known = self.preconditions.before(part, after, deferred)
            return _core.choice([self.option(item, after, deferred, known) for item in part.items])
        if isinstance(part, Repeat):
            return self.repeat(part, after, deferred)
        assert isinstance(part, Wrapped)
        return self.wrapped(part, after, deferred)

    def update(self, part: Update, after: Condition, deferred: bool) -> Node:
        known = self.preconditions.before_update(part, after)
        node = _core.update(part.function, self.node(part.item, known, deferred))
        return _core.sequence([node, self.guard(after, known)])

    def option(self, part: Expression, after: Condition, deferred: bool, known: Condition) -> Node:
        """An alternative, with a guard unless `known` implies its precondition."""
        needed = self.preconditions.before(part, after, deferred)
        guard = self.guard(needed, self.logic.both(known, self.checked(part)))
        return _core.sequence([guard, self.node(part, after, deferred)])

    def guard(self, needed: Condition, known: Condition) -> Node:
        if self.logic.implies(known, needed):
            return _core.EMPTY
        if needed not in self.guards:
            self.guards[needed] = self.slots.guard(needed) if needed else _core.NOTHING
        return self.guards[needed]

    def checked(self, part: Expression, depth: int = 0) -> Condition:
        """What must hold for a part to read a byte, or its leading references are empty."""
        if depth > _DEEPEST_CHECK:
            return TRUE  # which costs a guard at worst
        if id(part) not in self.checks:
            found = TRUE
            if isinstance(part, Reference):
                found = self.preconditions.before(part, TRUE, False)
            elif isinstance(part, Name):
                found = self.checked(self.rules[part.text], depth + 1)
            elif isinstance(part, Choice):
                found = self.logic.either([self.checked(item, depth + 1) for item in part.items])
            elif isinstance(part, Sequence):
                seen = (i for i in part.items if not (isinstance(i, Update) and i.is_unseen))
                found = self.checked(next(seen, tree.EMPTY), depth + 1)
            elif tree.children(part) and not (isinstance(part, Repeat) and part.at_least == 0):
                found = self.checked(tree.children(part)[0], depth + 1)
            self.checks[id(part)] = found
        return self.checks[id(part)]

    def narrowed(self, part: Expression, after: Condition, deferred: bool) -> Condition | None:
        """As much of `after` as a call or scope can change, if the rest is independent of that."""
        pairs = [self.preconditions.split(part, clause, deferred) for clause in after]
        changing = self.logic.either(frozenset([pair[0]]) for pair in pairs)
        others = self.logic.either(frozenset([pair[1]]) for pair in pairs)
        return changing if self.logic.implies(self.logic.both(changing, others), after) else None

    def repeat(self, part: Repeat, after: Condition, deferred: bool) -> Node:
        """A counted loop. The last few rounds are unrolled if it matters how many are left."""
        body, before = part.item, self.preconditions.before
        if part.at_most is None:
            known = before(Repeat(body, 0, None), after, deferred)
            loop = _core.repeat(self.option(body, known, deferred, known))
            end = self.guard(after, known)
            if self.view.completions and after and end != _core.EMPTY:
                end = self.slots.completing_guard(after)
            node, after = _core.sequence([loop, end]), known
        else:
            node, after = self.optional_rounds(body, part.at_most - part.at_least, after, deferred)
        nodes = [node]
        for left in range(part.at_least, 0, -1):
            once, last = self.node(body, after, deferred), after
            after = before(body, after, deferred)
            nodes.append(_core.repeat(once, left, left) if after == last else once)
            if after == last:
                break
        return _core.sequence(nodes[::-1])

    def optional_rounds(
        self, body: Expression, count: int, after: Condition, deferred: bool
    ) -> tuple[Node, Condition]:
        node, known = _core.EMPTY, after
        for left in range(count, 0, -1):
            more = self.preconditions.before(body, known, deferred)
            if self.logic.implies(more, known):
                loop = _core.repeat(self.option(body, known, deferred, known), 0, left)
                return _core.sequence([loop, node]), known
            later, known = known, self.logic.either([known, more])
            again = _core.sequence([self.option(body, later, deferred, known), node])
            node = _core.choice([self.guard(after, known), again])
        return node, known

    def wrapped(self, part: Wrapped, after: Condition, deferred: bool) -> Node:
        view = self.view
        if part.form == "settle":
            return self.node(part.item, self.logic.both(after, view.all_resolved), deferred)
        if part.form == "defer":
            if deferred:
                return self.node(part.item, after, True)
            inner = self.node(
                part.item, self.preconditions.renamed(after, view.visible, view.eventual), True
            )
            return _core.sequence([inner, _core.update(state.commit, _core.EMPTY)])
        if part.form == "indent":
            return layout.indented(self.node(part.item, after, deferred))
        if inside := self.narrowed(part, after, deferred):
            enter, leave = (_core.update(each, _core.EMPTY) for each in (state.enter, state.leave))
            return _core.sequence([enter, self.node(part.item, inside, False), leave])
        # The outer scope cannot be seen from within, so each way to go on gets a branch of its own.
        known = self.preconditions.before(part, after, deferred)
        return _core.choice([self.option(part, frozenset([c]), deferred, known) for c in after])
