"""Blocks that are indented by any width, as a stack of their margins.

A margin is the spaces and tabs that begin a line. A block's margin extends that of the block around
it, so no width of a tab is ever assumed.
"""

from __future__ import annotations

from typing import TypeAlias

from gramask import _core
from gramask._core import Node

# From the outermost block in. The last is None until its block's first line has chosen one.
Margins: TypeAlias = tuple[str | None, ...]

_BLANK = _core.words([" ", "\t"])
ANY_MARGIN = _core.repeat(_BLANK)


def indented(margins: Margins) -> Margins:
    return (*margins, None)


def dedented(margins: Margins) -> Margins:
    return margins[:-1]


def allowed_margin(margins: Margins) -> Node:
    """The texts that may begin a line of the innermost block."""
    known = next((margin for margin in reversed(margins) if margin is not None), "")
    if margins and margins[-1] is None:
        return _core.sequence([known, _core.repeat(_BLANK, 1)])
    return _core.literal(known)


def with_margin(margins: Margins, margin: str) -> Margins:
    """After a line has begun with an allowed margin."""
    return (*margins[:-1], margin) if margins else margins
