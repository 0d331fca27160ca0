"""What a Lark text says: its definitions, and the leaves that their bodies may have."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from gramask._core import Node
from gramask.syntax.expression import Expression, Name

JSON_STARTS = '{["-0123456789tfn'


@dataclass(frozen=True, slots=True)
class Pattern(Expression):
    """A regular expression, or a literal with flags."""

    text: str
    flags: str
    is_literal: bool
    offset: int = field(compare=False)
    is_stop: bool = False  # the value of stop= or suffix=


@dataclass(frozen=True, slots=True)
class Range(Expression):
    first: str
    last: str


@dataclass(frozen=True, slots=True)
class Both(Expression):
    items: tuple[Expression, ...]
    offset: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Not(Expression):
    item: Expression
    offset: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Regular(Expression):
    """A part of a terminal that is a node already."""

    node: Node
    offset: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Bounded(Expression):
    """The body of a rule with `max_chars`, which is one terminal even if it names rules."""

    item: Expression
    min_chars: int
    max_chars: int
    offset: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Opaque(Expression):
    """A special token, `%json` or `%lark`: a unit like a terminal, but no regular language."""

    node: Node
    first_characters: str  # those that decide which ignored text may precede it
    offset: int = field(compare=False)
    beginnings: Node | None = None  # of a `%lark` grammar: the terminals that can come first


@dataclass(frozen=True, eq=False)
class Nested(Expression):
    """A `%lark` grammar, which has its own names and ignored text."""

    definitions: Definitions
    offset: int


@dataclass(frozen=True, slots=True)
class Declared(Expression):
    """The body of a name in `%declare`, which has no text."""

    name: Name


@dataclass(frozen=True, slots=True)
class Number(Expression):
    """The argument of a parametric rule."""

    value: int


@dataclass(frozen=True, slots=True)
class Instance(Expression):
    template: Name
    arguments: tuple[Expression, ...]


@dataclass(slots=True)
class Definition:
    name: Name
    body: Expression
    parameters: tuple[str, ...] = ()
    is_lexeme: bool = False  # a rule with options, whose body is one terminal
    is_lazy: bool = False
    stop: str = ""  # the text of stop=, if it is a literal
    ending: Expression | None = None  # the value of stop= or suffix=, with which the body ends
    max_tokens: int | None = None
    is_parametric: bool = False


class GrammarOptions(NamedTuple):
    """With llguidance's and XGrammar's defaults."""

    allow_initial_skip: bool = False
    ignore_once: bool = False


@dataclass(slots=True)
class Definitions:
    source: str
    by_name: dict[str, Definition] = field(default_factory=dict)
    ignored: list[tuple[Expression, int]] = field(default_factory=list)  # with its offset
    uses: list[Name] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    options: GrammarOptions | None = None  # None if nothing shows that it is not for Lark itself


def is_terminal(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()
