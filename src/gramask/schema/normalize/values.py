"""From constant values to normal forms, and back for the forms that have few values."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any

from gramask._core import NOTHING
from gramask._util import compile_budget
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.schema.normalize.algebra import Algebra
from gramask.schema.normalize.forms import (
    CLOSED,
    FALSE,
    FALSE_VALUE,
    NO_VALUE,
    NULL,
    TRUE_VALUE,
    ArrayShape,
    Form,
    ObjectShape,
    Strings,
    Term,
    term_of,
)
from gramask.schema.exact import Exact, exact
from gramask.schema.normalize.intervals import Span, span_values

MAX_VALUES = 1024
_MAX_DEPTH = 8
_LITERALS = {NULL: None, FALSE_VALUE: False, TRUE_VALUE: True}
_ABSENT = object()


def form_of_values(values: Iterable[Any]) -> Form:
    literals, numbers, strings, arrays, objects = 0, [], [], [], []
    for value in values:
        if isinstance(value, str):
            if not has_surrogate(value):
                strings.append(str.__str__(value))
        elif value is None or isinstance(value, bool):
            literals |= NULL if value is None else TRUE_VALUE if value else FALSE_VALUE
        elif isinstance(value, (list, tuple)):
            items = tuple(map(term_of_value, value))
            arrays.append(ArrayShape(items, FALSE, len(items), len(items)))
        elif isinstance(value, dict) and all(isinstance(key, str) for key in value):
            properties = {key: term_of_value(member) for key, member in value.items()}
            objects.append(ObjectShape(properties, frozenset(properties), (CLOSED,)))
        else:
            compile_budget.spend(2 if isinstance(value, int) else 7, "list fewer numbers")
            number: Exact | None = value if isinstance(value, Fraction) else None
            if isinstance(value, (int, float, Decimal)):
                number = exact(value)
            if number is None:
                raise GrammarError(f"{value!r} is not a JSON value")
            numbers.append(Span(number, number))
    constants = Strings(tuple(dict.fromkeys(strings)))
    return Form(literals, tuple(dict.fromkeys(numbers)), constants, tuple(arrays), tuple(objects))


def term_of_value(value: Any) -> Term:
    compile_budget.spend(25, "list fewer values")
    return term_of(form_of_values([value]))


def candidates(algebra: Algebra, terms: Iterable[Term], depth: int = 0) -> list[Any] | None:
    """Distinct values among which are all that satisfy any of the terms; None if too many."""
    found: dict[Hashable, Any] = {}
    for term in terms:
        form = algebra.form(term)
        if form == NO_VALUE:
            continue
        if form.strings.language != NOTHING or depth > _MAX_DEPTH:
            return None
        groups: list[list[Any] | None] = [
            [value for bit, value in _LITERALS.items() if form.literals & bit],
            list(form.strings.constants),
            *(span_values(span, MAX_VALUES) for span in form.numbers),
        ]
        if None not in groups:
            groups += [_arrays(algebra, shape, depth + 1) for shape in form.arrays]
            groups += [_objects(algebra, shape, depth + 1) for shape in form.objects]
        for group in groups:
            if group is None:
                return None
            algebra.spend(len(group) + 10)
            found.update((_identity(value), value) for value in group)
    return list(found.values()) if len(found) <= MAX_VALUES else None


def _arrays(algebra: Algebra, shape: ArrayShape, depth: int) -> list[Any] | None:
    found: list[Any] = []
    columns: list[list[Any]] = []
    for length in range(min(shape.most, len(shape.prefix) + _MAX_DEPTH) + 1):
        if length >= shape.least:
            found += map(list, product(*columns))
        column = [] if length == shape.most else candidates(algebra, [shape.term(length)], depth)
        if not column:
            return None if column is None else found
        columns.append(column)
        if math.prod(map(len, columns)) > MAX_VALUES:
            break
    return None


def _objects(algebra: Algebra, shape: ObjectShape, depth: int) -> list[Any] | None:
    if CLOSED not in shape.rules:
        return None
    columns = []
    for name, term in shape.properties.items():
        column = candidates(algebra, [term], depth)
        if column is None:
            return None
        columns.append(column if name in shape.required else [*column, _ABSENT])
    if math.prod(map(len, columns)) > MAX_VALUES:
        return None
    rows = (zip(shape.properties, row, strict=True) for row in product(*columns))
    return [{name: value for name, value in row if value is not _ABSENT} for row in rows]


def _identity(value: Any) -> Hashable:
    """Equal exactly when JSON Schema calls the values equal: 1 is 1.0, and is not true."""
    if isinstance(value, list):
        return "array", *map(_identity, value)
    if isinstance(value, dict):
        return frozenset((name, _identity(member)) for name, member in value.items())
    return isinstance(value, bool), value
