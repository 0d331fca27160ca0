"""JSON whose numbers keep their digits: a `Decimal` stands where a float would be another."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import uuid4


def load_unrounded(text: str) -> Any:
    """For text that is known to be JSON. An exponent beyond `Decimal` is an ArithmeticError."""
    return json.loads(text, parse_float=unrounded)


def dump_unrounded(
    data: Any, ensure_ascii: bool = True, fallback: Callable[[object], object] | None = None
) -> str:
    """As `json.dumps`, which cannot be given the text of a number, so a marked string stands in."""
    mark = uuid4().hex

    def marked(value: object) -> object:
        if isinstance(value, Decimal) and value.is_finite():
            return f"{mark}{value}"
        if fallback is None:
            raise TypeError(f"a {type(value).__name__} is no JSON value")
        return fallback(value)

    text = json.dumps(data, ensure_ascii=ensure_ascii, default=marked)
    return re.sub(f'"{mark}([^"]*)"', r"\1", text) if mark in text else text


def rounded(data: Any) -> Any:
    """With a float for each `Decimal`, for what takes only the types of `json`."""
    return json.loads(json.dumps(data, default=float))


def unrounded(text: str) -> float | Decimal:
    near, written = float(text), Decimal(text)
    return near if Decimal(repr(near)) == written else written
