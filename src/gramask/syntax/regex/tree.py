"""The syntax tree of a regular expression.

Every anchor is a lookaround: `^` is "no character behind", and `$` is "no character ahead".
`traits` says what a tree holds anywhere inside, so that plain parts are lowered without a search.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from gramask import _core
from gramask.syntax.regex.charsets import ANY, Ranges

AHEAD = 1
BEHIND = 2
LAZY = 4
LOOKS = AHEAD | BEHIND


@dataclass(slots=True, eq=False)
class Text:
    text: str
    traits: ClassVar[int] = 0


@dataclass(slots=True, eq=False)
class Chars:
    ranges: Ranges
    traits: ClassVar[int] = 0


@dataclass(slots=True, eq=False)
class Lowered:
    """A closed regular node, for what another front end has built already."""

    node: _core.Node
    traits: ClassVar[int] = 0


@dataclass(slots=True, eq=False)
class Sequence:
    items: list[Tree]
    traits: int


@dataclass(slots=True, eq=False)
class Choice:
    items: list[Tree]
    traits: int


@dataclass(slots=True, eq=False)
class Repeat:
    item: Tree
    at_least: int
    at_most: int | None
    lazy: bool
    traits: int


@dataclass(slots=True, eq=False)
class Ahead:
    item: Tree
    negated: bool
    traits: int
    # Restates the condition on all that follows, where only a part of that text can be seen.
    view: Callable[[_core.Node], _core.Node] | None = None


@dataclass(slots=True, eq=False)
class Behind:
    """The text so far ends (or, if negated, does not) in one of these rows of characters."""

    rows: tuple[tuple[Ranges, ...], ...]
    negated: bool
    traits: ClassVar[int] = BEHIND


Tree: TypeAlias = Text | Chars | Lowered | Sequence | Choice | Repeat | Ahead | Behind


def sequence(items: list[Tree]) -> Tree:
    if len(items) == 1:
        return items[0]
    return Sequence(items, _traits(items)) if items else Text("")


def choice(items: list[Tree]) -> Tree:
    return items[0] if len(items) == 1 else Choice(items, _traits(items))


def repeat(item: Tree, at_least: int, at_most: int | None, lazy: bool = False) -> Tree:
    return Repeat(item, at_least, at_most, lazy, item.traits | LAZY if lazy else item.traits)


def ahead(item: Tree, negated: bool) -> Tree:
    return Ahead(item, negated, item.traits & BEHIND | AHEAD)


def not_after(ranges: Ranges) -> Tree:
    return Behind(((ranges,),), True)


def not_before(ranges: Ranges) -> Tree:
    return ahead(Chars(ranges), True)


def boundary(word: Ranges, negated: bool) -> Tree:
    r"""`\b`, or `\B` if negated."""
    after_word = sequence([Behind(((word,),), False), ahead(Chars(word), not negated)])
    return choice([after_word, sequence([not_after(word), ahead(Chars(word), negated)])])


def _traits(items: list[Tree]) -> int:
    traits = 0
    for item in items:
        traits |= item.traits
    return traits


START = not_after(ANY)
END = not_before(ANY)
ANY_TEXT = Lowered(_core.ANY_TEXT)
SOME_TEXT = _core.repeat(_core.ANY_CHAR, 1)
