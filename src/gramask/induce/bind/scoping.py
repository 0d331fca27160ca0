"""Tightens the references further: by scopes, by sorts, and by when a declaration takes effect."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gramask.induce.bind.decisions import Decisions, Test, learn
from gramask.induce.bind.evidence import flags, shares
from gramask.induce.bind.resolving import Meaning, Outside, fits, register_of, resolve
from gramask.induce.bind.roles import Roles
from gramask.induce.bind.words import Word

NAME = "name"  # the sort of a name that nothing tells from others
_MAX_SORTS = 12


class Scopes(NamedTuple):
    """Which regions are scopes, by their keys. A block that is not listed follows the default."""

    listed: Mapping[Hashable, bool]
    blocks: bool

    def has(self, key: Hashable) -> bool:
        return self.listed.get(key, self.blocks and isinstance(key, tuple) and key[0] == "block")


class Sorts(NamedTuple):
    declared: Decisions[str]
    referred: Decisions[tuple[str, ...]]  # no sorts stand for all
    forward: str  # the one sort of all names that are used before their declaration
    are_fresh: bool = False  # whether a scope declares each name once
    are_apart: bool = False  # whether each sort has a namespace of its own

    def of(self, word: Word) -> str:
        return self.declared.at(word.wider_place)


def _uses(roles: Roles) -> list[tuple[Word, Word]]:
    """The held words that refer to a declaration, each with it."""
    found = ((word, roles.meanings[word].source) for word in roles.references)
    return [(x, source) for x, source in found if source and roles.of[x] in ("ref", "forward")]


def _resolved(roles: Roles, has: Callable[[Hashable], bool]) -> dict[Word, Meaning]:
    declaring = {word for word, meaning in roles.meanings.items() if meaning.declares}
    return resolve(roles.words, roles.outside, declaring, lambda region: has(region.key))


def learn_scopes(roles: Roles) -> Scopes:
    """A kind of region is a scope if names are used within it, and none is needed after it."""
    uses = [(x, source) for x, source in _uses(roles) if x.text not in roles.fixed["ref"]]
    seen: dict[Hashable, set[int]] = defaultdict(set)
    for word, source in uses:
        for region in set(source.regions) & set(word.regions):
            seen[region.key].add(word.example)
    # Names outlive these. Of those around one declaration, the innermost is blamed first.
    leaky: set[Hashable] = set()

    def has(key: Hashable) -> bool:
        return key not in leaky

    while True:
        meanings = _resolved(roles, has)
        ended = (
            [x.key for x in source.regions if has(x.key) and x not in word.regions]
            for word, source in uses
            if not fits(roles.of[word], word, meanings[word], roles.outside)
        )
        blamed = {keys[-1] for keys in ended if keys}
        if not blamed:
            break
        leaky |= blamed
    examples = len(roles.outside.environments)
    heads = [key for key in leaky if isinstance(key, tuple) and key[0] == "block"]
    blocks = len(heads) < 2 and ("block", None) not in leaky
    blocks &= any(isinstance(key, tuple) and key[0] == "block" for key in seen.keys() - leaky)
    enough = 1 if examples < 10 else examples / (8 if blocks else 2)
    listed = {key: True for key, each in seen.items() if len(each) >= enough}
    listed |= dict.fromkeys(leaky, False)
    default = Scopes({}, blocks)
    return Scopes({key: x for key, x in listed.items() if x != default.has(key)}, blocks)


def learn_sorts(
    roles: Roles, scopes: Scopes, tests_of: Callable[[Word], tuple[Test, ...]]
) -> Sorts:
    """`tests_of` gives the tests that may tell a declaration's sort. The first value names it."""
    meanings = _resolved(roles, scopes.has)
    uses = [(word, source) for word, _ in _uses(roles) if (source := meanings[word].source)]
    used = Counter(tests_of(source) for _, source in uses)
    names = {tests: str(tests[0].value) for tests in used if tests}
    if not names or len(names) > _MAX_SORTS or used[()] > 0.3 * len(uses):
        return Sorts(Decisions(NAME), Decisions(()), NAME)
    early = {tests_of(source) for word, source in uses if roles.of[word] == "forward"}
    forward = "-or-".join(sorted({names[x] for x in early})) if early and () not in early else NAME
    names |= {tests: forward for tests in early if tests}
    declarations = [word for word in roles.words if meanings[word].declares]
    if len(set(names.values())) == 1 and all(tests_of(word) in names for word in declarations):
        [only] = set(names.values())
        return Sorts(Decisions(only), Decisions(()), only)
    sorts = Sorts(Decisions(NAME, tuple(names.items())), Decisions(()), forward)
    sort_of = {word: sorts.of(word) for word in declarations}
    referred = _referred_sorts(uses, sort_of, roles.outside, scopes)
    if referred == sorts.referred:
        return Sorts(Decisions(NAME), referred, NAME)
    are_fresh = not any(meanings[word].is_visible for word in declarations)
    are_fresh &= not any(word.text in roles.fixed["ref"] for word in declarations)
    named = {(word.example, word.text, sort) for word, sort in sort_of.items()}
    are_apart = len({name[:2] for name in named}) < len(named)
    return Sorts(sorts.declared, referred, forward, are_fresh, are_apart)


