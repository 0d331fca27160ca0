"""The match that a backtracking engine such as Python's finds first.

Such an engine takes an option only if each earlier one fails, together with all that follows it.
That is a negative lookahead, so the result is an ordinary tree.
"""

from __future__ import annotations

from functools import cache
from math import inf
from typing import TypeAlias

from gramask import _core
from gramask._util import compile_budget
from gramask.syntax.regex import charsets, tree
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.tree import Tree

_Option: TypeAlias = tuple[Tree, Tree]  # an option and its tail, which is all that follows it

_EMPTY = tree.Text("")


def first_match(item: Tree) -> Tree:
    """The tree of the texts whose first match is the whole text."""
    return _Priorities().chosen(item, _EMPTY)


def width(item: Tree) -> tuple[float, float]:
    """Bounds on the length of a match."""
    compile_budget.spend(2)
    if isinstance(item, tree.Text):
        return len(item.text), len(item.text)
    if isinstance(item, tree.Chars):
        return 1, 1
    if isinstance(item, tree.Sequence | tree.Choice):
        low, high = zip(*map(width, item.items), strict=True)
        return (min(low), max(high)) if type(item) is tree.Choice else (sum(low), sum(high))
    if isinstance(item, tree.Repeat):
        shortest, longest = width(item.item)
        times = inf if item.at_most is None else item.at_most
        return shortest * item.at_least, longest * times if longest and times else 0
    return (0, inf) if isinstance(item, tree.Lowered) else (0, 0)


def _is_fixed(item: Tree) -> bool:
    low, high = width(item)
    return low == high


def _then(*items: Tree) -> Tree:
    return tree.sequence([item for item in items if item is not _EMPTY] or [_EMPTY])


class _Priorities:
    def __init__(self) -> None:
        self.starts = cache(self._starts)

    def chosen(self, item: Tree, tail: Tree) -> Tree:
        """`item` along the first of its paths after which `tail` matches."""
        if _is_fixed(item):  # all its paths end in one place
            return item
        if isinstance(item, tree.Sequence):
            parts = []
            for part in reversed(item.items):
                parts.append(self.chosen(part, tail))
                tail = _then(part, tail)
            return tree.sequence(parts[::-1])
        if isinstance(item, tree.Choice):
            return tree.choice(self._in_order([(option, tail) for option in item.items]))
        return self._repeat(item, tail) if isinstance(item, tree.Repeat) else item

    def _in_order(self, options: list[_Option]) -> list[Tree]:
        wholes = [_then(*option) for option in options]
        guarded = []
        for index, (option, tail) in enumerate(options):
            earlier = [other for other in wholes[:index] if self._overlap(other, wholes[index])]
            guard = tree.ahead(tree.choice(earlier), True) if earlier else _EMPTY
            guarded.append(_then(guard, self.chosen(option, tail)))
        return guarded

    def _repeat(self, loop: tree.Repeat, tail: Tree) -> Tree:
        item, low, lazy = loop.item, loop.at_least, loop.lazy
        more = None if loop.at_most is None else loop.at_most - low
        if low:
            compile_budget.spend(0 if _is_fixed(item) else low)
            needed = [tree.repeat(item, low, low)] if _is_fixed(item) else [item] * low
            return self.chosen(tree.sequence([*needed, tree.repeat(item, 0, more, lazy)]), tail)
        if _is_fixed(item) and width(item)[0]:  # these need no copy for each count
            if lazy:
                return tree.repeat(self._in_order([(_EMPTY, tail), (item, _EMPTY)])[1], 0, more)
            if tail is _EMPTY or not self._overlap(item, tail):
                return loop
        # A round that matches no text ends the loop.
        ways = _split(item)
        ways.insert(0 if lazy else len(ways), (_EMPTY, False))
        again = _then(tree.repeat(item, 0, more and more - 1), tail)
        options = self._in_order([(way, again if reads else tail) for way, reads in ways])
        rounds = [option for option, (_, reads) in zip(options, ways, strict=True) if reads]
        ends = [option for option, (_, reads) in zip(options, ways, strict=True) if not reads]
        if more is None:
            return _then(tree.repeat(tree.choice(rounds), 0, None), tree.choice(ends))
        others = self.chosen(tree.repeat(item, 0, more - 1, lazy), tail)
        return tree.choice([_then(tree.choice(rounds), others), *ends])

    def _overlap(self, left: Tree, right: Tree) -> bool:
        """False only if the two cannot match at one place."""
        (ours, may_be_empty), (theirs, may_too) = self.starts(left), self.starts(right)
        return may_be_empty or may_too or bool(charsets.intersect(ours, theirs))

    def _starts(self, item: Tree) -> tuple[Ranges, bool]:
        """The characters that a match may begin with, and whether it may be empty."""
        if isinstance(item, tree.Text) and item.text:
            return ((ord(item.text[0]), ord(item.text[0])),), False
        if isinstance(item, tree.Chars):
            return item.ranges, False
        if isinstance(item, tree.Repeat):
            ranges, may_be_empty = self.starts(item.item)
            return ranges, may_be_empty or not item.at_least
        if not isinstance(item, tree.Sequence | tree.Choice):
            return charsets.ANY if isinstance(item, tree.Lowered) else (), True
        spans: list[tuple[int, int]] = []
        any_empty = False
        for ranges, may_be_empty in map(self.starts, item.items):
            spans += ranges
            any_empty |= may_be_empty
            if type(item) is tree.Sequence and not may_be_empty:
                return charsets.union(spans), False
        return charsets.union(spans), any_empty


def _split(item: Tree) -> list[tuple[Tree, bool]]:
    """The paths of an item in order, as options that either always read some text or never do."""
    low, high = width(item)
    if low or not high:
        return [(item, bool(low))]
    if isinstance(item, tree.Choice):
        return [way for option in item.items for way in _split(option)]
    if isinstance(item, tree.Sequence):
        first, others = item.items[0], tree.sequence(item.items[1:])
        return [
            (_then(head, tail), reads or reads_later)
            for head, reads in _split(first)
            for tail, reads_later in ([(others, True)] if reads else _split(others))
        ]
    if isinstance(item, tree.Repeat):
        fewer = max(item.at_least - 1, 0), item.at_most and item.at_most - 1
        others = tree.repeat(item.item, *fewer, item.lazy)
        if item.at_least:
            return _split(tree.sequence([item.item, others]))
        ways = [(_then(way, others) if reads else way, reads) for way, reads in _split(item.item)]
        return [(_EMPTY, False), *ways] if item.lazy else [*ways, (_EMPTY, False)]
    assert isinstance(item, tree.Lowered)
    some = tree.Lowered(_core.intersection([item.node, tree.SOME_TEXT]))
    return [(some, True), *[(_EMPTY, False)] * item.node.is_nullable]
