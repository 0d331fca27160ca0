"""Rewrites the "recall" nodes of format 2, which kept JSON keys and items apart, as distinct parts.

A recall was a node, `like`, from which a named Python policy took away what would repeat:

- "unseen key" stood for each extra key. In a row of them, the first had none.
- "distinct item" stood before each choice within an item. Its setting is `[question, detail,
  levels]`, with one level for the array and one for each container between that and the recall.
  The first item of an array of one kind had none.
- "nothing" ended a shortcut that never matched.

Each recall becomes its `like`. The list that it looked back into becomes a scope.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from gramask._core import (
    EMPTY,
    NOTHING,
    Node,
    choice,
    distinct,
    distinct_scope,
    repeat,
    sequence,
)
from gramask._util import compile_budget, node_list
from gramask.schema.value_syntax import JSON_ITEM, JSON_KEY

_RECALL = "recall"
_BLANKS = " \t\n\r"
_JOINS = ("sequence", "choice", "repeat")


class _Owner(NamedTuple):
    """The array that a node's item recalls look back into, while it still lacks its scope."""

    reach: int = 0  # how many brackets out it opens; 0 if there is none
    scarce: tuple[str, ...] = ()


@dataclass(eq=False)
class _Entry:
    """An entry of the file, and what it becomes."""

    kind: str
    parts: list[_Entry]
    arguments: tuple[Any, ...]
    is_open: bool  # then it is rewritten anew for each group that holds it
    serial: int = field(default_factory=count().__next__)  # above that of its parts
    node: Any = None
    owner: _Owner = field(default_factory=_Owner)
    rule_owners: list[_Owner] = field(default_factory=list)  # of a group
    has_keys: bool = False  # that still lack their scope
    has_separator: bool = False  # of items, outside any bracket or call


def has_recalls(entries: Any) -> bool:
    return isinstance(entries, list) and any(
        isinstance(entry, list) and entry[:1] == [_RECALL] for entry in entries
    )


def migrated(entries: Any) -> Node:
    """Raises ValueError as `node_list.rebuild` does."""
    builders = {kind: partial(_entry, kind) for kind in (*node_list.BUILDERS, _RECALL)}
    return node_list.rebuild(entries, builders, _root)


def _root(entry: _Entry) -> Any:
    if entry.has_keys or entry.owner.reach:
        raise ValueError("a recall stands outside its object or array")
    return entry.node


def _entry(kind: str, parts: list[_Entry], *arguments: Any) -> _Entry:
    is_open = kind == "ref" or (kind != "group" and any(part.is_open for part in parts))
    entry = _Entry(kind, parts, arguments, is_open)
    try:
        if kind == "group":
            _rewrite_group(entry)
        elif not is_open:
            _find_owner(entry)
            _rewrite(entry)
    except LookupError:
        raise ValueError("its arguments do not fit its kind") from None
    return entry


def _rewrite_group(group: _Entry) -> None:
    """Each call on a cycle is a rule, so a ref may stand for a piece of an item."""
    found, pending = set(), [*group.parts]
    while pending:
        entry = pending.pop()
        if entry.is_open and entry not in found:
            found.add(entry)
            pending += entry.parts
    entries = sorted(found, key=lambda entry: entry.serial)
    owners = [_Owner()] * len(group.parts)
    while owners != group.rule_owners:
        compile_budget.spend(1 + len(entries))
        group.rule_owners = owners
        for entry in entries:
            if entry.kind == "ref":
                entry.owner = owners[entry.arguments[0]]
            else:
                _find_owner(entry)
        owners = [_Owner() if _is_list(group, body) else body.owner for body in group.parts]
    for entry in (*entries, group):
        _rewrite(entry)


def _is_list(entry: _Entry, part: _Entry) -> bool:
    """Whether the part is all the items of a unique array. They may be a rule of their own."""
    is_whole = part.has_separator if entry.kind in ("group", "call") else _is_bracketed(entry)
    return is_whole and part.owner.reach == 1


def _find_owner(entry: _Entry) -> None:
    kind, parts = entry.kind, entry.parts
    if kind == _RECALL:
        entry.owner = _owner_of_recall(*entry.arguments)
    elif kind == "rule":
        entry.owner = node_list.only(parts).rule_owners[entry.arguments[0]]
    else:
        owners = (part.owner for part in parts if not _is_list(entry, part))
        reach, scarce = max(owners, default=_Owner())
        entry.owner = _Owner(max(reach - _is_bracketed(entry), 0), scarce)
    if kind in _JOINS and not _is_bracketed(entry):
        entry.has_separator = any(part.has_separator or _is_separator(part) for part in parts)


