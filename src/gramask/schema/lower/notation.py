"""How values are spelled. The lowering knows structure only; all punctuation is here."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple, TypeAlias

from gramask._core import (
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
    literal,
    quoted,
    repeat,
    sequence,
    words,
)
from gramask._util.compile_budget import free
from gramask._util.tenancy import interned, memoised
from gramask.errors import GrammarError
from gramask.schema.escapes import ESCAPE_LETTERS, escaped, quoting, unspellable
from gramask.schema.value_syntax import JSON_ITEM, JSON_KEY

MAX_WHITESPACE = 100
# Indentation grows with depth, which no finite grammar follows for ever.
_MAX_INDENTED_DEPTH = 24
_BLANKS = " \t\n\r"

# Builds a recursive text, given how to spell its regular pieces.
Nested: TypeAlias = Callable[[Callable[[Node], Node]], Node]


class ItemSyntaxes(NamedTuple):
    """Each reads an item, with or without the separator before it."""

    strings: ValueSyntax
    others: ValueSyntax


class Notation(ABC):
    """A way to write JSON values. Instances key caches by identity, so reuse them.

    Any method may return `NOTHING` for what it cannot spell. Values passed in may hold a `ref`.
    """

    member_separator: Node | str
    item_separator: Node | str
    needs_unique_keys = False  # whatever the options say

    @property
    def inner(self) -> Notation:
        """The notation of member values and array items. The chain must end in a cycle."""
        return self

    @property
    def with_unique_keys(self) -> Notation:
        """The same for values that are compared, where a repeated key would hide a repeat."""
        return self

    @property
    def for_comparison(self) -> Notation:
        """The spellings of it that `item_syntaxes` can read."""
        return self

    def spellable(self, text: Node) -> Node:
        """The texts of a regular node that may be a string."""
        return text

    def spellable_keys(self, keys: Node) -> Node:
        """The texts of a regular node that may be an extra key."""
        return self.spellable(keys)

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes | None:
        """How to compare items of these kinds; None if no `ValueSyntax` can read them."""
        return None

    @abstractmethod
    def string(self, text: tuple[str, ...] | Node) -> Node:
        """A string value: one of some constants, or any text of a regular node."""

    def nested_string(self, text: Nested, subset: Node) -> Node:
        """A string value of a recursive text, or failing that of a regular subset."""
        return self.string(subset)

    @abstractmethod
    def member(self, key: str | Node, value: Node) -> Node:
        """One member, never nullable. `key` is a declared name or a regular node of extra keys."""

    def declared_members(self, names: list[str], values: list[Node]) -> list[Node]:
        """The `member` of each name."""
        return list(map(self.member, names, values))

    @abstractmethod
    def new_member(self, keys: Node, value: Node) -> Node:
        """A member with one of `keys`, as a distinct part. Its list needs a `distinct_scope`."""

    def item(self, value: Node) -> Node:
        """One array item, never nullable."""
        return value

    @abstractmethod
    def object(self, members: Node, may_be_empty: bool) -> Node:
        """An object, given its separated list of one or more members, which may be `NOTHING`."""

    @abstractmethod
    def array(self, items: Node, may_be_empty: bool) -> Node:
        """An array, given its separated list of one or more items, which may be `NOTHING`."""

    def typed(self, kind: str, node: Node) -> Node:
        """The last step for a null, boolean, number, string, array or object, as `kind` says."""
        return node


_needs_no_escape = re.compile(r"[ !#-\[\]-~]*").fullmatch


def white_space(longest: int | None) -> Node:
    return repeat(chars([(ord(c), ord(c)) for c in _BLANKS]), 0, longest)


class Spelling(NamedTuple):
    """What a schema may choose about its JSON. A fixed layout overrides the first three."""

    blank: Node | None = None  # between any two tokens; None for white space up to the bound
    comma: Node | str = ","
    colon: Node | str = ":"
    escapes: str = ESCAPE_LETTERS
    needs_unique_keys: bool = False


class JsonNotation(Notation):
    """JSON itself; get one from `json_notation`.

    A key's opening quote belongs to the brace or comma before it. Those are calls shared by all
    schemas, so a token such as `{"` or `, "` is judged once for all of them.
    """

    def __init__(
        self,
        max_whitespace: int,
        indent: str | None,
        separators: tuple[str, str] | None,
        excludes: tuple[str, ...],
        spelling: Spelling,
        depth: int = 0,
    ) -> None:
        self._layout = max_whitespace, indent, separators, excludes
        self._spelling, self._depth = spelling, depth
        self.needs_unique_keys = spelling.needs_unique_keys
        self.any_escape = quoting(spelling.escapes, False)
        self._needed_escapes = quoting(spelling.escapes, True)
        self._allowed = None
        excludes = (*excludes, *unspellable(spelling.escapes))
        if excludes:
            self._allowed = complement(sequence([ANY_TEXT, words(excludes), ANY_TEXT]))

        if indent is None and separators is None:
            blank = white_space(max_whitespace) if spelling.blank is None else spelling.blank
            first = last = hollow = blank
            comma, colon = (
                sequence([blank, mark, blank]) for mark in (spelling.comma, spelling.colon)
            )
        else:
            between, after_key = separators or (",", ": ")
            first = last = hollow = EMPTY
            if indent is not None:
                first, last = (literal("\n" + indent * level) for level in (depth + 1, depth))
            comma, colon = sequence([between, first]), literal(after_key)

        self.item_separator = call(comma)
        self.member_separator = call(sequence([comma, '"']))
        self._colon = call(colon)
        self._open_object = call(sequence(["{", first, '"']))
        self._close_object = call(sequence([last, "}"]))
        self._empty_object = call(sequence(["{", hollow, "}"]))
        self._open_array = call(sequence(["[", first]))
        self._close_array = call(sequence([last, "]"]))
        self._empty_array = call(sequence(["[", hollow, "]"]))

    @cached_property
    @free
    def inner(self) -> JsonNotation:
        max_whitespace, indent, _, excludes = self._layout
        if indent is None:
            return self
        if self._depth == _MAX_INDENTED_DEPTH:
            return json_notation(max_whitespace, excludes=excludes, spelling=self._spelling)
        return JsonNotation(*self._layout, self._spelling, self._depth + 1)

    def spelled(self, spelling: Spelling) -> JsonNotation:
        return json_notation(*self._layout, spelling)

    @cached_property
    @free
    def with_unique_keys(self) -> JsonNotation:
        if self.needs_unique_keys:
            return self
        spelling = self._spelling._replace(needs_unique_keys=True)
        return JsonNotation(*self._layout, spelling, self._depth)

    def spellable(self, text: Node) -> Node:
        return text if self._allowed is None else intersection([text, self._allowed])

    def item_syntaxes(self, kinds: Collection[str], numbers: str) -> ItemSyntaxes:
        return ItemSyntaxes(JSON_ITEM[numbers], JSON_ITEM[numbers])

    def string(self, text: tuple[str, ...] | Node) -> Node:
        if not isinstance(text, tuple):
            return sequence(['"', self._closed_text(text)])
        if self._allowed is not None:
            text = tuple(filter(self._allowed.matches, text))
        if _needs_no_escape("".join(text)):
            return sequence(['"', words(text), '"'])
        return sequence(['"', call(quoted(words(text), self._needed_escapes))])

    def nested_string(self, text: Nested, subset: Node) -> Node:
        if self._allowed is not None or self._spelling.escapes != ESCAPE_LETTERS:
            return self.string(subset)
        return sequence(['"', call(sequence([text(escaped), '"']))])

    def member(self, key: str | Node, value: Node) -> Node:
        if not isinstance(key, str):
            return sequence([self._closed_text(key), self._after_key(value)])
        if self._allowed is not None and not self._allowed.matches(key):
            return NOTHING
        if _needs_no_escape(key):
            return sequence([key + '"', self._after_key(value)])
        return sequence([call(quoted(literal(key), self._needed_escapes)), self._after_key(value)])

    def declared_members(self, names: list[str], values: list[Node]) -> list[Node]:
        if self._allowed is not None or not _needs_no_escape("".join(names)):
            return super().declared_members(names, values)
        after_key = self._after_key
        return [sequence([name + '"', after_key(values[at])]) for at, name in enumerate(names)]

    def object(self, members: Node, may_be_empty: bool) -> Node:
        filled = sequence([self._open_object, members, self._close_object])
        return call(choice([filled, self._empty_object]) if may_be_empty else filled)

    def array(self, items: Node, may_be_empty: bool) -> Node:
        filled = sequence([self._open_array, items, self._close_array])
        return call(choice([filled, self._empty_array]) if may_be_empty else filled)

    def new_member(self, keys: Node, value: Node) -> Node:
        key = distinct(quoted(self.spellable(keys), self.any_escape), JSON_KEY)
        return sequence([key, self._after_key(value)])

    def _after_key(self, value: Node) -> Node:
        """A rule, so that all members with one kind of value share their steps."""
        return call(sequence([self._colon, value]))

    def _closed_text(self, text: Node) -> Node:
        return call(quoted(self.spellable(text), self.any_escape))


_ANY_SPELLING = Spelling()


@memoised(64, typed=True)
@interned
def json_notation(
    max_whitespace: int = MAX_WHITESPACE,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    excludes: tuple[str, ...] = (),
    spelling: Spelling = _ANY_SPELLING,
) -> JsonNotation:
    """JSON with any white space up to a bound, or laid out as `json.dumps` would.

    No string or key, once decoded, contains one of `excludes`.
    """
    if type(max_whitespace) is not int or not 0 <= max_whitespace < 2**31:
        raise GrammarError(f"max_whitespace must be a count of 0 or more, not {max_whitespace!r}")
    if type(indent) is int and 0 <= indent <= MAX_WHITESPACE:
        indent = " " * indent
    if not (indent is None or (isinstance(indent, str) and not indent.strip(_BLANKS))):
        raise GrammarError(f"indent must be a number of spaces or white space, not {indent!r}")
    if separators is not None:
        marks = [s.strip(_BLANKS) if isinstance(s, str) else s for s in separators]
        if marks != [",", ":"]:
            raise GrammarError(f'separators must be a pair like (",", ": "), not {separators!r}')
    return JsonNotation(max_whitespace, indent, separators, excludes, spelling)
