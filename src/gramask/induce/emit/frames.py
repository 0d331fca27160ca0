"""The frames of the loose rule: the top of a statement, or the inside of a group.

The rule is written once, with a variable for the frame. What differs between frames is in small
rules, each with the commonest form and its exceptions.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import product
from typing import NamedTuple

from gramask.induce.bind.binding import Policy
from gramask.induce.bind.words import EDGE, Place, Symbol, group_features, top_features
from gramask.induce.emit.file import FRAME, NOTHING
from gramask.induce.emit.tokens import WORD, Tokens
from gramask.induce.parse.statements import DIRECTIVE

BRACKETS = {"(": "parens", "[": "brackets", "{": "braces"}
_MARKS = {".": "dot", "->": "arrow", "::": "colons", DIRECTIVE: "hash"}


class Layout(NamedTuple):
    """What every loose statement keeps to."""

    ends: Sequence[str]  # the terminators that it may have
    has_directives: bool
    block_mark: str | None  # what ends just those lines that an indented block follows
    barred: Collection[str]  # first words
    only: Collection[str] | None

    def may_begin(self, text: str | None) -> bool:
        return text not in self.barred and (self.only is None or text in self.only)


class Frame(NamedTuple):
    policy: Policy  # given what is the same throughout it
    block_is_scope: bool
    is_top: bool = False
    head: str | None = None  # if some role depends on it
    end: str = '""'
    breaks_lines: bool = True
    may_hold_blocks: bool = True  # not so in braces, which would then be a block themselves

    @property
    def is_ended(self) -> bool:
        """Whether a semicolon or a block ends it."""
        return self.is_top and self.breaks_lines


class Frames:
    def __init__(self, tokens: Tokens, layout: Layout, symbols: Sequence[Symbol]) -> None:
        self.tokens, self.layout, self.rules = tokens, layout, tokens.names.rules
        self.binding, openers = tokens.names.binding, tokens.lexicon.openers
        self.policy = self.binding.policy.given({"maker": None, "is_tight": False})
        self.has_semicolons = tokens.lexicon.layout == "semicolons"
        self.names: dict[Frame, str] = {}
        self.places: dict[Frame, Place] = {}  # one of each
        self._varied: dict[tuple[str, ...], str] = {}
        texts = [symbol.text for symbol in symbols if symbol.text]
        for end, head in product(layout.ends, [None, *texts]):
            self._add(self.top(head, end), top_features(head), [head] if head else [])
        usual = [group_features(x, EDGE, EDGE, False) for x in openers]
        usual = [x | {"head": None} for x in (*usual, group_features("(", WORD, EDGE, True))]
        for place in (*usual, *({x: y.place[x] for x in usual[0]} for y in self.binding.words)):
            if (opener := str(place["bracket"])) in openers:
                owners = dict.fromkeys(str(place[x]) for x in ("head", "before_owner", "owner"))
                kind = "header" if place["is_header"] else BRACKETS[opener]
                self._add(self._inner(place), place, [*filter(texts.__contains__, owners), kind])

    def _add(self, frame: Frame, place: Place, texts: Sequence[str]) -> None:
        if frame not in self.names:
            wish = "-".join(["in", *map(name_of, texts)]) if texts else "top"
            self.names[frame], self.places[frame] = self.rules.new_name(wish), place

    def top(self, head: str | None, end: str) -> Frame:
        is_directive = self.layout.has_directives and head == DIRECTIVE
        return Frame(
            self.policy.given(top_features(head)),
            self.binding.scopes.has(("block", head)),
            is_top=True,
            head=head if any(x[:2] == ("head", head) for x in self.policy.tests) else None,
            end=self.tokens.line_end() if is_directive else end,
            breaks_lines=self.has_semicolons and not is_directive,
        )

    def _inner(self, place: Place) -> Frame:
        is_braces = self.has_semicolons and place["bracket"] == "{"
        is_scope = self.binding.scopes.has(("block", None))
        return Frame(self.policy.given(place), is_scope, may_hold_blocks=not is_braces)

    def inner(self, place: Place) -> Frame:
        """A group of a kind that no example has is read like the usual one."""
        usual = group_features(str(place["bracket"]), EDGE, EDGE, False) | {"head": None}
        return next(x for x in map(self._inner, (place, usual)) if x in self.names)

    def varied(self, section: str, wishes: Sequence[str], bodies: Sequence[str]) -> str:
        """The name of a rule with these bodies in the frames. It is the first wish that is free."""
        if (key := (wishes[0], *bodies)) not in self._varied:
            name = self.rules.new_name(wishes[-(wishes[0] in self.rules.taken)])
            [(usual, count)] = Counter(bodies).most_common(1)
            self._varied[key] = name + f"-{FRAME}" * (count < len(bodies))
            self.rules.add(section, self._varied[key], [usual or NOTHING])
            for frame, body in zip(self.names.values(), bodies, strict=True):
                if body != usual:
                    self.rules.add(section, f"{name}-{frame}", [body or NOTHING])
        return self._varied[key]

    def part(self, section: str, wish: str, body_of: Callable[[Frame], str]) -> str:
        """The same, but just the body if all frames agree. An empty body allows nothing."""
        bodies = list(map(body_of, self.names))
        return bodies[0] if len(set(bodies)) == 1 else self.varied(section, [wish], bodies)


def name_of(text: str) -> str:
    """A token's text as a part of a rule's name."""
    names = (unicodedata.name(x, "mark").lower().removesuffix(" sign") for x in text)
    return text if text.strip("-_")[:1].isalnum() else _MARKS.get(text) or "-".join(names)