def _rewrite(entry: _Entry) -> None:
    kind, parts, arguments = entry.kind, entry.parts, entry.arguments
    if kind == _RECALL:
        like, policy = node_list.only(parts).node, arguments[0]
        entry.has_keys = policy == "unseen key"
        entry.node = NOTHING if policy == "nothing" else like
        if entry.has_keys:
            entry.node = distinct(like, JSON_KEY)
        return
    nodes = [_item_scope(part) if _is_list(entry, part) else part.node for part in parts]
    if kind == "sequence" and len(parts) == 2 and parts[1].has_keys:
        nodes[0] = _first_of_row(*parts)
    entry.node = node_list.BUILDERS[kind](nodes, *arguments)
    keyed = [part for part in parts if part.has_keys]
    entry.has_keys = bool(keyed) and kind != "members"
    if keyed and kind == "members":
        entry.node = distinct_scope(entry.node, max(arguments[2], *map(_required, keyed)))


def _owner_of_recall(policy: str, setting: str) -> _Owner:
    data = json.loads(setting)
    if policy in ("nothing", "unseen key"):
        return _Owner()
    if policy != "distinct item":
        raise ValueError(f"its policy {policy!r} is unknown")
    question, detail, levels = data
    # The levels of a closer leave out its container; those of a guard before an opener hold it.
    reach = len(levels) + (question == "close") - (question == "more" and detail != "")
    return _Owner(reach, _scarce_values(*levels[0][1:]))


def _scarce_values(minimum: int, _: int, domains: list[list[Any] | None]) -> tuple[str, ...]:
    """Of a tuple, whose level lists the values of each item that has few."""
    few = (domain for domain in domains[1:minimum] if domain and len(domain) < minimum)
    return tuple(json.dumps(value) for domain in few for value in domain)


def _marks(entry: _Entry) -> list[str]:
    """The literals directly in a call, without their blanks."""
    if entry.kind != "call":
        return []
    (body,) = entry.parts
    parts = body.parts if body.kind == "sequence" else [body]
    return [
        "".join(char for char in part.arguments[0] if char not in _BLANKS)
        for part in parts
        if part.kind == "literal"
    ]


def _is_bracketed(entry: _Entry) -> bool:
    """Whether it is the sequence of an opening bracket, a list and a closing bracket."""
    openers = ("".join(_marks(part)) for part in entry.parts[:1])
    return entry.kind == "sequence" and any(opener in ("[", '{"') for opener in openers)


def _first_of_row(first: _Entry, more: _Entry) -> Any:
    """A row is a member, and then `separator member` repeated, whose member the first becomes."""
    later = more.parts[0] if more.kind == "repeat" else more
    is_row = not first.has_keys and later.kind == "sequence" and len(later.parts) == 2
    return later.parts[1].node if is_row else first.node


def _required(element: _Entry) -> int:
    """How many keys an element of an object can require."""
    more = element.parts[-1] if element.parts else element
    return 1 + more.arguments[0] if more.kind == "repeat" else 2 if len(element.parts) == 2 else 1


def _item_scope(listed: _Entry) -> Node:
    """Each item, with the separator before it, as a distinct part. A list can nest very deep."""
    start = listed, EMPTY
    places, pending = {start}, [start]
    while pending:
        new = set(_pieces(*pending.pop())) - places
        places |= new
        pending += new

    built: dict[tuple[_Entry, Node], tuple[Node, int]] = {}  # with the most items that it requires
    for entry, separator in sorted(places, key=lambda place: place[0].serial):
        pieces = [built[piece] for piece in _pieces(entry, separator)]
        nodes, required = [node for node, _ in pieces], [number for _, number in pieces]
        if entry.kind == "empty":
            result = EMPTY, 0
        elif not pieces:
            result = distinct(sequence([separator, entry.node]), JSON_ITEM["double"]), 1
        elif entry.kind == "repeat":
            result = repeat(nodes[0], *entry.arguments), required[0] * entry.arguments[0]
        elif entry.kind == "choice":
            result = choice(nodes), max(required)
        else:
            result = sequence(nodes), sum(required)
        built[entry, separator] = result
    return distinct_scope(*built[start], listed.owner.scarce)


def _pieces(entry: _Entry, separator: Node) -> Iterator[tuple[_Entry, Node]]:
    """The parts of a piece of a list, each with the separator that precedes it. None of an item."""
    if entry.kind not in _JOINS or not entry.owner.reach:
        return
    if entry.kind != "sequence":
        yield from ((part, separator) for part in entry.parts)
    elif len(entry.parts) != 2:
        raise ValueError("its list of items is malformed")
    elif _is_separator(entry.parts[0]):
        yield entry.parts[1], entry.parts[0].node
    else:
        yield from zip(entry.parts, (separator, EMPTY), strict=True)


def _is_separator(entry: _Entry) -> bool:
    is_guarded = entry.kind == "sequence" and bool(entry.parts) and entry.parts[0].kind == _RECALL
    return "," in _marks(entry.parts[-1] if is_guarded else entry)
