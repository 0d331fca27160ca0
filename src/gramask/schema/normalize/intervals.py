"""Sets of numbers, in exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from gramask.schema.exact import Exact

Bound: TypeAlias = Exact | float  # the only floats are the two infinities

# Values of `format` that say how a number is read. Without one, it is taken to be read as by
# `json.loads`: digits alone exactly, and anything else as a double.
AS_DECIMAL, AS_DOUBLE = "x-decimal", "x-double"


class Span(NamedTuple):
    """The numbers in an interval that are multiples of `step` and of none of `avoided`."""

    low: Bound = -math.inf
    high: Bound = math.inf
    low_open: bool = False
    high_open: bool = False
    step: Exact | None = None
    avoided: frozenset[Exact] = frozenset()
    # Whether it is written with digits alone, if that matters: in draft 4, 1.0 is no integer.
    bare: bool | None = None
    # Only digits alone are offered. Unlike `bare`, it does not change the set or its complement.
    prefers_bare: bool = False
    # `AS_DECIMAL` or `AS_DOUBLE`, which also decide only the spellings that are offered.
    read_as: str | None = None


ANY_NUMBER = Span()


def common_multiple(a: Exact | None, b: Exact | None) -> Exact | None:
    if a is None or b is None:
        return a or b
    numerator = math.lcm(a.numerator, b.numerator)
    denominator = math.gcd(a.denominator, b.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def meet_spans(a: Span, b: Span) -> Span | None:
    """The intersection, with its ends moved in to multiples of its step; None if empty."""
    if a.low > b.high or b.low > a.high or {a.bare, b.bare} == {True, False}:
        return None
    low, low_open = max((a.low, a.low_open), (b.low, b.low_open))
    high, high_closed = min((a.high, not a.high_open), (b.high, not b.high_open))
    high_open = not high_closed
    bare = b.bare if a.bare is None else a.bare
    step = common_multiple(common_multiple(a.step, b.step), 1 if bare else None)
    avoided, prefers_bare = a.avoided | b.avoided, a.prefers_bare or b.prefers_bare
    read_as = a.read_as or b.read_as
    if step is not None:
        if any(step % other == 0 for other in avoided):
            return None
        if not isinstance(low, float):
            low, low_open = (low // step + 1 if low_open else -(-low // step)) * step, False
        if not isinstance(high, float):
            high, high_open = (-(-high // step) - 1 if high_open else high // step) * step, False
    if low < high:
        return Span(low, high, low_open, high_open, step, avoided, bare, prefers_bare, read_as)
    if low > high or low_open or high_open or any(low % other == 0 for other in avoided):
        return None
    return Span(low, high, bare=bare, prefers_bare=prefers_bare)


def outside_span(span: Span) -> Iterator[Span]:
    """Spans whose union is the complement."""
    if span.low != -math.inf:
        yield Span(high=span.low, high_open=not span.low_open)
    if span.high != math.inf:
        yield Span(low=span.high, low_open=not span.high_open)
    inside = Span(*span[:4])
    if span.step is not None:
        yield inside._replace(avoided=frozenset([span.step]))
    for step in sorted(span.avoided):
        yield inside._replace(step=step)
    if span.bare is not None:
        yield span._replace(bare=not span.bare, prefers_bare=False)


def span_values(span: Span, limit: int) -> list[Exact] | None:
    """The numbers of a span that `meet_spans` made, if there are no more than about `limit`."""
    low, high, step = span.low, span.high, span.step
    if isinstance(low, float) or isinstance(high, float):
        return None
    if low == high:
        return [low]
    if step is None or high - low >= limit * step:
        return None
    multiples = (low + i * step for i in range((high - low) // step + 1))
    return [value for value in multiples if all(value % other for other in span.avoided)]
