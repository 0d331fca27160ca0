"""The one tree for the bodies of rules.

EBNF, Lark, templates, scoped languages and the inductor each add leaves of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget


class Expression:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Name(Expression):
    text: str
    offset: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Words(Expression):
    """Any one of these literals."""

    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Sequence(Expression):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Choice(Expression):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Repeat(Expression):
    item: Expression
    at_least: int
    at_most: int | None


def sequence(items: list[Expression]) -> Expression:
    return items[0] if len(items) == 1 else Sequence(tuple(items))


def choice(items: list[Expression]) -> Expression:
    if len(items) == 1:
        return items[0]
    texts = tuple(text for item in items if isinstance(item, Words) for text in item.texts)
    compile_budget.spend(len(texts) // 8)
    others = tuple(item for item in items if not isinstance(item, Words))
    if not others:
        return Words(texts)
    return Choice((Words(texts), *others) if texts else others)


def lower(body: Expression, leaf: Callable[[Expression], Node]) -> Node:
    """The node of a body, given the nodes of its leaves."""

    def visit(item: Expression) -> Node:
        compile_budget.spend(2 + len(item.texts) // 8 if isinstance(item, Words) else 2)
        if isinstance(item, Sequence):
            return _core.sequence(list(map(visit, counted(item.items))))
        if isinstance(item, Choice):
            return _core.choice(list(map(visit, item.items)))
        if isinstance(item, Repeat):
            return _core.repeat(visit(item.item), item.at_least, item.at_most)
        return leaf(item)

    return visit(body)


def counted(items: tuple[Expression, ...]) -> Iterator[Expression]:
    """Writes `x? x? x?` as `x{0,3}`, which parses each text in one way instead of many."""
    for item, run in groupby(items):
        if isinstance(item, Repeat) and (item.at_least, item.at_most) == (0, 1):
            yield Repeat(item.item, 0, len(list(run)))
        else:
            yield from run


def shortest(node: Node) -> Node:
    """The texts of a regular node that have no shorter match as a prefix."""
    return _core.intersection([node, _core.complement(extended(node))])


def extended(node: Node) -> Node:
    """A match, and at least one character more."""
    return _core.sequence([node, _core.ANY_CHAR, _core.ANY_TEXT])
