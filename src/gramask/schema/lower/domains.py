"""The values that a term's grammar can write: all of them if they are few, or else a count."""

from __future__ import annotations

import json
import math
from itertools import product
from typing import Any, TypeAlias

from gramask._core import Node, describe, intersection
from gramask._util.compile_budget import built_once
from gramask._util.tenancy import memoised
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.lowering import Lowering
from gramask.schema.lower.notation import Notation
from gramask.schema.lower.numbers import number_node
from gramask.schema.lower.text_counts import ENDLESS, MAX_LISTED, texts_of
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
from gramask.syntax.regex import full_match

# Every value, if all are known and at most `MAX_LISTED`; or else a lower bound on their number.
Domain: TypeAlias = list[Any] | int

# A text that is equal exactly for equal values of a domain.
identity = json.JSONEncoder(sort_keys=True, check_circular=False).encode

_LITERALS = {NULL: None, FALSE_VALUE: False, TRUE_VALUE: True}
_MAX_DEPTH = 12
_MAX_LENGTH = 32  # of a listed array; so many items of two values each are endless
_SAFE_DIGITS = 15
_ABSENT = object()


def count(domain: Domain) -> int:
    return domain if isinstance(domain, int) else len(domain)


def union(parts: list[Domain]) -> Domain:
    counts = [part for part in parts if isinstance(part, int)]
    found = {identity(value): value for part in parts if isinstance(part, list) for value in part}
    return max(0, len(found), *counts) if counts or len(found) > MAX_LISTED else [*found.values()]


class Domains:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._known: dict[tuple[Term, Notation], Domain] = {}
        self._depth = 0

    def of(self, term: Term, notation: Notation) -> Domain:
        if not term:
            return ENDLESS
        key = term, notation
        if key not in self._known:
            if not self._exists(term, notation):
                return []
            if self._depth == _MAX_DEPTH:
                return 1
            self._known[key] = 1  # for a term that holds itself
            self._depth += 1
            try:
                found = self._of_form(term, notation)
            finally:
                self._depth -= 1
            self._known[key] = found or 1
        return self._known[key]

    def _exists(self, term: Term, notation: Notation) -> bool:
        return self._lowering.has_text(self._lowering.node(term, notation))

    def _of_form(self, term: Term, notation: Notation) -> Domain:
        form = self._lowering.algebra.form(term)
        parts: list[Domain] = [
            [value for bit, value in _LITERALS.items() if form.literals & bit],
            _texts(notation.spellable(form.strings.as_node())),
            _numbers(form.numbers, self._lowering.options.max_digits),
        ]
        if ENDLESS in parts:
            return ENDLESS
        shapes = self._lowering.object_shapes(term, notation)
        parts.append(union([self._of_array(shape, notation) for shape in form.arrays]))
        parts.append(union([self._of_object(shape, notation) for shape in shapes]))
        return _disjoint_union(parts)

    def _of_array(self, shape: ArrayShape, notation: Notation) -> Domain:
        terms = (*shape.prefix, shape.additional)[: shape.maximum]
        columns = [self.of(term, notation.inner) for term in terms]
        maximum = columns.index([]) if [] in columns else shape.maximum
        are_unique = shape.unique is not None and shape.unique.holds
        if are_unique and columns and isinstance(columns[-1], list):
            maximum = min(maximum, len(columns) - 1 + len(columns[-1]))
        found = _arrays(columns, shape.minimum, maximum)
        if not (shape.counts or shape.unique):
            return found
        form = Form(arrays=(shape,))
        if isinstance(found, list):
            return self._among(found, form, notation)
        if are_unique and not shape.counts:
            return _count_unique_arrays(list(map(count, columns)), shape.minimum, maximum)
        can_grow = maximum == UNBOUNDED and all(c.maximum == UNBOUNDED for c in shape.counts)
        if can_grow and (not are_unique or columns[-1] == ENDLESS):
            return ENDLESS if self._exists(term_of(form), notation) else []
        return 0

    def _of_object(self, shape: ObjectShape, notation: Notation) -> Domain:
        lowering, inner = self._lowering, notation.inner
        objects = lowering.objects(notation)
        if not lowering.has_text(objects.node(shape)):
            return []
        order, classes = objects.plan(shape)
        extras = [c.keys for c in classes if self._exists(c.term, inner)]
        keys = max((count(_texts(notation.spellable_keys(each))) for each in extras), default=0)
        has_room = shape.maximum > (UNBOUNDED - 1 if shape.existentials else len(shape.required))
        if keys == ENDLESS and has_room:
            return ENDLESS
        columns = {
            name: self.of(shape.properties[name], inner)
            for name in order.names
            if not notation.member(name, lowering.node(shape.properties[name], inner)).is_nothing
        }
        found = _objects(columns, shape.required)
        fits_all = shape.minimum <= len(shape.required) and shape.maximum >= len(columns)
        if isinstance(found, list) and not extras:
            is_plain = fits_all and not shape.existentials
            return found if is_plain else self._among(found, Form(objects=(shape,)), notation)
        if shape.existentials:
            return 0
        if fits_all:
            return min(count(found) + (keys if has_room else 0), ENDLESS)
        # Those with one set of keys, as large as it may be.
        names = sorted(columns, key=lambda n: (n not in shape.required, -count(columns[n])))
        row = [columns[name] for name in names[: shape.maximum]]
        return count(_rows(row)) if len(row) >= shape.minimum else 0

    def _among(self, values: list[Any], form: Form, notation: Notation) -> list[Any]:
        term = term_of(form)
        return [v for v in values if self._exists(both(term, term_of_value(v)), notation)]


