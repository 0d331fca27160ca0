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


class Interval(NamedTuple):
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


ANY_NUMBER = Interval()


def common_multiple(a: Exact | None, b: Exact | None) -> Exact | None:
    if a is None or b is None:
        return a or b
    numerator = math.lcm(a.numerator, b.numerator)
    denominator = math.gcd(a.denominator, b.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def meet_intervals(a: Interval, b: Interval) -> Interval | None:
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
        return Interval(low, high, low_open, high_open, step, avoided, bare, prefers_bare, read_as)
    if low > high or low_open or high_open or any(low % other == 0 for other in avoided):
        return None
    return Interval(low, high, bare=bare, prefers_bare=prefers_bare)


def outside_interval(interval: Interval) -> Iterator[Interval]:
    """Intervals whose union is the complement."""
    if interval.low != -math.inf:
        yield Interval(high=interval.low, high_open=not interval.low_open)
    if interval.high != math.inf:
        yield Interval(low=interval.high, low_open=not interval.high_open)
    inside = Interval(*interval[:4])
    if interval.step is not None:
        yield inside._replace(avoided=frozenset([interval.step]))
    for step in sorted(interval.avoided):
        yield inside._replace(step=step)
    if interval.bare is not None:
        yield interval._replace(bare=not interval.bare, prefers_bare=False)


def interval_values(interval: Interval, limit: int) -> list[Exact] | None:
    """The numbers of an interval from `meet_intervals`, if there are about `limit` at most."""
    low, high, step = interval.low, interval.high, interval.step
    if isinstance(low, float) or isinstance(high, float):
        return None
    if low == high:
        return [low]
    if step is None or high - low >= limit * step:
        return None
    multiples = (low + i * step for i in range((high - low) // step + 1))
    return [value for value in multiples if all(value % other for other in interval.avoided)]
