"""Holes that take a value, and the `value` and `term` rules that they may share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from gramask.induce.generalize import groups, literals, operands
from gramask.induce.generalize.alignment import grouped
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.patterns import (
    NOTHING,
    Pattern,
    Source,
    choice,
    named,
    sequence,
    star,
    words,
)
from gramask.induce.parse.phrases import COMPARISONS
from gramask.induce.parse.shapes import (
    ENOUGH,
    VALUE,
    base_kind,
    depth,
    is_atom,
    key,
    novelty,
    outline,
    shape,
    spread,
)
from gramask.induce.parse.tree import Form, Group, Item, Kind, Phrase, Token, first_token, is_symbol

if TYPE_CHECKING:
    from gramask.induce.generalize.holes import Holes

Link = tuple[Token, Item]  # an operator and the term after it


def pattern(
    holes: Holes, found: list[Phrase], is_head: bool = False, is_keyed: bool = False
) -> Pattern:
    texts = [token for value in found if (token := first_token(value)).kind is Kind.TEXT]
    found = [value for value in found if first_token(value).kind is not Kind.TEXT]
    # What begins a statement is a target or a call, never any value.
    may_widen = not (is_head and all(value.form is Form.OPERAND for value in found))
    if not found:
        result: Pattern = NOTHING
    elif may_widen and holes.level is not Level.PINNED and _are_open_words(found):
        result = literals.word(list(map(first_token, found)), holes.corpus.lexer.hyphens)
    elif may_widen and holes.is_general and _is_open(holes, found):
        result = holes.pool("value", found)
    else:
        result = _constructions(holes, found)
    return choice([result, _text(holes, texts, is_keyed)]) if texts else result


def value_rule(holes: Holes, found: list[Phrase]) -> Pattern:
    chains = [value.items for value in found if value.form is Form.CHAIN]
    terms: list[Item] = [value for value in found if value.form is not Form.CHAIN]
    term = holes.pool("term", terms + [each for chain in chains for each in chain[::2]])
    links = [(first_token(x[at]), x[at + 1]) for x in chains for at in range(1, len(x), 2)]
    pairs = holes.corpus.phrasing.pairs
    paired = {
        *pairs.values(),
        *(x for x in pairs if pairs[x] not in holes.corpus.phrasing.unpaired),
    }
    tails = [sequence(_operators(holes, [x for x in links if x[0].text not in paired]), term)]
    for pair in pairs.items():
        first, second = (_operators(holes, [x for x in links if x[0].text == y]) for y in pair)
        tails.append(sequence(first, Source("value"), second, term))
    return sequence(term, star(choice(tails)))


def term_rule(holes: Holes, found: list[Phrase]) -> Pattern:
    """A name that is declared as a value, as in `let x = a + 1`, is a term even if unused."""
    pooled = holes.shared.pools.get("value", {})
    sorts = {
        token.sort
        for token, home in holes.corpus.scoping.homes.items()
        for name, mark, value in zip(home.row, home.row[1:], home.row[2:], strict=False)
        if name is token and is_symbol(mark, "=", ":=", "<-") and value in pooled
    }
    uses = [Phrase(Form.OPERAND, [operands.stand_in(sort)]) for sort in sorted(sorts)]
    return _constructions(holes, found + uses)


def _text(holes: Holes, found: list[Token], is_keyed: bool) -> Pattern:
    corpus = holes.corpus
    if holes.level is Level.PINNED:
        return words(token.text for token in found)
    if corpus.lexer.commands:
        return literals.argument(corpus.arguments, is_keyed)
    return literals.setting(corpus.arguments, [*corpus.structure.separators, ":", ","], is_keyed)


def _are_open_words(found: list[Phrase]) -> bool:
    """Whether they are bare words that name nothing, of which new ones keep coming."""
    if not all(is_atom(value) and first_token(value).is_literal_word for value in found):
        return False
    spreads = [spread(each) for each in grouped(found, lambda value: first_token(value).text)]
    return spreads.count(1) >= max(4, 0.25 * sum(spreads))


def _is_open(holes: Holes, found: list[Phrase]) -> bool:
    """Whether the hole is likely to take constructions that it has not seen."""
    corpus, first = holes.corpus, found[0]
    is_uniform = len({outline(value) for value in found}) == 1
    if is_uniform and len(first.items) == 1 and isinstance(first.items[0], Group):
        return holes.is_pooled
    are_atoms = all(map(is_atom, found))
    if not corpus.is_varied:
        if are_atoms or holes.is_pooled:
            return not are_atoms
        if is_uniform:
            return False
        has_chains = any(value.form is Form.CHAIN for value in found)
        return has_chains or (max(map(depth, found)) > 1 and novelty(found, shape) > 0.2)
    if holes.is_pooled:
        return True
    kinds = [base_kind(value.items[0]) for value in found] if are_atoms else []
    if kinds and all(kind == "WORD" or sort in corpus.special_sorts for kind, sort in kinds):
        return spread(found) < 3 and any(kind == "WORD" for kind, _ in kinds)
    is_variable = first_token(first).sort in corpus.value_sorts - {""}
    is_settled = is_uniform and first.form is Form.OPERAND and spread(found) >= ENOUGH
    return is_variable or not is_settled


def _constructions(holes: Holes, found: list[Phrase]) -> Pattern:
    """The constructions that were seen, each with holes of its own."""
    options = [operands.pattern(holes, [value for value in found if value.form is Form.OPERAND])]
    unary = [value.items for value in found if value.form is Form.UNARY]
    for each in grouped(unary, lambda items: (key(items[0]) == VALUE, first_token(items[0]).kind)):
        prefixes, terms = [x[0] for x in each], [cast(Phrase, x[1]) for x in each]
        if isinstance(prefixes[0], Phrase):
            casts = [cast(Group, cast(Phrase, item).items[0]) for item in prefixes]
            prefix = groups.as_list(holes, casts)
        else:
            prefix = words(first_token(item).text for item in prefixes)
        term = holes.pool("term", terms) if holes.is_pooled else _constructions(holes, terms)
        options.append(sequence(prefix, holes.gap(terms), term))
    chains = [value.items for value in found if value.form is Form.CHAIN]
    return choice(options + [_chain(holes, each) for each in grouped(chains, len)])


def _chain(holes: Holes, chains: list[list[Item]]) -> Pattern:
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
            parts.append(_operators(holes, links, others))
        is_open = is_loose and not any(first_token(term).is_literal_word for term in terms)
        if is_open and spread(terms) < ENOUGH:
            parts.append(holes.pool("value", terms))
        else:
            parts.append(_constructions(holes, terms))
    return sequence(*parts)


def _operators(holes: Holes, links: Sequence[Link], others: set[str] | None = None) -> Pattern:
    return choice(
        sequence(
            holes.gap(operator for operator, _ in each),
            named("operator", words({operator.text for operator, _ in each} | (others or set()))),
            holes.gap(after for _, after in each),
        )
        for each in grouped(links, lambda link: link[0].kind)
    )