def _disjoint_union(parts: list[Domain]) -> Domain:
    if all(isinstance(part, list) for part in parts):
        return union(parts)
    return min(sum(map(count, parts)), ENDLESS)


def _rows(columns: list[Domain]) -> Domain:
    """Each way to take one value from every column."""
    total = math.prod(map(count, columns))
    lists = [column for column in columns if isinstance(column, list)]
    if total > MAX_LISTED or len(lists) < len(columns):
        return min(total, ENDLESS)
    return list(map(list, product(*lists)))


def _arrays(columns: list[Domain], minimum: int, maximum: int) -> Domain:
    """The last column stands for all further items."""
    if maximum == UNBOUNDED:
        return ENDLESS
    if minimum > maximum:
        return []
    padded = (columns + columns[-1:] * _MAX_LENGTH)[:_MAX_LENGTH]
    if maximum > _MAX_LENGTH:
        return max(count(_rows(padded)), maximum - minimum + 1)
    return _disjoint_union([_rows(padded[:length]) for length in range(minimum, maximum + 1)])


def _count_unique_arrays(counts: list[int], minimum: int, maximum: int) -> int:
    """A lower bound, as if each earlier item took one value from every later one."""
    total, ways = int(not minimum), 1
    for at in range(min(maximum, max(minimum, _MAX_LENGTH), len(counts) + _MAX_LENGTH)):
        ways = min(ways * max(counts[min(at, len(counts) - 1)] - at, 0), ENDLESS)
        total += ways if at + 1 >= minimum else 0
    return min(total or (ways if minimum <= min(counts[-1], maximum) else 0), ENDLESS)


def _objects(columns: dict[str, Domain], required: frozenset[str]) -> Domain:
    rows = _rows([c if name in required else _or_absent(c) for name, c in columns.items()])
    if isinstance(rows, int):
        return rows
    named = (zip(columns, row, strict=True) for row in rows)
    return [{name: value for name, value in row if value is not _ABSENT} for row in named]


def _or_absent(column: Domain) -> Domain:
    return column + 1 if isinstance(column, int) else [_ABSENT, *column]


def _texts(node: Node) -> Domain:
    try:
        texts = texts_of(node)
    except TooComplexError:
        return 0
    return texts if isinstance(texts, int) else list(texts)


@memoised(256)
def _numbers(intervals: tuple[Interval, ...], max_digits: int) -> Domain:
    node = number_node(intervals, max_digits)
    if node.is_nothing:
        return []
    if max_digits >= _SAFE_DIGITS and (minimum := max(map(_min_numbers, intervals))) > MAX_LISTED:
        return minimum
    are_points = all(interval.low == interval.high for interval in intervals)
    _, (text,), _ = describe(node)  # the regular node within the call
    texts = _texts(intersection([text, _plain_numbers(17 if are_points else _SAFE_DIGITS)]))
    if isinstance(texts, int):
        return texts
    return union([list(map(_value_of, texts))]) or 1


def _value_of(text: str) -> float:
    """As a reader sees it, but with 1.0 as 1."""
    value: float = json.loads(text)
    return int(value) if value == int(value) else value


@built_once
def _plain_numbers(digits: int) -> Node:
    """Spellings with at most this many significant digits. Up to 15, no two are one number."""
    plain = full_match(r"0|-?(?:[1-9][0-9]*|[0-9]{1,300}\.[0-9]{0,299}[1-9])")
    short = full_match(rf"-?(?:[0-9]+|[0.]*(?:[0-9]\.?){{0,{digits}}}[0.]*)")
    return intersection([plain, short])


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
