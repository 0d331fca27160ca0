"""The leaves of a rule's body once its names and templates are resolved."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from gramask._core import Node
from gramask.syntax import expression
from gramask.syntax.expression import Expression
from gramask.syntax.lark.lookarounds import Reading


@dataclass(frozen=True, slots=True, eq=False)
class Lexeme(Expression):
    """A terminal that stands in a rule."""

    node: Node  # all that it matches anywhere
    offset: int
    is_large: bool
    readings: tuple[Reading, ...] = ()  # if its neighbours matter
    trigger: Node | None = None  # if it is a lazy rule: the texts whose first chance ends it


@dataclass(frozen=True, slots=True)
class Call(Expression):
    rule: int


Bodies: TypeAlias = list[Expression]  # by rule; the first is the start


def leaves(item: Expression) -> Iterator[Expression]:
    if isinstance(item, expression.Sequence | expression.Choice):
        for part in item.items:
            yield from leaves(part)
    elif isinstance(item, expression.Repeat):
        yield from leaves(item.item)
    else:
        yield item
