"""How likely each word is to declare a name, or to refer to one, before any place has a role.

1. Suppose that each word declares itself where it first stands. A place is likely to refer if its
   words have mostly stood somewhere else before.
2. A place is likely to declare if its words are new there, and come again at such a place.
3. The other occurrences of the words that stand there are the likely references.

Rare words count most, since a common one may be a keyword.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gramask.induce.bind.occurrences import first_meanings, site_of, spread_of
from gramask.induce.bind.resolving import OWNED, Outside, fits
from gramask.induce.bind.words import ACCESSORS, Word

Weights = NDArray[np.float64]
Flags = NDArray[np.bool_]

# What the regression knows of a word, besides its position.
_PREDICTORS = (
    (),
    ("before", "before_kind", "site"),
    ("after", "after_kind"),
    ("before_kind", "after_kind", "bracket", "is_suffix"),
    ("before", "after", "site"),
    ("earlier", "before", "site"),
    ("head", "rule"),
    ("owner", "through"),
    ("before_owner",),
    ("shape",),
)
_PENALTY, _SWEEPS = 0.8, 12


def flags(values: Iterable[object]) -> Flags:
    return np.array([bool(value) for value in values], bool)


def shares(keys: Iterable[Hashable]) -> Weights:
    """One for each distinct key, spread over its occurrences."""
    numbers = _numbered(keys)
    return 1 / np.bincount(numbers)[numbers]


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _ramp(values: Weights, low: float, high: float) -> Weights:
    return np.clip((values - low) / (high - low), 0, 1)


class Evidence:
    """Each array has a value for each word."""

    def __init__(self, words: Sequence[Word], outside: Outside, positions: Sequence[str]) -> None:
        examples, first = len(outside.environments), first_meanings(words, outside)
        self.first, counts = first, spread_of(words)
        self.scale = min(1, examples / 25)  # few examples must do with less evidence
        self._names = _numbered((word.example, word.text) for word in words)
        self._groups = [_numbered(x.place.get(f) for x in words) for f in ("", "before")]
        for each in _PREDICTORS:
            values = (tuple(map(word.place.get, each)) for word in words)
            self._groups.append(_numbered(zip(positions, values, strict=True)))
        self.spread = np.array([counts[word.text] for word in words], float)
        self.is_repeated = ~np.isin(range(len(words)), np.unique(self._names, True)[1])
        is_given = flags(any(fits(k, x, first[x], outside) for k in OWNED) for x in words)
        is_given |= flags(first[word].is_outside for word in words)
        self.is_first = flags(first[word].declares for word in words) & ~is_given
        is_use = flags(first[word].source for word in words) | is_given

        sites, ubiquity = [(site_of(x), x.text) for x in words], (self.spread - 1) / examples
        weights = shares(zip(self._names, sites, self.is_first, strict=True))
        weights *= self.spread**-0.7 * (1 - ubiquity)
        use_rate = self.smoothed(is_use.astype(float), weights * (is_use | self.is_first))
        is_needed = self.is_first * _ramp(self.most_of_name(use_rate) - 2 * use_rate, 0.15, 0.45)
        # A word that has its site to itself in most examples is a keyword.
        may_be_name = 1 - _ramp(ubiquity * shares(x for x, _ in sites) / shares(sites), 0.3, 0.6)
        self.declares = self.smoothed(is_needed, weights) * may_be_name
        # In free text a word recurs by chance. There, few others after the same token do.
        before, is_sure = self._groups[3], _ramp(self.declares, 0.2, 0.5)
        is_name = is_sure * _ramp(self._rate(before, is_needed, self.is_first), 0.2, 0.35)
        # Where nearly all words are uses, a first occurrence declares, however seldom others do.
        is_used = is_needed * may_be_name * _ramp(self.most_of_name(use_rate), 0.7, 0.9)
        is_sure = np.maximum(is_sure, is_used)
        uses = self.most_of_name(np.maximum(is_name * self.is_first, is_used)) * (1 - is_sure)

        # A word that is a name in few of the examples that have it is one there by chance.
        self._texts = _numbered(word.text for word in words)
        rates = self.sum_of_text(self.most_of_name(uses) * ~self.is_repeated) / self.spread
        self.is_variable = rates >= 0.5
        self.is_early = ~self.is_repeated & (uses > 0.25) & self.is_variable & ~is_given
        # The key of `size=size` is only named after its value.
        keys = (a.text == b.text and a.place["after"] in ("=", ":") for a, b in pairwise(words))
        uses[:-1] *= ~flags(keys) | flags(not word.place["bracket"] for word in words[:-1])
        uses = _ramp(uses * rates, 0.15, 0.85)
        # Nor is it a reference where hardly any other word after the same token is.
        is_usual = _ramp(self._rate(before, weights * uses, weights), 0.05, 0.2)
        self.is_likely = (uses * is_usual > 0.8) | (is_given & (is_sure < 0.5))
        uses *= np.maximum(is_usual, np.bincount(before, weights)[before] < 3)
        self.refers = np.maximum(uses, is_given * (1 - is_sure))
        self.refers[
            flags(first[x].has_members and x.place["after"] in ACCESSORS for x in words)
        ] = 1

    def _rate(self, group: NDArray[np.intp], part: ArrayLike, whole: ArrayLike) -> Weights:
        return (np.bincount(group, part) / (np.bincount(group, whole) + 2 * self.scale))[group]

    def sum_of_text(self, values: Weights) -> Weights:
        """The sum over each word's occurrences in all examples."""
        return np.bincount(self._texts, values)[self._texts].astype(float)

    def most_of_name(self, values: Weights) -> Weights:
        """The greatest value among each word's occurrences in its example."""
        most = np.zeros(len(values))
        np.maximum.at(most, self._names, values)
        return most[self._names]

    def smoothed(self, values: Weights, weights: Weights) -> Weights:
        """What a logistic regression on the places makes of values between 0 and 1."""
        penalty, logits = _PENALTY * self.scale, np.zeros(len(values))
        terms = [np.zeros(group.max(initial=-1) + 1) for group in self._groups]
        for _ in range(_SWEEPS):
            for group, own in zip(self._groups, terms, strict=True):
                fitted = 1 / (1 + np.exp(-logits))
                slope = np.bincount(group, weights * (values - fitted)) - penalty * own
                curvature = np.bincount(group, weights * fitted * (1 - fitted)) + penalty
                own += (step := np.clip(slope / curvature, -1, 1))
                logits += step[group]
        return np.asarray(1 / (1 + np.exp(-logits)), float)
