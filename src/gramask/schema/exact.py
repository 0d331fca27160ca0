"""A schema's numbers in exact arithmetic."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

Exact: TypeAlias = int | Fraction

_MAX_EXPONENT = 1000


def exact(value: int | float | Decimal) -> Exact | None:
    """The number that `value` spells, so 0.1 is one tenth. None if it is no usable number."""
    if isinstance(value, int):
        return None if isinstance(value, bool) or value.bit_length() > 3000 else value
    if isinstance(value, float):
        value = Decimal(float.__repr__(value))
    if not value.is_finite() or abs(value.adjusted()) > _MAX_EXPONENT:
        return None
    numerator, denominator = value.as_integer_ratio()
    return numerator if denominator == 1 else Fraction(numerator, denominator)
