"""The leaves of a rule's body once its names and templates are resolved."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax import expression
from gramask.syntax.expression import Expression
from gramask.syntax.lark.graphs import predecessors
from gramask.syntax.lark.lookarounds import Variant

_MAX_SUFFIX = 200
_T = TypeVar("_T")


class TokenLimit(NamedTuple):
    max_tokens: int
    ending: Node = _core.EMPTY  # what may be left to write once the tokens are spent

    def on(self, node: Node) -> Node:
        return _core.token_limited(node, self.max_tokens, self.ending)


@dataclass(frozen=True, eq=False)
class Lexeme(Expression):
    """A terminal that stands in a rule."""

    node: Node  # all that it matches anywhere
    offset: int
    is_large: bool
    variants: tuple[Variant, ...] = ()  # if its neighbours matter
    trigger: Node | None = None  # if it is a lazy rule: it ends with the first of these texts
    limit: TokenLimit | None = None
    marker: str = ""  # the literal that ends its trigger, if special tokens may spell that
    before: Node = _core.NOTHING  # the texts before that marker

    @cached_property
    def suffixes(self) -> list[str]:
        """Texts in which all its matches end, from the longest down to the empty one."""
        literal = "" if self.variants else split_suffix(self.trigger or self.node)[1]
        literal = literal[-_MAX_SUFFIX:]
        compile_budget.spend(len(literal))
        return [literal[start:] for start in range(len(literal) + 1)]


@dataclass(frozen=True, slots=True)
class Call(Expression):
    rule: int
    is_limited: bool = False  # by max_tokens


Bodies: TypeAlias = list[Expression]  # by rule; the first is the start


def split_suffix(node: Node) -> tuple[Node, str]:
    """A node without the literal that it ends in, and that literal, which may be empty."""
    kind, parts, _ = _core.describe(node)
    *head, last = parts if kind == "sequence" else [node]
    kind, _, arguments = _core.describe(last)
    return (_core.sequence(head), arguments[0]) if kind == "literal" else (node, "")


def leaves(item: Expression) -> Iterator[Expression]:
    if isinstance(item, expression.Sequence | expression.Choice):
        for part in item.items:
            yield from leaves(part)
    elif isinstance(item, expression.Repeat):
        yield from leaves(item.item)
    else:
        yield item


def callers(bodies: Bodies) -> Callable[[int], list[int]]:
    """The rules that name a rule."""
    used = ((rule, leaf) for rule, body in enumerate(bodies) for leaf in leaves(body))
    return predecessors((rule, leaf.rule) for rule, leaf in used if isinstance(leaf, Call))


def solve(bodies: Bodies, found: dict[int, _T], value: Callable[[int], _T | None]) -> None:
    """Fills `found` with a fixed point of `value`, which reads a rule's callees from there."""
    back, pending = callers(bodies), dict.fromkeys(range(len(bodies)))
    while pending:
        rule = pending.popitem()[0]
        if (result := value(rule)) is not None and result != found.get(rule):
            found[rule] = result
            pending.update(dict.fromkeys(back(rule)))
