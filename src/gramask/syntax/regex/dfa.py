"""Explicit DFAs of small regular nodes, for questions about states that nodes cannot answer.

They are built from Antimirov's partial derivatives. A state is a set of terms. A term is a stack of
the parts that remain to be matched, with a state for each lookahead that it has passed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarLimitError
from gramask.syntax.regex import charsets
from gramask.syntax.regex.charsets import Ranges

Edges: TypeAlias = list[list[tuple[int, int, int]]]

_MAX_STATES = 2000


@dataclass(frozen=True, slots=True)
class _All:
    states: frozenset[State]


@dataclass(frozen=True, slots=True)
class _Not:
    state: State


@dataclass(frozen=True, slots=True)
class _InDfa:
    automaton: Node
    state: int


_Part: TypeAlias = Node | str | _All | _Not | _InDfa
_Term: TypeAlias = tuple[tuple[_Part, ...], frozenset["State"]]
State: TypeAlias = frozenset[_Term]
Moves: TypeAlias = list[tuple[Ranges, State]]

DEAD: State = frozenset()
_DONE: _Term = ((), frozenset())
_ANY_TEXT: State = frozenset([_DONE, ((_core.ANY_CHAR, _core.ANY_TEXT), frozenset())])


@dataclass(slots=True)
class Dfa:
    """Starts in state 0; in the form that `_core.automaton` takes."""

    edges: Edges
    finals: list[int]
    states: list[State]


def determinise(node: Node) -> Dfa:
    derivatives = Derivatives()
    return derivatives.dfa(derivatives.start(node))


def suffixes(node: Node) -> Node:
    """Every suffix of a regular node's texts."""
    derivatives = Derivatives()
    states = derivatives.dfa(derivatives.start(node)).states
    dfa = derivatives.dfa(DEAD.union(*states))
    return _core.automaton(dfa.edges, dfa.finals)


class Derivatives:
    """A state holds only the finished term and terms whose first part reads a character."""

    def __init__(self) -> None:
        self._describe = cache(_core.describe)
        self._partition = cache(lambda sets: charsets.partition(set(sets)))
        self._steps = cache(self._find_steps)
        self._moves = cache(self._find_moves)
        self.start = cache(lambda node: self._closure(((node,), frozenset())))

    def dfa(self, start: State, *, stop_at_finals: bool = False) -> Dfa:
        states, numbers = [start], {start: 0}
        edges: Edges = []
        for state in states:
            row = []
            for block, target in [] if stop_at_finals and _DONE in state else self._moves(state):
                compile_budget.spend(1 + len(block) // 4)
                if numbers.setdefault(target, len(states)) == len(states):
                    states.append(target)
                row += [(first, last, numbers[target]) for first, last in block]
            edges.append(sorted(row))
            if len(states) > _MAX_STATES:
                message = f"it needs more than {_MAX_STATES} states; lower its counts"
                raise GrammarLimitError(message)
        return Dfa(edges, [i for i, state in enumerate(states) if _DONE in state], states)

    def _find_moves(self, state: State) -> Moves:
        steps = [step for term in state - {_DONE} for step in self._steps(term)]
        return [(block, DEAD.union(*ends)) for block, ends in self._split(steps) if ends]

    def _split(self, steps: Moves) -> Iterator[tuple[Ranges, list[State]]]:
        for block in self._partition(frozenset(ranges for ranges, _ in steps)):
            compile_budget.spend(1 + len(steps) // 2)
            yield block, [to for ranges, to in steps if charsets.contains(ranges, block[0][0])]

    def _together(self, states: frozenset[State]) -> list[tuple[Ranges, frozenset[State]]]:
        """The moves that all of these states have."""
        blocks = self._split([move for state in states for move in self._moves(state)])
        return [(block, frozenset(ends)) for block, ends in blocks if len(ends) == len(states)]

    def _find_steps(self, term: _Term) -> Moves:
        stack, lookaheads = term
        steps = [
            (shared, self._closure(((part, *stack[1:]), ends)))
            for ranges, part in self._read(stack[0])
            for block, ends in self._together(lookaheads)
            if (shared := charsets.intersect(ranges, block) if lookaheads else ranges)
        ]
        return [(ranges, to) for ranges, to in steps if to]

    def _read(self, part: _Part) -> list[tuple[Ranges, _Part]]:
        """The first characters of a part, and what remains of it after each."""
        if isinstance(part, str):
            return [(((ord(part[0]), ord(part[0])),), part[1:])]
        if isinstance(part, _All):
            return [(block, _All(ends)) for block, ends in self._together(part.states)]
        if isinstance(part, _Not):
            blocks = self._split(self._moves(part.state))
            return [(block, _Not(ends[0]) if ends else _core.ANY_TEXT) for block, ends in blocks]
        if isinstance(part, _InDfa):
            spans = defaultdict(list)
            for first, last, to in self._describe(part.automaton)[2][0][part.state]:
                spans[to].append((first, last))
            return [(charsets.union(s), _InDfa(part.automaton, to)) for to, s in spans.items()]
        return [(tuple(self._describe(part)[2][0]), "")]

    def _closure(self, term: _Term) -> State:
        pending, seen, found = [term], set[_Term](), set[_Term]()
        while pending:
            stack, lookaheads = term = pending.pop()
            compile_budget.spend(2 + len(stack) // 4)
            if term in seen:
                continue
            seen.add(term)
            lookaheads = frozenset(state for state in lookaheads if not state >= _ANY_TEXT)
            if not stack:
                if all(_DONE in state for state in lookaheads):
                    found.add(_DONE)
                continue
            reads, ways, passed = self._expand(stack[0])
            if reads:
                found.add((stack, lookaheads))
            pending += [((*way, *stack[1:]), lookaheads.union(passed)) for way in ways]
        return frozenset(found)

    def _expand(self, part: _Part) -> tuple[bool, list[list[_Part]], list[State]]:
        """Whether a part reads a character, what else it stands for, and under which lookahead."""
        if isinstance(part, str):
            return bool(part), [] if part else [[]], []
        if isinstance(part, _InDfa):
            return True, [[]] * (part.state in self._describe(part.automaton)[2][1]), []
        if isinstance(part, _Not):
            return not part.state >= _ANY_TEXT, [[]] * (_DONE not in part.state), []
        if isinstance(part, _All):
            reads = all(state - {_DONE} for state in part.states)
            return reads, [[]] * all(_DONE in state for state in part.states), []
        kind, parts, arguments = self._describe(part)
        ways: list[list[_Part]] = []
        match kind:
            case "empty" | "literal" | "sequence":
                ways = [[*parts, *arguments]]
            case "words" | "choice":
                ways = [[option] for option in parts or arguments[0]]
            case "repeat":
                low, high = arguments
                ways = [[parts[0], _core.repeat(parts[0], max(low - 1, 0), high and high - 1)]]
                ways += [[]] * (low == 0)
            case "automaton":
                ways = [[_InDfa(part, 0)]]
            case "intersection":
                ways = [[_All(frozenset(map(self.start, parts)))]]
            case "complement":
                ways = [[_Not(self.start(parts[0]))]]
            case "lookahead":
                return False, [[]], [self.start(parts[0])]
        return kind == "chars", ways, []
