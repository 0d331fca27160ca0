"""What a terminal matches, by the character before it and the character after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax.lark.definitions import JSON_STARTS
from gramask.syntax.lark.graphs import predecessors, reachable
from gramask.syntax.regex import charsets, lookbehind, tree
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.dfa import determinise
from gramask.syntax.regex.tree import Tree

# No text holds a surrogate, so one stands for the start or the end of the text.
EDGE: Ranges = ((0xD800, 0xDFFF),)
_CHARACTERS = charsets.negate(EDGE)
_JSON_EDGES = JSON_STARTS, '}]"0123456789el'

_Bounds: TypeAlias = tuple[Node, Node]  # the texts that surely match, and those that may


@dataclass(frozen=True, slots=True)
class Variant:
    """Texts that a terminal matches between one of some characters and one of some others."""

    before: Ranges
    node: Node
    after: Ranges
    is_sure: bool  # else they match or not, by text that lies further off


class Lookarounds:
    def __init__(self) -> None:
        self._quotients = cache(_quotients)
        self._partition = cache(lambda sets: character_blocks(set(sets)))

    def variants(self, terminal: Tree, meaning: Callable[[Tree], Tree]) -> tuple[Variant, ...]:
        """Empty if no neighbour matters. The lookaheads that `meaning` adds see no neighbour."""
        # The terminal is lowered once for each class of next character, with each lookahead's
        # condition replaced by a lower and an upper bound on what that character leaves of it.
        conditions: dict[Node, None] = {}
        known: list[Node] = []  # one node for each language met

        def noted(condition: Node) -> Node:
            conditions[condition] = None
            return condition

        @cache
        def canonical(node: Node) -> Node:
            for other in known:
                if _without(node, other).is_nothing and _without(other, node).is_nothing:
                    return other
            known.append(node)
            return node

        def lowered(view: Callable[[Node], Node]) -> dict[Ranges, set[Node]]:
            at_start, by_block = lookbehind.lower_after_each(meaning(_seen_through(terminal, view)))
            rows = [(charsets.intersect(block, _CHARACTERS), nodes) for block, nodes in by_block]
            return {
                before: {canonical(_core.intersection([node])) for node in nodes}
                for before, nodes in [(EDGE, [at_start]), *rows]
                if before
            }

        at_end = lowered(noted)
        columns = [(EDGE, at_end, at_end)]
        tables = [self._quotients(condition) for condition in conditions]
        for block in self._partition(frozenset(ranges for table in tables for ranges in table)):
            bounds = [
                next(pair for r, pair in table.items() if charsets.contains(r, block[0][0]))
                for table in tables
            ]
            lows = dict(zip(conditions, (low for low, _ in bounds), strict=True))
            highs = dict(zip(conditions, (high for _, high in bounds), strict=True))
            lower = lowered(lows.__getitem__) if conditions else at_end
            columns.append((block, lower, lower if lows == highs else lowered(highs.__getitem__)))
        if len(known) == 1:
            return ()
        afters: dict[tuple[Ranges, Node, bool], list[tuple[int, int]]] = defaultdict(list)
        for after, lower, upper in columns:
            for before in at_end:
                nodes = sorted(lower[before] | upper[before], key=known.index)
                sure = canonical(_core.intersection(nodes))
                afters[before, sure, True] += after
                afters[before, _without(_core.choice(nodes), sure), False] += after
        befores: dict[tuple[Node, Ranges, bool], list[tuple[int, int]]] = defaultdict(list)
        for (before, node, is_sure), spans in afters.items():
            if not node.is_nothing:
                befores[node, charsets.union(spans), is_sure] += before
        return tuple(
            Variant(charsets.union(before), node, after, is_sure)
            for (node, after, is_sure), before in befores.items()
        )


def character_blocks(sets: set[Ranges]) -> list[Ranges]:
    """Blocks of characters that none of the sets tells apart. `EDGE` is in none."""
    blocks = (charsets.intersect(block, _CHARACTERS) for block in charsets.partition(sets))
    return [block for block in blocks if block]


def outer_characters(value: Node, side: int) -> Ranges:
    """A bound on the first (`side` 0) or last (-1) characters of a JSON value."""
    compile_budget.spend(3)
    kind, parts, arguments = _core.describe(value)
    spans: list[tuple[int, int]] = []
    if kind == "chars":
        spans = arguments[0]
    elif kind in ("sequence", "choice", "call", "repeat", "rule"):
        if kind == "rule":
            parts = [_core.describe(parts[0])[1][arguments[0]]]
        for part in parts[::-1] if side else parts:
            spans += outer_characters(part, side)
            if kind == "sequence" and not part.is_nullable:
                break
    else:
        texts = {"literal": arguments, "empty": "", "quoted": '"' if side else None}.get(kind)
        texts = arguments[0] if kind == "words" else texts
        texts = _JSON_EDGES[side] if texts is None else texts
        spans = [(ord(text[side]), ord(text[side])) for text in texts if text]
    return charsets.union(spans)


def _without(node: Node, other: Node) -> Node:
    if node == other:
        return _core.NOTHING
    return _core.intersection([node, _core.complement(other)])


def _seen_through(item: Tree, view: Callable[[Node], Node]) -> Tree:
    compile_budget.spend(2)
    if not item.traits & tree.AHEAD:
        return item
    if isinstance(item, tree.Ahead):
        return replace(item, view=item.view or view)
    if isinstance(item, tree.Repeat):
        return replace(item, item=_seen_through(item.item, view))
    assert isinstance(item, tree.Sequence | tree.Choice)
    return replace(item, items=[_seen_through(part, view) for part in item.items])


def _quotients(condition: Node) -> dict[Ranges, _Bounds]:
    """By the next character, the texts that meet a condition whatever follows it, and that can."""
    dfa = determinise(condition)
    spans: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for state, row in enumerate(dfa.edges):
        for first, last, target in row:
            spans[state, target].append((first, last))
    moves = {pair: charsets.union(each) for pair, each in spans.items()}
    states = range(len(dfa.edges))
    covered = (charsets.union([*EDGE, *(edge[:2] for edge in row)]) for row in dfa.edges)
    incomplete = {state for state, ranges in enumerate(covered) if ranges != charsets.ANY}
    back = predecessors(moves)
    may_fail = reachable(incomplete | set(states).difference(dfa.finals), back)
    may_pass = reachable(dfa.finals, back)
    blocks: dict[_Bounds, list[tuple[int, int]]] = defaultdict(list)
    for block in character_blocks(set(moves.values())):
        compile_budget.spend(len(moves) + sum(map(len, dfa.edges)) // 8)
        read = [pair for pair, ranges in moves.items() if charsets.contains(ranges, block[0][0])]
        sure = _core.automaton(dfa.edges, [state for state, to in read if to not in may_fail])
        possible = _core.automaton(dfa.edges, [state for state, to in read if to in may_pass])
        blocks[sure, possible] += block
    return {charsets.union(block): bounds for bounds, block in blocks.items()}
