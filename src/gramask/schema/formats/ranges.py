"""Patterns for the numbers, dates and times between bounds, where those are written as strings."""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from gramask.schema.formats.digits import digit_patterns

_NO_TEXT = r"[^\s\S]"
_LARGEST_KEY = 10**18 - 1
_LARGEST_AMOUNT = 99_999  # of one unit of a duration
_SECOND = dt.timedelta(seconds=1)
_DAY = dt.timedelta(days=1)
_SOONEST = dt.timedelta(minutes=10)  # a future time must still be one when the output is read
_UNITS = (("P", "D", 86_400), ("PT", "H", 3600), ("PT", "M", 60), ("PT", "S", 1))

Bounds = Mapping[str, Any]  # a core schema of Pydantic, with any of gt, ge, lt and le


def has_bounds(bounds: Bounds) -> bool:
    return any(bounds.get(name) is not None for name in ("gt", "ge", "lt", "le", "now_op"))


def integers(minimum: int, maximum: int) -> str:
    """The integers in a range, with no leading zero and no minus zero."""
    minimum, maximum = max(minimum, -_LARGEST_KEY), min(maximum, _LARGEST_KEY)
    if minimum > maximum:
        return _NO_TEXT
    if minimum < 0:
        return _either([f"-{integers(max(1, -maximum), -minimum)}", integers(0, maximum)])
    widths = range(len(str(minimum)), len(str(maximum)) + 1)
    ends = ((max(minimum, 10 ** (n - 1) if n > 1 else 0), min(maximum, 10**n - 1)) for n in widths)
    return _either([_between(str(first), str(last)) for first, last in ends])


def numbers(bounds: Bounds, whole: bool) -> str:
    """The integers within bounds and, unless `whole`, the decimals in the gaps that are too."""
    exact = {name: Fraction(value) for name, value in bounds.items()}
    forms = [integers(*_counts(exact, -_LARGEST_KEY, _LARGEST_KEY))]
    if not whole:
        closed = {name[0] + "e": value for name, value in exact.items()}
        # Few digits, so that no rounding to a double reaches a bound.
        minimum, maximum = _counts(closed, -(10**9), 10**9)
        fraction = r"\.\d{0,5}[1-9]"
        forms.append(integers(max(minimum, 0), maximum - 1) + fraction)
        forms.append(f"-{integers(max(-maximum, 0), -minimum - 1)}{fraction}")
    return _either(forms)


def dates(bounds: Bounds) -> str:
    days = _converted(_with_now(bounds, dt.date.today(), dt.date.today()), dt.date.toordinal)
    minimum, maximum = _counts(days, 1, dt.date.max.toordinal())
    if minimum > maximum:
        return _NO_TEXT
    return _between(*(dt.date.fromordinal(day).isoformat() for day in (minimum, maximum)))


def date_times(bounds: Bounds, is_naive: bool) -> str:
    """Within a day of a bound, only whole seconds in UTC; Pydantic ignores a lone offset."""
    now = dt.datetime.now(None if is_naive else dt.timezone.utc)

    def seconds(bound: dt.date) -> Fraction:
        moment = bound if isinstance(bound, dt.datetime) else dt.datetime.combine(bound, dt.time())
        offset = dt.timedelta() if is_naive else moment.utcoffset() or dt.timedelta()
        return _seconds(moment.replace(tzinfo=None) - dt.datetime.min - offset)

    def interval(minimum: int, maximum: int) -> str:
        if minimum > maximum:
            return _NO_TEXT
        return _between(*((dt.datetime.min + n * _SECOND).isoformat() for n in (minimum, maximum)))

    last = (dt.datetime.max - dt.datetime.min) // _SECOND
    minimum, maximum = _counts(_converted(_with_now(bounds, now, now + _SOONEST), seconds), 0, last)
    margin = _DAY // _SECOND + 1
    return _either(
        [interval(minimum, maximum) + "Z?", interval(minimum + margin, maximum - margin) + ".*"]
    )


def times(bounds: Bounds) -> str:
    """Whole seconds, with the bounds' own offset if they have one."""
    given = _converted(bounds, lambda time: time)
    offsets = {time.strftime("%z") for time in given.values()} - {""}
    if len(offsets) > 1:
        raise ValueError("its bounds have different offsets")
    since = {
        name: _seconds(dt.datetime.combine(dt.date.min, time, None) - dt.datetime.min)
        for name, time in given.items()
    }
    minimum, maximum = _counts(since, 0, _DAY // _SECOND - 1)
    if minimum > maximum:
        return _NO_TEXT
    clock = _between(
        *((dt.datetime.min + n * _SECOND).time().isoformat() for n in (minimum, maximum))
    )
    if not offsets:
        return clock + "[Z+-].*"
    (offset,) = offsets
    return clock + _either(
        [f"[{offset[0]}]{offset[1:3]}:{offset[3:5]}", *"Z" * (offset == "+0000")]
    )


def durations(bounds: Bounds) -> str:
    """A whole number of one unit."""
    forms = []
    for head, tail, length in _UNITS:
        amounts = {name: n / length for name, n in _converted(bounds, _seconds).items()}
        forms.append(head + integers(*_counts(amounts, 0, _LARGEST_AMOUNT)) + tail)
    return _either(forms)


def _with_now(bounds: Bounds, past_ends: Any, future_begins: Any) -> Bounds:
    """`now_op` as one more bound; `_counts` reads only the first two letters of a name."""
    now = {"past": {"lt now": past_ends}, "future": {"gt now": future_begins}}
    return {**bounds, **now.get(bounds.get("now_op") or "", {})}


def _converted(bounds: Bounds, convert: Any) -> dict[str, Any]:
    names = ("gt", "ge", "lt", "le", "gt now", "lt now")
    return {name: convert(bounds[name]) for name in names if bounds.get(name) is not None}


def _counts(bounds: Bounds, minimum: int, maximum: int) -> tuple[int, int]:
    """The first and last integer of a range that are within the bounds."""
    for name, value in bounds.items():
        if name[0] == "g":
            minimum = max(minimum, math.ceil(value) if name[1] == "e" else math.floor(value) + 1)
        else:
            maximum = min(maximum, math.floor(value) if name[1] == "e" else math.ceil(value) - 1)
    return minimum, maximum


def _seconds(length: dt.timedelta) -> Fraction:
    return Fraction(length // dt.timedelta.resolution, 10**6)


def _between(first: str, last: str) -> str:
    """The texts from one to another of the same layout, in which only digits vary."""
    layout, forms = re.sub(r"\d", "{}", first), []
    for prefix, low, high, free in digit_patterns(*(re.sub(r"\D", "", t) for t in (first, last))):
        forms.append(layout.format(*prefix, f"[{low}-{high}]", *[r"\d"] * free))
    return _either(forms)


def _either(forms: list[str]) -> str:
    return f"(?:{'|'.join(forms)})"
