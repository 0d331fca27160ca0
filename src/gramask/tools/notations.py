"""The `Notation` of each style of arguments, by which the schema compiler writes values in it."""

from __future__ import annotations

import re
from collections.abc import Collection

from gramask._core import (
    ANY_CHAR,
    ANY_TEXT,
    EMPTY,
    NOTHING,
    Node,
    ValueSyntax,
    call,
    chars,
    choice,
    complement,
    distinct,
    intersection,
    marker,
    repeat,
    sequence,
    words,
)
from gramask._util.tenancy import interned, memoised
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.schema import Notation, json_notation
from gramask.schema.lower.notation import ItemSyntaxes
from gramask.syntax.dispatch import text_without
from gramask.tools.python_notation import Keywords, PythonLiterals, with_python_constants
from gramask.tools.styles import (
    BLANKS,
    CDATA,
    COHERE_TAG,
    Braces,
    Elements,
    NestedElements,
    Style,
    cohere_label,
    in_attribute,
    in_cohere_attribute,
)

AS_STRING, AS_JSON, AS_EITHER = "s", "j", "?"

_BLANK = words([" ", "\t", "\n", "\r"])
_MARKUP_CHAR = choice([chars([(0, 0x20)]), words(list('<>"&:,/{}[]'))])
_PLAIN_KEY = repeat(intersection([ANY_CHAR, complement(_MARKUP_CHAR)]), 1)
_NO_BREAK_FIRST = complement(sequence(["\n", ANY_TEXT]))
_NO_BREAK_LAST = complement(sequence([ANY_TEXT, "\n"]))

# All of a text after any separator: raw strings and keys have one spelling.
_VERBATIM = ValueSyntax(blanks=BLANKS, separators=",", verbatim=True)
# A null, boolean or number, with any tags around it.
_SCALAR = {
    numbers: ValueSyntax(blanks=BLANKS, separators=",", skipped="<>[]", numbers=numbers)
    for numbers in ("double", "decimal")
}
_BARE_KEY = ValueSyntax(blanks=BLANKS, skipped=":")


@memoised(64)
@interned
def notation_of(style: Style, max_whitespace: int, excludes: tuple[str, ...]) -> Notation:
    match style:
        case "json":
            return json_notation(max_whitespace, excludes=excludes)
        case "python":
            return Keywords(max_whitespace, excludes)
        case "python_dict":
            return PythonLiterals(max_whitespace, excludes)
        case "cohere_xml":
            return _OutermostObject(_Cohere(max_whitespace, excludes))
        case Braces():
            return _Braces(style.quote, max_whitespace, excludes)
        case NestedElements():
            return _OutermostObject(_Nested(style.prefix, max_whitespace, excludes))
        case Elements():
            return _OutermostObject(_Flat(style, max_whitespace, excludes))


@memoised(64)
@interned
def bare_notation(style: Elements, max_whitespace: int, excludes: tuple[str, ...]) -> Notation:
    """One string with no element around it."""
    return _Bare(style.closer, max_whitespace, excludes)


@memoised(64)
@interned
def tagged_notation(style: Elements, max_whitespace: int, excludes: tuple[str, ...]) -> Notation:
    """Each value follows a tag that says how it is to be read."""
    return _OutermostObject(_Tagged(style, max_whitespace, excludes))


