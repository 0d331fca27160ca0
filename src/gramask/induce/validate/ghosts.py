"""Makes texts that must be rejected: copies of the examples with one wrong reference each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gramask.induce.bind.places import Place
from gramask.induce.bind.sorts import VARIABLE
from gramask.induce.corpus import Corpus
from gramask.induce.parse.tree import Role, Statement, Token, tokens

KINDS = ("renamed", "wrong sort", "before its declaration", "outside its scope")
_PER_CONTEXT = 3  # more copies with the same neighbours would test nothing new


@dataclass(frozen=True)
class GhostCase:
    kind: str
    token: Token
    name: str  # in place of the token
    statement: Statement


def mine(corpus: Corpus, slots: Mapping[Token, frozenset[str]]) -> Iterator[GhostCase]:
    """`slots` has the references that the rules check, with the sorts that each may take."""
    spelled = {token.text for token in corpus.tokens}
    fixed = {token.text for token in corpus.tokens if token.is_literal_word}
    places = {place.token: place for place in corpus.places}
    declared: dict[int, list[Token]] = defaultdict(list)
    for token in corpus.scoping.declared_at:
        declared[token.example].append(token)
    # Fragments that begin alike compete, so a sort is wrong only if none takes it there.
    fitting: dict[object, set[str]] = defaultdict(set)
    for place in corpus.scoping.uses:
        fitting[_surroundings(place)] |= slots.get(place.token, set())
    # Where values nest freely, most places can also be read as a value or a statement's start.
    anywhere = {
        sort
        for place in corpus.scoping.uses
        if corpus.is_varied and (place.left is None or VARIABLE in slots.get(place.token, ()))
        for sort in slots.get(place.token, ())
    }
    counts: Counter[object] = Counter()
    for statement in corpus.statements:
        for token in tokens(statement.items, blocks=False):
            if token not in slots:
                continue
            found = places.get(token)
            context = statement.head, token.role, found and found.context
            if counts[context] >= _PER_CONTEXT and token.role is not Role.OPTION:
                continue
            counts[context] += 1
            name = token.text + "q"
            while name in spelled:
                name += "z"
            yield GhostCase(KINDS[0], token, name + "x", statement)
            if found is not None and token.role is Role.REFERENCE:
                others = [each for each in declared[token.example] if each.text not in fixed]
                sorts = fitting[_surroundings(found)]
                if found.left is None or not slots[token] <= corpus.special_sorts:
                    sorts = sorts | anywhere
                for kind, name in _misplaced(corpus, found, others, sorts).items():
                    yield GhostCase(kind, token, name, statement)


def _surroundings(place: Place) -> object:
    return place.context[0].strip(), place.context[1]


def _misplaced(
    corpus: Corpus, place: Place, declared: list[Token], sorts: set[str]
) -> dict[str, str]:
    """For each kind of fault, the nearest name that would commit it here."""
    visible = {each.text: each for each in declared if corpus.scoping.sees(place, each)}
    found: dict[str, str] = {}
    for each in sorted(declared, key=lambda each: abs(each.start - place.token.start)):
        if each.text in visible:
            if "" not in sorts and visible[each.text].sort not in sorts:
                found.setdefault(KINDS[1], each.text)
        elif corpus.given(each) is None:
            found.setdefault(KINDS[2 if each.start > place.token.start else 3], each.text)
    return found
