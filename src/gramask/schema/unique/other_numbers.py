"""The spellings of all numbers but some, compared as a reader sees them: 1 is 1.0 and 1e0.

A dotted or scientific number is read as a double, which endless spellings round to. Those of at
most 17 significant digits are few enough to list, and serialisers write no others.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import Decimal

from gramask._core import Node, choice, complement, intersection, repeat, sequence, words
from gramask._util.compile_budget import built_once
from gramask._util.tenancy import memoised
from gramask.syntax.regex import full_match

_DIGITS = 17
_ZEROS = repeat("0")
_EXPONENT = words(["e", "E"])
# Leaves out what is too near zero or infinity for 17 digits to survive, and `10e-1`.
_FORMS = (
    r"-?(?:[0-9]+|[0-9]{1,300}\.[0-9]{1,300}"
    r"|[1-9](?:\.[0-9]+)?[eE][+-]?(?:[0-2]?[0-9]?[0-9]|30[0-7]))"
)


def without(numbers: Node, barred: Iterable[Node], is_exact: bool = False) -> Node:
    usual = full_match(_FORMS) if is_exact else _usual()
    return intersection([numbers, usual, complement(choice(list(barred)))])


def spellings(values: Iterable[float] | Iterable[Decimal]) -> Node:
    """Their spellings, in few alternatives however many they are. A `Decimal` is not rounded."""
    bare: list[str] = []
    dotted: list[str] = []
    mantissas: dict[tuple[str, int], list[str]] = {}
    for value in values:
        found = _exact_spellings(value) if isinstance(value, Decimal) else _spellings(value)
        own_bare, own_dotted, decimals = found
        bare += own_bare
        dotted += own_dotted
        for sign, exponent, digits in decimals:
            mantissas.setdefault((sign, exponent), []).append(digits)
    scientific = (_scientific(*power, digits) for power, digits in mantissas.items())
    return choice([words(bare), sequence([words(dotted), _ZEROS]), *scientific])


@built_once
def canonical(digits: int) -> Node:
    """Spellings with at most this many significant digits. Up to 15, no two are one number."""
    plain = full_match(r"0|-?(?:[1-9][0-9]*|[0-9]+\.[0-9]*[1-9])")
    return intersection([plain, _usual(), _significant(digits)])


def _significant(digits: int) -> Node:
    return full_match(rf"-?(?:[0-9]+|[0.]*(?:[0-9]\.?){{0,{digits}}}[0.]*(?:[eE].*)?)")


@built_once
def _usual() -> Node:
    return intersection([full_match(_FORMS), _significant(_DIGITS)])


def _exact_spellings(value: Decimal) -> tuple[list[str], list[str], list[tuple[str, int, str]]]:
    if value == 0:
        return _spellings(0)
    whole, _, fraction = f"{value:f}".partition(".")
    fraction, digits = fraction.rstrip("0"), "".join(map(str, value.as_tuple().digits)).rstrip("0")
    scientific = "-" if value < 0 else "", value.adjusted(), digits
    return [] if fraction else [whole], [f"{whole}.{fraction or 0}"], [scientific]


@memoised(4096)
def _spellings(value: float) -> tuple[list[str], list[str], list[tuple[str, int, str]]]:
    """The bare ones, the dotted ones less further zeros, and the parts of the scientific ones."""
    if value == 0:
        return ["0", "-0"], ["0.0", "-0.0"], []
    bare = [str(value)] if isinstance(value, int) else []
    if not 1e-307 <= abs(value) <= 1e308:
        return bare, [], []
    sign, dotted, scientific = "-" if value < 0 else "", [], []
    for digits, exponent in _decimals(abs(float(value))):
        text = format(Decimal(f"{digits[0]}.{digits[1:]}e{exponent}"), "f")
        dotted.append(sign + text + ("" if "." in text else ".0"))
        scientific.append((sign, exponent, digits))
    return bare, dotted, scientific


def _decimals(double: float) -> list[tuple[str, int]]:
    """The digits and the exponent of each decimal of up to 17 digits that rounds to `double`."""
    found = set()
    # Next to a power of ten, they lie on two grids.
    for near in (math.nextafter(double, 0), math.nextafter(double, math.inf)):
        unit = int(f"{near:.{_DIGITS - 1}e}".partition("e")[2]) - _DIGITS + 1
        numerator, denominator = double.as_integer_ratio()
        middle = numerator * 10 ** max(-unit, 0) // (denominator * 10 ** max(unit, 0))
        for scaled in range(middle - 12, middle + 14):  # doubles are at most 23 units apart
            digits = str(scaled).rstrip("0")
            if len(digits) <= _DIGITS and float(f"{scaled}e{unit}") == double:
                found.add((digits, unit + len(str(scaled)) - 1))
    return sorted(found)


def _scientific(sign: str, exponent: int, mantissas: list[str]) -> Node:
    whole = words([digits for digits in mantissas if len(digits) == 1])
    dotted = sequence([words([f"{digits[0]}.{digits[1:]}" for digits in mantissas]), _ZEROS])
    signs = words(["-"] if exponent < 0 else ["", "+"] if exponent else ["", "+", "-"])
    return sequence([sign, choice([whole, dotted]), _EXPONENT, signs, _ZEROS, str(abs(exponent))])
