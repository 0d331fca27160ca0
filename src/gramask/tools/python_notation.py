"""Values as Python writes them, and arguments as the keywords of a call."""

from __future__ import annotations

import re
from collections.abc import Collection

from gramask._core import (
    ANY_CHAR,
    EMPTY,
    NOTHING,
    Node,
    Quoting,
    ValueSyntax,
    call,
    chars,
    choice,
    complement,
    distinct,
    intersection,
    literal,
    quoted,
    repeat,
    sequence,
    words,
)
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.schema import Notation, json_notation
from gramask.schema.lower.notation import ItemSyntaxes, white_space
from gramask.tools.styles import PYTHON_CONSTANTS

KEYWORD = r"""[^\x00-\x20=,()\[\]{}<>'"]+"""

_SHORT_ESCAPES = dict(zip("'\"\\bfnrt", "'\"\\\b\f\n\r\t", strict=True))
_CONTROLS = "".join(map(chr, range(0x20)))
_NOT_IN_KEYWORD = choice([chars([(0, 0x20)]), words(list("=,()[]{}<>'\""))])
_ANY_KEYWORD = repeat(intersection([ANY_CHAR, complement(_NOT_IN_KEYWORD)]), 1)
_KEYWORD_SYNTAX = ValueSyntax(verbatim=True)


def _quoting(quote: str, minimal: bool) -> Quoting:
    return Quoting(
        closer=quote,
        escape="\\",
        forbidden=f"{quote}\\{_CONTROLS}",
        short=_SHORT_ESCAPES,
        hex_marker="u",
        minimal=minimal,
    )


_ANY_ESCAPE = {quote: _quoting(quote, False) for quote in "\"'"}
_NEEDED_ESCAPES = {quote: _quoting(quote, True) for quote in "\"'"}
_KEY_SYNTAX = {
    quote: ValueSyntax(quoting=quoting, starts_quoted=True)
    for quote, quoting in _ANY_ESCAPE.items()
}


def with_python_constants(kind: str, node: Node) -> Node:
    """A value of this kind, with `True`, `False` and `None` beside JSON's spellings."""
    if kind not in ("boolean", "null"):
        return node
    spelled = [python for python, json in PYTHON_CONSTANTS.items() if node.matches(json)]
    return choice([node, words(spelled)])


class PythonLiterals(Notation):
    """Python's literals or JSON's, since templates mix the two, even within one value."""

    def __init__(self, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        self._json = json_notation(max_whitespace, excludes=excludes)
        self.space = white_space(max_whitespace)
        self.member_separator = self.item_separator = self._json.item_separator
        self._colon = call(sequence([self.space, ":", self.space]))

    @property
    def for_comparison(self) -> Notation:
        return self._json

    def spellable(self, text: Node) -> Node:
        return self._json.spellable(text)

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes:
        return self._json.item_syntaxes(kinds, numbers)

    def string(self, text: tuple[str, ...] | Node) -> Node:
        quotings = _NEEDED_ESCAPES if isinstance(text, tuple) else _ANY_ESCAPE
        text = self.spellable(words(text) if isinstance(text, tuple) else text)
        return choice([sequence([q, call(quoted(text, each))]) for q, each in quotings.items()])

    def member(self, key: str | Node, value: Node) -> Node:
        return sequence([self.string((key,) if isinstance(key, str) else key), self._colon, value])

    def new_member(self, keys: Node, value: Node) -> Node:
        spellings = [
            sequence([quote, distinct(quoted(self.spellable(keys), quoting), _KEY_SYNTAX[quote])])
            for quote, quoting in _ANY_ESCAPE.items()
        ]
        return sequence([choice(spellings), self._colon, value])

    def object(self, members: Node, may_be_empty: bool) -> Node:
        filled = sequence([members, self.space])
        return call(sequence(["{", self.space, repeat(filled, 0 if may_be_empty else 1, 1), "}"]))

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return self._json.array(items, may_be_empty)

    def typed(self, kind: str, node: Node) -> Node:
        return with_python_constants(kind, node)


class Keywords(Notation):
    """The outermost object as `a=1, b="x"`, without the parentheses."""

    def __init__(self, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        self._values = PythonLiterals(max_whitespace, excludes)
        self.member_separator = self.item_separator = self._values.item_separator

    @property
    def inner(self) -> Notation:
        return self._values

    def spellable(self, text: Node) -> Node:
        return NOTHING

    def spellable_keys(self, keys: Node) -> Node:
        return self._values.spellable(intersection([keys, _ANY_KEYWORD]))

    def string(self, text: tuple[str, ...] | Node) -> Node:
        return NOTHING

    def member(self, key: str | Node, value: Node) -> Node:
        if isinstance(key, str):
            if not re.fullmatch(KEYWORD, key) or has_surrogate(key):
                raise GrammarError(f"this style cannot write the property name {key!r}; rename it")
            return sequence([self._values.spellable(literal(key)), "=", value])
        return sequence([call(self.spellable_keys(key)), "=", value])

    def new_member(self, keys: Node, value: Node) -> Node:
        key = distinct(sequence([self.spellable_keys(keys), "="]), _KEYWORD_SYNTAX)
        return sequence([key, value])

    def object(self, members: Node, may_be_empty: bool) -> Node:
        space = self._values.space
        return choice([sequence([space, members, space]), EMPTY if may_be_empty else NOTHING])

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return NOTHING

    def typed(self, kind: str, node: Node) -> Node:
        return node if kind == "object" else NOTHING
