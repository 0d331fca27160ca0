"""Patterns for the numbers, dates and times between bounds, where those are written as strings."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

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


def integers(least: int, most: int) -> str:
    """The integers in a range, with no leading zero and no minus zero."""
    least, most = max(least, -_LARGEST_KEY), min(most, _LARGEST_KEY)
    if least > most:
        return _NO_TEXT
    if least < 0:
        return _either([f"-{integers(max(1, -most), -least)}", integers(0, most)])
    widths = range(len(str(least)), len(str(most)) + 1)
    ends = ((max(least, 10 ** (n - 1) if n > 1 else 0), min(most, 10**n - 1)) for n in widths)
    return _either([_between(str(first), str(last)) for first, last in ends])


def numbers(bounds: Bounds, whole: bool) -> str:
    """The integers within bounds and, unless `whole`, the decimals in the gaps that are too."""
    exact = {name: Fraction(value) for name, value in bounds.items()}
    forms = [integers(*_counts(exact, -_LARGEST_KEY, _LARGEST_KEY))]
    if not whole:
        closed = {name[0] + "e": value for name, value in exact.items()}
        # Few digits, so that no rounding to a double reaches a bound.
        least, most = _counts(closed, -(10**9), 10**9)
        fraction = r"\.\d{0,5}[1-9]"
        forms.append(integers(max(least, 0), most - 1) + fraction)
        forms.append(f"-{integers(max(-most, 0), -least - 1)}{fraction}")
    return _either(forms)


def dates(bounds: Bounds) -> str:
    days = _converted(_with_now(bounds, dt.date.today(), dt.date.today()), dt.date.toordinal)
    least, most = _counts(days, 1, dt.date.max.toordinal())
    if least > most:
        return _NO_TEXT
    return _between(*(dt.date.fromordinal(day).isoformat() for day in (least, most)))


def date_times(bounds: Bounds, is_naive: bool) -> str:
    """Within a day of a bound, only whole seconds in UTC; Pydantic ignores a lone offset."""
    now = dt.datetime.now(None if is_naive else dt.timezone.utc)

    def seconds(bound: dt.date) -> Fraction:
        moment = bound if isinstance(bound, dt.datetime) else dt.datetime.combine(bound, dt.time())
        offset = dt.timedelta() if is_naive else moment.utcoffset() or dt.timedelta()
        return _seconds(moment.replace(tzinfo=None) - dt.datetime.min - offset)

    def span(least: int, most: int) -> str:
        if least > most:
            return _NO_TEXT
        return _between(*((dt.datetime.min + n * _SECOND).isoformat() for n in (least, most)))

    last = (dt.datetime.max - dt.datetime.min) // _SECOND
    least, most = _counts(_converted(_with_now(bounds, now, now + _SOONEST), seconds), 0, last)
    margin = _DAY // _SECOND + 1
    return _either([span(least, most) + "Z?", span(least + margin, most - margin) + ".*"])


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
    least, most = _counts(since, 0, _DAY // _SECOND - 1)
    if least > most:
        return _NO_TEXT
    clock = _between(*((dt.datetime.min + n * _SECOND).time().isoformat() for n in (least, most)))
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


def _counts(bounds: Bounds, least: int, most: int) -> tuple[int, int]:
    """The first and last integer of a range that are within the bounds."""
    for name, value in bounds.items():
        if name[0] == "g":
            least = max(least, math.ceil(value) if name[1] == "e" else math.floor(value) + 1)
        else:
            most = min(most, math.floor(value) if name[1] == "e" else math.ceil(value) - 1)
    return least, most


def _seconds(length: dt.timedelta) -> Fraction:
    return Fraction(length // dt.timedelta.resolution, 10**6)


def _between(first: str, last: str) -> str:
    """The texts from one to another of the same layout, in which only digits vary."""
    if first == last:
        return first
    if first[0] == last[0]:
        return first[0] + _between(first[1:], last[1:])
    zeros, nines, free = (
        "".join(digit if letter.isdigit() else letter for letter in first[1:])
        for digit in ("0", "9", r"\d")
    )
    low, high = int(first[0]) + (first[1:] != zeros), int(last[0]) - (last[1:] != nines)
    forms = [f"[{low}-{high}]{free}"] * (low <= high)
    if first[1:] != zeros:
        forms.append(first[0] + _between(first[1:], nines))
    if last[1:] != nines:
        forms.append(last[0] + _between(zeros, last[1:]))
    return _either(forms)


def _either(forms: list[str]) -> str:
    return f"(?:{'|'.join(forms)})"
