"""The values that a term's grammar can write: all of them if they are few, or else a count."""

from __future__ import annotations

import math
from itertools import product
from typing import Any, TypeAlias

from gramask._core import Node, describe, intersection
from gramask._util.tenancy import memoised
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.key_order import KeyOrder
from gramask.schema.lower.lowering import Lowering
from gramask.schema.lower.notation import JsonNotation
from gramask.schema.lower.numbers import number_node
from gramask.schema.normalize.forms import (
    FALSE_VALUE,
    NULL,
    TRUE_VALUE,
    UNBOUNDED,
    ArrayShape,
    Form,
    ObjectShape,
    Term,
    both,
    term_of,
)
from gramask.schema.normalize.intervals import Interval
from gramask.schema.normalize.values import term_of_value
from gramask.schema.unique.other_numbers import canonical
from gramask.schema.unique.sizes import ENDLESS, MAX_LISTED, texts_of
from gramask.schema.unique.written import decode, identity

# Different values; or, if there are more than `MAX_LISTED`, a number that is at most theirs.
Domain: TypeAlias = list[Any] | int

LITERALS = {NULL: None, FALSE_VALUE: False, TRUE_VALUE: True}
MAX_DEPTH = 12
COUNTED_ITEMS = "its items end in a finite array with contains or uniqueItems"
_SAFE_DIGITS = 15
_ABSENT = object()


def count(domain: Domain) -> int:
    return domain if isinstance(domain, int) else len(domain)


def has_counted_items(shape: ArrayShape) -> bool:
    return bool(shape.counts or (shape.unique and shape.maximum > 1))


