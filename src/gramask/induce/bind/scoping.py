"""Tightens the references further: by scopes, by sorts, and by when a declaration takes effect."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import log2

import numpy as np

from gramask.induce.bind.decisions import Decisions, Test, learn
from gramask.induce.bind.resolving import Meaning, Outside, fits, register_of, resolve
from gramask.induce.bind.roles import Roles
from gramask.induce.bind.words import Region, Word

NAME = "name"  # the sort of a name that nothing tells from others
_MAX_SORTS = 12


@dataclass(frozen=True)
class Scopes:
    """Which regions are scopes, by their keys. A block that is not listed follows the default."""

    listed: Mapping[Hashable, bool]
    blocks: bool

    def has(self, key: Hashable) -> bool:
        return self.listed.get(key, self.blocks and isinstance(key, tuple) and key[0] == "block")


@dataclass(frozen=True)
class Sorts:
    declared: Decisions[str]
    referred: Decisions[tuple[str, ...]]  # no sorts stand for all
    forward: str  # the one sort of all names that are used before their declaration
    are_fresh: bool = False  # whether a scope declares each name once

    def of(self, word: Word) -> str:
        return self.declared.at(word.place | {"maker": word.maker})


def _uses(roles: Roles) -> list[tuple[Word, Word]]:
    """The held words that refer to a declaration, each with it."""
    found = ((word, roles.meanings[word].source) for word in roles.references)
    return [
        (x, source) for x, source in found if source and roles.at(x.place) in ("ref", "forward")
    ]


def _resolved(
    words: Sequence[Word], outside: Outside, roles: Roles, has: Callable[[Hashable], bool]
) -> dict[Word, Meaning]:
    declaring = {word for word, meaning in roles.meanings.items() if meaning.declares}

    def is_scope(region: Region) -> bool:
        return has(region.key) and (region.opener is None or region.opener in declaring)

    return resolve(words, outside, declaring, is_scope)


def learn_scopes(words: Sequence[Word], outside: Outside, roles: Roles) -> Scopes:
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
        meanings = _resolved(words, outside, roles, has)
        blamed = {
            next(x.key for x in reversed(source.regions) if _ends(x, word, leaky, meanings))
            for word, source in uses
            if not fits(roles.at(word.place), word, meanings[word], outside)
            if any(_ends(x, word, leaky, meanings) for x in source.regions)
        }
        if not blamed:
            break
        leaky |= blamed
    examples = len(outside.environments)
    heads = [key for key in leaky if isinstance(key, tuple) and key[0] == "block"]
    blocks = len(heads) < 2 and ("block", None) not in leaky
    blocks &= any(isinstance(key, tuple) and key[0] == "block" for key in seen.keys() - leaky)
    enough = 1 if examples < 10 else examples / (8 if blocks else 2)
    listed = {key: True for key, each in seen.items() if len(each) >= enough}
    listed |= dict.fromkeys(leaky, False)
    default = Scopes({}, blocks)
    return Scopes({key: x for key, x in listed.items() if x != default.has(key)}, blocks)


def _ends(region: Region, word: Word, leaky: set[Hashable], meanings: dict[Word, Meaning]) -> bool:
    """Whether the region is a scope as yet, and the word stands outside it."""
    is_scope = region.opener is None or meanings[region.opener].declares
    return is_scope and region.key not in leaky and region not in word.regions


def learn_sorts(
    words: Sequence[Word],
    outside: Outside,
    roles: Roles,
    scopes: Scopes,
    tests_of: Callable[[Word], tuple[Test, ...]],
) -> Sorts:
    """`tests_of` gives the tests that may tell a declaration's sort. The first value names it."""
    meanings = _resolved(words, outside, roles, scopes.has)
    uses = [(word, source) for word, _ in _uses(roles) if (source := meanings[word].source)]
    used = Counter(tests_of(source) for _, source in uses)
    names = {tests: str(tests[0].value) for tests in used if tests}
    if not names or len(names) > _MAX_SORTS or used[()] > 0.3 * len(uses):
        return Sorts(Decisions(NAME), Decisions(()), NAME)
    early = {tests_of(source) for word, source in uses if roles.at(word.place) == "forward"}
    forward = "-or-".join(sorted({names[x] for x in early})) if early and () not in early else NAME
    names |= {tests: forward for tests in early if tests}
    declarations = [word for word in words if meanings[word].declares]
    if len(set(names.values())) == 1 and all(tests_of(word) in names for word in declarations):
        [only] = set(names.values())
        return Sorts(Decisions(only), Decisions(()), only)
    sorts = Sorts(Decisions(NAME, tuple(names.items())), Decisions(()), forward)
    referred = _referred_sorts(uses, {word: sorts.of(word) for word in declarations}, outside)
    if referred == sorts.referred:
        return Sorts(Decisions(NAME), referred, NAME)
    are_fresh = not any(meanings[word].is_visible for word in declarations)
    are_fresh &= not any(word.text in roles.fixed["ref"] for word in declarations)
    return Sorts(sorts.declared, referred, forward, are_fresh)


