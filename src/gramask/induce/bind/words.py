"""Each word of the examples, with the place where it stands.

A place is a mapping of features, such as the token before the word. All that a word's role depends
on is its place, so a grammar that tracks places reads each word in one way.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gramask.induce.parse.lexicon import CLOSERS, SIGILS, Lexicon
from gramask.induce.parse.statements import Item, Statement

Place: TypeAlias = dict[str, Hashable]

# How a word is spelled, as a pattern to put before that of words. Names from outside often differ
# in this from those that a text declares.
SHAPES = {
    "upper": "(?=[A-Z][^a-z]*$)",
    "capital": "(?=[A-Z].*[a-z])",
    "option": "(?=-+[A-Za-z])",
    "underscore": "(?=_)",
    "lower": "(?![A-Z_]|-+[A-Za-z])",
}


# The features whose value is a token's text.
TEXT_FEATURES = ("head", "before", "after", "earlier", "owner", "before_owner")


class Symbol(NamedTuple):
    """A token as places tell tokens apart. Only keywords, marks and brackets have a text."""

    kind: str
    text: str | None = None


SEPARATORS, ACCESSORS = (",", ";", ":", "="), (".", "::", "->")
EDGE = Symbol("edge")  # the start or end of a statement or group


@dataclass(eq=False)
class Region:
    """A stretch of text that may prove to be a scope, as may all others with its key."""

    key: Hashable
    has_block: bool = True
    opener: Word | None = None  # if given, it is a scope only where this word declares


@dataclass(eq=False)
class Word:
    text: str
    example: int
    start: int
    place: Place
    regions: tuple[Region, ...]  # from the outermost in
    statements: tuple[Hashable, ...] = ()  # those that it stands in, likewise
    sigil: tuple[str, str] | None = None  # in a string: the quote, and what stands before the word
    maker: str | None = None  # the keyword `f` in `word = f(...)`


def shape_of(text: str) -> str:
    return next(shape for shape, pattern in SHAPES.items() if re.match(pattern, text))


def frame_features(head: str | None, has_block: bool) -> Place:
    """What is the same throughout a statement."""
    return {"head": head, "has_block": has_block}


def group_features(bracket: str, owner: Symbol, before_owner: Symbol) -> Place:
    """What is the same throughout a group. Its owner is the token before it."""
    return {"bracket": bracket, "before_owner": before_owner.text} | _features("owner", owner)


def start_of_group(bracket: str, owner: Symbol) -> Symbol:
    """What stands before a group's first token. A sigil does, so that `${a}` is like `$a`."""
    return owner if (owner.text, bracket) == ("$", "{") else EDGE


def earlier_features(earlier: Symbol) -> Place:
    """Of the token before the one before."""
    return _features("earlier", earlier)


def before_features(before: Symbol, is_spaced: bool, has_gap: bool) -> Place:
    """The spacing of a mark tells `a * b` from `a *b`. In `a b` and `a* b`, `b` adjoins `a`."""
    spacing = (before.text, is_spaced, has_gap) if before.kind == "mark" and before.text else None
    is_suffix = before.kind == "mark" and before.text not in SEPARATORS and not is_spaced
    adjoins = has_gap and (is_suffix or before.kind in ("word", "group"))
    found: Place = {"before_spacing": spacing, "has_gap": has_gap, "adjoins": adjoins}
    found["is_accessed"] = before.text in ACCESSORS and not has_gap
    return found | _features("before", before)


def after_features(after: Symbol, is_spaced: bool) -> Place:
    spacing = (after.text, is_spaced) if after.kind != "word" and after.text else None
    return _features("after", after) | {"after_spacing": spacing}


def sigil_features(sigil: str) -> Place:
    """The place of a name in a string, which is like that of one after the same sigil outside."""
    mark, bracket = Symbol("mark", sigil[0]), sigil[1:]
    place = frame_features(None, False) | earlier_features(EDGE) | after_features(EDGE, False)
    place |= group_features(bracket, mark if bracket else EDGE, EDGE)
    return place | before_features(start_of_group(bracket or "{", mark), False, False)


def _features(name: str, symbol: Symbol) -> Place:
    return {name: symbol.text, f"{name}_kind": symbol.kind}


