"""A hole is a place at which statements of one kind differ. Its pattern depends on this state.

A hole takes only the constructions seen there if another example is unlikely to bring a new one.
Otherwise its items join a pool, whose rule all such holes share.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from gramask.induce.corpus import Corpus
from gramask.induce.generalize import literals
from gramask.induce.generalize.layout import ExampleLayout
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.names import declaration, reference
from gramask.induce.generalize.patterns import Verbatim, words
from gramask.induce.parse.tree import (
    Item,
    Role,
    Token,
    first_token,
)
from gramask.syntax.expression import Expression


@dataclass
class Shared:
    """What the holes of all fragments have in common."""

    pools: dict[str, dict[Item, None]] = field(default_factory=lambda: defaultdict(dict))
    slots: dict[Token, frozenset[str]] = field(default_factory=dict)  # the sorts of each reference


@dataclass(frozen=True)
class Holes:
    """The holes of one fragment or pool."""

    corpus: Corpus
    layout: ExampleLayout
    shared: Shared
    block: Expression
    level: Level = Level.GENERAL
    is_nested: bool = False  # within brackets
    is_pooled: bool = False

    @property
    def is_general(self) -> bool:
        return self.level is Level.GENERAL

    def gap(self, before: Iterable[Item]) -> Expression:
        return self.layout.gap(map(first_token, before))

    def pool(self, name: str, items: Iterable[Item]) -> Expression:
        self.shared.pools[name].update(dict.fromkeys(items))
        return Verbatim(name)

    def tokens(self, found: list[Token]) -> Expression:
        """For tokens of one role."""
        first = found[0]
        if first.role is Role.DECLARATION:
            return declaration(first, self.corpus.scoping)
        if first.role is Role.OPEN and self.level < Level.PINNED:
            return literals.word(found, self.corpus.lexer.hyphens)
        if first.role in (Role.LITERAL, Role.OPEN):
            return words(token.text for token in found)
        return reference(found, self.shared.slots)
