"""The nodes that examples are read into. Later passes annotate and regroup them in place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

EDGE = ""  # what lies beyond either end of a statement


class TokenKind(Enum):
    WORD = auto()
    NUMBER = auto()
    STRING = auto()
    SYMBOL = auto()
    OPTION = auto()  # `--force`, where the examples are command lines
    TEXT = auto()  # any other argument there that is no word


class Role(Enum):
    LITERAL = auto()  # a keyword, a constant, or a name that no example declares
    OPEN = auto()  # any word may stand here, and nothing refers to it
    DECLARATION = auto()
    REFERENCE = auto()
    FORWARD = auto()  # a reference that may come before its declaration
    MEMBER = auto()  # a reference to a member of the name before it
    COMMAND = auto()  # a listed name whose members are the options of its statement
    OPTION = auto()  # one of those members


@dataclass(eq=False, slots=True)
class Token:
    kind: TokenKind
    text: str
    start: int
    gap: str  # the white space and comments before it
    example: int
    role: Role = Role.LITERAL
    sort: str = ""
    is_key: bool = False  # the `size` of `size=3`
    is_accessed: bool = False  # follows an accessor, as the `b` of `a.b` does
    is_subcommand: bool = False
    is_inner: bool = False  # a declaration that ends with its statement
    is_typed: bool = False  # a declaration that takes the members of the name before it
    target: Token | None = None  # the declaration that a reference names
    spacing: frozenset[str] = frozenset()  # the gaps that may stand before it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_literal_word(self) -> bool:
        return self.kind is TokenKind.WORD and self.role is Role.LITERAL


@dataclass(eq=False, slots=True)
class Group:
    opener: Token
    items: list[Item]
    closer: Token
    declares: bool = False  # a declaration is within it


@dataclass(eq=False, slots=True)
class Block:
    """Statements between braces, or, with no opener, indented ones or a whole example."""

    opener: Token | None
    statements: list[Statement]
    closer: Token | None
    separators: list[Token] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Statement:
    items: list[Item]
    head: str = ""  # its first word, if that is a keyword


class PhraseForm(Enum):
    OPERAND = auto()  # a base, then suffixes
    MEMBER = auto()  # an accessor and a word: a suffix
    UNARY = auto()  # a prefix operator or a cast, and a term
    CHAIN = auto()  # terms with operators between them
    KEYED = auto()  # a key, a symbol and a value
    TYPED = auto()  # a type and a declaration


@dataclass(eq=False, slots=True)
class Phrase:
    form: PhraseForm
    items: list[Item]


@dataclass(eq=False, slots=True)
class Repetition:
    """A stretch of a statement that repeats."""

    rounds: list[list[Item]]
    separators: list[Token]
    unit: tuple[str, ...]


Item: TypeAlias = Token | Group | Block | Phrase | Repetition
Row: TypeAlias = list[Item]


def is_symbol(item: Item | None, *texts: str) -> bool:
    return isinstance(item, Token) and item.kind is TokenKind.SYMBOL and item.text in texts


def spelling(item: Item | None, side: int = 0) -> str:
    """The text with which an item begins, or for `side` -1 ends."""
    if isinstance(item, Token):
        return (
            item.text if item.kind in (TokenKind.WORD, TokenKind.SYMBOL, TokenKind.OPTION) else "0"
        )
    if isinstance(item, Group):
        return (item.closer if side else item.opener).text
    return EDGE if item is None else "{}"


def is_word(item: Item | None) -> bool:
    return isinstance(item, Token) and item.kind is TokenKind.WORD


def tokens(items: Iterable[Item], blocks: bool = True) -> list[Token]:
    """The tokens in the order of the text, less separators; those in blocks only if asked."""
    found: list[Token] = []
    _collect(items, blocks, found)
    return found


def _collect(items: Iterable[Item], blocks: bool, found: list[Token]) -> None:
    for item in items:
        if isinstance(item, Token):
            found.append(item)
        elif isinstance(item, Phrase):
            _collect(item.items, blocks, found)
        elif isinstance(item, Group):
            _collect([item.opener, *item.items, item.closer], blocks, found)
        elif isinstance(item, Repetition):
            _collect([x for each in item.rounds for x in each], blocks, found)
        elif blocks:
            inner = [x for statement in item.statements for x in statement.items]
            _collect(filter(None, [item.opener, *inner, item.closer]), blocks, found)


def first_token(item: Item) -> Token:
    while not isinstance(item, Token):
        if isinstance(item, Phrase):
            item = item.items[0]
        elif isinstance(item, Repetition):
            item = item.rounds[0][0]
        elif item.opener is not None:
            item = item.opener
        elif isinstance(item, Block):
            item = item.statements[0].items[0]
    return item


def blocks_of(statement: Statement) -> list[Block]:
    return [item for item in statement.items if isinstance(item, Block)]


def statements(block: Block) -> Iterator[Statement]:
    """Those of the block and of the blocks within it, outer ones first."""
    for statement in block.statements:
        yield statement
        for inner in blocks_of(statement):
            yield from statements(inner)


def rows(items: list[Item], bracket: str = "") -> Iterator[tuple[list[Item], str]]:
    """`items` and the contents of every group in them, each with its opening bracket."""
    yield items, bracket
    for item in items:
        if isinstance(item, Group):
            yield from rows(item.items, item.opener.text)


def split(items: list[Item], separator: str) -> tuple[list[list[Item]], list[Token]]:
    pieces: list[list[Item]] = [[]]
    separators: list[Token] = []
    for item in items:
        if isinstance(item, Token) and is_symbol(item, separator):
            pieces.append([])
            separators.append(item)
        else:
            pieces[-1].append(item)
    return pieces, separators