def possible_keywords(texts: Sequence[list[Statement]], names: Collection[str]) -> set[str]:
    """The words of several examples, but for `names`, which come from outside."""

    def words(items: list[Item]) -> Iterator[str]:
        for item in items:
            yield from [item.text] if item.kind == "word" else words(item.items)
            yield from (word for each in item.statements for word in words(each.items))

    counts = Counter(word for x in texts for word in {w for each in x for w in words(each.items)})
    enough = min(max(2, len(texts) / 15), len(texts))
    return {word for word, count in counts.items() if count >= enough and word not in names}


class WordReader:
    """Lists the words of one example."""

    def __init__(self, example: int, lexicon: Lexicon, keywords: Collection[str]) -> None:
        self.example, self.keywords = example, keywords
        self.words: list[Word] = []
        self._assignment = re.compile(lexicon.assignment)
        sigils = "|".join(map(re.escape, SIGILS))
        self._in_string = re.compile(rf"\\.|({sigils})({lexicon.word})")

    def symbol(self, item: Item) -> Symbol:
        is_plain = item.kind in ("number", "string")
        is_plain |= item.kind == "word" and item.text not in self.keywords
        if item.kind == "block" and not item.text:
            return EDGE
        if item.kind == "mark" and self._assignment.fullmatch(item.text):
            return Symbol("mark", "=")
        return Symbol(item.kind, None if is_plain else item.text)

    def read(
        self,
        statements: list[Statement],
        regions: tuple[Region, ...] = (),
        outer: tuple[Hashable, ...] = (),
    ) -> list[Word]:
        for statement in statements:
            items = statement.items
            has_block = any(item.kind == "block" for item in items)
            head = self.symbol(items[0]).text if items[0].kind in ("word", "mark") else None
            frame = frame_features(head, has_block) | group_features("", EDGE, EDGE)
            self._row(items, frame, regions, (*outer, statement))
        return self.words

    def _row(
        self,
        items: list[Item],
        frame: Place,
        regions: tuple[Region, ...],
        statements: tuple[Hashable, ...],
        before: Symbol = EDGE,
    ) -> None:
        earlier, is_spaced = EDGE, False
        is_top = not frame["bracket"]
        for at, item in enumerate(items):
            symbol = self.symbol(item)
            if item.kind == "word":
                following = items[at + 1] if at + 1 < len(items) else None
                after = self.symbol(following) if following else EDGE
                place = frame | {"shape": shape_of(item.text)} | earlier_features(earlier)
                place |= before_features(before, is_spaced, bool(item.gap) and at > 0)
                place |= after_features(after, bool(following and following.gap))
                if is_top and at == 0:
                    place["head"] = None
                word = Word(item.text, self.example, item.start, place, regions, statements)
                if is_top and [x.text for x in items[1:4:2]] == ["=", "("] and at == 0:
                    word.maker = self.symbol(items[2]).text
                self.words.append(word)
            elif item.kind == "string":
                for match in filter(lambda match: match[1], self._in_string.finditer(item.text)):
                    sigil, start = (item.text[0], match[1]), item.start + match.start(2)
                    place = sigil_features(match[1]) | {"shape": shape_of(match[2])}
                    word = Word(match[2], self.example, start, place, regions, statements, sigil)
                    self.words.append(word)
            elif item.kind == "block":
                region = Region(("block", frame["head"] if is_top else None))
                self.read(item.statements, (*regions, region), statements)
            elif item.kind == "group":
                if is_top and item.text == "(" and before.kind == "word":
                    regions += (self._parameters(frame, at),)
                inner = frame | group_features(item.text, before, earlier)
                self._row(item.items, inner, regions, statements, start_of_group(item.text, before))
            if item.kind in ("group", "block"):
                symbol = Symbol("group", CLOSERS.get(item.text))
            # Groups in a row all remember the token before the first.
            earlier = earlier if before.kind == symbol.kind == "group" else before
            before, is_spaced = symbol, bool(item.gap) and at > 0

    def _parameters(self, frame: Place, at: int) -> Region:
        """From a parenthesis after a keyword or a declared name, to the end of the statement."""
        has_block = bool(frame["has_block"])
        if at == 1 and frame["head"]:
            return Region(("parameters", frame["head"]), has_block)
        return Region(("parameters", None), has_block, self.words[-1])
