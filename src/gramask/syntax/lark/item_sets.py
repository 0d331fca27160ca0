"""Which lazy rules could begin at a point, in any parse of the terminals before it.

This is an LR(1) automaton, built on demand, whose only lookaheads are the lazy rules.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax.expression import Expression
from gramask.syntax.lark.conflicts import Conflicts, LazySet
from gramask.syntax.lark.graphs import predecessors, reachable
from gramask.syntax.lark.network import Network
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme

_Item: TypeAlias = tuple[int, LazySet]  # a state of the network, and what may follow its rule
Items: TypeAlias = frozenset[_Item]


class ItemSets:
    def __init__(self, bodies: Bodies, conflicts: Conflicts) -> None:
        self._conflicts, self._lazy = conflicts, set(conflicts.lazy_rules)
        self._net = net = Network(bodies, exact_counts=True)
        steps = [(at, to) for at in range(len(net.epsilons)) for to in net.predicted(at)]
        back = predecessors(steps + [(at, to) for at, (_, to) in net.edges.items()])
        self._before_lazy = reachable(
            (state for state, (symbol, _) in net.edges.items() if symbol in self._lazy), back
        )
        self._rule_ends = {end for _, end in net.rules.values()}
        self._first = cache(self._find_first)
        self._moves = cache(self._find_moves)
        self.start = self._kernel([(net.start, 0)])

    def is_inlined(self, call: Call) -> bool:
        return call.rule not in self._net.rules

    def expected(self, items: Items) -> LazySet:
        return self._moves(items)[1]

    def after(self, items: Items, symbol: Expression) -> Items:
        return self._moves(items)[0].get(symbol, frozenset())

    def after_text(self, items: Items, lexeme: Lexeme, node: Node) -> list[tuple[Node, Items]]:
        """Splits some texts of a terminal by the other terminals that match them too."""
        parts = [(node, self.after(items, lexeme))]
        if lexeme.limit:  # which must see all its texts at once
            return parts
        for other in self._conflicts.may_overlap(lexeme):
            compile_budget.spend(1)
            # A lazy rule ends the parses in which a plain terminal takes its text.
            if (other in self._lazy) != (lexeme in self._lazy):
                continue
            more = self.after(items, other)
            is_new = any(not more <= found for _, found in parts)
            if is_new and self._conflicts.overlap(lexeme, other):
                outside = _core.complement(other.node)
                parts = [
                    (shared, merged)
                    for part, found in parts
                    for side, merged in ((other.node, self._kernel(found | more)), (outside, found))
                    if not (shared := _core.intersection([part, side])).is_nothing
                ]
        return parts

    def _kernel(self, items: Iterable[_Item]) -> Items:
        """One item for each state, and none that can never lead to a lazy rule."""
        merged: dict[int, LazySet] = defaultdict(int)
        for state, follow in items:
            if follow or state in self._before_lazy:
                merged[state] |= follow
        return frozenset(merged.items())

    def _find_first(self, state: int) -> tuple[LazySet, bool]:
        """The lazy rules that begin here, and whether the rule may end here."""
        lexemes = self._net.lexemes(reachable([state], self._net.predicted))
        may_end = not self._rule_ends.isdisjoint(self._net.epsilon_closure(state))
        return self._conflicts.lazy_set(lexemes), may_end

    def _closure(self, items: Items) -> dict[int, LazySet]:
        net, pending = self._net, sorted(items)
        closure: dict[int, LazySet] = {}
        while pending:
            compile_budget.spend(3)
            state, follow = pending.pop()
            follow |= closure.get(state, 0)
            if closure.get(state) == follow:
                continue
            closure[state] = follow
            pending += [(target, follow) for target in net.epsilons[state]]
            symbol, target = net.edges.get(state, (None, state))
            if isinstance(symbol, Call):
                first, may_end = self._first(target)
                pending.append((net.rules[symbol.rule][0], first | follow if may_end else first))
        return closure

    def _find_moves(self, items: Items) -> tuple[dict[Expression, Items], LazySet]:
        """The items after each symbol, and the lazy rules that could come next."""
        moves: dict[Expression, list[_Item]] = defaultdict(list)
        expected = 0
        for state, follow in self._closure(items).items():
            if state in self._net.edges:
                symbol, target = self._net.edges[state]
                moves[symbol].append((target, follow))
            elif state in self._rule_ends:
                expected |= follow
        expected |= self._conflicts.lazy_set(moves)
        return {symbol: self._kernel(moved) for symbol, moved in moves.items()}, expected
