"""Any run of consecutive chunks of a text, which is how an output quotes its source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget

_Moves: TypeAlias = list[dict[str, int]]  # by state: where each chunk leads
_Place: TypeAlias = tuple[str, int]  # what is left of a chunk, and the state after it


def substrings(chunks: Iterable[str]) -> Node:
    """A regular node. Its states are sets of places, since one chunk may begin another."""
    moves = _suffix_automaton(chunks)
    states: list[frozenset[_Place]] = [frozenset([("", 0)])]
    numbers, edges, finals = {states[0]: 0}, [], []
    for number, places in enumerate(states):
        ended = [state for rest, state in places if not rest]
        finals += [number] * bool(ended)
        after = defaultdict(list)
        for rest, target in [*places, *(move for state in ended for move in moves[state].items())]:
            if rest:
                compile_budget.spend(3 + len(rest) // 64)
                after[ord(rest[0])].append((rest[1:], target))
        row = []
        for code in sorted(after):
            following = frozenset(after[code])
            if numbers.setdefault(following, len(states)) == len(states):
                states.append(following)
            row.append((code, code, numbers[following]))
        edges.append(row)
    return _core.automaton(edges, finals)


def substring_rules(chunks: Iterable[str], node_of: Callable[[str], Node]) -> Node:
    """The same texts with a rule for each state, so that a chunk can be any node."""

    def body(edges: dict[str, int]) -> Node:
        steps = ([node_of(chunk), _core.ref(to)] for chunk, to in edges.items())
        return _core.choice(["", *map(_core.sequence, steps)])

    return _core.rules(list(map(body, _suffix_automaton(chunks))))[0]


def _suffix_automaton(chunks: Iterable[str]) -> _Moves:
    moves: _Moves = [{}]
    links, lengths, last = [-1], [0], 0

    def add(edges: dict[str, int], link: int, length: int) -> int:
        compile_budget.spend(3 + len(edges) // 4)
        moves.append(edges)
        links.append(link)
        lengths.append(length)
        return len(moves) - 1

    for chunk in filter(None, chunks):
        state, last = last, add({}, 0, lengths[last] + 1)
        while state >= 0 and chunk not in moves[state]:
            moves[state][chunk] = last
            state = links[state]
        if state < 0:
            continue
        target = links[last] = moves[state][chunk]
        if lengths[target] > lengths[state] + 1:
            clone = links[target] = links[last] = add(
                dict(moves[target]), links[target], lengths[state] + 1
            )
            while state >= 0 and moves[state].get(chunk) == target:
                moves[state][chunk] = clone
                state = links[state]
    return moves