def _referred_sorts(
    uses: Sequence[tuple[Word, Word]], sort_of: Mapping[Word, str], outside: Outside, scopes: Scopes
) -> Decisions[tuple[str, ...]]:
    """To restrict a place is worth the bits that it saves in choosing each name there."""
    words = [word for word, _ in uses]
    declared: dict[int, list[Word]] = defaultdict(list)
    for word in sort_of:
        declared[word.example].append(word)
    rivals = [
        Counter(
            sort_of[x]
            for x in declared[word.example]
            if x is source
            or source.start > word.start
            or (x.start < word.start and x.statements != word.statements)
        )
        for word, source in uses
    ]

    def possible_sorts(word: Word, source: Word) -> set[str]:
        """A word that was declared with several sorts may mean any of them."""
        hidden = (x for x in declared[word.example] if x.text == word.text and x.start < word.start)
        seen = (x for x in hidden if all(r in word.regions for r in x.regions if scopes.has(r.key)))
        return {sort_of[x] for x in (source, *seen)}

    meant = [possible_sorts(*use) for use in uses]
    reached: dict[Hashable, set[str]] = defaultdict(set)
    for word, own in zip(words, meant, strict=True):
        for features in ((), ("head",), ("head", "before", "owner"), ("site",)):
            if len(own) == 1:
                reached[features, tuple(map(word.place.get, features))] |= own
    once = shares((word.example, source, word.place.get("head")) for word, source in uses)
    gains = {tuple[str, ...](): np.zeros(len(uses))}
    for sorts in sorted({tuple(sorted(each)) for each in reached.values()}):
        bits = np.log2([own.total() / max(1, sum(own[x] for x in sorts)) for own in rivals])
        gains[sorts] = np.where(flags(x.intersection(sorts) for x in meant), bits * once, -1e6)
    price = min(3.0, len(outside.environments) / 8)
    telling = {"head", "before", "earlier", "owner", "bracket", "site", "rule", "through"}
    return learn(words, gains, price, list(words[0].place.keys() - telling))


def learn_deferral(roles: Roles) -> Decisions[bool]:
    """Whether the `a` of `a = ...` or `let a = ...` is hidden until its statement ends."""
    top = Test("after", "="), Test("bracket", "")
    starts = [Test("before_kind", "edge")], [Test("is_second", True), Test("is_tight", True)]
    found = Decisions(False, tuple(((*top, *start), True) for start in starts))
    declarations = [word for word, meaning in roles.meanings.items() if meaning.declares]
    firsts = {(word.example, word.text): word for word in reversed(declarations)}
    # All that such a statement declares is hidden with it.
    hiding = {word.statements[-1:] for word in declarations if found.at(word.wider_place)}
    hidden = [(word, source) for word, source in _uses(roles) if source.statements[-1:] in hiding]
    is_needed = any(
        source.statements[-1] in word.statements and firsts[word.example, word.text] is source
        for word, source in hidden
    )
    return found if hidden and not is_needed else Decisions(False)


def learn_holding(roles: Roles) -> Decisions[bool]:
    """Which names are held for their members: all, but for options and words like them."""
    words = roles.words
    gains, waiting = np.zeros(len(words)), defaultdict[Hashable, list[int]](list)
    references = set(roles.references)
    for at, word in enumerate(words):
        meaning, passed = roles.meanings[word], waiting[register_of(word.place.get("bracket"))]
        if word not in references:
            continue
        if meaning.is_member and roles.of[word] == "member":
            gains[passed] = 1
            passed.clear()
        gains[at] = -3 if meaning.has_members else word.place["shape"] == "option"
        if roles.of[word] == "member" and not meaning.has_members:
            passed.append(at)
        else:
            passed.clear()
    if not any(roles.meanings[word].is_member for word in references):
        return Decisions(False)
    return learn(words, {True: np.zeros(len(words)), False: gains}, 0.3)
