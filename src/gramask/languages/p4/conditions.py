"""The value of the condition of an `#if`."""

from __future__ import annotations

import operator as op
import re
from collections.abc import Callable
from typing import Any

_DEEPEST = 100
_LEVELS: list[dict[str, Callable[[int, int], Any]]] = [  # from the loosest
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": op.or_},
    {"^": op.xor},
    {"&": op.and_},
    {"==": op.eq, "!=": op.ne},
    {"<": op.lt, ">": op.gt, "<=": op.le, ">=": op.ge},
    {"<<": lambda a, b: a << b % 64, ">>": lambda a, b: a >> b % 64},
    {"+": op.add, "-": op.sub},
    {"*": op.mul, "/": lambda a, b: b and int(a / b), "%": lambda a, b: b and a - int(a / b) * b},
]
_BINARY = {sign: (level, run) for level, signs in enumerate(_LEVELS) for sign, run in signs.items()}
_UNARY: dict[str, Callable[[int], Any]] = {"!": op.not_, "~": op.invert, "-": op.neg}


def holds(condition: str) -> bool:
    """Its macros are already expanded, so a name is 0. One that they have spoilt is false."""
    tokens = re.findall(r"\w+|[<>=!]=|&&|\|\||<<|>>|[^\s\\]", condition)[::-1]
    try:
        return bool(_value(tokens, 0, _DEEPEST))
    except (IndexError, ValueError, OverflowError):
        return False


def _value(tokens: list[str], loosest: int, room: int) -> int:
    if not room:
        raise ValueError("nested too deeply")
    token = tokens.pop()
    if token == "(":
        value, _ = _value(tokens, 0, room - 1), tokens.pop()
    elif token in _UNARY:
        value = _UNARY[token](_value(tokens, len(_LEVELS), room - 1))
    else:
        value = 0 if token.isidentifier() else int(token, 0)
    while tokens and _BINARY.get(tokens[-1], (-1,))[0] >= loosest:
        level, run = _BINARY[tokens.pop()]
        value = run(value, _value(tokens, level + 1, room - 1))
    return value
