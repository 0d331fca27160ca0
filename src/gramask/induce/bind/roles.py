"""Learns the role of each place. Every place starts open, and is held to Γ where that pays.

1. Suppose that each word declares itself where it first stands. The places whose words have nearly
   always stood somewhere before are likely to refer.
2. The places that introduced those words are the ones that declare.
3. To hold a place to those declarations blocks its ghosts. It loses each example that has a word
   there which no other example would have made known. Both are counted.
4. Held words that are still unexplained point to rarer forms of declaration. The rest are fixed.

Rare words are the evidence in the first two steps, since a common one may be a keyword.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from gramask.induce.bind.decisions import Decisions, Test, learn
from gramask.induce.bind.occurrences import first_meanings, keyword_pairs, site_of, spread_of
from gramask.induce.bind.resolving import HELD, Meaning, Outside, fits, resolve
from gramask.induce.bind.words import TEXT_FEATURES, Place, Word

# To hold a hundredth of the references is worth losing this many hundredths of the examples. It is
# more if the user has said which names come from outside.
_WORTH, _WORTH_IF_GIVEN = 3.0, 100.0
_MAX_WORTH = 0.4  # of one reference, in examples; a few words may resolve by chance
_FORWARD_DISCOUNT = 0.95  # a forward reference bars a ghost only at the end of the text
_MIN_USES_PER_FIRST = 2.5  # at a place that refers, among its rare words
# What a test must gain in each step. The unit is a rare word in the first two, then an example.
_PRICES = 2.0, 0.5, 0.6, 0.3


@dataclass
class Roles:
    declares: Decisions[bool]
    held: Decisions[str]
    meanings: dict[Word, Meaning]  # as if there were no scopes
    fixed: dict[str, set[str]]  # the undeclared words that each kind of held place allows
    references: list[Word]  # held or not

    def at(self, place: Place) -> str:
        return "declare" if self.declares.at(place) else self.held.at(place)


def learn_roles(words: Sequence[Word], outside: Outside) -> Roles:
    learner = _Learner(words, outside)
    declares = learner.declaring_places()
    variables = learner.forget_variables(declares)
    if any(test.value in variables for test in declares.tests()):
        declares = learner.declaring_places()
    if outside.is_given:
        declares = _before_seen_marks(declares, words)
    meanings, others = learner.resolved(declares)
    held = learner.held_places(others, meanings, others)
    # Only the words of held places become fixed ones, so count again with just those.
    held = learner.held_places(others, meanings, [x for x in others if held.at(x.place) != "open"])
    for use, origins in keyword_pairs(learner.first):
        own = [word for word in words if Decisions(False, ((use, True),)).at(word.place)]
        if all(held.at(word.place) == "open" and not meanings[word].declares for word in own):
            declares = Decisions(declares.default, (*((x, True) for x in origins), *declares.rules))
            held = Decisions(held.default, ((use, "ref"), *held.rules))
    meanings, _ = learner.resolved(declares)
    declares = learner.more_declaring_places(Roles(declares, held, meanings, {}, []), variables)
    meanings, others = learner.resolved(declares)
    roles = Roles(declares, held, meanings, {"ref": set(), "member": set(), "key": set()}, [])
    at_open_places = []
    for word in others:
        if (role := held.at(word.place)) == "open":
            at_open_places.append(word)
        elif fits(role, word, meanings[word], outside):
            roles.references.append(word)
        else:
            roles.fixed["ref" if role == "forward" else role].add(word.text)
    roles.fixed["ref"] |= _like_fixed(others, roles) - variables
    # A name that is held somewhere is a real one, so its other uses are references too.
    used = {meanings[word].source for word in roles.references} - {None}
    roles.references += [word for word in at_open_places if meanings[word].source in used]
    return roles


def _before_seen_marks(declares: Decisions[bool], words: Sequence[Word]) -> Decisions[bool]:
    """No word declares before a mark that no declaration of the examples stands before."""
    places = (word.place for word in words if declares.at(word.place))
    marks = sorted({str(x["after"]) for x in places if x.get("after_kind") == "mark"})
    tests = Test("after_kind", "mark"), *(Test("after", mark, False) for mark in marks)
    return Decisions(declares.default, ((tests, False), *declares.rules)).given({})


def _like_fixed(words: Sequence[Word], roles: Roles) -> set[str]:
    """The undeclared words of each site at which several fixed ones stand."""
    sites: dict[Hashable, set[str]] = defaultdict(set)
    for word in words:
        meaning = roles.meanings[word]
        if meaning.source is None and not meaning.is_outside and not meaning.is_member:
            sites[site_of(word), word.place["shape"]].add(word.text)
    fixed = roles.fixed["ref"]
    return {x for each in sites.values() if 1 < len(each & fixed) >= len(each) / 4 for x in each}


def _shares(keys: Sequence[Hashable]) -> NDArray[np.float64]:
    """One for each distinct key, spread over its occurrences."""
    counts = Counter(keys)
    return np.array([1 / counts[key] for key in keys])


def _flags(values: Iterable[object]) -> NDArray[np.bool_]:
    return np.array([bool(value) for value in values], bool)


class _Learner:
    def __init__(self, words: Sequence[Word], outside: Outside) -> None:
        self.words, self.outside = words, outside
        self.first, self.spread = first_meanings(words, outside), spread_of(words)
        self.is_first = _flags(self.first[word].declares for word in words)
        self.examples = len(outside.environments)
        # Of all the references together, in examples.
        self.worth = self.examples * (_WORTH_IF_GIVEN if outside.is_given else _WORTH)
        # Few examples must do with less evidence.
        self.prices = [price * min(1, self.examples / 25) for price in _PRICES]

    def resolved(self, declares: Decisions[bool]) -> tuple[dict[Word, Meaning], list[Word]]:
        """The meanings under these declarations, and the words that do not declare."""
        declaring = {word for word in self.words if declares.at(word.place)}
        meanings = resolve(self.words, self.outside, declaring, lambda region: False)
        return meanings, [word for word in self.words if word not in declaring]

    def is_reference(self, word: Word, meaning: Meaning) -> bool:
        return any(fits(role, word, meaning, self.outside) for role in HELD)

    def declaring_places(self) -> Decisions[bool]:
        words, is_first, zeros = self.words, self.is_first, np.zeros(len(self.words))
        is_use = _flags(self.is_reference(word, self.first[word]) for word in words)
        weight = _shares([(x.example, x.text, site_of(x), self.first[x].declares) for x in words])
        weight *= np.array([self.spread[word.text] ** -0.8 for word in words])
        gains = weight * (is_use - _MIN_USES_PER_FIRST * is_first)
        refers = learn(
            words, {False: zeros, True: gains}, self.prices[0] / (1 + self.outside.is_given)
        )
        is_held = is_use & _flags(refers.at(word.place) for word in words)
        is_held |= _flags(self.first[word].is_outside for word in words)
        sources = {self.first[word].source for word in compress(words, is_held)}
        is_needed = is_first & _flags(word in sources for word in words)
        # A name that is never used says little against its place, and one seen before says more.
        gains = weight * np.where(is_needed, 1, np.where(is_first, -0.03, -0.3))
        gains -= ~is_needed * 0.5 * self.examples / max(len(words), 1)
        gains -= is_held * self.worth / 3 / max(is_held.sum(), 1)
        return learn(words, {False: zeros, True: gains}, self.prices[1], ["shape"])

    def forget_variables(self, declares: Decisions[bool]) -> set[str]:
        """A word that is mostly declared and used is no keyword, so no place may depend on it."""
        meanings, others = self.resolved(declares)
        used = spread_of([word for word in others if meanings[word].source])
        variables = {text for text, count in used.items() if 2 * count >= self.spread[text]}
        for word in self.words:
            word.place |= {key: None for key in TEXT_FEATURES if word.place.get(key) in variables}
        return variables

    def held_places(
        self, words: Sequence[Word], meanings: dict[Word, Meaning], evidence: Iterable[Word]
    ) -> Decisions[str]:
        """The undeclared words of the `evidence` count as known in the other examples."""
        taken = {k: _flags(fits(k, x, meanings[x], self.outside) for x in words) for k in HELD}
        fixing: dict[str, set[int]] = defaultdict(set)
        for word in evidence:
            if not self.is_reference(word, meanings[word]):
                fixing[word.text].add(word.example)
        is_known = _flags(fixing[word.text] - {word.example} for word in words)
        is_reference = np.logical_or.reduce(list(taken.values()))
        # A word that is mostly undeclared resolves by chance, which is no evidence.
        worth = is_reference * np.array(
            [1 - len(fixing[x.text]) / self.spread[x.text] for x in words]
        )
        worth *= self.worth / max(worth.sum(), 1)
        worth = np.minimum(worth, 1 if self.outside.is_given else _MAX_WORTH)
        # Where a word is only just known, the next one may well not be.
        risk = np.array([0.5 / self.spread[word.text] ** 2 for word in words])
        gains = {"open": np.zeros(len(words))}
        for role in filter(lambda role: taken[role].any(), HELD):
            is_fixed = is_known & ~taken[role] & (~is_reference | (role in ("ref", "forward")))
            is_lost = ~taken[role] & ~is_fixed
            # An example is lost once, however many of its words are at fault.
            pairs = list(zip(words, is_lost, strict=True))
            share = _shares(
                [(x.example, None if lost else x.text, site_of(x)) for x, lost in pairs]
            )
            share = np.minimum(share, _shares([(x.example, x.text, lost) for x, lost in pairs]))
            discount = _FORWARD_DISCOUNT if role == "forward" else 1
            gains[role] = worth * taken[role] * discount - share * (is_lost + is_fixed * risk)
        return learn(words, gains, self.prices[2])

    def more_declaring_places(self, roles: Roles, variables: set[str]) -> Decisions[bool]:
        words, own = self.words, [roles.at(word.place) for word in self.words]
        is_held, is_other = (
            _flags(x in ("ref", "forward") for x in own),
            _flags(x != "declare" for x in own),
        )
        pairs = zip(words, own, strict=True)
        is_use = is_held & _flags(
            fits(role, x, roles.meanings[x], self.outside) for x, role in pairs
        )
        gains = is_use * -max(0.1, 2 * self.worth / max(is_use.sum(), 1))
        gains -= is_other * (10 / max(len(words), 1) + 0.05 * ~self.is_first)
        numbers = {word: at for at, word in enumerate(words)}
        for word in compress(words, is_held & ~is_use):
            is_name = self.spread[word.text] <= max(1, self.examples / 8) or word.text in variables
            source = self.first[word].source
            if (
                is_name
                and source
                and (source.start < word.start or own[numbers[word]] == "forward")
            ):
                gains[numbers[source]] = 1
        more = learn(words, {False: np.zeros(len(words)), True: gains}, _PRICES[3], ["shape"], True)
        return Decisions(roles.declares.default, (*more.rules, *roles.declares.rules))
