"""The arguments of a custom tool: one string, `input`, that follows a Lark grammar or a regex."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.node_list import BUILDERS, flatten, only, rebuild
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.schema.lark import lark
from gramask.schema.lower.notation import MAX_WHITESPACE
from gramask.syntax.dispatch import text_without
from gramask.syntax.regex import regex
from gramask.tools.notations import notation_of
from gramask.tools.styles import CDATA, COHERE_TAG, Braces, Elements, NestedElements, Style

INPUT = "input"
FRONT_ENDS: dict[str, Callable[[str], Grammar]] = {"lark": lark, "regex": regex}

InputGrammar: TypeAlias = tuple[str, str]  # a key of `FRONT_ENDS`, and the source
_Edge: TypeAlias = tuple[int, int, int]

# Each character has one spelling, so that intersections and complements keep their meaning.
_ESCAPE_LETTERS = dict(zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True))
_ESCAPES = str.maketrans({char: "\\" + letter for char, letter in _ESCAPE_LETTERS.items()})
_UNESCAPED = ((0x20, 0x21), (0x23, 0x5B), (0x5D, 0x10FFFF))


@memoised(64)
def input_grammar(syntax: str, source: str) -> Grammar:
    try:
        return FRONT_ENDS[syntax](source)
    except GrammarError as error:
        raise error.restated(str(error), pointer="/format/definition") from None


def input_node(source: InputGrammar, style: Style) -> tuple[Node, tuple[str, ...]]:
    """The arguments as a rule of their own, and the grammar's warnings."""
    grammar = input_grammar(*source)
    notation = notation_of(style, MAX_WHITESPACE, ())
    text = grammar.node
    if text.is_scoped:
        message = "a grammar with indentation (%declare) cannot be the input of a tool"
        raise GrammarError(message, pointer="/format/definition")
    string = notation.inner.string(text) if text.is_regular else _string(text, style)
    member = notation.member(INPUT, notation.inner.typed("string", string))
    if member.is_nothing:
        raise GrammarError("this format can write no text of its grammar", pointer="/format")
    return _core.call(notation.object(member, False)), grammar.warnings


def _string(text: Node, style: Style) -> Node:
    """What `Notation.string` gives for a regular node."""
    match style:
        case Braces(quote):
            return _core.sequence([_core.marker(quote), _raw(text, quote), _core.marker(quote)])
        case Elements(cdata=True):
            opener, closer = map(_core.marker, CDATA)
            return _core.sequence([opener, _raw(text, CDATA[1], style.closer), closer])
        case Elements():
            gap = "\n" * style.on_own_line
            return _core.sequence([gap, _raw(text, style.closer), gap])
        case NestedElements(prefix):
            return _raw(text, prefix or "<")
        case "cohere_xml":
            return _raw(text, f"</{COHERE_TAG}>")
    return _core.sequence(['"', _rebuilt(text, _ESCAPING), '"'])


def _rebuilt(text: Node, builders: dict[str, Callable[..., Any]]) -> Node:
    entries = flatten(text)
    compile_budget.spend(5 * len(entries))
    if any(entry[0] not in builders for entry in entries):
        message = "`%json` and special tokens cannot stand inside a JSON string"
        raise GrammarError(message, pointer="/format/definition")
    return _core.call(rebuild(entries, builders))


def _raw(text: Node, *closers: str) -> Node:
    """No terminal may hold a closer. One that several terminals spell leaves the call unsafe."""
    allowed, enclosing = text_without(closers), ("call", "group", "metered")

    def build(kind: str, parts: list[Any], *arguments: Any) -> Any:
        if kind in enclosing or not all(part.is_regular for part in parts):
            parts = [_core.intersection([p, allowed]) if p.is_regular else p for p in parts]
        return BUILDERS[kind](parts, *arguments)

    joining = ("sequence", "choice", *enclosing)
    return _rebuilt(text, BUILDERS | {kind: partial(build, kind) for kind in joining})


def _escaped_literal(text: str) -> Node:
    escaped = text.translate(_ESCAPES)
    return _core.NOTHING if any(char < " " for char in escaped) else _core.literal(escaped)


def _escaped_automaton(edges: Sequence[Sequence[_Edge]], finals: Sequence[int]) -> Node:
    """State `count + s` follows a backslash in state `s`."""
    count = len(edges)
    bare: list[list[_Edge]] = []
    escapes: list[list[_Edge]] = []
    for state, moves in enumerate(edges):
        kept = [
            (max(first, low), min(last, high), target)
            for first, last, target in moves
            for low, high in _UNESCAPED
            if first <= high and low <= last
        ]
        bare.append(sorted([*kept, (0x5C, 0x5C, count + state)]))
        escapes.append(
            sorted(
                (ord(letter), ord(letter), target)
                for first, last, target in moves
                for char, letter in _ESCAPE_LETTERS.items()
                if first <= ord(char) <= last
            )
        )
    return _core.automaton(bare + escapes, finals)


def _escaped_chars(ranges: Sequence[tuple[int, int]]) -> Node:
    return _escaped_automaton([[(first, last, 1) for first, last in ranges], []], [1])


def _escaped_complement(part: Node) -> Node:
    return _core.intersection(
        [_core.complement(part), _core.repeat(_escaped_chars([(0, 0x10FFFF)]))]
    )


_STRUCTURE = ("empty", "nothing", "sequence", "choice", "repeat", "intersection", "lookahead")
_RULES = ("call", "ref", "group", "rule", "metered")
_ESCAPING: dict[str, Callable[..., Any]] = {
    **{kind: BUILDERS[kind] for kind in (*_STRUCTURE, *_RULES)},
    "literal": lambda parts, text: _escaped_literal(text),
    "words": lambda parts, texts: _core.choice(list(map(_escaped_literal, texts))),
    "chars": lambda parts, ranges: _escaped_chars(ranges),
    "automaton": lambda parts, edges, finals: _escaped_automaton(edges, finals),
    "complement": lambda parts: _escaped_complement(only(parts)),
}
