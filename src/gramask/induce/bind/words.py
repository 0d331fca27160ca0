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

# How a word is spelled, by a pattern for its start. Names from outside often differ in this from
# those that a text declares. The first that matches counts.
SHAPES = {
    "upper": "[A-Z][^a-z]*$",
    "capital": "[A-Z].*[a-z]",
    "option": "-+[A-Za-z]",
    "underscore": "_",
    "lower": "",
}

# The features whose value is a token's text. `earlier` is the token before the one `before`.
TEXT_FEATURES = ("head", "before", "after", "earlier", "owner", "before_owner")


class Symbol(NamedTuple):
    """A token as places tell tokens apart. Only keywords, marks and brackets have a text."""

    kind: str
    text: str | None = None


SEPARATORS, ACCESSORS = (",", ";", ":", "=", ":="), (".", "::", "->")
OPERANDS = ("word", "number", "string")
QUOTE = '"'
EDGE = Symbol("edge")  # the start or end of a statement or group


@dataclass(eq=False)
class Region:
    """A stretch of text that may prove to be a scope, as may all others with its key."""

    key: Hashable
    has_block: bool = True


@dataclass(eq=False)
class Word:
    text: str
    example: int
    start: int
    place: Place
    regions: tuple[Region, ...]  # from the outermost in
    statements: tuple[Hashable, ...] = ()  # those that it stands in, likewise
    sigil: tuple[str, str] | None = None  # in a string: the quote, and what stands before the word
    opens: Region | None = None  # that begins with the parenthesis after it
    maker: str | None = None  # the keyword `f` in `word = f(...)`

    @property
    def wider_place(self) -> Place:
        """With what only a tight rule can see."""
        return self.place | {"maker": self.maker, "is_tight": True}


def shape_of(text: str) -> str:
    return next(shape for shape, pattern in SHAPES.items() if re.match(pattern, text))


def mark_symbol(text: str, lexicon: Lexicon) -> Symbol:
    if re.fullmatch(lexicon.assignment, text):
        return Symbol("mark", "=")
    is_operator = text not in (*SEPARATORS, *ACCESSORS) and re.fullmatch(lexicon.operator, text)
    return Symbol("operator" if is_operator else "mark", text)


def features(name: str, symbol: Symbol) -> Place:
    """Of the token `before` or `after` a word."""
    return {name: symbol.text, f"{name}_kind": symbol.kind}


def group_features(bracket: str, owner: Symbol, before_owner: Symbol, is_header: bool) -> Place:
    """A group's owner is the token before it. A header is the group of `a b(...)`.

    A suffix follows an operand, as do both groups of `a[i][j]`.
    """
    return {
        "bracket": bracket,
        "owner": owner.text,
        "before_owner": before_owner.text,
        "is_header": is_header and bracket == "(",
        "is_suffix": (before_owner if owner.kind == "group" else owner).kind in OPERANDS,
    }


def top_features(head: str | None) -> Place:
    """Of a statement outside its groups. Its head is its first token, which they know too."""
    return group_features("", EDGE, EDGE, False) | {"head": head}


def start_of_group(bracket: str, owner: Symbol) -> Symbol:
    """What stands before a group's first token. A sigil does, so that `${a}` is like `$a`."""
    return owner if (owner.text, bracket) == ("$", "{") else EDGE


def before_features(before: Symbol, is_spaced: bool, has_gap: bool) -> Place:
    """In `a b` and `a* b`, `b` adjoins `a`. In `a *b` it is prefixed, and in `a * b` neither."""
    is_operator = before.kind == "operator"
    follows_operand = before.kind in (*OPERANDS, "group")
    follows_operand |= is_operator and not is_spaced
    clings = before.kind == "mark" and not has_gap and before.text not in SEPARATORS
    return features("before", before) | {
        "adjoins": has_gap and follows_operand,
        "is_prefixed": is_operator and is_spaced and not has_gap,
        "is_accessed": clings and before.text in ACCESSORS,
        "has_sigil": clings and before.text not in ACCESSORS,
        "is_attached": before.kind in ("mark", "operator") and not has_gap,
    }


def string_features(sigil: str) -> Place:
    """The place of a name in a string, which is like that of one after the same sigil outside.

    Without a sigil, the name is the whole string.
    """
    mark, bracket = Symbol("mark", sigil[0]) if sigil else EDGE, sigil[1:] if sigil else QUOTE
    place = group_features(bracket, mark if bracket else EDGE, EDGE, False)
    place |= {"head": None, "earlier": None}
    place |= before_features(start_of_group(bracket or "{", mark), False, False)
    return place | features("after", EDGE) | {"is_second": False}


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
        self.example, self.lexicon, self.keywords = example, lexicon, keywords
        self.words: list[Word] = []
        sigils = "|".join(map(re.escape, SIGILS))
        self._in_string = re.compile(rf'\\.|({sigils}|(?<=^")(?={lexicon.word}"$))({lexicon.word})')

    def symbol(self, item: Item) -> Symbol:
        if item.kind == "block" and not item.text:
            return EDGE
        if item.kind == "mark":
            return mark_symbol(item.text, self.lexicon)
        has_text = item.kind in ("group", "block") or item.text in self.keywords
        return Symbol(item.kind, item.text if has_text else None)

    def read(
        self,
        statements: list[Statement],
        regions: tuple[Region, ...] = (),
        outer: tuple[Hashable, ...] = (),
    ) -> list[Word]:
        for statement in statements:
            items = statement.items
            head = self.symbol(items[0]).text if items[0].kind in ("word", "mark") else None
            self._row(items, top_features(head), regions, (*outer, statement))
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
                after = self.symbol(items[at + 1]) if at + 1 < len(items) else EDGE
                place = frame | {"shape": shape_of(item.text), "earlier": earlier.text}
                place |= before_features(before, is_spaced, bool(item.gap) and at > 0)
                place |= features("after", after)
                place["is_second"] = is_top and at == 1 and before.kind == "word"
                if is_top and at == 0:
                    place["head"] = None
                word = Word(item.text, self.example, item.start, place, regions, statements)
                if is_top and [x.text for x in items[1:4:2]] == ["=", "("] and at == 0:
                    word.maker = self.symbol(items[2]).text
                self.words.append(word)
            elif item.kind == "string":
                for match in filter(lambda match: match[2], self._in_string.finditer(item.text)):
                    sigil, start = (item.text[0], match[1]), item.start + match.start(2)
                    place = string_features(match[1]) | {"shape": shape_of(match[2])}
                    word = Word(match[2], self.example, start, place, regions, statements, sigil)
                    self.words.append(word)
            elif item.kind == "block":
                region = Region(("block", frame["head"] if is_top else None))
                self.read(item.statements, (*regions, region), statements)
            elif item.kind == "group":
                is_header = before.kind == "word" and bool(self.words[-1].place["adjoins"])
                head = frame["head"] if is_top and at == 1 else None
                # From the parenthesis of `keyword(` or `a b(` to the end of its statement or group.
                if item.text == "(" and before.kind == "word" and (head or is_header):
                    region = Region(("parameters", head), any(x.kind == "block" for x in items))
                    self.words[-1].opens, regions = region, (*regions, region)
                inner = group_features(item.text, before, earlier, is_header)
                inner["head"] = frame["head"] if is_top else None
                self._row(item.items, inner, regions, statements, start_of_group(item.text, before))
            if item.kind in ("group", "block"):
                symbol = Symbol("group", CLOSERS.get(item.text))
            # Groups in a row all remember the token before the first.
            earlier = earlier if before.kind == symbol.kind == "group" else before
            before, is_spaced = symbol, bool(item.gap) and at > 0
