"""Operands: a name, a literal or a group, and then members, subscripts and calls."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, cast

from gramask.induce.bind.listed import OWNER
from gramask.induce.bind.sorts import VARIABLE
from gramask.induce.generalize import groups, literals
from gramask.induce.generalize.alignment import grouped
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.names import reference
from gramask.induce.generalize.patterns import (
    Pattern,
    Text,
    choice,
    named,
    optional,
    plus,
    sequence,
    star,
    words,
    wrap,
)
from gramask.induce.parse.shapes import base_kind, key, keys
from gramask.induce.parse.tree import Group, Item, Kind, Phrase, Role, Row, Token, first_token

if TYPE_CHECKING:
    from gramask.induce.generalize.holes import Holes

_NAME = Role.REFERENCE.name


def stand_in(sort: str) -> Token:
    """A reference that no example happens to make."""
    return Token(Kind.WORD, "", 0, "", 0, Role.REFERENCE, sort)


def pattern(
    holes: Holes, found: list[Phrase], holds: bool = False, is_type: bool = False
) -> Pattern:
    """Bases that take the same suffixes share an alternative. With `holds`, each is the owner."""
    value_sorts = holes.corpus.value_sorts if holes.is_general and not is_type else frozenset()

    def kind_of(operand: Phrase) -> tuple[str, str]:
        kind, detail = base_kind(operand.items[0])
        return kind, VARIABLE if kind == _NAME and detail in value_sorts else detail

    by_suffix: dict[tuple[Pattern, str, bool], list[Item]] = defaultdict(list)
    for each in grouped(found, kind_of):
        kind, detail = kind_of(each[0])
        tails = [operand.items[1:] for operand in each]
        members = (x.items[1] for tail in tails for x in tail if isinstance(x, Phrase))
        owns = any(first_token(member).role is Role.MEMBER for member in members)
        suffix = _suffixes(holes, tails, owns, of_name=kind == _NAME and detail != OWNER)
        bases = [operand.items[0] for operand in each]
        if (kind, detail) == (_NAME, VARIABLE):
            bases += map(stand_in, sorted(value_sorts))
        by_suffix[suffix, kind + detail * isinstance(bases[0], Group), owns or holds] += bases
    options = [sequence(_bases(holes, x, owns), tail) for (tail, _, owns), x in by_suffix.items()]
    slots = holes.shared.slots
    names = [token for operand in found if (token := first_token(operand)) in slots]
    slots |= dict.fromkeys(names, frozenset().union(*{slots[token] for token in names}))
    return choice(options)


def _bases(holes: Holes, bases: list[Item], holds: bool) -> Pattern:
    if isinstance(bases[0], Group):
        return groups.pattern(holes, cast(list[Group], bases), is_suffix=False)
    found = cast(list[Token], bases)
    first = found[0]
    if first.role is not Role.LITERAL:
        return reference(found, holes.shared.slots, holds)
    if first.kind in (Kind.WORD, Kind.SYMBOL) or holes.level is Level.PINNED:
        return named("known", words(token.text for token in found))
    if first.kind is Kind.NUMBER:
        return literals.number(holes.corpus.numbers if holes.corpus.is_varied else found)
    return literals.string(found)


def _suffixes(holes: Holes, tails: list[Row], owns: bool, of_name: bool) -> Pattern:
    def one(items: list[Item]) -> Pattern:
        if isinstance(items[0], Phrase):
            return _members(holes, cast(list[Phrase], items), of_name)
        group = groups.pattern(holes, cast(list[Group], items), is_suffix=True, is_list=of_name)
        # A subscript's own references must not take the place of the owner.
        return wrap("scope", group) if owns and first_token(items[0]).text == "[" else group

    orders = grouped(tails, keys)
    is_mixed = len({len(each[0]) for each in orders} - {0}) > 1 or len(orders) > 2
    if not (holes.is_general and holes.corpus.is_varied and is_mixed):
        return choice(sequence(*map(one, map(list, zip(*each, strict=True)))) for each in orders)
    options = {key(each[0]): one(each) for each in grouped([x for t in tails for x in t], key)}
    lasts = {key(each[0][-1]) for each in orders if each[0]}
    inner = {key(item) for each in orders for item in each[0][:-1]}
    if inner == lasts or (holes.is_pooled and of_name):
        suffixes = plus(named("suffix", choice(options.values())))
    else:
        lead = named("suffix", choice(x for name, x in options.items() if name in inner))
        suffixes = sequence(star(lead), choice(x for name, x in options.items() if name in lasts))
    return suffixes if all(tails) else optional(suffixes)


def _members(holes: Holes, phrases: list[Phrase], of_name: bool) -> Pattern:
    accessor = first_token(phrases[0]).text
    shared = holes.corpus.attributes if holes.is_general and of_name and accessor != "::" else set()
    found = [first_token(phrase.items[1]) for phrase in phrases]
    own = [token for token in found if not (token.is_literal_word and token.text in shared)]
    options = [holes.tokens(each) for each in grouped(own, lambda token: token.role)]
    members = choice([*options, named("attribute", words(shared))])
    return sequence(Text(accessor), named("member", members))
