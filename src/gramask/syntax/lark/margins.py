"""The actions that read margins, and keep those of the open blocks in the environment.

A slot always has a text to offer, so none of them can make a dead end.
"""

from __future__ import annotations

from functools import cache, partial
from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask.errors import LimitError
from gramask.syntax.indentation import (
    ANY_MARGIN,
    Margins,
    as_wide,
    in_spaces,
    indented,
    just_wider,
    with_margin,
)

# A new margin is recorded in runs of this length, so that a token budget knows its width in time.
_RUN = 16
# A line may return to any open block, so each of its blanks is read once for each of them.
_MAX_DEPTH = 100


class _Blocks(NamedTuple):
    margins: Margins = ()  # of the blocks that were open before this line's dedents
    dedents: int = 0

    @property
    def open(self) -> Margins:
        return self.margins[: len(self.margins) - self.dedents]

    @property
    def innermost(self) -> str:
        depth = len(self.margins) - self.dedents
        return (self.margins[depth - 1] or "") if depth else ""


class Actions(NamedTuple):
    indent: Node  # reads a deeper margin, and opens a block
    dedent: Node  # closes a block, and reads nothing
    margin: Node  # that of the innermost block
    last_margin: Node  # before the end of the text: that of any block which was open on this line


@cache  # actions are equal if their functions are one object
def actions(blanks: str) -> Actions:
    blank = _core.words(list(blanks))
    deeper = _core.slot(partial(_deeper, blanks), _core.repeat(blank, 1))
    runs = _core.repeat(_core.update(_widened, _core.repeat(blank, _RUN, _RUN)))
    rest = _core.update(_widened, _core.repeat(blank, 0, _RUN - 1))
    margin = _core.slot(partial(_margin, blanks), ANY_MARGIN)
    return Actions(
        _core.sequence([_core.update(_opened, deeper), runs, rest]),
        _core.update(_closed, _core.EMPTY),
        _core.sequence([margin, _core.update(_begun, _core.EMPTY)]),
        _core.slot(partial(_last_margin, blanks), ANY_MARGIN),
    )


def seeded(node: Node, most_lines_due: int) -> Node:
    return _core.seed(_start, _core.call(node), _reserve_slot(most_lines_due))


@cache
def _reserve_slot(lines: int) -> Node:
    return _core.slot(partial(_reserve, lines), _core.ANY_TEXT)


def _start(*_: object) -> _Blocks:
    return _Blocks()


def _deeper(blanks: str, blocks: _Blocks) -> Node:
    return just_wider(blocks.innermost, blanks)


def _margin(blanks: str, blocks: _Blocks) -> Node:
    return as_wide((blocks.innermost,), blanks)


def _last_margin(blanks: str, blocks: _Blocks) -> Node:
    return as_wide(("", *blocks.margins), blanks)


def _opened(blocks: _Blocks, margin: str) -> _Blocks:
    if len(blocks.open) >= _MAX_DEPTH:
        raise LimitError(f"the output has more than {_MAX_DEPTH} nested blocks")
    return _Blocks(with_margin(indented(blocks.open), in_spaces(margin)))


def _widened(blocks: _Blocks, blanks: str) -> _Blocks:
    return _Blocks(with_margin(blocks.open, in_spaces(blocks.innermost + blanks)))


def _closed(blocks: _Blocks, _: str) -> _Blocks:
    return blocks._replace(dedents=blocks.dedents + 1)


def _begun(blocks: _Blocks, _: str) -> _Blocks:
    return _Blocks(blocks.open)


def _reserve(lines: int, blocks: object) -> Node:
    """Each line that one token makes due needs the margin, which that token may also widen."""
    margin = (blocks.innermost if isinstance(blocks, _Blocks) else "") + " " * _RUN
    return _core.literal(f"{margin}\0\0" * lines)  # no token joins NUL to a blank
