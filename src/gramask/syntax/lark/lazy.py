"""Which lazy rules could begin at a point, in any reading of the terminals before it.

This is an LR(1) automaton whose only lookaheads are the lazy rules. Small rules that do not recur
are written out, so that two readings are also followed together through different rules.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax import expression
from gramask.syntax.expression import Expression
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme, leaves

_LARGEST_INLINED = 120  # leaves

_Item: TypeAlias = tuple[int, Lexeme | None]  # a position, and a lazy rule that may follow its rule
Items: TypeAlias = frozenset[_Item]


class _Network:
    """An NFA for each rule that is not written out. Its edges read terminals and such rules."""

    def __init__(self, bodies: Bodies, *, counts: bool) -> None:
        self._bodies, self._counts = bodies, counts
        self.skips: list[list[int]] = []
        self.edges: list[list[tuple[Expression, int]]] = []
        self.rules = {rule: (self._position(), self._position()) for rule in _kept(bodies)}
        for rule, (start, end) in self.rules.items():
            self.skips[self._add(bodies[rule], start)].append(end)
        self.shifts = [(at, *edge) for at, edges in enumerate(self.edges) for edge in edges]
        self.calls = [(at, s.rule, to) for at, s, to in self.shifts if isinstance(s, Call)]
        unsure = dict(self.rules)
        while empty := {r for r, (start, end) in unsure.items() if end in self.skipping(start)}:
            unsure = {rule: ends for rule, ends in unsure.items() if rule not in empty}
            for at, rule, to in self.calls:
                self.skips[at] += [to] * (rule in empty)

    def skipping(self, position: int) -> set[int]:
        return _reach([position], self.skips.__getitem__)

    def entering(self, position: int) -> list[int]:
        called = (symbol.rule for symbol, _ in self.edges[position] if isinstance(symbol, Call))
        return self.skips[position] + [self.rules[rule][0] for rule in called]

    def lexemes(self, positions: Iterable[int]) -> set[Lexeme]:
        return {s for at in positions for s, _ in self.edges[at] if isinstance(s, Lexeme)}

    def _position(self) -> int:
        compile_budget.spend(4)
        self.skips.append([])
        self.edges.append([])
        return len(self.skips) - 1

    def _add(self, item: Expression, at: int) -> int:
        """The position after `item`. No edge leads back to `at`."""
        if isinstance(item, Call) and item.rule not in self.rules:
            return self._add(self._bodies[item.rule], at)
        if isinstance(item, expression.Sequence):
            for part in item.items:
                at = self._add(part, at)
            return at
        end = self._position()
        if isinstance(item, expression.Choice):
            for option in item.items:
                self.skips[self._add(option, at)].append(end)
        elif isinstance(item, expression.Repeat):
            least, most = item.at_least, item.at_most
            if not self._counts and max(least, most or 0) > 1:
                least, most = min(least, 1), None
            for count in range(max(least - 1, 0) if most is None else most):
                self.skips[at] += [end] * (count >= least)
                at = self._add(item.item, at)
            if most is None:
                loop = self._position()
                self.skips[at] += [loop] + [end] * (least == 0)
                at = self._add(item.item, loop)
                self.skips[at].append(loop)
            self.skips[at].append(end)
        else:
            self.edges[at].append((item, end))
            self.skips[at] += [end] * (isinstance(item, Lexeme) and item.node.is_nullable)
        return end


def _kept(bodies: Bodies) -> list[int]:
    """The start, a rule on each cycle, and the large rules."""
    kept, sizes = {0}, {0: 0}
    under_way, stack = {0}, [(0, leaves(bodies[0]))]
    while stack:
        rule, remaining = stack[-1]
        leaf = next(remaining, None)
        compile_budget.spend(2)
        if leaf is None:
            called = (each.rule for each in leaves(bodies[rule]) if isinstance(each, Call))
            sizes[rule] += sum(sizes[other] for other in called if other not in kept)
            kept.update([rule] * (sizes[rule] > _LARGEST_INLINED))
            under_way.remove(stack.pop()[0])
            continue
        sizes[rule] += 1
        if isinstance(leaf, Call) and leaf.rule in under_way:
            kept.add(leaf.rule)
        elif isinstance(leaf, Call) and leaf.rule not in sizes:
            sizes[leaf.rule] = 0
            under_way.add(leaf.rule)
            stack.append((leaf.rule, leaves(bodies[leaf.rule])))
    return sorted(kept)


def _reach(starts: Iterable[int], following: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(following(pending.pop())) - found
        found |= fresh
        pending += fresh
    compile_budget.spend(len(found))
    return found


def _reversed(links: Iterable[tuple[int, int]]) -> Callable[[int], list[int]]:
    sources = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
    return sources.__getitem__


class Rivalry:
    """A quick bound on which terminals can meet, as if a rule returned to all its callers."""

    def __init__(self, bodies: Bodies, gap: Node) -> None:
        self._gap = gap
        self._suffix = cache(_suffix)
        self.overlap = cache(self._overlap)
        self.is_absorbed = cache(self._is_absorbed)
        self.competes = cache(_competes)
        self._net = net = _Network(bodies, counts=False)
        self._links = links = [net.entering(at) for at in range(len(net.skips))]
        for _, rule, to in net.calls:
            links[net.rules[rule][1]].append(to)
        back = _reversed((at, to) for at, targets in enumerate(links) for to in targets)

        def preceding(positions: Iterable[int]) -> tuple[set[int], set[Expression]]:
            compile_budget.spend(len(net.shifts) // 8)
            places = _reach(positions, back)
            return places, {s for _, s, to in net.shifts if to in places and type(s) is not Call}

        terminals = [(at, s) for at, s, _ in net.shifts if isinstance(s, Lexeme)]
        self.followed = preceding(at for at, _ in terminals)[1]  # by a terminal
        self.lazy: list[Lexeme] = []  # the lazy rules that may have a rival
        for lazy in dict.fromkeys(s for _, s in terminals if s.trigger and not s.node.is_nullable):
            places, before = preceding(at for at, symbol in terminals if symbol is lazy)
            starts = [net.rules[0][0]] * (net.rules[0][0] in places)
            starts += [to for _, symbol, to in net.shifts if symbol in before]
            rivals = net.lexemes(_reach(starts, links.__getitem__))
            if not any(self.competes(lazy, rival) for rival in rivals):
                starts = [
                    to for _, s, to in net.shifts if any(self.overlap(s, other) for other in before)
                ]
                rivals = net.lexemes(_reach(starts, links.__getitem__))
            if any(self.competes(lazy, rival) for rival in rivals):
                self.lazy.append(lazy)

    def _overlap(self, left: Expression, right: Expression) -> bool:
        if not isinstance(left, Lexeme) or not isinstance(right, Lexeme):
            return left == right
        ours, theirs = self._suffix(left), self._suffix(right)
        if not ours.endswith(theirs) and not theirs.endswith(ours):
            return False
        return not compile_budget.intersection([left.node, right.node]).is_nothing

    def _is_absorbed(self, lexeme: Lexeme) -> bool:
        """Whether it may be empty, and each terminal that can follow could match its text too."""
        if lexeme.readings or not lexeme.node.is_nullable:
            return False
        ends = (to for _, symbol, to in self._net.shifts if symbol is lexeme)
        for other in self._net.lexemes(_reach(ends, self._links.__getitem__)):
            if other.readings or (other.trigger and other not in self.lazy):
                return False
            node = other.trigger or other.node
            both = _core.sequence([lexeme.node, self._gap, node])
            if not compile_budget.intersection([both, compile_budget.complement(node)]).is_nothing:
                return False
        return True


def _suffix(lexeme: Lexeme) -> str:
    """A text in which all its matches end."""
    kind, parts, arguments = _core.describe(lexeme.trigger or lexeme.node)
    if kind == "sequence":
        kind, _, arguments = _core.describe(parts[-1])
    return str(arguments[0]) if kind == "literal" and not lexeme.readings else ""


def _competes(lazy: Lexeme, other: Lexeme) -> bool:
    """Whether the two can begin one text."""
    if lazy.node == other.node:
        return other.trigger is None
    some = compile_budget.intersection([other.node, _core.repeat(_core.ANY_CHAR, 1)])
    texts = [_core.sequence([node, _core.ANY_TEXT]) for node in (lazy.node, some)]
    return not compile_budget.intersection(texts).is_nothing


class Expectations:
    def __init__(self, bodies: Bodies, rivalry: Rivalry) -> None:
        self._rivalry, self._lazy = rivalry, set(rivalry.lazy)
        self._net = net = _Network(bodies, counts=True)
        links = [(at, to) for at in range(len(net.skips)) for to in net.entering(at)]
        back = _reversed(links + [(at, to) for at, _, to in net.shifts])
        self._useful = _reach((at for at, s, _ in net.shifts if s in self._lazy), back)
        self._ends = {end for _, end in net.rules.values()}
        self._first = cache(self._find_first)
        self._moves = cache(self._find_moves)
        self.start = self._kernel([(net.rules[0][0], None)])

    def is_kept(self, call: Call) -> bool:
        """Whether the items after this rule are those of `after`, whatever it matched."""
        return call.rule in self._net.rules

    def expected(self, items: Items) -> frozenset[Lexeme]:
        return self._moves(items)[1]

    def after(self, items: Items, symbol: Expression) -> Items:
        return self._moves(items)[0].get(symbol, frozenset())

    def after_text(self, items: Items, lexeme: Lexeme, node: Node) -> list[tuple[Node, Items]]:
        """Splits some texts of a terminal by the other terminals that match them too."""
        parts = [(node, self.after(items, lexeme))]
        for other, more in self._moves(items)[0].items():
            compile_budget.spend(1)
            if not isinstance(other, Lexeme) or all(more <= found for _, found in parts):
                continue
            # A lazy rule ends the readings in which another terminal takes its text.
            is_alike = (other in self._lazy) == (lexeme in self._lazy)
            if is_alike and self._rivalry.overlap(lexeme, other):
                sides = (
                    (other.node, more),
                    (compile_budget.complement(other.node), frozenset[_Item]()),
                )
                parts = [
                    (shared, found | added)
                    for part, found in parts
                    for side, added in sides
                    if not (shared := compile_budget.intersection([part, side])).is_nothing
                ]
        return parts

    def _kernel(self, items: Iterable[_Item]) -> Items:
        return frozenset((at, lazy) for at, lazy in items if lazy or at in self._useful)

    def _find_first(self, position: int) -> tuple[set[Lexeme], bool]:
        """The lazy rules that begin here, and whether the rule may end here."""
        lexemes = self._net.lexemes(_reach([position], self._net.entering))
        return lexemes & self._lazy, not self._ends.isdisjoint(self._net.skipping(position))

    def _find_moves(self, items: Items) -> tuple[dict[Expression, Items], frozenset[Lexeme]]:
        net, seen, pending = self._net, set(items), list(items)
        moves: dict[Expression, list[tuple[int, Lexeme | None]]] = defaultdict(list)
        for at, follower in pending:
            compile_budget.spend(3)
            fresh = {(to, follower) for to in net.skips[at]}
            for symbol, to in net.edges[at]:
                moves[symbol].append((to, follower))
                if isinstance(symbol, Call):
                    first, may_end = self._first(to)
                    followers = [*first, None, *[follower] * may_end]
                    fresh.update((net.rules[symbol.rule][0], each) for each in followers)
            pending += fresh - seen
            seen |= fresh
        expected = {lazy for at, lazy in seen if lazy and at in self._ends}
        expected |= {lazy for lazy in self._lazy if lazy in moves}
        # In the grammar's order, so that equal texts give equal nodes.
        order = sorted(moves, key=lambda symbol: min(to for to, _ in moves[symbol]))
        return {symbol: self._kernel(moves[symbol]) for symbol in order}, frozenset(expected)
