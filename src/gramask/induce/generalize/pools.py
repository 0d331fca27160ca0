"""The rules that holes share, such as `value` and `term`, each made from a pool of items."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import cast

from gramask.induce.generalize.antiunify import as_list, constructions, typed
from gramask.induce.generalize.holes import Holes
from gramask.induce.generalize.leaves import operator_choice
from gramask.induce.generalize.names import stand_in
from gramask.induce.generalize.patterns import Verbatim, choice, sequence, star
from gramask.induce.parse.tree import (
    Group,
    Item,
    Phrase,
    PhraseForm,
    first_token,
    is_symbol,
)
from gramask.syntax.expression import Expression


def pool_rules(holes: Holes) -> dict[str, Expression]:
    """A pool's rule may add to pools, so go on until none has grown."""
    inner = replace(holes, is_nested=True, is_pooled=True)
    pools, seen = holes.shared.pools, Counter[str]()
    while True:
        # Finding what joins the pools takes only their new items.
        while grown := [name for name, items in pools.items() if seen[name] < len(items)]:
            for name in grown:
                new, seen[name] = list(pools[name])[seen[name] :], len(pools[name])
                _pool_rule(inner, name, new)
        rules = {name: _pool_rule(inner, name, list(pools[name])) for name in list(pools)}
        if all(seen[name] == len(items) for name, items in pools.items()):
            return rules


def _pool_rule(holes: Holes, name: str, items: list[Item]) -> Expression:
    if isinstance(items[0], Group):
        return as_list(holes, cast(list[Group], items))
    rule = {"typed": typed, "term": _term_rule, "value": _value_rule}[name]
    return rule(holes, cast(list[Phrase], items))


def _value_rule(holes: Holes, found: list[Phrase]) -> Expression:
    chains = [value.items for value in found if value.form is PhraseForm.CHAIN]
    terms: list[Item] = [value for value in found if value.form is not PhraseForm.CHAIN]
    term = holes.pool("term", terms + [each for chain in chains for each in chain[::2]])
    links = [(first_token(x[at]), x[at + 1]) for x in chains for at in range(1, len(x), 2)]
    pairs = holes.corpus.phrasing.pairs
    paired = {
        *pairs.values(),
        *(x for x in pairs if pairs[x] not in holes.corpus.phrasing.unpaired),
    }
    tails = [sequence(operator_choice(holes, [x for x in links if x[0].text not in paired]), term)]
    for pair in pairs.items():
        first, second = (operator_choice(holes, [x for x in links if x[0].text == y]) for y in pair)
        tails.append(sequence(first, Verbatim("value"), second, term))
    return sequence(term, star(choice(tails)))


def _term_rule(holes: Holes, found: list[Phrase]) -> Expression:
    """A name that is declared as a value, as in `let x = a + 1`, is a term even if unused."""
    pooled = holes.shared.pools.get("value", {})
    sorts = {
        token.sort
        for token, home in holes.corpus.scoping.declared_at.items()
        for name, mark, value in zip(home.row, home.row[1:], home.row[2:], strict=False)
        if name is token and is_symbol(mark, "=", ":=", "<-") and value in pooled
    }
    uses = [Phrase(PhraseForm.OPERAND, [stand_in(sort)]) for sort in sorted(sorts)]
    return constructions(holes, found + uses)
