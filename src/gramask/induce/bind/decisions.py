"""Decision lists over the features of places, and Brill's greedy way of learning them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gramask.induce.bind.words import TEXT_FEATURES, Word

T = TypeVar("T", bound=Hashable)
Floats = NDArray[np.float32]

_MAX_RULES, _MAX_TESTS, _BEAM = 24, 4, 4
# A test far from the word costs more, as it holds in fewer places and makes the grammar larger.
_PRICES = {"shape": 0.7, "adjoins": 0.9, "is_accessed": 0.9, "earlier": 1.4, "is_suffix": 1.5}
_PRICES |= dict.fromkeys(("owner", "before_owner", "head"), 2.5)


class Test(NamedTuple):
    feature: str
    value: Hashable
    is_equal: bool = True


@dataclass(frozen=True)
class Decisions(Generic[T]):
    """The first rule whose tests all pass gives the answer."""

    default: T
    rules: tuple[tuple[tuple[Test, ...], T], ...] = ()

    def at(self, place: Mapping[str, Hashable]) -> T:
        for tests, answer in self.rules:
            for feature, value, wanted in tests:
                if (place.get(feature) == value) != wanted:
                    break
            else:
                return answer
        return self.default

    def given(self, known: Mapping[str, Hashable]) -> Decisions[T]:
        """What is left to decide once some features are known."""
        rules, default = [], self.default
        for tests, answer in self.rules:
            if all((known[f] == value) == wanted for f, value, wanted in tests if f in known):
                left = tuple(test for test in tests if test.feature not in known)
                if not left:
                    default = answer
                    break
                rules.append((left, answer))
        while rules and rules[-1][1] == default:
            rules.pop()
        return Decisions(default, tuple(rules))

    def simplified(self) -> Decisions[T]:
        """Without the rules whose places would get the same answer from the later ones."""
        kept: list[tuple[tuple[Test, ...], T]] = [((), self.default)]
        for tests, answer in reversed(self.rules):
            known = {x.feature: x.value for x in tests if x.is_equal}
            if set(Decisions(self.default, tuple(kept)).given(known).answers()) != {answer}:
                kept.insert(0, (tests, answer))
        return Decisions(self.default, tuple(kept)).given({})

    def answers(self) -> list[T]:
        return [answer for _, answer in self.rules] + [self.default]


def learn(
    words: Sequence[Word],
    gains: Mapping[T, NDArray[np.floating[Any]]],
    price: float,
    ignored: Sequence[str] = (),
    narrows: bool = False,
) -> Decisions[T]:
    """`gains` has each answer's worth for each word, the default's first. A test costs `price`.

    If it `narrows`, a rule also tests any keyword that stands shortly before all of its words.
    """
    answers = list(gains)
    table = np.stack(list(gains.values()), 1)
    matter = np.flatnonzero(np.ptp(table, axis=1))
    places: dict[tuple[tuple[str, Hashable], ...], int] = {}
    rows = [places.setdefault(tuple(words[at].place.items()), len(places)) for at in matter]
    worth = np.zeros((len(places), len(answers)), np.float32)
    np.add.at(worth, np.array(rows, np.intp), table[matter])
    columns: dict[tuple[str, Hashable], list[int]] = {}
    for place, row in places.items():
        for feature, value in place:
            if value is not None and feature not in ignored:
                columns.setdefault((feature, value), []).append(row)
    passes = np.zeros((len(places), len(columns)), np.float32)
    for column, each in enumerate(columns.values()):
        passes[each, column] = 1
    passes = np.concatenate([passes, 1 - passes], 1)
    tests = [Test(*key, is_equal) for is_equal in (True, False) for key in columns]
    prices = np.array([price * _price(test) for test in tests], np.float32)
    is_near = [x in ("before", "earlier") and str(y).isidentifier() for x, y in columns]

    # The rule that gains most goes before the others, for as long as one gains enough.
    rules: list[tuple[tuple[Test, ...], T]] = []
    current = worth[:, 0].copy()
    while passes.size and len(rules) < _MAX_RULES:
        options = [_best_rule(passes, prices, each - current) for each in worth.T]
        answer = max(range(len(options)), key=lambda at: options[at][0])
        gain, chosen = options[answer]
        if gain <= price / 2:
            break
        covered = passes[:, list(chosen)].all(1)
        agreed = np.flatnonzero(passes[covered, : len(columns)].all(0))
        chosen += tuple(x for x in agreed if narrows and answer and is_near[x])
        current[covered] = worth[covered, answer]
        rules.insert(0, (tuple(tests[at] for at in dict.fromkeys(chosen)), answers[answer]))
    return Decisions(answers[0], tuple(rules)).simplified()


def _price(test: Test) -> float:
    """A test for a keyword costs more too, and so does a negated one."""
    is_word = test.feature in TEXT_FEATURES and str(test.value).isidentifier()
    extra = (0.5 if test.feature in ("before", "head") else 2) * is_word + 0.6 * (not test.is_equal)
    return _PRICES.get(test.feature, 1) + extra


def _best_rule(passes: Floats, prices: Floats, gains: Floats) -> tuple[float, tuple[int, ...]]:
    """A beam search. It gives the gain less the price, and the tests."""
    best: tuple[float, tuple[int, ...]] = round(float(gains.sum()), 3), ()
    beam = {best[1]: np.stack([np.maximum(gains, 0), np.maximum(-gains, 0)])}
    for _ in range(_MAX_TESTS):
        following: dict[tuple[int, ...], tuple[float, Floats]] = {}
        for chosen, own in beam.items():
            (good, bad), paid = own @ passes, prices[list(chosen)]
            # All tests but the dearest count twice, as many fit by chance.
            net = good - 2 * (prices + paid.sum()) + np.maximum(prices, paid.max(initial=0))
            at = int((value := np.round(net - bad, 3)).argmax())
            best = max(best, (float(value[at]), (*chosen, at)), key=itemgetter(0))
            # Later tests can only shed losses, so a good start is one that keeps the gains.
            is_useful = (net > best[0]) & (bad < own[1].sum() - 1e-3)
            promise = np.round(is_useful * good**2 / (good + bad + 1e-6), 3)
            for at in filter(promise.__getitem__, np.argsort(-promise, kind="stable")[:_BEAM]):
                following[tuple(sorted((*chosen, at)))] = -promise[at], own * passes[:, at]
        beam = {x: own for x, (_, own) in nsmallest(_BEAM, following.items(), lambda x: x[1][0])}
    return best
