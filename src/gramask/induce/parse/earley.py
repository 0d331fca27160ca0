"""Earley's parser for a given syntax. It finds one parse, with each terminal at its longest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeAlias

import regex

from gramask.induce.parse.given import Node, Syntax
from gramask.induce.parse.statements import UnreadableError

_MAX_ITEMS = 20_000  # at one place in the text


class Parse(NamedTuple):
    node: Node
    start: int
    end: int
    earlier: _Children = None

    def children(self) -> list[Parse]:
        found, rest = [], self.earlier
        while rest:
            found.append(rest[0])
            rest = rest[1]
        return found[::-1]


_Children: TypeAlias = "tuple[Parse, _Children] | None"  # the last, and those before it
_Item: TypeAlias = tuple[Node, tuple[Node, ...], int]  # a node, what it still needs, and its start


class Parser:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self._gap = regex.compile(f"(?:{'|'.join(syntax.ignored)})*")
        start = Node("rule", next(iter(syntax.rules)))
        self._root = Node("sequence", items=[Node("gap"), start, Node("gap")])

    def parse(self, text: str) -> Parse:
        try:
            return self._parse(text, self.syntax.keywords())
        except UnreadableError:
            return self._parse(text, ())

    def _alternatives(self, node: Node) -> Iterator[tuple[Node, ...]]:
        if node.kind == "rule":
            yield (self.syntax.rules[node.text],)
        elif node.kind == "choice":
            yield from ((item,) for item in node.items)
        elif node.kind == "repeat":
            yield from [(node.items[0],)] + [()] * (node.counts[0] == 0)
        else:
            yield tuple(node.items)

    def _end(self, node: Node, text: str, at: int, keywords: Collection[str]) -> int | None:
        if node.kind == "literal":
            end = at + len(node.text)
            is_cut = node.text in keywords and regex.match(r"\w", text[end : end + 1])
            return end if text.startswith(node.text, at) and not is_cut else None
        match = (self._gap if node.kind == "gap" else regex.compile(node.text)).match(text, at)
        return None if not match or (node.kind == "name" and match[0] in keywords) else match.end()

    def _parse(self, text: str, keywords: Collection[str]) -> Parse:
        sets: dict[int, dict[_Item, _Children]] = defaultdict(dict)
        waiting: dict[tuple[Node, int], list[tuple[_Item, _Children]]] = {}
        sets[0][self._root, tuple(self._root.items), 0] = None
        at, queue = 0, list[_Item]()

        def add(item: _Item, children: _Children, end: int) -> None:
            if item not in sets[end]:
                sets[end][item] = children
                queue.extend([item] * (end == at))

        while sets:
            at = min(sets)
            items, empty, queue[:] = sets[at], dict[Node, Parse](), sets[at]
            for item in queue:  # which grows
                (node, rest, start), children = item, items[item]
                if len(queue) > _MAX_ITEMS:
                    raise UnreadableError(text, at, "the syntax is too ambiguous here")
                if not rest:
                    done = Parse(node, start, at, children)
                    if node is self._root and at == len(text):
                        return done
                    if start == at:
                        empty.setdefault(node, done)
                    elif node.kind == "repeat" and node.counts[1] != 1:
                        add((node, tuple(node.items[::-1]), start), children, at)
                    for (parent, needed, origin), before in waiting.get((node, start), ()):
                        add((parent, needed[1:], origin), (done, before), at)
                elif rest[0].kind in ("literal", "pattern", "name", "gap"):
                    if (end := self._end(rest[0], text, at, keywords)) is not None:
                        add((node, rest[1:], start), (Parse(rest[0], at, end), children), end)
                else:
                    if (rest[0], at) not in waiting:
                        for alternative in self._alternatives(rest[0]):
                            add((rest[0], alternative, at), None, at)
                    waiting.setdefault((rest[0], at), []).append((item, children))
                    if rest[0] in empty:
                        add((node, rest[1:], start), (empty[rest[0]], children), at)
            del sets[at]
        raise UnreadableError(text, at, "the syntax does not allow this")
