"""Guesses which words of the examples declare a name.

Occurrences of words are grouped into sites by their neighbours, such as "after `let`". A site
declares if most of its words are new there, and some are used later among other neighbours. A
keyword fails that test since its neighbours stay the same, and a reference since it is not new.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gramask.induce.bind.places import Place, outline
from gramask.induce.parse.tree import (
    EDGE,
    Block,
    Group,
    Role,
    Token,
    first_token,
    is_word,
    spelling,
)

Site = tuple[str, ...]
Name = tuple[int, str]  # a word within one example
IsGiven = Callable[[Token], bool]

_MOSTLY_NEW = 0.6
_SOMETIMES_USED = 0.12


@dataclass
class _Evidence:
    uses: dict[Name, list[Place]]
    new: set[Place]  # the word has not occurred in this block or one around it
    introducing: set[Place]  # a word's first occurrence, if a later one has other neighbours


def mark_declarations(places: Sequence[Place], is_given: IsGiven) -> None:
    """Gives `Role.DECLARATION` to the tokens that declare, and `Role.FORWARD` to early uses."""
    candidates = [place for place in places if place.token.role is Role.LITERAL]
    _mark_order_free(candidates, is_given)
    evidence = _gather(candidates, is_given)
    sites: dict[Site, list[Place]] = defaultdict(list)
    for place in candidates:
        if _may_declare(place) and place.token.role is Role.LITERAL:
            for site in _sites(place, is_given):
                sites[site].append(place)
    plausible = [kept for each in sites.values() if (kept := _plausible(each, evidence))]
    plausible.sort(key=lambda each: (-sum(p in evidence.introducing for p in each), -len(each)))
    examples = len({place.token.example for place in places})
    strong = [each for each in plausible if _is_strong(each, evidence, examples)]
    chosen = _consistent(strong, evidence)
    # One word is evidence enough if it is used where other names are.
    declared = {_name(place) for each in chosen for place in each}
    used = {place for each in chosen for place in each}
    known = {use.context for name in declared for use in evidence.uses[name] if use not in used}
    lone = [
        each
        for each in plausible
        if not _is_strong(each, evidence, examples)
        and _is_lone_name(each, evidence, known, examples)
    ]
    for each in _consistent(chosen + lone, evidence):
        for place in each:
            place.token.role = Role.DECLARATION
    _mark_by_analogy(candidates, evidence, is_given)


def _mark_by_analogy(places: Sequence[Place], evidence: _Evidence, is_given: IsGiven) -> None:
    """If many different words come before declarations, as types do, any other word may too."""
    declared = {_name(place) for place in places if place.token.role is Role.DECLARATION}
    by_leader: dict[str, list[Place]] = defaultdict(list)
    for place in filter(_may_declare, places):
        before = place.at(-1)
        is_type = isinstance(before, Token) and (before.example, before.text) not in declared
        if (is_type and is_word(before)) or (
            isinstance(before, Group) and before.closer.text == ">"
        ):
            by_leader[spelling(before, -1)].append(place)
    named = [x for each in by_leader.values() for x in each if x.token.role is Role.DECLARATION]
    given = {x.left.text for x in named if isinstance(x.left, Token) and is_given(x.left)}
    if len(given) < 2 and len({x.context[1] for x in named if not is_word(x.right)}) < 6:
        return
    rights = {outline(place.right) for place in named} - {"a", "{}"} | {"["}
    spread = Counter(word for _, word in evidence.uses)
    names = {word for _, word in declared}
    for each in by_leader.values():
        fitting = [
            place
            for place in each
            if outline(place.right) in rights
            if place.bracket or not isinstance(place.statement.items[-1], Block)
        ]
        likely = [
            place
            for place in fitting
            if place in evidence.new
            if place.token.text in names or spread[place.token.text] == 1
        ]
        for place in fitting if len(likely) >= _MOSTLY_NEW * len(fitting) else ():
            place.token.role = Role.DECLARATION


def _name(place: Place) -> Name:
    return place.token.example, place.token.text


def _words(places: list[Place], evidence: _Evidence) -> set[str]:
    return {place.token.text for place in places if place in evidence.introducing}


def _is_strong(places: list[Place], evidence: _Evidence, examples: int) -> bool:
    """Whether it introduces several words, and not in one odd example alone."""
    spread = {place.token.example for place in places if place in evidence.introducing}
    return len(_words(places, evidence)) > 1 and (len(spread) > 1 or examples < 4)


def _may_declare(place: Place) -> bool:
    after, beyond = place.at(1), place.at(2)
    if isinstance(after, Group) and after.opener.text == "<":
        return False
    if place.bracket and is_word(after) and not is_word(place.left):
        return False
    return place.bracket[:1] != "<" and not (isinstance(beyond, Token) and beyond.is_accessed)


def _sites(place: Place, is_given: IsGiven) -> Iterator[Site]:
    """The sites that a place belongs to, each a way to describe its neighbours."""
    bracket, left, right = place.context
    head = first_token(place.statement.items[0])
    if isinstance(place.left, Token) and is_word(place.left) and is_given(place.left):
        left = "a given name"
    if is_word(place.left) or left == ">":
        yield bracket, left
    yield bracket, left, right
    if is_word(place.right):
        yield bracket, left, right, spelling(place.right)
    if bracket and isinstance(place.statement.items[-1], Block):
        yield bracket, "after", right, head.text
    if len(bracket) == 1:
        yield bracket, "before", right


def _gather(places: Sequence[Place], is_given: IsGiven) -> _Evidence:
    evidence = _Evidence(defaultdict(list), set(), set())
    homes: dict[Name, set[object]] = defaultdict(set)
    for place in places:
        name, statement = _name(place), place.statement
        evidence.uses[name].append(place)
        in_sight = statement in homes[name] or not homes[name].isdisjoint(place.path)
        if not in_sight and not is_given(place.token):
            evidence.new.add(place)
        has_block = any(isinstance(item, Block) for item in statement.items)
        homes[name].add(statement if has_block else place.path[-1])
    for first, *later in evidence.uses.values():
        if first in evidence.new and any(_are_unlike(first, use) for use in later):
            evidence.introducing.add(first)
    return evidence


def _are_unlike(first: Place, later: Place) -> bool:
    if outline(first.right) != outline(later.right):
        return True
    leads = is_word(first.left) or spelling(first.left, -1) == ">"
    if is_word(first.right) and not leads:
        return False
    return (leads or is_word(later.left)) and spelling(first.left, -1) != spelling(later.left, -1)


def _plausible(places: list[Place], evidence: _Evidence) -> list[Place]:
    if not any(place in evidence.introducing for place in places):
        return []
    # A description may be too wide: leave out the neighbours beside which words are not new.
    by_context: dict[Site, list[Place]] = defaultdict(list)
    for place in places:
        by_context[place.context].append(place)
    kept = [
        place
        for each in by_context.values()
        if 3 * sum(place in evidence.new for place in each) >= len(each)
        for place in each
    ]
    names = {_name(place) for place in kept}
    is_new = sum(place in evidence.new for place in kept) >= _MOSTLY_NEW * len(kept)
    is_used = sum(place in evidence.introducing for place in kept) >= _SOMETIMES_USED * len(names)
    return kept if is_new and is_used and 2 * len(kept) > len(places) else []


def _consistent(sites: list[list[Place]], evidence: _Evidence) -> list[list[Place]]:
    """Drops sites whose words are often found undeclared, or stand beside a declaration."""
    by_word: dict[str, list[Place]] = defaultdict(list)
    for (_, word), uses in evidence.uses.items():
        by_word[word].append(uses[0])
    while True:
        tokens = {place.token for each in sites for place in each}
        kept = []
        for each in sites:
            shares = [
                sum(first.token in tokens for first in by_word[word]) / len(by_word[word])
                for word in sorted(_words(each, evidence))
            ]
            if 2 * sum(shares) > len(shares):
                kept.append(each)
        if len(kept) == len(sites):
            break
        sites = kept
    rank = {place.token: at for at, each in reversed(list(enumerate(sites))) for place in each}
    return [
        each
        for at, each in enumerate(sites)
        if 2 * sum(_yields(place, at, rank) for place in each) <= len(each)
    ]


def _yields(place: Place, own: int, rank: dict[Token, int]) -> bool:
    """Of two words in a row, the one with the better evidence is the name."""
    return any(isinstance(x, Token) and rank.get(x, own) < own for x in (place.at(-1), place.at(1)))


def _is_lone_name(
    places: list[Place], evidence: _Evidence, known: set[tuple[str, str, str]], examples: int
) -> bool:
    first = next(place for place in places if place in evidence.introducing)
    if not all(place in evidence.new for place in places):
        return False
    lefts = {(bracket, left) for bracket, left, _ in known if left != EDGE}
    later = [use for place in places for use in evidence.uses[_name(place)] if use not in places]
    if any(use.context in known or use.context[:2] in lefts for use in later):
        return True
    spread = sum(word == first.token.text for _, word in evidence.uses)
    return is_word(first.left) and spread == 1 and examples > 3


def _mark_order_free(places: Sequence[Place], is_given: IsGiven) -> None:
    """Finds names that may be used before their declaration, as labels and states are.

    The keyword that declares them is the one after which each stands exactly once.
    """
    sites: dict[Site, list[Place]] = defaultdict(list)
    for place in places:
        if not place.bracket and place.left is not None and not is_given(place.token):
            sites[(spelling(place.left, -1),)].append(place)
    names = {site: {_name(place) for place in each} for site, each in sites.items()}
    # Where two keywords would do, the outer one declares.
    for site, declaring in sorted(sites.items(), key=lambda entry: len(entry[1][0].path)):
        first = {_name(place): place.token.start for place in declaring}
        if not site[0].isalpha() or len(first) < max(len(declaring), 4):
            continue
        users = [x for x in sites if x != site and names[x] <= names[site]]
        early = {
            other: {x.token.text for x in sites[other] if x.token.start < first[_name(x)]}
            for other in users
        }
        lopsided = [x for x in users if len(sites[x]) > len(names[x]) or names[x] < names[site]]
        if declaring[0].token.role is Role.LITERAL and any(len(early[x]) > 1 for x in lopsided):
            for place in declaring:
                place.token.role = Role.DECLARATION
            for place in (place for other in users if early[other] for place in sites[other]):
                place.token.role = Role.FORWARD
