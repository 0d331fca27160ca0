"""Anti-unifies the items that filled a hole: finds one pattern that takes them all.

The functions call each other as the items nest. A row holds values, a value holds operands, an
operand holds bracketed groups, and a group holds rows again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from gramask.induce.bind.listed import OWNER
from gramask.induce.bind.sorts import VARIABLE
from gramask.induce.generalize import literals
from gramask.induce.generalize.alignment import Aligner, grouped
from gramask.induce.generalize.holes import Holes
from gramask.induce.generalize.leaves import free_text, member_choice, operator_choice
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.names import reference, stand_in
from gramask.induce.generalize.patterns import (
    EMPTY,
    NOTHING,
    FixedText,
    Verbatim,
    choice,
    named,
    optional,
    plus,
    sequence,
    star,
    words,
    wrap,
)
from gramask.induce.generalize.repeats import fold
from gramask.induce.generalize.widening import are_lists, are_open_words, is_open_ended
from gramask.induce.parse.phrases import COMPARISONS
from gramask.induce.parse.shapes import (
    ENOUGH,
    VALUE,
    base_kind,
    key,
    keys,
    shape,
    spread,
)
from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Phrase,
    PhraseForm,
    Repetition,
    Role,
    Row,
    Token,
    TokenKind,
    first_token,
    is_symbol,
    split,
)
from gramask.syntax.expression import Expression

_NAME = Role.REFERENCE.name
_POOLS = {"(": "parentheses", "[": "brackets", "{": "braces", "<": "angles"}


def rows(holes: Holes, found: Sequence[Row], leads: bool = True, folds: bool = True) -> Expression:
    aligner = Aligner(holes.layout, partial(_column, holes), not holes.corpus.is_varied)
    if holes.is_general:
        return aligner.align(fold(found) if folds else found, leads)
    alike = grouped(found, lambda row: (keys(row), tuple(map(shape, row))))
    return choice(aligner.align(each, leads) for each in alike)


def _column(holes: Holes, items: list[Item], leads: bool) -> Expression:
    first = items[0]
    if isinstance(first, Token):
        return holes.tokens(cast(list[Token], items))
    if isinstance(first, Group):
        return _groups(holes, cast(list[Group], items), is_suffix=True)
    if isinstance(first, Block):
        return holes.block
    if isinstance(first, Repetition):
        return _runs(holes, cast(list[Repetition], items))
    phrases = cast(list[Phrase], items)
    is_variable = first.form is PhraseForm.TYPED and first_token(first.items[1]).sort == VARIABLE
    if is_variable and holes.is_general:
        holes.pool("typed", phrases)
        return Verbatim("typed", declares=True, is_inner=first_token(first.items[1]).is_inner)
    if first.form is PhraseForm.TYPED:
        return typed(holes, phrases)
    plain = [phrase for phrase in phrases if phrase.form is not PhraseForm.KEYED]
    keyed = _keyed(holes, [phrase for phrase in phrases if phrase.form is PhraseForm.KEYED])
    return choice([_values(holes, plain, is_head=leads and not holes.is_nested), keyed])


def _runs(holes: Holes, runs: list[Repetition]) -> Expression:
    one = named("item", rows(holes, [each for run in runs for each in run.rounds], folds=False))
    later = [each[0] for run in runs for each in run.rounds[1:]]
    if not later:
        return one
    between = holes.gap(later)
    if separators := [token for run in runs for token in run.separators]:
        between = sequence(holes.gap(separators), holes.tokens(separators), between)
    return plus(one) if between == EMPTY else sequence(one, star(sequence(between, one)))


def typed(holes: Holes, phrases: list[Phrase]) -> Expression:
    def alike(phrase: Phrase) -> tuple[bool, bool]:
        name = first_token(phrase.items[1])
        return name.is_typed, name.gap == ""

    options = []
    for each in grouped(phrases, alike):
        types = [cast(Phrase, phrase.items[0]) for phrase in each]
        names = [first_token(phrase.items[1]) for phrase in each]
        kind = _operands(holes, types, holds=names[0].is_typed, is_type=True)
        options.append(sequence(named("type", kind), holes.gap(names), holes.tokens(names)))
    return choice(options)


def _keyed(holes: Holes, phrases: list[Phrase]) -> Expression:
    def alike(phrase: Phrase) -> tuple[str, str]:
        name, mark, _ = phrase.items
        is_any = holes.corpus.is_varied and holes.is_general
        return first_token(name).role.name if is_any else key(name), key(mark)

    options = []
    for each in grouped(phrases, alike):
        names, marks = ([first_token(phrase.items[at]) for phrase in each] for at in (0, 1))
        given = [cast(Phrase, phrase.items[2]) for phrase in each]
        name = holes.tokens(names)
        if holes.is_pooled and names[0].role is Role.LITERAL:
            name = named("key", words({x.text for x in names} | holes.corpus.listed.keys))
        mark = sequence(holes.gap(marks), holes.tokens(marks), holes.gap(given))
        options.append(sequence(name, mark, _values(holes, given, is_keyed=True)))
    return choice(options)


def _values(
    holes: Holes, found: list[Phrase], is_head: bool = False, is_keyed: bool = False
) -> Expression:
    texts = [token for value in found if (token := first_token(value)).kind is TokenKind.TEXT]
    found = [value for value in found if first_token(value).kind is not TokenKind.TEXT]
    # What begins a statement is a target or a call, never any value.
    may_widen = not (is_head and all(value.form is PhraseForm.OPERAND for value in found))
    if not found:
        result: Expression = NOTHING
    elif may_widen and holes.level is not Level.PINNED and are_open_words(found):
        result = literals.word(list(map(first_token, found)), holes.corpus.lexer.hyphens)
    elif may_widen and holes.is_general and is_open_ended(holes, found):
        result = holes.pool("value", found)
    else:
        result = constructions(holes, found)
    return choice([result, free_text(holes, texts, is_keyed)]) if texts else result


def constructions(holes: Holes, found: list[Phrase]) -> Expression:
    """The constructions that were seen, each with holes of its own."""
    options = [_operands(holes, [value for value in found if value.form is PhraseForm.OPERAND])]
    unary = [value.items for value in found if value.form is PhraseForm.UNARY]
    for each in grouped(unary, lambda items: (key(items[0]) == VALUE, first_token(items[0]).kind)):
        prefixes, terms = [x[0] for x in each], [cast(Phrase, x[1]) for x in each]
        if isinstance(prefixes[0], Phrase):
            casts = [cast(Group, cast(Phrase, item).items[0]) for item in prefixes]
            prefix = as_list(holes, casts)
        else:
            prefix = words(first_token(item).text for item in prefixes)
        term = holes.pool("term", terms) if holes.is_pooled else constructions(holes, terms)
        options.append(sequence(prefix, holes.gap(terms), term))
    chains = [value.items for value in found if value.form is PhraseForm.CHAIN]
    return choice(options + [_chain(holes, each) for each in grouped(chains, len)])


def _chain(holes: Holes, chains: list[list[Item]]) -> Expression:
    """Where the language has arithmetic, a few examples cannot show that a side does without."""
    operators = holes.corpus.phrasing.operators
    is_loose = holes.is_general and bool(operators - COMPARISONS)
    parts = []
    for at in range(0, len(chains[0]), 2):
        terms = [cast(Phrase, chain[at]) for chain in chains]
        if at:
            links = [(first_token(chain[at - 1]), chain[at]) for chain in chains]
            compares = all(operator.text in COMPARISONS for operator, _ in links)
            others = operators & COMPARISONS if compares and holes.is_general else set()
            parts.append(operator_choice(holes, links, others))
        is_open = is_loose and not any(first_token(term).is_literal_word for term in terms)
        if is_open and spread(terms) < ENOUGH:
            parts.append(holes.pool("value", terms))
        else:
            parts.append(constructions(holes, terms))
    return sequence(*parts)


def _operands(
    holes: Holes, found: list[Phrase], holds: bool = False, is_type: bool = False
) -> Expression:
    """Bases that take the same suffixes share an alternative. With `holds`, each is the owner."""
    value_sorts = holes.corpus.value_sorts if holes.is_general and not is_type else frozenset()

    def kind_of(operand: Phrase) -> tuple[str, str]:
        kind, detail = base_kind(operand.items[0])
        return kind, VARIABLE if kind == _NAME and detail in value_sorts else detail

    by_suffix: dict[tuple[Expression, str, bool], list[Item]] = defaultdict(list)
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


def _bases(holes: Holes, bases: list[Item], holds: bool) -> Expression:
    if isinstance(bases[0], Group):
        return _groups(holes, cast(list[Group], bases), is_suffix=False)
    found = cast(list[Token], bases)
    first = found[0]
    if first.role is not Role.LITERAL:
        return reference(found, holes.shared.slots, holds)
    if first.kind in (TokenKind.WORD, TokenKind.SYMBOL) or holes.level is Level.PINNED:
        return named("known", words(token.text for token in found))
    if first.kind is TokenKind.NUMBER:
        return literals.number(holes.corpus.numbers if holes.corpus.is_varied else found)
    return literals.string(found)


def _suffixes(holes: Holes, tails: list[Row], owns: bool, of_name: bool) -> Expression:
    def one(items: list[Item]) -> Expression:
        if isinstance(items[0], Phrase):
            return member_choice(holes, cast(list[Phrase], items), of_name)
        group = _groups(holes, cast(list[Group], items), is_suffix=True, is_list=of_name)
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


def _groups(holes: Holes, found: list[Group], is_suffix: bool, is_list: bool = False) -> Expression:
    """With `is_list`, they follow a declared name, so each may have a length of its own."""
    first, is_varied = found[0], holes.corpus.is_varied
    lengths = {len(split(group.items, ",")[0]) if group.items else 0 for group in found}
    if holes.is_general and not any(is_symbol(x, ";") for group in found for x in group.items):
        if is_varied and not first.declares:
            is_fixed = len(lengths) == 1 and (spread(found) >= ENOUGH or not is_suffix)
            if holes.is_pooled or not is_fixed:
                # What is glued to a keyword, as in `print(...)`, holds arguments too.
                follows = is_suffix or (first.opener.gap == "" and not holes.is_pooled)
                return holes.pool("suffix-" * follows + _POOLS[first.opener.text], found)
        elif len(lengths - {0}) > 1 and (is_varied or is_list or are_lists(found)):
            return as_list(holes, found)
    contents = [[*group.items, group.closer] for group in found]
    body = rows(replace(holes, is_nested=True), contents, leads=False, folds=False)
    return sequence(FixedText(first.opener.text), body)


def as_list(holes: Holes, found: list[Group]) -> Expression:
    filled = [group for group in found if group.items]
    pieces = [split(group.items, ",") for group in filled]
    body: Expression = EMPTY
    if items := [row for each, _ in pieces for row in each if row]:
        item = named("item", rows(replace(holes, is_nested=True), items))
        later = [row[0] for each, _ in pieces for row in each[1:] if row]
        comma = sequence(
            holes.gap(comma for _, commas in pieces for comma in commas), FixedText(",")
        )
        body = sequence(
            holes.gap(group.items[0] for group in filled),
            item,
            star(sequence(comma, holes.gap(later), item)) if later else EMPTY,
            optional(comma) if any(not each[-1] for each, _ in pieces) else EMPTY,
        )
    return sequence(
        FixedText(found[0].opener.text),
        body if len(filled) == len(found) else optional(body),
        holes.gap(group.closer for group in found),
        FixedText(found[0].closer.text),
    )
