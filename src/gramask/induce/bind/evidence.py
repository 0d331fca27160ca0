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
        self.words, self.first, counts = words, first_meanings(words, outside), spread_of(words)
        first, self.examples = self.first, len(outside.environments)
        self.scale = min(1, self.examples / 25)  # few examples must do with less evidence
        self._texts = _numbered(word.text for word in words)
        self._names = _numbered((word.example, word.text) for word in words)
        values = ([tuple(map(word.place.get, each)) for word in words] for each in _PREDICTORS)
        own = [_numbered(zip(positions, each, strict=True)) for each in values]
        self._groups = [_numbered(x.place.get(f) for x in words) for f in ("", "before")] + own
        self._after_token = own[1]
        self.spread = np.array([counts[word.text] for word in words], float)
        self.is_repeated = ~np.isin(range(len(words)), np.unique(self._names, True)[1])
        self._is_given = flags(any(fits(k, x, first[x], outside) for k in OWNED) for x in words)
        self._is_given |= flags(first[word].is_outside for word in words)
        self.is_first = flags(first[word].declares for word in words) & ~self._is_given
        self._weigh_references(*self._weigh_declarations())

    def _weigh_declarations(self) -> tuple[Weights, Weights, Weights]:
        """Gives each word's weight, whether it declares here, and whether it is declared at all."""
        sites = [(site_of(word), word.text) for word in self.words]
        ubiquity = (self.spread - 1) / self.examples
        weights = shares(zip(self._names, sites, self.is_first, strict=True))
        weights *= self.spread**-0.7 * (1 - ubiquity)
        is_use = flags(self.first[word].source for word in self.words) | self._is_given
        use_rate = self._smoothed(is_use.astype(float), weights * (is_use | self.is_first))
        is_needed = self.is_first * _ramp(self.most_of_name(use_rate) - 2 * use_rate, 0.15, 0.45)
        # A word that has its site to itself in most examples is a keyword.
        may_be_name = 1 - _ramp(ubiquity * shares(x for x, _ in sites) / shares(sites), 0.3, 0.6)
        self.declares = self._smoothed(is_needed, weights) * may_be_name
        by_place = _ramp(self.declares, 0.2, 0.5)
        # Where nearly all words are uses, a first occurrence declares, however seldom others do.
        by_use = is_needed * may_be_name * _ramp(self.most_of_name(use_rate), 0.7, 0.9)
        # In free text a word recurs by chance. There, few others after the same token do.
        is_name = by_place * _ramp(self._rate(is_needed, self.is_first), 0.2, 0.35) * self.is_first
        return weights, np.maximum(by_place, by_use), self.most_of_name(np.maximum(is_name, by_use))

    def _weigh_references(self, weights: Weights, declares: Weights, is_declared: Weights) -> None:
        words, is_given, uses = self.words, self._is_given, is_declared * (1 - declares)
        # A word that is a name in few of the examples that have it is one there by chance.
        rates = self.sum_of_text(self.most_of_name(uses) * ~self.is_repeated) / self.spread
        self.is_variable = rates >= 0.5
        self.is_early = ~self.is_repeated & (uses > 0.25) & self.is_variable & ~is_given
        # The key of `size=size` is only named after its value.
        keys = (a.text == b.text and a.place["after"] in ("=", ":") for a, b in pairwise(words))
        uses[:-1] *= ~flags(keys) | flags(not word.place["bracket"] for word in words[:-1])
        uses = _ramp(uses * rates, 0.15, 0.85)
        # Nor is it a reference where hardly any of the many words after the same token is.
        is_usual = _ramp(self._rate(weights * uses, weights), 0.05, 0.2)
        self.is_likely = (uses * is_usual > 0.8) | (is_given & (declares < 0.5))
        uses *= np.maximum(is_usual, np.bincount(self._after_token, weights)[self._after_token] < 3)
        is_owner = flags(self.first[x].has_members and x.place["after"] in ACCESSORS for x in words)
        self.refers: Weights = np.maximum.reduce([uses, is_given * (1 - declares), is_owner])

    def _rate(self, part: ArrayLike, whole: ArrayLike) -> Weights:
        """Among the words in the same position and after the same token."""
        group = self._after_token
        return (np.bincount(group, part) / (np.bincount(group, whole) + 2 * self.scale))[group]

    def sum_of_text(self, values: Weights) -> Weights:
        """The sum over each word's occurrences in all examples."""
        return np.bincount(self._texts, values)[self._texts].astype(float)

    def most_of_name(self, values: Weights) -> Weights:
        """The greatest value among each word's occurrences in its example."""
        most = np.zeros(len(values))
        np.maximum.at(most, self._names, values)
        return most[self._names]

    def _smoothed(self, values: Weights, weights: Weights) -> Weights:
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
