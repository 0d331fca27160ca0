"""The rules as a recursive transition network: an NFA for each, whose edges may call others.

Small rules that do not recur are inlined, so that two parses can be followed together through
different rules. Equal continuations share a state, so all alternatives of a choice end in one.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from gramask._util import compile_budget
from gramask.syntax.expression import Choice, Expression, Repeat, Sequence
from gramask.syntax.lark.graphs import reachable
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme, leaves

_MAX_INLINED_LEAVES = 120


class Network:
    """Without `exact_counts`, a counted repetition becomes a loop, which admits more."""

    def __init__(self, bodies: Bodies, *, exact_counts: bool) -> None:
        self._bodies, self._exact_counts = bodies, exact_counts
        self._before = cache(self._add)
        self.epsilons: list[list[int]] = []  # by state
        self.edges: dict[int, tuple[Expression, int]] = {}  # a state reads at most one symbol
        self.rules = {rule: (self._state(), self._state()) for rule in _not_inlined(bodies)}
        for rule, (start, end) in self.rules.items():
            self.epsilons[start].append(self._before(bodies[rule], end))
        self.start = self.rules[0][0]
        self.calls = [(at, s.rule, to) for at, (s, to) in self.edges.items() if isinstance(s, Call)]
        self._skip_nullable_rules()

    def epsilon_closure(self, state: int) -> set[int]:
        return reachable([state], self.epsilons.__getitem__)

    def predicted(self, state: int) -> list[int]:
        """The states one step on, by an epsilon edge or into a rule."""
        symbol = self.edges[state][0] if state in self.edges else None
        if isinstance(symbol, Call):
            return [*self.epsilons[state], self.rules[symbol.rule][0]]
        return self.epsilons[state]

    def lexemes(self, states: Iterable[int]) -> list[Lexeme]:
        """The terminals that these states read, each once."""
        symbols = (self.edges[state][0] for state in sorted(states) if state in self.edges)
        return [symbol for symbol in dict.fromkeys(symbols) if isinstance(symbol, Lexeme)]

    def _state(self, *epsilons: int) -> int:
        compile_budget.spend(4)
        self.epsilons.append(list(epsilons))
        return len(self.epsilons) - 1

    def _add(self, item: Expression, end: int) -> int:
        """The state from which `item` leads to `end`."""
        if isinstance(item, Call) and item.rule not in self.rules:
            return self._before(self._bodies[item.rule], end)
        if isinstance(item, Sequence):
            for part in reversed(item.items):
                end = self._before(part, end)
            return end
        if isinstance(item, Choice):
            return self._state(*[self._before(option, end) for option in item.items])
        if isinstance(item, Repeat):
            return self._add_repeat(item.item, item.at_least, item.at_most, end)
        is_nullable = isinstance(item, Lexeme) and item.node.is_nullable
        state = self._state(end) if is_nullable else self._state()
        self.edges[state] = item, end
        return state

    def _add_repeat(self, item: Expression, low: int, high: int | None, end: int) -> int:
        if not self._exact_counts and max(low, high or 0) > 1:
            low, high = min(low, 1), None
        state = end
        if high is None:
            state = self._state(end)
            self.epsilons[state].append(self._before(item, state))
        else:
            for _ in range(high - low):
                state = self._state(self._before(item, state), end)
        for _ in range(low):
            compile_budget.spend(1)
            state = self._before(item, state)
        return state

    def _skip_nullable_rules(self) -> None:
        others = dict(self.rules)
        while found := {r for r, (at, end) in others.items() if end in self.epsilon_closure(at)}:
            others = {rule: ends for rule, ends in others.items() if rule not in found}
            for state, rule, target in self.calls:
                if rule in found:
                    self.epsilons[state].append(target)


def _not_inlined(bodies: Bodies) -> list[int]:
    """The start, a rule on each cycle, and the large rules, by a depth-first search.

    A rule with a limit on tokens is kept too, so that all its texts end in one state.
    """
    kept, sizes = {0}, {0: 0}
    on_stack, stack = {0}, [(0, leaves(bodies[0]))]
    while stack:
        rule, remaining = stack[-1]
        leaf = next(remaining, None)
        compile_budget.spend(2)
        if leaf is None:
            called = (each.rule for each in leaves(bodies[rule]) if isinstance(each, Call))
            sizes[rule] += sum(sizes[other] for other in called if other not in kept)
            if sizes[rule] > _MAX_INLINED_LEAVES:
                kept.add(rule)
            on_stack.remove(stack.pop()[0])
            continue
        sizes[rule] += 1
        if isinstance(leaf, Call) and (leaf.rule in on_stack or leaf.is_limited):
            kept.add(leaf.rule)
        if isinstance(leaf, Call) and leaf.rule not in sizes:
            sizes[leaf.rule] = 0
            on_stack.add(leaf.rule)
            stack.append((leaf.rule, leaves(bodies[leaf.rule])))
    return sorted(kept)
