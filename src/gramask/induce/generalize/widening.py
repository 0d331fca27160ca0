"""Decides whether a hole takes more than the examples put there."""

from __future__ import annotations

from gramask.induce.generalize.alignment import grouped
from gramask.induce.generalize.holes import Holes
from gramask.induce.parse.shapes import (
    ENOUGH,
    base_kind,
    depth,
    is_atom,
    novelty,
    outline,
    shape,
    spread,
)
from gramask.induce.parse.tree import (
    Group,
    Phrase,
    PhraseForm,
    first_token,
    split,
)


def are_open_words(found: list[Phrase]) -> bool:
    """Whether they are bare words that name nothing, of which new ones keep coming."""
    if not all(is_atom(value) and first_token(value).is_literal_word for value in found):
        return False
    spreads = [spread(each) for each in grouped(found, lambda value: first_token(value).text)]
    return spreads.count(1) >= max(4, 0.25 * sum(spreads))


def is_open_ended(holes: Holes, found: list[Phrase]) -> bool:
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
        has_chains = any(value.form is PhraseForm.CHAIN for value in found)
        return has_chains or (max(map(depth, found)) > 1 and novelty(found, shape) > 0.2)
    if holes.is_pooled:
        return True
    kinds = [base_kind(value.items[0]) for value in found] if are_atoms else []
    if kinds and all(kind == "WORD" or sort in corpus.special_sorts for kind, sort in kinds):
        return spread(found) < 3 and any(kind == "WORD" for kind, _ in kinds)
    is_variable = first_token(first).sort in corpus.value_sorts - {""}
    is_stable = is_uniform and first.form is PhraseForm.OPERAND and spread(found) >= ENOUGH
    return is_variable or not is_stable


def are_lists(found: list[Group]) -> bool:
    """Whether the later items look like the first ones, and so are no optional arguments."""
    rows = [split(group.items, ",")[0] for group in found if group.items]
    firsts = {tuple(map(shape, each[0])) for each in rows}
    later = [tuple(map(shape, row)) for each in rows for row in each[1:] if row]
    return 2 * sum(each in firsts for each in later) > len(later)
