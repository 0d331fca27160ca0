"""Anti-unifies rows of items: what they share stays, and the rest becomes options and choices."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gramask.induce.generalize.layout import ExampleLayout
from gramask.induce.generalize.patterns import EMPTY, choice, optional, sequence
from gramask.induce.parse.shapes import BLOCK, VALUE, key, keys, shape
from gramask.induce.parse.tree import Block, Item, Row, Token, first_token
from gramask.syntax.expression import Expression

_T = TypeVar("_T")


def grouped(things: Sequence[_T], by: Callable[[_T], Hashable]) -> list[list[_T]]:
    groups: dict[Hashable, list[_T]] = defaultdict(list)
    for thing in things:
        groups[by(thing)].append(thing)
    return list(groups.values())


@dataclass
class Aligner:
    layout: ExampleLayout
    column: Callable[[list[Item], bool], Expression]  # for items of one key, and whether they lead
    keeps_pairs: bool  # a keyword goes only with the kinds of value that followed it

    def align(self, rows: Sequence[Row], leads: bool = True) -> Expression:
        """A pattern for all the rows. Unless they lead, it includes the gap before them."""
        filled = [row for row in rows if row]
        if len(filled) < len(rows):
            return optional(self.align(filled, leads)) if filled else EMPTY
        parts = []
        shortest = min(map(len, rows))
        at = 0
        while at < shortest and len({key(row[at]) for row in rows}) == 1:
            items = [row[at] for row in rows]
            parts += [EMPTY if leads else self._gap(items), self.column(items, leads)]
            at, leads = at + 1, False
        if at:
            return sequence(*parts, self.align([row[at:] for row in rows], False))
        kinds = _by_keyword(rows) if self.keeps_pairs else []
        if len(kinds) > 1:
            return choice(self.align(each, leads) for each in kinds)
        if kinds:  # keywords that stand in for each other
            items = [row[0] for row in rows]
            first = sequence(EMPTY if leads else self._gap(items), self.column(items, leads))
            return sequence(first, self.align([row[1:] for row in rows], False))
        return self._around_anchor(rows, leads)

    def _gap(self, items: Sequence[Item]) -> Expression:
        if isinstance(items[0], Block) and items[0].opener is None:
            return EMPTY
        return self.layout.gap(map(first_token, items))

    def _around_anchor(self, rows: Sequence[Row], leads: bool) -> Expression:
        spelled = [keys(row) for row in rows]
        unique = list(dict.fromkeys(spelled))
        counts = Counter(each for row in unique for each in dict.fromkeys(row))
        counts.pop(VALUE, None)
        anchor = next((each for each, count in counts.items() if count == len(unique)), None)
        if anchor is None and not leads:
            anchor = _optional_anchor(unique, list(counts))
        if anchor is None:
            return choice(self.align(each, leads) for each in grouped(rows, lambda x: key(x[0])))
        cuts = [each.index(anchor) if anchor in each else len(each) for each in spelled]
        lefts = [row[:cut] for row, cut in zip(rows, cuts, strict=True)]
        rights = [row[cut:] for row, cut in zip(rows, cuts, strict=True)]
        if not leads or all(lefts):
            return sequence(self.align(lefts, leads), self.align(rights, False))
        # What leads is optional, so the gap goes with it.
        gap = self._gap([right[0] for left, right in zip(lefts, rights, strict=True) if left])
        lead = sequence(self.align([left for left in lefts if left], True), gap)
        return sequence(optional(lead), self.align(rights, True))


def _optional_anchor(rows: list[tuple[str, ...]], candidates: list[str]) -> str | None:
    """The latest key that begins a tail which some row does without."""
    best, latest = None, 0.0
    for each in candidates:
        lefts = {row[: row.index(each)] for row in rows if each in row}
        if each != BLOCK and lefts & {row for row in rows if each not in row}:
            position = sum(map(len, lefts)) / len(lefts)
            if position > latest:
                best, latest = each, position
    return best


def _by_keyword(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows by their first keyword, with keywords together whose sequels overlap."""
    if not all(isinstance(row[0], Token) and row[0].is_literal_word for row in rows):
        return []
    kinds: list[tuple[set[Hashable], list[Row]]] = []
    for members in grouped(rows, lambda row: key(row[0])):
        sequels: set[Hashable] = {tuple(map(shape, row[1:])) for row in members}
        for other in [kind for kind in kinds if kind[0] & sequels]:
            kinds.remove(other)
            sequels, members = sequels | other[0], other[1] + members
        kinds.append((sequels, members))
    return [members for _, members in kinds]
