"""Patterns for the parts of a value in which nothing nests: free text, operators and members."""

from __future__ import annotations

from collections.abc import Sequence

from gramask.induce.generalize import literals
from gramask.induce.generalize.alignment import grouped
from gramask.induce.generalize.holes import Holes
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.patterns import FixedText, choice, named, sequence, words
from gramask.induce.parse.tree import (
    Item,
    Phrase,
    Token,
    first_token,
)
from gramask.syntax.expression import Expression

Link = tuple[Token, Item]  # an operator and the term after it


def free_text(holes: Holes, found: list[Token], is_keyed: bool) -> Expression:
    corpus = holes.corpus
    if holes.level is Level.PINNED:
        return words(token.text for token in found)
    if corpus.lexer.commands:
        return literals.argument(corpus.arguments, is_keyed)
    return literals.setting(corpus.arguments, [*corpus.structure.separators, ":", ","], is_keyed)


def operator_choice(
    holes: Holes, links: Sequence[Link], others: set[str] | None = None
) -> Expression:
    return choice(
        sequence(
            holes.gap(operator for operator, _ in each),
            named("operator", words({operator.text for operator, _ in each} | (others or set()))),
            holes.gap(after for _, after in each),
        )
        for each in grouped(links, lambda link: link[0].kind)
    )


def member_choice(holes: Holes, phrases: list[Phrase], of_name: bool) -> Expression:
    accessor = first_token(phrases[0]).text
    shared = holes.corpus.attributes if holes.is_general and of_name and accessor != "::" else set()
    found = [first_token(phrase.items[1]) for phrase in phrases]
    own = [token for token in found if not (token.is_literal_word and token.text in shared)]
    options = [holes.tokens(each) for each in grouped(own, lambda token: token.role)]
    members = choice([*options, named("attribute", words(shared))])
    return sequence(FixedText(accessor), named("member", members))
