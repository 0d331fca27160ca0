"""The words of examples that a given syntax has parsed. A word's place is its site in the rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from gramask.induce.bind.words import EDGE, Place, Region, Symbol, Word, shape_of
from gramask.induce.parse.earley import Parse
from gramask.induce.parse.given import Node, Syntax

_OTHER = Symbol("rule")


class Sites:
    def __init__(self, syntax: Syntax) -> None:
        self.places: dict[Node, Place] = {}
        self.regions: dict[Node, tuple[Hashable, bool]] = {}  # at the first item of each
        for name, body in syntax.rules.items():
            self._visit(body, {"rule": name, "through": None}, (_OTHER, EDGE), EDGE)

    def _visit(self, node: Node, place: Place, left: tuple[Symbol, Symbol], after: Symbol) -> None:
        """`left` are the two parts before the node in its rule."""
        if node.kind == "name":
            site = f"name {1 + sum(x['rule'] == place['rule'] for x in self.places.values())}"
            self.places[node] = place | {
                "site": f"{site} of {place['rule']}",
                "is_second": left[0].kind == "edge" and left[1].kind == "word",
                "before": left[1].text,
                "before_kind": left[1].kind,
                "is_attached": left[1].kind == "mark",
                "after": after.text,
                "bracket": "",
                "is_tight": True,
            }
        place = place | {"through": place["through"] or node.text} if node.kind == "copy" else place
        items = [item for item in node.items if item.kind != "gap"]
        for at, item in enumerate(items):
            is_last = node.kind != "sequence" or at + 1 == len(items)
            self._visit(item, place, left, after if is_last else _symbol(items[at + 1]))
            if node.kind == "sequence" and not is_last:
                is_modifier = left[1] == EDGE and item.kind == "repeat" and item.counts[0] == 0
                left = left if is_modifier else (left[1], _symbol(item))
                self._mark_region(item, items[-1], at)

    def _mark_region(self, item: Node, last: Node, at: int) -> None:
        """A scope may run from a bracket or a leading keyword to the end of its sequence."""
        first, closer = _symbol(item), _symbol(last)
        if first.text == "{":
            self.regions[item] = ("block", item), True
        elif first.text == "(":
            self.regions[item] = ("parameters", item), closer.text not in (")", ";")
        elif first.kind == "word" and at == 0:
            self.regions[item] = ("statement", item), closer.kind == "word"

    def words(self, parse: Parse, text: str, example: int) -> Iterator[Word]:
        pending: list[tuple[Parse, tuple[Region, ...], tuple[Hashable, ...]]] = [(parse, (), ())]
        while pending:
            own, regions, sequences = pending.pop()
            if own.node.kind == "name":
                word = text[own.start : own.end]
                place = self.places[own.node] | {"shape": shape_of(word)}
                yield Word(word, example, own.start, place, regions, sequences)
            if own.node.kind == "sequence":
                sequences += (object(),)
            children = []
            for child in own.children():
                if child.node in self.regions:
                    regions += (Region(*self.regions[child.node]),)
                children.append((child, regions, sequences))
            pending += reversed(children)


def _symbol(node: Node) -> Symbol:
    if node.kind != "literal":
        return _OTHER
    text = node.text.strip()
    return Symbol("word" if text[-1:].isalnum() else "mark", text) if text else _OTHER