class _Raw(Notation):
    """Strings and keys stand unescaped, so they cannot hold the marker that ends a string."""

    def __init__(self, closer: str, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        self._allowed = text_without([closer, *excludes])
        self.space = call(repeat(_BLANK, 0, max_whitespace))
        self.member_separator = self.item_separator = self.space

    def _text(self, text: tuple[str, ...] | Node) -> Node:
        if isinstance(text, tuple):
            return words(
                [word for word in text if not has_surrogate(word) and self._allowed.matches(word)]
            )
        return self.spellable(text)

    def spellable(self, text: Node) -> Node:
        return intersection([text, self._allowed])

    def plain_keys(self, keys: Node) -> Node:
        return intersection([keys, _PLAIN_KEY, self._allowed])

    def spellable_keys(self, keys: Node) -> Node:
        return self.plain_keys(keys)

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes | None:
        if "array" in kinds or "object" in kinds:
            return None  # a raw string inside one may hold any bracket
        return ItemSyntaxes(_VERBATIM, _SCALAR[numbers])

    def _key(self, key: str | Node, spellable: str) -> Node:
        """`spellable` is a regex of the declared names that a parser could read back."""
        if not isinstance(key, str):
            return call(self.plain_keys(key))
        if not re.fullmatch(spellable, key):
            raise GrammarError(f"this style cannot write the property name {key!r}; rename it")
        return self._text((key,))

    def _new_key(self, keys: Node, terminator: Node | str, syntax: ValueSyntax = _VERBATIM) -> Node:
        """Without its terminator, the part could end after each letter."""
        return distinct(sequence([self.plain_keys(keys), terminator]), syntax)

    def spaced(self, elements: Node, may_be_empty: bool) -> Node:
        filled = sequence([elements, self.space])
        return sequence([self.space, repeat(filled, 0, 1) if may_be_empty else filled])


class _Xml(_Raw):
    """Elements within elements."""

    def argument(self, key: str | Node, value: Node) -> Node:
        """One member of the outermost object."""
        return self.member(key, value)

    def new_argument(self, keys: Node, value: Node) -> Node:
        return self.new_member(keys, value)

    def new_member(self, keys: Node, value: Node) -> Node:
        """For a style that has no extra keys."""
        return self.member(keys, value)

    def string(self, text: tuple[str, ...] | Node) -> Node:
        return self._text(text)

    def object(self, members: Node, may_be_empty: bool) -> Node:
        return self.spaced(members, may_be_empty)

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return self.spaced(items, may_be_empty)


class _Bare(_Xml):
    """One string, and so no member."""

    def member(self, key: str | Node, value: Node) -> Node:
        return NOTHING


class _OutermostObject(Notation):
    """The outermost object of an XML style: its elements, with nothing around them."""

    def __init__(self, values: _Xml) -> None:
        self._values = values
        self.member_separator = self.item_separator = values.space

    @property
    def inner(self) -> Notation:
        return self._values

    def string(self, text: tuple[str, ...] | Node) -> Node:
        return NOTHING

    def member(self, key: str | Node, value: Node) -> Node:
        return self._values.argument(key, value)

    def new_member(self, keys: Node, value: Node) -> Node:
        return self._values.new_argument(keys, value)

    def spellable(self, text: Node) -> Node:
        return NOTHING

    def spellable_keys(self, keys: Node) -> Node:
        return self._values.plain_keys(keys)

    def object(self, members: Node, may_be_empty: bool) -> Node:
        return self._values.spaced(members, may_be_empty)

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return NOTHING

    def typed(self, kind: str, node: Node) -> Node:
        return node if kind == "object" else NOTHING


class _Flat(_Xml):
    """An element from its type label on. All but a string is written as JSON."""

    def __init__(self, style: Elements, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        super().__init__(style.closer, max_whitespace, excludes)
        self._style = style
        excludes = (style.closer, *excludes)
        self._json = notation_of(
            "python_dict" if style.python_literals else "json", max_whitespace, excludes
        )
        self.member_separator = self._json.member_separator
        self.item_separator = self._json.item_separator

    @property
    def inner(self) -> Notation:
        return self._json

    def argument(self, key: str | Node, value: Node) -> Node:
        style = self._style
        if style.escapes_keys and isinstance(key, str):
            key = in_attribute(key)
        name = self._key(key, rf"((?!{re.escape(style.after_key[0])}).)*")
        gap = self.space if style.spaced else EMPTY
        return sequence([marker(style.before_key), name, marker(style.after_key), gap, value])

    def new_argument(self, keys: Node, value: Node) -> Node:
        style = self._style
        key = self._new_key(keys, marker(style.after_key))
        return sequence(
            [marker(style.before_key), key, self.space if style.spaced else EMPTY, value]
        )

    def string(self, text: tuple[str, ...] | Node) -> Node:
        if self._style.cdata:
            opener, closer = CDATA
            value = self._text(text)
            bare = intersection([value, complement(sequence([opener, ANY_TEXT]))])
            inside = intersection([value, text_without([closer])])
            return choice([bare, sequence([marker(opener), inside, marker(closer)])])
        if not self._style.on_own_line or text == ANY_TEXT:
            return self._text(text)
        # A parser drops one line break on each side, so a value with its own needs a second.
        value = self._text(text)
        if isinstance(text, tuple) and not any("\n" in word for word in text):
            return sequence([repeat("\n", 0, 1), value, repeat("\n", 0, 1)])
        opened = choice([sequence(["\n", value]), intersection([value, _NO_BREAK_FIRST])])
        return choice([sequence([opened, "\n"]), intersection([opened, _NO_BREAK_LAST])])

    def member(self, key: str | Node, value: Node) -> Node:
        return self._json.member(key, value)

    def new_member(self, keys: Node, value: Node) -> Node:
        return self._json.new_member(keys, value)

    def spellable_keys(self, keys: Node) -> Node:
        return self._json.spellable_keys(keys)

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes | None:
        return self._json.item_syntaxes(kinds, numbers)

    def object(self, members: Node, may_be_empty: bool) -> Node:
        return self._json.object(members, may_be_empty)

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return self._json.array(items, may_be_empty)

    def typed(self, kind: str, node: Node) -> Node:
        style = self._style
        if style.python_constants:
            node = with_python_constants(kind, node)
        if kind != "string":
            node = sequence([self.space, node, self.space])
        opener = marker(dict(style.labels).get(kind, "") + style.before_value)
        return sequence([opener, call(sequence([node, marker(style.closer)]))])


class _Tagged(_Flat):
    """No model writes this. A reader asks it which types the schema leaves for a raw text."""

    def typed(self, kind: str, node: Node) -> Node:
        tags = words([AS_STRING if kind == "string" else AS_JSON, AS_EITHER])
        return sequence([tags, super().typed(kind, node)])


class _Cohere(_Xml):
    """An element from its type label on. Objects and arrays hold elements in turn."""

    closer = f"</{COHERE_TAG}>"

    def __init__(self, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        super().__init__(self.closer, max_whitespace, excludes)
        self.item_separator = EMPTY

    def member(self, key: str | Node, value: Node) -> Node:
        if isinstance(key, str):
            key = in_cohere_attribute(key)
        return sequence([marker(f'<{COHERE_TAG} name="'), self._key(key, "(?s).*"), '"', value])

    def new_member(self, keys: Node, value: Node) -> Node:
        return sequence([marker(f'<{COHERE_TAG} name="'), self._new_key(keys, '"'), value])

    def item(self, value: Node) -> Node:
        return sequence([marker(f"<{COHERE_TAG}"), value])

    def typed(self, kind: str, node: Node) -> Node:
        label = cohere_label(kind)
        if label == "json":
            node = sequence([self.space, node, self.space])
        return sequence([marker(f' type="{label}">'), call(sequence([node, marker(self.closer)]))])


class _Nested(_Xml):
    """Nested elements, each named after its key."""

    def __init__(self, prefix: str, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        super().__init__(prefix or "<", max_whitespace, excludes)
        self._opener, self._closer = marker(prefix + "<"), marker(prefix + "</")

    def string(self, text: tuple[str, ...] | Node) -> Node:
        return call(self._text(text))

    def member(self, key: str | Node, value: Node) -> Node:
        if not isinstance(key, str):
            raise GrammarError(
                "this style repeats each key in a closing tag, so all keys must be declared; "
                "give every value a type, and every object its properties"
            )
        name = self._key(key, "[^/>][^>]*")
        return sequence([self._opener, name, ">", value, self._closer, name, ">"])

    def item(self, value: Node) -> Node:
        return self.member("item", value)

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes | None:
        """Nothing marks a string, so `null` and `1` must be read alike as one and otherwise."""
        syntaxes = super().item_syntaxes(kinds, numbers)
        if syntaxes is None or "string" not in kinds:
            return syntaxes
        return None if "number" in kinds else ItemSyntaxes(_VERBATIM, _VERBATIM)

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return repeat(self.spaced(items, False), 0 if may_be_empty else 1, 1)


class _Braces(_Raw):
    def __init__(self, quote: str, max_whitespace: int, excludes: tuple[str, ...]) -> None:
        super().__init__(quote, max_whitespace, excludes)
        self._quote = marker(quote)
        self.member_separator = self.item_separator = call(sequence([self.space, ",", self.space]))

    def string(self, text: tuple[str, ...] | Node) -> Node:
        return sequence([self._quote, call(sequence([self._text(text), self._quote]))])

    def member(self, key: str | Node, value: Node) -> Node:
        name = self._key(key, r"(?![ \t\r\n])[^:,{}\[\]<]+(?<![ \t\r\n])")
        return sequence([name, self.space, ":", self.space, value])

    def new_member(self, keys: Node, value: Node) -> Node:
        key = self._new_key(keys, sequence([self.space, ":"]), _BARE_KEY)
        return sequence([key, self.space, value])

    def object(self, members: Node, may_be_empty: bool) -> Node:
        return call(sequence(["{", self.spaced(members, may_be_empty), "}"]))

    def array(self, items: Node, may_be_empty: bool) -> Node:
        return call(sequence(["[", self.spaced(items, may_be_empty), "]"]))
