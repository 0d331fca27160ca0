"""Lowers an array shape."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, TypeAlias

from gramask._core import EMPTY, NOTHING, OPTIONAL, Node, choice, members, repeat, sequence
from gramask.schema.errors import TooManyError
from gramask.schema.lower.notation import Notation
from gramask.schema.normalize.algebra import Algebra, max_shapes
from gramask.schema.normalize.forms import (
    TRUE,
    UNBOUNDED,
    ArrayShape,
    Count,
    Term,
    both,
    violations,
)
from gramask.schema.normalize.values import term_of_value

_STATES_PER_SHAPE = 4

# How many items were written, and how many of them each count has seen; both stop growing once
# more would change nothing.
_State: TypeAlias = tuple[int, tuple[int, ...]]


def uniform_items(
    item: Node, minimum: int, maximum: int, separator: Node | str, later: Node | None = None
) -> Node:
    """A list of one or more items of one kind. Any after the first is `later`, if that is given."""
    if maximum < max(minimum, 1):
        return NOTHING
    bound = maximum - 1 if maximum < UNBOUNDED else None
    more = _more(item if later is None else later, max(minimum, 1) - 1, bound, separator)
    return sequence([item, more])


def _more(item: Node, minimum: int, maximum: int | None, separator: Node | str) -> Node:
    return repeat(sequence([separator, item]), minimum, maximum)


class ArrayLowering:
    def __init__(
        self,
        algebra: Algebra,
        notation: Notation,
        item: Callable[[Term], Node],
        separator: Node | str,
        unique: Callable[[ArrayShape], Node],
    ) -> None:
        """`unique` lowers the items of a shape with `uniqueItems`."""
        self._algebra, self._notation = algebra, notation
        self._separator, self._unique = separator, unique
        self._first: Callable[[Term], Node] = lambda term: notation.item(item(term))
        self._item: Callable[[Term], Node] = self._first

    def node(self, shape: ArrayShape) -> Node:
        may_be_empty = not (shape.minimum or any(count.minimum for count in shape.counts))
        return self._notation.array(self.items(shape), may_be_empty)

    def items(self, shape: ArrayShape) -> Node:
        """The separated list of one or more items."""
        return self._unique(shape) if shape.unique else self._items(shape)

    def listed(
        self, shape: ArrayShape, first: Callable[[Term], Node], later: Callable[[Term], Node]
    ) -> Node:
        """The list of other items, which see to `uniqueItems`. A later one holds its separator."""
        other = copy(self)
        other._first, other._item, other._separator = first, later, EMPTY
        return other._items(shape)

    def _items(self, shape: ArrayShape) -> Node:
        if shape.prefix or shape.counts:
            return self._by_states(shape)
        first, later = self._first(shape.additional), self._item(shape.additional)
        return uniform_items(first, shape.minimum, shape.maximum, self._separator, later)

    def among(self, shape: ArrayShape, values: list[Any], are_distinct: bool) -> Node:
        """The list of items from `values` that all differ, or else of which two are equal."""
        terms = [term_of_value(value) for value in values]
        if not are_distinct:
            repeats = (shape._replace(counts=(*shape.counts, Count(term, 2))) for term in terms)
            return choice([self._by_states(each) for each in repeats])
        if shape.prefix or shape.counts:
            once = (Count(term, 0, 1) for term in terms)
            return self._by_states(shape._replace(counts=(*shape.counts, *once)))
        return self.once_each(shape, [self._item(both(shape.additional, term)) for term in terms])

    def once_each(self, shape: ArrayShape, items: list[Node]) -> Node:
        """The list of some of these items in any order, for a shape that only bounds its length."""
        maximum = shape.maximum if shape.maximum < len(items) else None
        separator = self._separator
        return members(items, [OPTIONAL] * len(items), separator, 0, max(shape.minimum, 1), maximum)

    def _by_states(self, shape: ArrayShape) -> Node:
        separator = self._separator
        start: _State = 0, (0,) * len(shape.counts)
        moves: dict[_State, dict[_State, Node]] = {}
        tails: dict[_State, Node] = {}  # what may follow an item that led to the state
        pending = [start]
        while pending:
            index, tallies = state = pending.pop()
            if state in moves or state in tails:
                continue
            is_settled = all(map(_is_settled, shape.counts, tallies))
            if is_settled and index >= max(len(shape.prefix), 1):
                maximum = shape.maximum - index if shape.maximum < UNBOUNDED else None
                tails[state] = _more(
                    self._item(shape.additional), max(shape.minimum - index, 0), maximum, separator
                )
                continue
            moves[state] = self._moves(shape, state)
            pending += moves[state]
            if len(moves) > _STATES_PER_SHAPE * max_shapes():
                suspects = "maxContains", "minContains", "contains", "prefixItems"
                raise TooManyError("it would have to count too many items; simplify it", suspects)

        def onward(state: _State) -> Node:
            others = ((new, item) for new, item in moves[state].items() if new != state)
            return choice([sequence([item, tails[new]]) for new, item in others])

        # Every move but a loop raises the state, so targets come first in this order.
        for state in sorted(moves, reverse=True)[:-1]:
            index, tallies = state
            may_end = index >= shape.minimum and all(
                tally >= count.minimum for count, tally in zip(shape.counts, tallies, strict=True)
            )
            loop = _more(moves[state].get(state, NOTHING), 0, None, separator)
            ends = [sequence([separator, onward(state)]), EMPTY if may_end else NOTHING]
            tails[state] = sequence([loop, choice(ends)])
        return onward(start)

    def _moves(self, shape: ArrayShape, state: _State) -> dict[_State, Node]:
        """The next item, split by the state that it leads to."""
        index, tallies = state
        if index >= shape.maximum:
            return {}
        cases: list[tuple[Term, tuple[int, ...]]] = [(shape.term(index), ())]
        for count, tally in zip(shape.counts, tallies, strict=True):
            if index < count.start or _is_settled(count, tally):
                ways = [(TRUE, tally)]
            else:
                # With no upper bound, missing an item that could count does no harm.
                is_exact = count.maximum < UNBOUNDED or count.misses_none
                misses = violations(count.term) if is_exact else [TRUE]
                ways = [(term, tally) for term in misses]
                ways += [(count.term, tally + 1)] if tally < count.maximum else []
            self._algebra.spend(5 * len(cases))
            grown = ((both(a, b), (*seen, new)) for a, seen in cases for b, new in ways)
            cases = [case for case in grown if not self._algebra.is_empty(case[0])]

        last = shape.maximum
        if last == UNBOUNDED:
            last = max(1, len(shape.prefix), shape.minimum, *(c.start for c in shape.counts))
        items: dict[_State, list[Node]] = {}
        item = self._item if index else self._first
        for term, seen in cases:
            items.setdefault((min(index + 1, last), seen), []).append(item(term))
        return {new: choice(options) for new, options in items.items()}


def _is_settled(count: Count, tally: int) -> bool:
    return tally >= count.minimum and count.maximum == UNBOUNDED
