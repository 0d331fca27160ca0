"""Blocks that are indented by any width, as a stack of their margins.

A margin is the spaces and tabs that begin a line. A block's margin extends that of the block around
it, so no width of a tab is assumed. Lark compares widths instead, and the functions from
`in_spaces` on follow its rule.
"""

from __future__ import annotations

from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import tenancy
from gramask.errors import LimitError

# From the outermost block in. The last is None until its block's first line has chosen one.
Margins: TypeAlias = tuple[str | None, ...]

_MAX_WIDTH = 1024
_WIDTHS = {"\t": 8, " ": 1}
_BLANK = _core.words([" ", "\t"])
ANY_MARGIN = _core.repeat(_BLANK)


def indented(margins: Margins) -> Margins:
    return (*margins, None)


def dedented(margins: Margins) -> Margins:
    return margins[:-1]


def last_chosen(margins: Margins) -> str:
    """The margin of the innermost block that has one."""
    return next((margin for margin in reversed(margins) if margin is not None), "")


def allowed_margin(margins: Margins) -> Node:
    """The texts that may begin a line of the innermost block."""
    known = last_chosen(margins)
    if margins and margins[-1] is None:
        return _core.sequence([known, _core.repeat(_BLANK, 1)])
    return _core.literal(known)


def with_margin(margins: Margins, margin: str) -> Margins:
    """After a line has begun with an allowed margin."""
    return (*margins[:-1], margin) if margins else margins


def in_spaces(margin: str) -> str:
    """The margin of the same width that has no tab. All that are too wide give one."""
    width = sum(margin.count(blank) * step for blank, step in _WIDTHS.items())
    return " " * min(width, _MAX_WIDTH + 1)


def as_wide(margins: Margins, blanks: str) -> Node:
    """The texts of these blanks that are as wide as any of the margins, which are `in_spaces`."""
    return _of_widths(tuple(len(margin or "") for margin in margins), False, blanks)


def just_wider(margin: str, blanks: str) -> Node:
    """The texts of these blanks whose last one makes them wider than a margin `in_spaces`."""
    return _of_widths((len(margin),), True, blanks)


@tenancy.memoised(256)
def _of_widths(widths: tuple[int, ...], is_wider: bool, blanks: str) -> Node:
    """An automaton with a state for each column, and one for all that lie beyond."""
    beyond = max(widths) + 1
    if beyond > _MAX_WIDTH + 1:
        raise LimitError(f"a block of the output is indented by more than {_MAX_WIDTH} columns")
    steps = [(ord(blank), step) for blank, step in _WIDTHS.items() if blank in blanks]
    edges = [[(c, c, min(column + step, beyond)) for c, step in steps] for column in range(beyond)]
    return _core.automaton([*edges, []], [beyond] if is_wider else widths)
