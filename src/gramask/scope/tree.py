"""The bodies of a scoped language's rules. Parts are equal only if they are one object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar


@dataclass(frozen=True, eq=False)
class Part:
    """A piece of a rule. `gramask.scope.parts` makes them."""

    offset: int = field(default=0, kw_only=True)  # in the source, if there is one

    def __add__(self, other: Item) -> Part:
        return sequence([self, part_of(other)])

    def __radd__(self, other: Item) -> Part:
        return sequence([part_of(other), self])

    def __or__(self, other: Item) -> Part:
        return choice([self, part_of(other)])

    def __ror__(self, other: Item) -> Part:
        return choice([part_of(other), self])


Item: TypeAlias = Part | Grammar | str
Rules: TypeAlias = dict[str, Part]


@dataclass(frozen=True)
class Held:
    """The value that the symbol in a register has for an attribute, or its `"members"`."""

    register: str
    attribute: str


@dataclass(frozen=True, eq=False)
class Text(Part):
    node: Node  # closed, and not scoped


@dataclass(frozen=True, eq=False)
class Call(Part):
    name: str


@dataclass(frozen=True, eq=False)
class Sequence(Part):
    items: tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Choice(Part):
    items: tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Repeat(Part):
    body: Part
    at_least: int
    at_most: int | None


@dataclass(frozen=True, eq=False)
class Wrapped(Part):
    form: str  # scope, defer, settle or indent
    body: Part


@dataclass(frozen=True, eq=False)
class Newline(Part):
    pass


@dataclass(frozen=True, eq=False)
class Declaration(Part):
    mode: str  # declare, fresh, unique or assign
    sort: str | None
    values: Mapping[str, Any]  # attributes and members; a `Held` reads `register`
    register: str | None
    names: Node | None


@dataclass(frozen=True, eq=False)
class Reference(Part):
    sorts: tuple[str, ...]
    values: Mapping[str, Any]
    register: str | None
    is_member: bool  # of the symbol in `register`
    hold: str | None
    names: Node | None
    region: str | None


@dataclass(frozen=True, eq=False)
class Forward(Part):
    sort: str
    names: Node | None
    region: str | None


EMPTY, NOTHING = Text(_core.EMPTY), Text(_core.NOTHING)


def part_of(item: Item) -> Part:
    if isinstance(item, Part):
        return item
    if isinstance(item, str):
        return Text(_core.literal(item))
    if not isinstance(item, Grammar):
        raise GrammarError(f"expected a part, a Grammar or a string, not {type(item).__name__}")
    if item.node.is_scoped:
        raise GrammarError("a Language cannot see into a slot or an update; give a plain Grammar")
    return Text(item.node if item.node.is_regular else _core.call(item.node))


def is_nothing(part: Part) -> bool:
    return isinstance(part, Text) and part.node.is_nothing


def sequence(parts: Iterable[Part]) -> Part:
    flat = [item for p in parts for item in (p.items if isinstance(p, Sequence) else [p])]
    compile_budget.spend(3 + len(flat))
    if any(map(is_nothing, flat)):
        return NOTHING
    items: list[Part] = []
    for is_text, run in groupby(flat, lambda item: isinstance(item, Text)):
        if not is_text:
            items.extend(run)
        elif (node := _core.sequence(_nodes(run))) != _core.EMPTY:
            items.append(Text(node))
    return Sequence(tuple(items)) if len(items) > 1 else items[0] if items else EMPTY


def choice(parts: Iterable[Part]) -> Part:
    flat = [item for p in parts for item in (p.items if isinstance(p, Choice) else [p])]
    compile_budget.spend(3 + len(flat))
    items = list(dict.fromkeys(item for item in flat if not isinstance(item, Text)))
    if not (node := _core.choice(_nodes(flat))).is_nothing:
        items.append(Text(node))
    return Choice(tuple(items)) if len(items) > 1 else items[0] if items else NOTHING


def repeat(body: Part, at_least: int, at_most: int | None) -> Part:
    if isinstance(body, Text):
        return Text(_core.repeat(body.node, at_least, at_most))
    if at_most == 0:
        return EMPTY
    if at_most == 1:
        return body if at_least else choice([body, EMPTY])
    return Repeat(body, at_least, at_most)


def wrapped(form: str, body: Part, offset: int = 0) -> Part:
    if is_nothing(body) or (isinstance(body, Text) and form != "settle"):
        return body
    return Wrapped(form, body, offset=offset)


def children(part: Part) -> tuple[Part, ...]:
    if isinstance(part, Sequence | Choice):
        return part.items
    return (part.body,) if isinstance(part, Repeat | Wrapped) else ()


def walk(*roots: Part) -> Iterator[Part]:
    """The roots and all within them, once each. Calls are not followed."""
    seen, stack = set(), list(reversed(roots))
    while stack:
        if (part := stack.pop()) not in seen:
            compile_budget.spend(2)
            seen.add(part)
            yield part
            stack.extend(reversed(children(part)))


def rewritten(root: Part, change: Callable[[Part], Part]) -> Part:
    """`root` with `change` applied to each part in it, from the leaves up."""
    done: dict[Part, Part] = {}

    def visit(part: Part) -> Part:
        if part not in done:
            compile_budget.spend(4)
            inner = list(map(visit, children(part)))
            new = part
            if isinstance(part, Sequence | Choice):
                new = sequence(inner) if isinstance(part, Sequence) else choice(inner)
            elif isinstance(part, Repeat):
                new = repeat(inner[0], part.at_least, part.at_most)
            elif isinstance(part, Wrapped):
                new = wrapped(part.form, inner[0], part.offset)
            done[part] = change(new)
        return done[part]

    return visit(root)


def calls(part: Part) -> list[str]:
    return [item.name for item in walk(part) if isinstance(item, Call)]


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


def _nodes(parts: Iterable[Part]) -> list[Node]:
    return [part.node for part in parts if isinstance(part, Text)]
