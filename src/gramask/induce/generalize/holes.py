"""Turns the items that filled a hole into what the hole takes.

A hole keeps to the constructions that it saw if another example is unlikely to bring a new one.
Otherwise its items join a pool, whose rule all such holes share.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from gramask.induce.bind.sorts import VARIABLE
from gramask.induce.corpus import Corpus
from gramask.induce.generalize import groups, literals, operands, values
from gramask.induce.generalize.alignment import Aligner, grouped
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.names import declaration, reference
from gramask.induce.generalize.patterns import (
    EMPTY,
    Pattern,
    Source,
    choice,
    named,
    plus,
    sequence,
    star,
    words,
)
from gramask.induce.generalize.repeats import fold
from gramask.induce.parse.shapes import key, keys, shape
from gramask.induce.parse.tree import (
    Block,
    Form,
    Group,
    Item,
    Phrase,
    Role,
    Row,
    Run,
    Token,
    first_token,
)


@dataclass
class Shared:
    """What the holes of all fragments have in common."""

    pools: dict[str, dict[Item, None]] = field(default_factory=lambda: defaultdict(dict))
    slots: dict[Token, frozenset[str]] = field(default_factory=dict)  # the sorts of each reference


@dataclass(frozen=True)
class Holes:
    """The holes of one fragment or pool."""

    corpus: Corpus
    shared: Shared
    block: Pattern
    level: Level = Level.GENERAL
    is_nested: bool = False  # within brackets
    is_pooled: bool = False

    @property
    def is_general(self) -> bool:
        return self.level is Level.GENERAL

    def gap(self, before: Iterable[Item]) -> Pattern:
        return self.corpus.layout.gap(map(first_token, before))

    def rows(self, rows: Sequence[Row], leads: bool = True, folds: bool = True) -> Pattern:
        aligner = Aligner(self.corpus.layout, self._column, not self.corpus.is_varied)
        if self.is_general:
            return aligner.align(fold(rows) if folds else rows, leads)
        alike = grouped(rows, lambda row: (keys(row), tuple(map(shape, row))))
        return choice(aligner.align(each, leads) for each in alike)

    def pool(self, name: str, items: Iterable[Item]) -> Pattern:
        self.shared.pools[name].update(dict.fromkeys(items))
        return Source(name)

    def pool_rules(self) -> dict[str, Pattern]:
        """A pool's rule may add to pools, so go on until none has grown."""
        inner = replace(self, is_nested=True, is_pooled=True)
        pools, seen = self.shared.pools, Counter[str]()
        while True:
            # Finding what joins the pools takes only their new items.
            while grown := [name for name, items in pools.items() if seen[name] < len(items)]:
                for name in grown:
                    new, seen[name] = list(pools[name])[seen[name] :], len(pools[name])
                    inner._pool_rule(name, new)
            rules = {name: inner._pool_rule(name, list(pools[name])) for name in list(pools)}
            if all(seen[name] == len(items) for name, items in pools.items()):
                return rules

    def _pool_rule(self, name: str, items: list[Item]) -> Pattern:
        if isinstance(items[0], Group):
            return groups.as_list(self, cast(list[Group], items))
        rule = {"typed": Holes._typed, "term": values.term_rule, "value": values.value_rule}[name]
        return rule(self, cast(list[Phrase], items))

    def tokens(self, found: list[Token]) -> Pattern:
        """For tokens of one role."""
        first = found[0]
        if first.role is Role.DECLARATION:
            return declaration(first, self.corpus.scoping)
        if first.role is Role.OPEN and self.level < Level.PINNED:
            return literals.word(found, self.corpus.lexer.hyphens)
        if first.role in (Role.LITERAL, Role.OPEN):
            return words(token.text for token in found)
        return reference(found, self.shared.slots)

    def _column(self, items: list[Item], leads: bool) -> Pattern:
        first = items[0]
        if isinstance(first, Token):
            return self.tokens(cast(list[Token], items))
        if isinstance(first, Group):
            return groups.pattern(self, cast(list[Group], items), is_suffix=True)
        if isinstance(first, Block):
            return self.block
        if isinstance(first, Run):
            return self._runs(cast(list[Run], items))
        phrases = cast(list[Phrase], items)
        is_variable = first.form is Form.TYPED and first_token(first.items[1]).sort == VARIABLE
        if is_variable and self.is_general:
            self.pool("typed", phrases)
            return Source("typed", declares=True, is_inner=first_token(first.items[1]).is_inner)
        if first.form is Form.TYPED:
            return self._typed(phrases)
        plain = [phrase for phrase in phrases if phrase.form is not Form.KEYED]
        keyed = self._keyed([phrase for phrase in phrases if phrase.form is Form.KEYED])
        return choice([values.pattern(self, plain, is_head=leads and not self.is_nested), keyed])

    def _runs(self, runs: list[Run]) -> Pattern:
        one = named("item", self.rows([each for run in runs for each in run.rounds], folds=False))
        later = [each[0] for run in runs for each in run.rounds[1:]]
        if not later:
            return one
        between = self.gap(later)
        if separators := [token for run in runs for token in run.separators]:
            between = sequence(self.gap(separators), self.tokens(separators), between)
        return plus(one) if between == EMPTY else sequence(one, star(sequence(between, one)))

    def _typed(self, phrases: list[Phrase]) -> Pattern:
        def alike(phrase: Phrase) -> tuple[bool, bool]:
            name = first_token(phrase.items[1])
            return name.is_typed, name.gap == ""

        options = []
        for each in grouped(phrases, alike):
            types = [cast(Phrase, phrase.items[0]) for phrase in each]
            names = [first_token(phrase.items[1]) for phrase in each]
            kind = operands.pattern(self, types, holds=names[0].is_typed, is_type=True)
            options.append(sequence(named("type", kind), self.gap(names), self.tokens(names)))
        return choice(options)

    def _keyed(self, phrases: list[Phrase]) -> Pattern:
        def alike(phrase: Phrase) -> tuple[str, str]:
            name, mark, _ = phrase.items
            is_any = self.corpus.is_varied and self.is_general
            return first_token(name).role.name if is_any else key(name), key(mark)

        options = []
        for each in grouped(phrases, alike):
            names, marks = ([first_token(phrase.items[at]) for phrase in each] for at in (0, 1))
            given = [cast(Phrase, phrase.items[2]) for phrase in each]
            name = self.tokens(names)
            if self.is_pooled and names[0].role is Role.LITERAL:
                name = named("key", words({x.text for x in names} | self.corpus.listed.keys))
            mark = sequence(self.gap(marks), self.tokens(marks), self.gap(given))
            options.append(sequence(name, mark, values.pattern(self, given, is_keyed=True)))
        return choice(options)
