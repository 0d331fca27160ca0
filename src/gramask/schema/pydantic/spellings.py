"""One spelling for each value, for the strings that are a set's items or a dict's keys.

Each pattern holds beside the type's own, and so says only what that one leaves open.
"""

from __future__ import annotations

import ipaddress
import math
import sys
from collections.abc import Callable
from functools import cache
from itertools import groupby, product

from gramask.schema.formats import ranges
from gramask.schema.pydantic.core_schemas import Core

_MICROSECONDS = r"(?:\.\d{0,5}[1-9])?"
_POSITIVE = r"[1-9]\d*"
_BELOW_60 = ranges.integers(1, 59)
_MINUTES = f"{_BELOW_60}M(?:{_BELOW_60}S)?"
# The format has no seconds after hours without minutes.
_HOURS = f"T(?:{ranges.integers(1, 23)}H(?:{_MINUTES}|0M{_BELOW_60}S)?|{_MINUTES}|{_BELOW_60}S)"
_PART = r"(?:[1-9]\d{0,7}|(?:0|[1-9]\d{0,7})\.\d{0,6}[1-9])"  # in 15 digits, which a double keeps
_LARGEST_TERM = 99  # of a ratio; lowest terms can only be listed
_STEP = r"(?:[^/.][^/]*|\.[^/]+)"
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "ftp": 21}

# At least the strings that Pydantic reads as each type, when a union also offers `str`.
READABLE = {
    "uuid": r"(?:urn:uuid:|\{)?[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}\}?",
    "datetime": r"\d{4}-\d\d-\d\d[Tt _]\d\d:\d\d.*|[+-]?(?:\d+|\d*\.\d*(?:[eE][+-]?\d+)?)",
    "date": r"[+-]?(?:0|\d*00)",  # a timestamp at midnight
    "time": r"\d\d:\d\d(?:[:Zz+\u2212-].*)?",
    "timedelta": r"[+-]?(?:P[T\d].*|\d+:\d\d.*|\d+ ?[dD](?:[aA][yY][sS]?)?(?:[, \d].*)?)",
    "decimal": r"\s*[+_-]*\.?\p{Nd}[\p{Nd}_.]*(?:[eE][+-]?[\p{Nd}_]+)?\s*",
}


def spelling(schema: Core, form: str | None) -> str | None:
    """The pattern for a core schema, whose JSON Schema has this format."""
    if schema["type"] in _BY_TYPE:
        return _BY_TYPE[schema["type"]](schema)
    return _BY_FORMAT[form]() if form in _BY_FORMAT and schema["type"] != "str" else None


def _time(schema: Core) -> str:
    """In UTC, unless its bounds call for another offset."""
    bounds = (schema.get(name) for name in ("gt", "ge", "lt", "le"))
    is_shifted = any(bound and bound.utcoffset() for bound in bounds)
    return rf"[\d:]+{_MICROSECONDS}" + (r"(?:[+-][\d:]+)?" if is_shifted else "Z?")


def _duration(schema: Core) -> str:
    """Each unit carries into the next. A bounded one has one unit, the largest that divides it."""
    if not ranges.has_bounds(schema):
        return f"P(?:{_POSITIVE}D(?:{_HOURS})?|{_HOURS}|T0S)"
    forms = [f"P{_POSITIVE}D", "PT0S"]
    for unit, carry in ("H", 24), ("[MS]", 60):
        multiples = "|".join(map(str, range(carry, 1000, carry)))
        forms.append(rf"PT(?!(?:{multiples}){unit})[1-9]\d{{0,2}}{unit}")
    return "|".join(forms)


@cache
def ratios() -> str:
    """In lowest terms, and only those that no decimal number spells."""
    terms = range(1, _LARGEST_TERM + 1)
    forms = (
        f"(?:{'|'.join(str(top) for top in terms if math.gcd(top, bottom) == 1)})/{bottom}"
        for bottom in terms
        if 10**_LARGEST_TERM % bottom
    )
    return f"-?(?:{'|'.join(forms)})"


def url(schema: Core) -> str:
    """As Pydantic writes it back: no dot segment, and its defaults neither added nor removed."""
    port = "" if schema.get("default_port") else "?"
    hosts = [rf"{name}://(?![^/]*:{n}/)" for name, n in _DEFAULT_PORTS.items()]
    hosts.append(rf"(?!(?:{'|'.join(_DEFAULT_PORTS)}):)[^:]+://")
    step = r"/(?!(?:\.|%2[Ee]){1,2}(?:[/?#]|$))[^/?#]"
    path = f"(?:{step}+)+/?" if schema.get("default_path") else f"(?:{step}*)+"
    authority = rf"(?:[^/?#@]*@)?[^/?#@:]*(?::(?:0|{_POSITIVE})){port}"
    return f"(?:{'|'.join(hosts)}){authority}{path}(?:\\?[^'#]*)?(?:#.*)?"


@cache
def _ipv6() -> str:
    """RFC 5952, by where the groups of zeros are."""
    layouts = product("01", repeat=8)
    texts = (ipaddress.IPv6Address(":".join(groups)).compressed for groups in layouts)
    return f"(?:{'|'.join(texts)})".replace("1", "[1-9a-f][0-9a-f]*")


@cache
def unchanged_by(method: str) -> str:
    """The texts that `str.lower` or `str.upper` leaves as they are."""
    codes = (
        code for code in range(sys.maxunicode + 1) if getattr(chr(code), method)() != chr(code)
    )
    runs = ([*run] for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]))
    return "[^" + "".join(f"{chr(run[0][1])}-{chr(run[-1][1])}" for run in runs) + "]*"


_BY_TYPE: dict[str, Callable[[Core], str]] = {
    "uuid": lambda _: "[0-9a-f-]*",
    "datetime": lambda _: rf"[\d-]+T[\d:]+{_MICROSECONDS}Z?",
    "time": _time,
    "timedelta": _duration,
    "complex": lambda _: f"0|-?{_PART}(?:j|[+-]{_PART}j)?",
}
_BY_FORMAT: dict[str | None, Callable[[], str]] = {
    "ipv6": _ipv6,
    "ipvanyaddress": lambda: rf"[\d.]+|{_ipv6()}",
    "ipv4interface": lambda: ".*/.*",
    **dict.fromkeys(["ipv6interface", "ipv6network"], lambda: rf"{_ipv6()}/\d+"),
    **dict.fromkeys(["ipvanyinterface", "ipvanynetwork"], lambda: rf"(?:[\d.]+|{_ipv6()})/\d+"),
    **dict.fromkeys(
        ["path", "file-path", "directory-path"], lambda: rf"[./]|/?{_STEP}(?:/{_STEP})*"
    ),
}