def _referred_sorts(
    uses: Sequence[tuple[Word, Word]], sort_of: Mapping[Word, str], outside: Outside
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
    reached: dict[Hashable, set[str]] = defaultdict(set)
    for word, source in uses:
        for features in ((), ("head",), ("head", "before", "owner"), ("site",)):
            reached[features, tuple(map(word.place.get, features))].add(sort_of[source])
    repeats = Counter((word.example, source, word.place.get("head")) for word, source in uses)
    gains = {tuple[str, ...](): np.zeros(len(uses))}
    for sorts in sorted({tuple(sorted(each)) for each in reached.values()}):
        gains[sorts] = np.array(
            [
                log2(own.total() / sum(own[sort] for sort in sorts))
                / repeats[x.example, source, x.place.get("head")]
                if sort_of[source] in sorts
                else -1e6
                for (x, source), own in zip(uses, rivals, strict=True)
            ]
        )
    price = min(3.0, len(outside.environments) / 8)
    nearby = [
        "shape",
        "has_gap",
        "adjoins",
        "is_accessed",
        "before_spacing",
        "after_spacing",
        "has_block",
    ]
    return learn(words, gains, price, [*nearby, "earlier_kind", "after", "after_kind"])


def learn_deferral(roles: Roles) -> Decisions[bool]:
    """Whether the `a` of `a = ...` or `let a = ...` is hidden until its statement ends."""
    top = Test("after", "="), Test("bracket", "")
    found = Decisions(
        False, tuple(((*top, Test(x, "edge")), True) for x in ("before_kind", "earlier_kind"))
    )
    declarations = [word for word, meaning in roles.meanings.items() if meaning.declares]
    firsts = {(word.example, word.text): word for word in reversed(declarations)}
    # All that such a statement declares is hidden with it.
    hiding = {word.statements[-1:] for word in declarations if found.at(word.place)}
    hidden = [(word, source) for word, source in _uses(roles) if source.statements[-1:] in hiding]
    is_needed = any(
        source.statements[-1] in word.statements and firsts[word.example, word.text] is source
        for word, source in hidden
    )
    return found if hidden and not is_needed else Decisions(False)


def learn_holding(words: Sequence[Word], roles: Roles) -> Decisions[bool]:
    """Which names are held for their members: all, but such as an option between two others."""
    gains, waiting = np.zeros(len(words)), defaultdict[Hashable, list[int]](list)
    references = {word for word in roles.references if roles.at(word.place) != "open"}
    for at, word in enumerate(words):
        meaning, passed = roles.meanings[word], waiting[register_of(word.place.get("bracket"))]
        if word not in references:
            continue
        if meaning.is_member and roles.at(word.place) == "member":
            gains[passed] = 1
            passed.clear()
        if meaning.has_members:
            gains[at] = -3
            passed.clear()
        elif roles.at(word.place) == "member":
            passed.append(at)
        else:
            passed.clear()
    if not any(roles.meanings[word].is_member for word in references):
        return Decisions(False)
    return learn(words, {True: np.zeros(len(words)), False: gains}, 0.3)
