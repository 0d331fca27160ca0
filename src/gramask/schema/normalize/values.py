"""From constant values to normal forms."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from gramask._util import compile_budget
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.schema.exact import Exact, exact
from gramask.schema.normalize.forms import (
    CLOSED,
    FALSE,
    FALSE_VALUE,
    NULL,
    TRUE_VALUE,
    ArrayShape,
    Form,
    ObjectShape,
    Strings,
    Term,
    term_of,
)
from gramask.schema.normalize.intervals import Interval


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
            numbers.append(Interval(number, number))
    constants = Strings(tuple(dict.fromkeys(strings)))
    return Form(literals, tuple(dict.fromkeys(numbers)), constants, tuple(arrays), tuple(objects))


def term_of_value(value: Any) -> Term:
    compile_budget.spend(25, "list fewer values")
    return term_of(form_of_values([value]))
