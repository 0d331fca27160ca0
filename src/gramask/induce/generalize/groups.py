"""What brackets hold: a list of any length, or items in fixed places."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gramask.induce.generalize.patterns import EMPTY, Pattern, Text, named, optional, sequence, star
from gramask.induce.parse.shapes import ENOUGH, shape, spread
from gramask.induce.parse.tree import Group, is_symbol, split

if TYPE_CHECKING:
    from gramask.induce.generalize.holes import Holes

_POOLS = {"(": "parentheses", "[": "brackets", "{": "braces", "<": "angles"}


def pattern(holes: Holes, found: list[Group], is_suffix: bool, is_list: bool = False) -> Pattern:
    """With `is_list`, they follow a declared name, so each may have a length of its own."""
    first, is_varied = found[0], holes.corpus.is_varied
    lengths = {len(split(group.items, ",")[0]) if group.items else 0 for group in found}
    if holes.is_general and not any(is_symbol(x, ";") for group in found for x in group.items):
        if is_varied and not first.declares:
            is_fixed = len(lengths) == 1 and (spread(found) >= ENOUGH or not is_suffix)
            if holes.is_pooled or not is_fixed:
                # What is glued to a keyword, as in `print(...)`, holds arguments too.
                follows = is_suffix or (first.opener.gap == "" and not holes.is_pooled)
                return holes.pool("suffix-" * follows + _POOLS[first.opener.text], found)
        elif len(lengths - {0}) > 1 and (is_varied or is_list or _are_lists(found)):
            return as_list(holes, found)
    rows = [[*group.items, group.closer] for group in found]
    body = replace(holes, is_nested=True).rows(rows, leads=False, folds=False)
    return sequence(Text(first.opener.text), body)


def as_list(holes: Holes, found: list[Group]) -> Pattern:
    filled = [group for group in found if group.items]
    pieces = [split(group.items, ",") for group in filled]
    body: Pattern = EMPTY
    if items := [row for rows, _ in pieces for row in rows if row]:
        item = named("item", replace(holes, is_nested=True).rows(items))
        later = [row[0] for rows, _ in pieces for row in rows[1:] if row]
        comma = sequence(holes.gap(comma for _, commas in pieces for comma in commas), Text(","))
        body = sequence(
            holes.gap(group.items[0] for group in filled),
            item,
            star(sequence(comma, holes.gap(later), item)) if later else EMPTY,
            optional(comma) if any(not rows[-1] for rows, _ in pieces) else EMPTY,
        )
    return sequence(
        Text(found[0].opener.text),
        body if len(filled) == len(found) else optional(body),
        holes.gap(group.closer for group in found),
        Text(found[0].closer.text),
    )


def _are_lists(found: list[Group]) -> bool:
    """Whether the later items look like the first ones, and so are no optional arguments."""
    rows = [split(group.items, ",")[0] for group in found if group.items]
    firsts = {tuple(map(shape, each[0])) for each in rows}
    later = [tuple(map(shape, row)) for each in rows for row in each[1:] if row]
    return 2 * sum(each in firsts for each in later) > len(later)
