"""Refines and merges the sorts of declarations by where their names flow."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gramask.induce.bind.listed import OWNER
from gramask.induce.bind.references import Scoping
from gramask.induce.parse.shapes import depth, is_atom, novelty, shape
from gramask.induce.parse.tree import (
    Group,
    Item,
    Phrase,
    PhraseForm,
    Role,
    Statement,
    Token,
    TokenKind,
    blocks_of,
    first_token,
    is_symbol,
    rows,
    tokens,
)

VARIABLE = "variable"


def is_varied(found: Sequence[Statement]) -> bool:
    """Whether values nest freely, as in a programming language, rather than fill in forms."""
    values = [item for each in found for item in each.items if isinstance(item, Phrase)]
    deep = [value for value in values if depth(value) > 1]
    return len({shape(value) for value in deep}) >= 12 and novelty(values, shape) > 0.04


def _operands(items: list[Item], is_nested: bool) -> Iterator[Token]:
    """The references that an operator or a call takes whole."""
    for item in items:
        if is_atom(item):
            if is_nested and first_token(item).role is Role.REFERENCE:
                yield first_token(item)
        elif isinstance(item, Phrase | Group):
            nests = isinstance(item, Group) or item.form is not PhraseForm.OPERAND
            yield from _operands(item.items, is_nested or nests)


def refine_sorts(found: Sequence[Statement], scoping: Scoping, varied: bool) -> None:
    everything = [token for each in found for token in tokens(each.items, blocks=False)]
    if varied:
        # Names that expressions take are one sort, along with parameters and the rare.
        uses: dict[str, set[int]] = defaultdict(set)
        for token in everything:
            if token.target is not None:
                uses[token.sort].add(token.example)
        general = {token.sort for each in found for token in _operands(each.items, False)}
        for token, home in scoping.declared_at.items():
            is_rare = len(uses[token.sort]) < 3 and (
                token.is_inner or not blocks_of(home.statement)
            )
            if token.sort in general or is_rare or home.bracket:
                if token.sort in scoping.assigning:
                    scoping.assigning.add(VARIABLE)
                token.sort = VARIABLE
    else:
        _sort_by_constructor(scoping)
    for token in everything:
        if token.target is not None:
            token.sort = token.target.sort


def _sort_by_constructor(scoping: Scoping) -> None:
    """Where every `x = ...` goes on with a keyword or a call, that tells what `x` is."""
    makers: dict[str, dict[Token, str]] = defaultdict(dict)
    for token, home in scoping.declared_at.items():
        items = home.statement.items
        at = next((at for at, item in enumerate(items) if item is token), len(items))
        maker = ""
        if at + 2 < len(items) and is_symbol(items[at + 1], "=", ":=", ":", "<-"):
            value = items[at + 2]
            if not isinstance(value, Phrase) or value.form is PhraseForm.OPERAND:
                maker = _maker(value)
        makers[token.sort][token] = maker
    for sort, each in makers.items():
        if all(each.values()) and sort not in scoping.assigning:
            kinds = _told_apart(each, scoping)
            for token, maker in each.items() if len(set(kinds.values())) > 1 else ():
                token.sort = kinds[maker]


def _maker(value: Item) -> str:
    words: list[Token] = []
    for token in tokens([value], blocks=False):
        if token.kind is TokenKind.WORD and (not words or token.is_accessed):
            words.append(token)
        elif token.kind is not TokenKind.SYMBOL or token.text in "([<{":
            break
    is_fixed = bool(words) and words[0].target is None and words[-1].text.isascii()
    return words[-1].text if is_fixed and words[-1].text.isidentifier() else ""


def _told_apart(makers: dict[Token, str], scoping: Scoping) -> dict[str, str]:
    """Each maker's sort: two differ if some place keeps to one of them more than chance would."""
    by_site: dict[object, list[str]] = defaultdict(list)
    for use in scoping.uses:
        if (target := use.token.target) is not None and target in makers:
            by_site[use.context, use.index if use.bracket else 0].append(makers[target])
    used = Counter(maker for each in by_site.values() for maker in each)
    telling = [
        set(each)
        for each in by_site.values()
        if (sum(used[maker] for maker in set(each)) / used.total()) ** len(each) < 0.04
    ]
    names: dict[tuple[bool, ...], str] = {}
    return {
        maker: names.setdefault(tuple(maker in each for each in telling), maker)
        for maker in makers.values()
    }


def _phrases(items: list[Item]) -> Iterator[Phrase]:
    for item in items:
        if isinstance(item, Phrase):
            yield item
        if isinstance(item, Phrase | Group):
            yield from _phrases(item.items)


def value_sorts(found: Sequence[Statement]) -> frozenset[str]:
    """That of variables, and the sorts of given names that operators and calls take whole."""
    used = (token for each in found for token in _operands(each.items, False))
    return frozenset(token.sort for token in used) - {OWNER}


def attributes(found: Sequence[Statement], sorts: frozenset[str]) -> set[str]:
    """The members of values that Γ does not account for, such as built-in methods."""
    return {
        first_token(suffix.items[1]).text
        for statement in found
        for phrase in _phrases(statement.items)
        if phrase.form is PhraseForm.OPERAND and isinstance(base := phrase.items[0], Token)
        if base.role is Role.REFERENCE and base.sort in sorts
        for suffix in phrase.items[1:]
        if isinstance(suffix, Phrase) and first_token(suffix.items[1]).role is Role.LITERAL
    }


def fuse_types(found: Sequence[Statement]) -> None:
    """Joins each variable to the type before it, so that all statements share their types."""
    for statement in found:
        _fuse(statement.items, takes_words=not blocks_of(statement))
        for item in statement.items:
            if isinstance(item, Group):
                for row, _ in rows(item.items):
                    _fuse(row, takes_words=True)


def _fuse(row: list[Item], takes_words: bool) -> None:
    for at in range(len(row) - 1, 0, -1):
        name, before = row[at], row[at - 1]
        if isinstance(name, Token) and name.role is Role.DECLARATION:
            if name.sort != VARIABLE and not name.is_typed:
                continue
            if isinstance(before, Token) and before.is_literal_word and takes_words:
                before = Phrase(PhraseForm.OPERAND, [before])
            if isinstance(before, Phrase) and before.form is PhraseForm.OPERAND:
                row[at - 1 : at + 1] = [Phrase(PhraseForm.TYPED, [before, name])]