class Domains:
    """Raises `TooComplexError` for a container that can fill up in ways not modelled here."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._known: dict[Term, Domain] = {}
        self._depth = 0

    def of(self, term: Term, notation: JsonNotation) -> Domain:
        if not term:
            return ENDLESS
        if term not in self._known:
            if not self.exists(term, notation):
                return []
            if self._depth == MAX_DEPTH:
                raise TooComplexError("its items nest too deeply, or recur, through closed objects")
            self._depth += 1
            try:
                self._known[term] = self._of_form(term, notation)
            finally:
                self._depth -= 1
        return self._known[term]

    def listed(self, terms: list[Term], notation: JsonNotation) -> list[Any] | None:
        """The values of any of the terms; None if they cannot be listed."""
        try:
            values = _union([self.of(term, notation) for term in terms])
        except TooComplexError:
            return None
        return values if isinstance(values, list) else None

    def exists(self, term: Term, notation: JsonNotation) -> bool:
        return self._lowering.has_text(self._lowering.node(term, notation))

    def _of_form(self, term: Term, notation: JsonNotation) -> Domain:
        form = self._lowering.algebra.form(term)
        strings = texts_of(notation.spellable(form.strings.as_node()))
        parts: list[Domain] = [
            [value for bit, value in LITERALS.items() if form.literals & bit],
            strings if isinstance(strings, int) else list(strings),
            numbers_of(form.numbers, self._lowering.options.max_digits),
        ]
        if ENDLESS not in parts:
            parts += [self.of_array(shape, notation) for shape in form.arrays]
            shapes = self._lowering.object_shapes(term, notation)
            parts += [self.of_object(shape, notation) for shape in shapes]
        return _union(parts)

    def can_grow(self, shape: ArrayShape, notation: JsonNotation) -> bool:
        """Whether one more item always fits."""
        inner = notation.inner
        if shape.maximum < UNBOUNDED or any(each.maximum < UNBOUNDED for each in shape.counts):
            return False
        if not all(self.exists(term, inner) for term in (*shape.prefix, shape.additional)):
            return False
        if not shape.unique:
            return True
        if self._depth and self._lowering.node(shape.additional, inner).is_open:
            return not shape.prefix  # a recursive item can nest without end
        return all(self.of(term, inner) == ENDLESS for term in (*shape.prefix, shape.additional))

    def columns(self, shape: ArrayShape, notation: JsonNotation) -> tuple[list[Domain], int]:
        """The domain of each item, the last for all the rest; and the most items."""
        columns, maximum = [], shape.maximum
        for index, term in enumerate((*shape.prefix, shape.additional)[:maximum]):
            columns.append(self.of(term, notation.inner))
            if not columns[-1]:
                return columns, index
        return columns or [[]], maximum

    def of_array(self, shape: ArrayShape, notation: JsonNotation) -> Domain:
        if self.can_grow(shape, notation):
            items = self._lowering.item_list(shape, notation)
            return ENDLESS if self._lowering.has_text(items) else []
        if has_counted_items(shape):
            plain = self.of_array(shape._replace(counts=(), unique=None), notation)
            return self._among(plain, Form(arrays=(shape,)), notation, COUNTED_ITEMS)
        columns, maximum = self.columns(shape, notation)
        if shape.minimum > maximum:
            return []
        found: Domain = []
        # Each length adds a value at least, so this ends early.
        for length in range(shape.minimum, maximum + 1):
            row = [columns[min(at, len(columns) - 1)] for at in range(min(length, 2 * MAX_LISTED))]
            if len(row) < length or (length > _SAFE_DIGITS * 2 and count(columns[-1]) == 1):
                raise TooComplexError("its items end in too long an array")
            rows = _rows(row)
            found = _union([found, rows if isinstance(rows, int) else list(map(list, rows))])
            if isinstance(found, int):
                break
        return found

    def closed(self, shape: ObjectShape, notation: JsonNotation) -> KeyOrder | None:
        """The properties that an object can have; None if one more member always fits."""
        order, classes = self._lowering.objects(notation).plan(shape)
        names, inner = order.names, notation.inner
        extras = [notation.spellable(c.keys) for c in classes if self.exists(c.term, inner)]
        is_bounded = shape.maximum < (UNBOUNDED if extras else len(names))
        if not shape.existentials and not is_bounded:
            if any(texts_of(keys) == ENDLESS for keys in extras):
                return None
            if not extras and shape.minimum <= max(len(shape.required), 1):
                is_spellable = notation.spellable_text
                kept = {n for n in names if is_spellable(n) and self.exists(shape.term(n), inner)}
                return order.only(kept)
        raise TooComplexError("its items end in an object with a bound on its number of keys")

    def of_object(self, shape: ObjectShape, notation: JsonNotation) -> Domain:
        if not self._lowering.has_text(self._lowering.objects(notation).node(shape)):
            return []
        try:
            closed = self.closed(shape, notation)
        except TooComplexError as error:
            unbounded = shape._replace(minimum=0, maximum=UNBOUNDED, existentials=())
            if unbounded == shape:
                raise
            plain = self.of_object(unbounded, notation)
            return self._among(plain, Form(objects=(shape,)), notation, error.reason)
        if closed is None:
            return ENDLESS
        columns: list[Domain] = []
        for name in reversed(closed.names):
            column = self.of(shape.properties[name], notation.inner)
            if isinstance(column, int) and (column == ENDLESS or not columns):
                return column
            is_optional = name not in shape.required and isinstance(column, list)
            columns.append([_ABSENT, *column] if is_optional else column)  # type: ignore[misc]
        rows = _rows(columns)
        if isinstance(rows, int):
            return rows - 1
        named = (zip(reversed(closed.names), row, strict=True) for row in rows)
        objects = [{name: value for name, value in row if value is not _ABSENT} for row in named]
        return [each for each in objects if each or not shape.minimum]

    def _among(self, values: Domain, form: Form, notation: JsonNotation, reason: str) -> list[Any]:
        """Those that the form admits. They must be listed, since a count would say nothing."""
        if isinstance(values, int):
            raise TooComplexError(reason)
        term = term_of(form)
        return [v for v in values if self.exists(both(term, term_of_value(v)), notation)]


def _rows(columns: list[Domain]) -> list[tuple[Any, ...]] | int:
    total = math.prod(map(count, columns))
    if total > MAX_LISTED:
        return min(total, ENDLESS)
    return list(product(*(column for column in columns if isinstance(column, list))))


def _union(parts: list[Domain]) -> Domain:
    counts = [part for part in parts if isinstance(part, int)]
    found = {identity(value): value for part in parts if isinstance(part, list) for value in part}
    return max(0, len(found), *counts) if counts or len(found) > MAX_LISTED else [*found.values()]


def number_text(intervals: tuple[Interval, ...], max_digits: int) -> Node:
    """The regular node within the call that `number_node` gives."""
    node = number_node(intervals, max_digits)
    return node if node.is_nothing else describe(node)[1][0]


@memoised(256)
def numbers_of(intervals: tuple[Interval, ...], max_digits: int) -> Domain:
    text = number_text(intervals, max_digits)
    if text.is_nothing:
        return []
    if max_digits >= _SAFE_DIGITS and (minimum := max(map(_min_numbers, intervals))) > MAX_LISTED:
        return minimum
    are_points = all(interval.low == interval.high for interval in intervals)
    texts = texts_of(intersection([text, canonical(17 if are_points else _SAFE_DIGITS)]))
    if not texts:
        raise TooComplexError("its numbers are too large, small or precise to be counted")
    return texts if isinstance(texts, int) else _union([list(map(decode, texts))])


def _min_numbers(interval: Interval) -> int:
    """A lower bound from arithmetic, on the numbers that are short enough to be spelled."""
    limit = 10 ** (_SAFE_DIGITS - 1)
    low = -limit if interval.low < -limit else interval.low
    high = limit if interval.high > limit else interval.high
    if interval.avoided or low >= high or (interval.step is not None and interval.bare is False):
        return 0
    if interval.step is None and not interval.bare:
        return ENDLESS if (high - low) * 1000 > max(abs(low), abs(high), 1) else 0
    # The multiples of p/q include those of p. An open end was moved in to a multiple.
    step = 1 if interval.step is None else interval.step.numerator
    ends = sum(is_open for is_open in (interval.low_open, interval.high_open))
    return min(int(high // step + -low // step) + 1 - ends, ENDLESS)
