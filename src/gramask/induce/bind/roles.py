"""Learns the role of each place. Every place starts open, and is held to Γ where that pays.

To hold a place blocks the ghosts of its references. It loses each new text that has a word there
which is neither declared nor known from the examples. Both are counted, in examples.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from gramask.induce.bind.decisions import Decisions, learn
from gramask.induce.bind.evidence import Evidence, Flags, Weights, flags, shares
from gramask.induce.bind.occurrences import site_of
from gramask.induce.bind.positions import ANYWHERE, MAY_DECLARE, POSITIONS, WITH_BRACKETS
from gramask.induce.bind.resolving import OWNED, Meaning, Outside, fits, resolve
from gramask.induce.bind.words import QUOTE, SHAPES, TEXT_FEATURES, Word

# To hold a hundredth of the references is worth losing this many hundredths of the examples.
_WORTH = 6.0
_MAX_WORTH = 2.0  # of one name in one example; a few words may resolve by chance
_PRICE, _FORWARD_PRICE = 0.4, 3.0  # of a test
_NOWHERE = Decisions(False)


class PlaceRoles(NamedTuple):
    is_held: Decisions[bool]
    kind: Decisions[str]  # where it is held: "ref", "member" or "key"
    declares: Decisions[bool]  # where it is not
    is_forward: Decisions[bool]  # where it is a "ref"

    def at(self, place: Mapping[str, Hashable]) -> str:
        """An "open" place takes any word, and a "declare" one also remembers it.

        The others are held. "ref" takes a visible name, "forward" also one that is declared later,
        "member" one of the last name's members, and "key" the name of a keyword argument.
        """
        if self.is_held.at(place):
            role = self.kind.at(place)
            return "forward" if role == "ref" and self.is_forward.at(place) else role
        # A declaration takes every shape of word, or a name would have two readings.
        others = (self.is_held.at({**place, "shape": shape}) for shape in SHAPES)
        return "declare" if self.declares.at(place) and not any(others) else "open"


@dataclass
class Roles:
    words: Sequence[Word]
    outside: Outside
    places: PlaceRoles
    of: dict[Word, str]
    meanings: dict[Word, Meaning]  # as if there were no scopes
    fixed: dict[str, set[str]]  # the undeclared words that each kind of held place allows
    references: list[Word]  # those that are held
    likely: list[Word]  # the words that most likely refer, held or not

    @property
    def has_forward(self) -> bool:
        return any(self.places.is_forward.answers())


def learn_roles(words: Sequence[Word], outside: Outside, has_syntax: bool) -> Roles:
    learner = _Learner(words, outside, has_syntax)
    evidence = learner.evidence
    meanings, is_unfit = evidence.first, np.zeros(len(words), bool)
    # Which words the held places take is certain only once the declarations are.
    for _ in range(2):
        held, kinds = learner.held_places(meanings, is_unfit)
        is_held = flags(held.at(word.place) for word in words)
        declares, is_likely = learner.declaring_places(is_held)
        places = PlaceRoles(held, kinds, declares, _NOWHERE)
        declaring = {x for x in compress(words, is_likely) if places.at(x.place) == "declare"}
        meanings = resolve(words, outside, declaring, lambda region: False)
        is_early = is_held & evidence.is_early & flags(meanings[x].is_forward for x in words)
        places = places._replace(is_forward=learner.forward_places(is_held, is_early))
        of = {word: "declare" if word in declaring else "open" for word in words}
        of |= {word: places.at(word.place) for word in compress(words, is_held)}
        is_unfit = is_held & ~flags(fits(of[x], x, meanings[x], outside) for x in words)

    fixed = {kind: set[str]() for kind in ("ref", *OWNED)}
    for word in compress(words, is_unfit):
        fixed[kinds.at(word.place)].add(word.text)
    held_words = list(compress(words, is_held & ~is_unfit))
    likely = list(compress(words, evidence.is_likely & ~is_unfit))
    return Roles(words, outside, places, of, meanings, fixed, held_words, likely)


class _Learner:
    def __init__(self, words: Sequence[Word], outside: Outside, has_syntax: bool) -> None:
        self.words, self.outside = words, outside
        # A syntax has no unforeseen places, and the words of a command line have no positions.
        self.classes = WITH_BRACKETS if outside.is_given else POSITIONS
        self.classes = ANYWHERE if has_syntax or outside.listed.has_dashes() else self.classes
        self.positions = [self.classes.at(word.place) for word in words]
        self.evidence = Evidence(words, outside, self.positions)
        self.is_exact = has_syntax or outside.is_given
        variables = {word.text for word in compress(words, self.evidence.is_variable)}
        for word in words:  # a variable is no keyword, so no place may depend on it
            word.place |= {x: None for x in TEXT_FEATURES if word.place.get(x) in variables}

    def each_position(
        self,
        gains: Weights,
        usually: Collection[str],
        price: float,
        shapeless: Collection[str] = (),
        narrows: bool = False,
    ) -> Decisions[bool]:
        """`gains` are those of a yes, which is `usually` the answer in some positions."""
        own, both = np.array(self.positions), {False: np.zeros(len(gains)), True: gains}
        found, price = {}, price * self.evidence.scale
        for position in set(self.classes.answers()):
            chosen, first = own == position, position in usually
            ignored = ["shape"] * (position in shapeless)
            ignored += ["is_suffix", "is_second"] * (not self.is_exact)
            table = {answer: both[answer][chosen] for answer in (first, not first)}
            words = list(compress(self.words, chosen))
            found[position] = learn(words, table, price, ignored, narrows)
        rules = [
            ((*tests, *more), answer)
            for tests, position in (*self.classes.rules, ((), self.classes.default))
            for more, answer in (*found[position].rules, ((), found[position].default))
        ]
        return Decisions(False, tuple(rules)).given({}).simplified()

    def held_places(
        self, meanings: Mapping[Word, Meaning], is_unfit: Flags
    ) -> tuple[Decisions[bool], Decisions[str]]:
        """Which places are held, and what the words of each must be if it is."""
        words, evidence, outside = self.words, self.evidence, self.outside
        taken = {k: flags(fits(k, x, meanings[x], outside) for x in words) for k in ("ref", *OWNED)}
        is_use = flags(not meanings[word].declares for word in words)
        uses = {role: 1.0 * fit * is_use for role, fit in taken.items()}
        kinds = learn(words, uses, _PRICE * evidence.scale)
        is_possible = ~is_unfit & ~taken["member"] & (evidence.is_repeated | evidence.is_early)
        taken["ref"] |= is_possible
        fit = flags(taken[kinds.at(word.place)][at] for at, word in enumerate(words))
        gains = self.worth() * fit - self.risk(fit)
        gains[flags(word.place["bracket"] == QUOTE for word in words)] = -1
        # Where the user has said which names there are, open no more than the examples need.
        usually = self.classes.answers() if outside.is_given else ()
        return self.each_position(gains, usually, _PRICE, MAY_DECLARE, not usually), kinds

    def worth(self) -> Weights:
        """Of holding each word. It is most if the user has said which names come from outside."""
        refers, examples = self.evidence.refers, len(self.outside.environments)
        if self.outside.is_given:
            return refers
        worth: Weights = refers * min(1, examples * _WORTH / max(refers.sum(), 1))
        worth = np.minimum(worth, _MAX_WORTH * shares((x.example, x.text) for x in self.words))
        # One word alone, however common, says little about a place.
        most = max(1.5, float(worth.sum()) / 20)
        worth *= most / np.maximum(most, self.evidence.sum_of_text(worth))
        return worth

    def risk(self, fit: Flags) -> Weights:
        """How many examples each word stands for losing, if held where only the `fit` ones pass.

        A word of one example would be lost without that example. One of a few examples is known,
        but the next of its kind may not be. A variable must not become a fixed word.
        """
        evidence = self.evidence
        as_variable = evidence.is_variable * np.maximum(evidence.declares, 0.3)
        risk: Weights = ~fit * np.maximum(evidence.spread**-2, as_variable)
        risk += fit * evidence.is_first * 0.3 * evidence.declares**2  # it declares a name again
        # An example is lost once, however many of its words at a site are at fault.
        faults = zip(self.words, self.positions, risk > 0.5, strict=True)
        keys = ((x.example, site_of(x) if is_lost else x.text, at) for x, at, is_lost in faults)
        return risk * shares(keys)

    def declaring_places(self, is_held: Flags) -> tuple[Decisions[bool], Flags]:
        """With the words that may be relied on to declare there, as a keyword may not.

        To remember a word is looser than to forget it, so only many unused ones count against it.
        """
        evidence = self.evidence
        is_name = ~is_held & (evidence.is_variable | (evidence.spread <= 2))
        needed = evidence.most_of_name(is_held * np.maximum(evidence.refers, 0.1))
        needed *= is_name & evidence.is_first
        sites = set(map(site_of, compress(self.words, needed)))
        is_name &= flags(site_of(word) in sites for word in self.words)
        cost = 0.01 * evidence.is_first * (1 - evidence.declares) ** 4
        cost = 2 * cost + 0.2 * ~evidence.is_first if self.is_exact else cost / evidence.spread
        gains = ~is_held * np.where(needed, needed, -cost / evidence.scale)
        usually = MAY_DECLARE if needed.any() and not self.is_exact else ()
        found = self.each_position(gains, usually, _PRICE, self.classes.answers())
        return found, is_name | (evidence.declares > 0.1) | self.is_exact

    def forward_places(self, is_held: Flags, is_early: Flags) -> Decisions[bool]:
        """If some names precede their declarations, they may wherever the examples leave doubt."""
        if len({x.example for x in compress(self.words, is_early)}) < 2 * self.evidence.scale:
            return _NOWHERE
        pairs = zip(self.words, self.positions, is_held, strict=True)
        gains = np.where(is_early, 5, is_held * -0.1 * shares((x.example, *y) for x, *y in pairs))
        return self.each_position(gains, self.classes.answers(), _FORWARD_PRICE)
