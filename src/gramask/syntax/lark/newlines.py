"""The newline terminal of a grammar with indentation, cut where the next line's margin begins."""

from __future__ import annotations

from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.syntax.indentation import ANY_MARGIN
from gramask.syntax.lark.ignored import match_classes
from gramask.syntax.regex import charsets
from gramask.syntax.regex.charsets import Ranges

_LINES = _core.sequence([_core.ANY_TEXT, "\n"])


class Newline(NamedTuple):
    head: Node  # its texts that end in a line feed; any margin may follow each
    blanks: str  # of which a margin is made
    extenders: Ranges  # the characters that would make it longer, and so cannot follow it
    extension: Node  # any text that begins with what would make it longer


def cut(terminal: Node) -> Newline:
    head = _core.intersection([terminal, _LINES])
    whole = _core.intersection([terminal, _core.sequence([_LINES, ANY_MARGIN])])
    for blanks in (" \t", " ", "\t"):
        joined = _core.sequence([head, _core.repeat(_core.words(list(blanks)))])
        if not head.is_nothing and _within(joined, whole) and _within(whole, joined):
            classes = [
                c
                for c in match_classes(terminal)
                if not _core.intersection([c.node, whole]).is_nothing
            ]
            extenders = charsets.union(span for each in classes for span in each.extenders)
            return Newline(head, blanks, extenders, _core.choice([c.extension for c in classes]))
    raise GrammarError(
        r"must end in a line feed and any number of spaces or tabs, as /(\r?\n[\t ]*)+/ does"
    )


def _within(node: Node, other: Node) -> bool:
    return _core.intersection([node, _core.complement(other)]).is_nothing
