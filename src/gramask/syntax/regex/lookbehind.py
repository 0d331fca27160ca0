r"""Lowering of trees that look behind: `^`, `\b` and `(?<=...)`.

The core only looks ahead. So a small DFA tracks what the lookbehinds need to know of the text so
far (its *context*), and each part of the tree is lowered once for every context it may start in.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from gramask import _core
from gramask._core import EMPTY, NOTHING, Node
from gramask._util import compile_budget
from gramask.errors import GrammarLimitError
from gramask.syntax.regex import charsets, plain, tree
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.tree import Tree

_MAX_CONTEXTS = 64
_MAX_CONTEXTS_IN_LOOP = 12
_MAX_UNROLLED = 256

Row: TypeAlias = tuple[Ranges, ...]
_Prefixes: TypeAlias = frozenset[Row]  # the beginnings of rows that the text so far ends in
ByContext: TypeAlias = list[Node]


def lower(item: Tree) -> Node:
    """The node of a tree at the start of the text. Its lookaheads are left open."""
    lowering = _LookbehindLowering(set(_rows_in(item)))
    return lowering.before(item, [EMPTY] * len(lowering.contexts))[0]


def lower_after_each(item: Tree) -> tuple[Node, list[tuple[Ranges, list[Node]]]]:
    """That node, and for each block of characters the nodes that the tree may have after one."""
    lowering = _LookbehindLowering(set(_rows_in(item)))
    nodes = lowering.before(item, [EMPTY] * len(lowering.contexts))
    return nodes[0], [
        (block, list(dict.fromkeys(nodes[moves[index]] for moves in lowering.moves)))
        for index, block in enumerate(lowering.blocks)
    ]


def _rows_in(item: Tree) -> Iterator[Row]:
    pending, seen = [item], set()
    while pending:
        item = pending.pop()
        if item in seen or not item.traits & tree.BEHIND:
            continue
        seen.add(item)
        if isinstance(item, tree.Behind):
            yield from item.rows
        elif isinstance(item, tree.Sequence | tree.Choice):
            pending += item.items
        elif isinstance(item, tree.Repeat | tree.Ahead):
            pending.append(item.item)


def _is_uniform(nodes: ByContext) -> bool:
    return all(node == nodes[0] for node in nodes)


def _either(*options: ByContext) -> ByContext:
    return [_core.choice(nodes) for nodes in zip(*options, strict=True)]


def _grouped(after: ByContext) -> dict[Node, list[int]]:
    groups = defaultdict(list)
    for context, node in enumerate(after):
        if not node.is_nothing:
            groups[node].append(context)
    return groups


class _LookbehindLowering:
    def __init__(self, rows: set[Row]) -> None:
        beginnings = {row[:size] for row in rows for size in range(1, len(row) + 1)}
        self.blocks = charsets.partition({ranges for row in rows for ranges in row})
        self.contexts: list[_Prefixes] = [frozenset([()])]
        self.moves: list[list[int]] = []  # by context, then by block
        self.matrices: dict[Tree, list[ByContext]] = {}
        for context in self.contexts:
            compile_budget.spend(len(beginnings) * len(self.blocks))
            ready = [row for row in beginnings if row[:-1] in context]
            self.moves.append([self._index(ready, block[0][0]) for block in self.blocks])

    def _index(self, ready: list[Row], code: int) -> int:
        context = frozenset([(), *(row for row in ready if charsets.contains(row[-1], code))])
        if context not in self.contexts:
            if len(self.contexts) == _MAX_CONTEXTS:
                raise GrammarLimitError("the lookbehinds are too many or too long; simplify them")
            self.contexts.append(context)
        return self.contexts.index(context)

    def before(self, item: Tree, after: ByContext) -> ByContext:
        """For each context: `item`, and then the node of `after` for the context it ends in."""
        compile_budget.spend(3 + 2 * len(after))
        if not item.traits & tree.BEHIND and _is_uniform(after):
            return [_core.sequence([plain.lower(item), after[0]])] * len(after)
        if isinstance(item, tree.Behind):
            return [
                NOTHING if context.isdisjoint(item.rows) != item.negated else node
                for context, node in zip(self.contexts, after, strict=True)
            ]
        if isinstance(item, tree.Ahead):
            following = self.before(item.item, [_core.ANY_TEXT] * len(after))
            return [
                _core.sequence([plain.lookahead(item, condition), node])
                for condition, node in zip(following, after, strict=True)
            ]
        if isinstance(item, tree.Sequence):
            for part in reversed(item.items):
                after = self.before(part, after)
            return after
        if isinstance(item, tree.Choice):
            return _either(*[self.before(option, after) for option in item.items])
        if isinstance(item, tree.Chars):
            return self._before_chars(item.ranges, after)
        if isinstance(item, tree.Text):
            text = item.text
            return [_core.sequence([text, after[self._run(i, text)]]) for i in range(len(after))]
        if isinstance(item, tree.Repeat):
            return self._before_repeat(item, after)
        return self._before_closed(item.node, after)

    def _run(self, context: int, text: str) -> int:
        compile_budget.spend(len(text) * (1 + len(self.blocks) // 2))
        for code in map(ord, text):
            block = next(i for i, b in enumerate(self.blocks) if charsets.contains(b, code))
            context = self.moves[context][block]
        return context

    def _before_chars(self, ranges: Ranges, after: ByContext) -> ByContext:
        parts = [_core.chars(charsets.intersect(ranges, block)) for block in self.blocks]
        return [_weighted(parts, [after[target] for target in moves]) for moves in self.moves]

    def _before_closed(self, node: Node, after: ByContext) -> ByContext:
        groups = _grouped(after)
        return [
            _weighted(
                [_core.intersection([node, self._between(start, e)]) for e in groups.values()],
                list(groups),
            )
            for start in range(len(after))
        ]

    def _between(self, start: int, ends: list[int]) -> Node:
        """The texts that lead from one context to any of some others."""
        compile_budget.spend(len(self.moves) * sum(map(len, self.blocks)) // 2)
        edges = [
            sorted(
                (first, last, target + 1)
                for block, target in zip(self.blocks, moves, strict=True)
                for first, last in block
            )
            for moves in (self.moves[start], *self.moves)
        ]
        return _core.automaton(edges, [0] * (start in ends) + [end + 1 for end in ends])

    def _before_repeat(self, loop: tree.Repeat, after: ByContext) -> ByContext:
        at_least, at_most = loop.at_least, loop.at_most
        if at_most == 0:
            return after
        if not loop.traits & tree.BEHIND:
            last = self.before(loop.item, after)
            if _is_uniform(last):  # only the last round decides the context
                fewer = None if at_most is None else at_most - 1
                others = _core.repeat(plain.lower(loop.item), max(at_least - 1, 0), fewer)
                some = [_core.sequence([others, last[0]])] * len(after)
                return some if at_least else _either(some, after)
            if not loop.traits & tree.AHEAD:
                return self._before_closed(plain.lower(loop), after)
        if max(at_least, at_most or 0) > _MAX_UNROLLED:
            raise GrammarLimitError(
                f"a group with ^, \\b or a lookbehind may be counted up to {_MAX_UNROLLED} times; "
                "lower the count, or use * or +"
            )
        matrix = self._matrix(loop.item)
        result = _solve(matrix, after) if at_most is None else after
        for _ in range(at_least, at_most or 0):
            result = _either([_weighted(row, result) for row in matrix], after)
        for _ in range(at_least):
            result = [_weighted(row, result) for row in matrix]
        return result

    def _matrix(self, item: Tree) -> list[ByContext]:
        """`matrix[a][b]` is the part of `item` that leads from context a to context b."""
        if item not in self.matrices:
            indices = range(len(self.contexts))
            columns = [
                self.before(item, [EMPTY if i == end else NOTHING for i in indices])
                for end in indices
            ]
            self.matrices[item] = [list(row) for row in zip(*columns, strict=True)]
        return self.matrices[item]


def _weighted(heads: list[Node], tails: list[Node]) -> Node:
    """Any head and then its tail; heads with one tail share it."""
    compile_budget.spend(3 + len(tails))
    return _core.choice(
        [
            _core.sequence([_core.choice([heads[i] for i in indices]), tail])
            for tail, indices in _grouped(tails).items()
        ]
    )


def _solve(matrix: list[ByContext], after: ByContext) -> ByContext:
    """The least solution of `x = matrix x | after`, by elimination with Arden's rule."""
    if len(matrix) > _MAX_CONTEXTS_IN_LOOP:
        raise GrammarLimitError("the lookbehinds are too long to stand in a loop; simplify them")
    compile_budget.spend(2 * len(matrix) ** 3)
    rows = [[*row, node] for row, node in zip(matrix, after, strict=True)]
    for pivot in range(len(rows)):
        loop = _core.repeat(rows[pivot][pivot])
        rows[pivot][pivot] = NOTHING
        solved = rows[pivot] = [_core.sequence([loop, node]) for node in rows[pivot]]
        for index, row in enumerate(rows):
            head, row[pivot] = row[pivot], NOTHING
            rows[index] = _either(row, [_core.sequence([head, node]) for node in solved])
    return [row[-1] for row in rows]
