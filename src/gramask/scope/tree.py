"""What a scoped language adds to the rule tree, and the constructors that keep its bodies simple.

Bodies share their parts, so comparing or hashing one may take exponential time. Tables of parts
therefore go by `id`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

Rules: TypeAlias = dict[str, Expression]
Hook: TypeAlias = Callable[[Any], Any]
Action: TypeAlias = Callable[[Any, str], Any]

TYPED_FORMS = ("path", "type", "element", "call", "define", "array", "members", "parameters")


@dataclass(frozen=True)
class Held:
    """The value that the symbol in a register has for an attribute, or its `"members"`."""

    register: str
    attribute: str


@dataclass(frozen=True, slots=True)
class Static(Expression):
    """A part that never touches Γ and names no rule, and so is a node already."""

    node: Node


@dataclass(frozen=True)
class Wrapped(Expression):
    form: str  # scope, defer, settle, indent, or one of `TYPED_FORMS`
    item: Expression
    offset: int = field(default=0, compare=False)  # in the source, if there is one


@dataclass(frozen=True, eq=False)
class Leaf(Expression):
    """An `@` form that holds no other part. Two are equal only if they are one object."""

    offset: int = field(default=0, kw_only=True)


@dataclass(frozen=True, eq=False)
class Margin(Leaf):
    pass


@dataclass(frozen=True, eq=False)
class NewName(Leaf):
    """Any name that is not reserved. A `Language` puts its spelling in its place."""


@dataclass(frozen=True, eq=False)
class Step(Leaf):
    form: str  # member, global or keyword
    sorts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Guard(Leaf):
    test: Hook
    completion: Hook | None = None
    is_late: bool = False  # the text before it can go on in another way, so it is not tested sooner


@dataclass(frozen=True, eq=False)
class Offer(Leaf):
    """One of the names that a function gives."""

    find: Hook
    is_guarded: bool = False  # so that it is never reached with nothing to offer


@dataclass(frozen=True, eq=False)
class Nested(Leaf):
    """A scoped grammar, which the compiler cannot see into."""

    node: Node


@dataclass(frozen=True, eq=False)
class Hooked(Expression):
    """A function with the part that it is about. Like a `Leaf`, it is taken to read some text."""

    item: Expression
    function: Callable[..., Any]
    offset: int = field(default=0, kw_only=True)


@dataclass(frozen=True, eq=False)
class OfferedText(Hooked):
    """The texts that the function gives, which `item` also matches."""


@dataclass(frozen=True, eq=False)
class Update(Hooked):
    may_declare: bool = False  # as a user's hook may
    is_unseen: bool = False  # it reads no text, and changes nothing that a hook can see


@dataclass(frozen=True, eq=False)
class Declaration(Leaf):
    mode: str  # declare, fresh, unique or assign
    sort: str | None
    values: Mapping[str, Any]  # attributes and members; a `Held` reads `register`
    register: str | None
    names: Node | None
    but: Hook | None = None  # gives names that it may not take


@dataclass(frozen=True, eq=False)
class Reference(Leaf):
    sorts: tuple[str, ...]
    values: Mapping[str, Any]
    register: str | None
    is_member: bool  # of the symbol in `register`
    hold: str | None
    names: Node | None
    region: str | None
    only: Callable[[Any, Any], bool] | None = None  # a further test of Γ and a symbol


@dataclass(frozen=True, eq=False)
class Forward(Leaf):
    sort: str
    names: Node | None
    region: str | None
    completion: tuple[str, str] | None = None  # the texts round the name in a short declaration


EMPTY, NOTHING = Static(_core.EMPTY), Static(_core.NOTHING)


def is_nothing(part: Expression) -> bool:
    return isinstance(part, Static) and part.node.is_nothing


def has_actions(parts: Iterable[Expression]) -> bool:
    """Whether a `@do` is among the parts."""
    return any(isinstance(part, Update) and part.may_declare for part in parts)


def sequence(parts: Iterable[Expression]) -> Expression:
    flat = [item for p in parts for item in (p.items if isinstance(p, Sequence) else [p])]
    compile_budget.spend(3 + len(flat))
    if any(map(is_nothing, flat)):
        return NOTHING
    items: list[Expression] = []
    for is_text, run in groupby(flat, lambda item: isinstance(item, Static)):
        if not is_text:
            items.extend(run)
        elif (node := _core.sequence(_nodes(run))) != _core.EMPTY:
            items.append(Static(node))
    return Sequence(tuple(items)) if len(items) > 1 else items[0] if items else EMPTY


def choice(parts: Iterable[Expression]) -> Expression:
    flat = [item for p in parts for item in (p.items if isinstance(p, Choice) else [p])]
    compile_budget.spend(3 + len(flat))
    items = list({id(item): item for item in flat if not isinstance(item, Static)}.values())
    if not (node := _core.choice(_nodes(flat))).is_nothing:
        items.append(Static(node))
    return Choice(tuple(items)) if len(items) > 1 else items[0] if items else NOTHING


def repeat(body: Expression, at_least: int, at_most: int | None) -> Expression:
    if isinstance(body, Static):
        return Static(_core.repeat(body.node, at_least, at_most))
    if at_most == 0:
        return EMPTY
    if at_most == 1:
        return body if at_least else choice([body, EMPTY])
    return Repeat(body, at_least, at_most)


def wrapped(form: str, body: Expression, offset: int = 0) -> Expression:
    if is_nothing(body) or (isinstance(body, Static) and form in ("scope", "defer", "indent")):
        return body
    return Wrapped(form, body, offset)


def children(part: Expression) -> tuple[Expression, ...]:
    if isinstance(part, Sequence | Choice):
        return part.items
    return (part.item,) if isinstance(part, Repeat | Wrapped | Hooked) else ()


def with_children(part: Expression, inner: list[Expression]) -> Expression:
    if isinstance(part, Sequence | Choice):
        return sequence(inner) if isinstance(part, Sequence) else choice(inner)
    if isinstance(part, Repeat):
        return repeat(inner[0], part.at_least, part.at_most)
    if isinstance(part, Wrapped):
        return wrapped(part.form, inner[0], part.offset)
    return replace(part, item=inner[0]) if isinstance(part, Hooked) else part


def walk(*roots: Expression) -> Iterator[Expression]:
    """The roots and all within them, once each. Calls are not followed."""
    seen, stack = set(), list(reversed(roots))
    while stack:
        if id(part := stack.pop()) not in seen:
            compile_budget.spend(2)
            seen.add(id(part))
            yield part
            stack.extend(reversed(children(part)))


def rewritten(root: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """`root` with `change` applied to each part in it, from the leaves up."""
    done: dict[int, Expression] = {}

    def visit(part: Expression) -> Expression:
        if id(part) not in done:
            compile_budget.spend(4)
            done[id(part)] = change(with_children(part, list(map(visit, children(part)))))
        return done[id(part)]

    return visit(root)


def calls(part: Expression) -> list[str]:
    return [item.text for item in walk(part) if isinstance(item, Name)]


def reached(starts: Iterable[str], onward: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts and all that `onward` leads to from them, in the order met."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        compile_budget.spend(1)
        for other in onward(name):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def callers(rules: Rules) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in rules}
    for name, body in rules.items():
        for called in calls(body):
            found[called].append(name)
    return found


def _nodes(parts: Iterable[Expression]) -> list[Node]:
    return [part.node for part in parts if isinstance(part, Static)]
