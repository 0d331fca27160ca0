"""Decision lists over the features of places, and Brill's greedy way of learning them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gramask.induce.bind.words import TEXT_FEATURES, Word

T = TypeVar("T", bound=Hashable)
Floats = NDArray[np.float32]
_Rule = tuple[tuple[int, ...], int]  # the numbers of its tests and of its answer

_MAX_RULES, _MAX_TESTS, _BEAM = 24, 4, 4
# A test far from the word costs more, as it holds in fewer places and makes the grammar larger.
_PRICES = {
    "shape": 0.7,
    "before_spacing": 1.1,
    "is_accessed": 1.1,
    "after_spacing": 1.2,
    "earlier": 1.4,
    "earlier_kind": 1.3,
    "owner": 1.5,
    "owner_kind": 1.6,
    "before_owner": 1.8,
    "head": 1.6,
    "has_block": 2.5,
}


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

    def tests(self) -> list[Test]:
        return [test for tests, _ in self.rules for test in tests]

    def answers(self) -> list[T]:
        return [answer for _, answer in self.rules] + [self.default]


def learn(
    words: Sequence[Word],
    gains: Mapping[T, NDArray[np.floating[Any]]],
    price: float,
    ignored: Sequence[str] = (),
    only_adds: bool = False,
) -> Decisions[T]:
    """`gains` has each answer's worth for each word, the default's first. A test costs `price`.

    If it `only_adds`, no rule gives the default, so the rules can be put before any others.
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
    tests = [Test(*key, is_equal) for is_equal in (True, False) for key in columns]
    prices = np.array([price * _price(test) for test in tests], np.float32)

    # Broad rules with exceptions suit some languages, and several narrow ones suit others.
    value = partial(_value, passes, prices, worth)
    grown = (
        _grown(passes, prices, worth, price, cautions, only_adds) for cautions in ([8, 1], [1])
    )
    rules = max((_pruned(each, value) for each in grown), key=value)
    listed = tuple((tuple(tests[at] for at in chosen), answers[x]) for chosen, x in rules)
    return Decisions(answers[0], listed).given({})


def _covered(passes: Floats, chosen: Sequence[int]) -> NDArray[np.bool_]:
    """Test `i` is column `i`, and the same number of tests after those are their negations."""
    count, covered = passes.shape[1], np.ones(len(passes), bool)
    for at in chosen:
        covered &= passes[:, at % count] == (at < count)
    return covered


def _grown(
    passes: Floats,
    prices: Floats,
    worth: Floats,
    price: float,
    cautions: list[int],
    only_adds: bool,
) -> list[_Rule]:
    """Puts the rule that gains most before the others, for as long as one gains enough.

    It does so once for each of the `cautions`, by which a rule's losses are multiplied.
    """
    rules: list[_Rule] = []
    current = worth[:, 0].copy()
    while passes.size and cautions and len(rules) < _MAX_RULES:
        changes = (each - current for each in worth.T)
        options = [_best_rule(passes, prices, np.minimum(x, cautions[0] * x)) for x in changes]
        answer = max(range(only_adds, len(options)), key=lambda at: options[at][0])
        gain, chosen = options[answer]
        if gain <= price / 2:
            cautions = cautions[1:]
            continue
        covered = _covered(passes, chosen)
        current[covered] = worth[covered, answer]
        rules.insert(0, (chosen, answer))
    return rules


def _value(passes: Floats, prices: Floats, worth: Floats, rules: list[_Rule]) -> float:
    answers = np.zeros(len(worth), np.intp)
    for chosen, answer in reversed(rules):
        answers[_covered(passes, chosen)] = answer
    own = [prices[list(chosen)] for chosen, _ in rules if chosen]
    cost = sum(2 * each.sum() - each.max() for each in own)
    return round(float(worth[np.arange(len(worth)), answers].sum() - cost), 3)


def _pruned(rules: list[_Rule], value: Callable[[list[_Rule]], float]) -> list[_Rule]:
    """Without the rules and tests that later rules have made not worth their price."""
    while True:
        options = [rules]
        for at, (chosen, answer) in enumerate(rules):
            shorter = [[(tuple(x for x in chosen if x != test), answer)] for test in chosen]
            options += [[*rules[:at], *each, *rules[at + 1 :]] for each in ([], *shorter)]
        if (best := max(options, key=value)) is rules:
            return rules
        rules = best


def _price(test: Test) -> float:
    """A test for a keyword costs more too, and so does a negated one."""
    is_word = isinstance(test.value, str) and test.value.isidentifier()
    is_word &= test.feature in TEXT_FEATURES
    return (
        _PRICES.get(test.feature, 1)
        + (0.5 if test.feature in ("before", "head") else 2) * is_word
        + 0.2 * (not test.is_equal)
    )


def _total(prices: Floats, chosen: tuple[int, ...]) -> Floats:
    """Of a rule with each further test. All but the dearest count twice, as many fit by chance."""
    own = prices[list(chosen)]
    total: Floats = 2 * (prices + own.sum()) - np.maximum(prices, own.max(initial=0))
    return total


def _best_rule(passes: Floats, prices: Floats, gains: Floats) -> tuple[float, tuple[int, ...]]:
    """A beam search. It gives the gain less the price, and the tests."""
    if gains.clip(0).sum() <= prices.min():
        return float(gains.sum()), ()
    split = np.stack([np.maximum(gains, 0), np.maximum(-gains, 0)])
    best: tuple[float, tuple[int, ...]] = round(float(gains.sum()), 3), ()
    beam: list[tuple[tuple[int, ...], Floats]] = [((), split)]
    for _ in range(_MAX_TESTS):
        following: dict[tuple[int, ...], tuple[Floats, int, float]] = {}
        for chosen, own in beam:
            inside = own @ passes
            good, bad = np.concatenate([inside, own.sum(1, keepdims=True) - inside], 1)
            net = np.round(good - _total(prices, chosen), 3)
            at = int(np.round(net - bad, 3).argmax())
            best = max(
                best, (round(float(net[at] - bad[at]), 3), (*chosen, at)), key=lambda x: x[0]
            )
            # Later tests can only shed losses, so a good start is one that keeps the gains.
            promise = np.round(np.where(net > best[0], good**2 / (good + bad + 1e-6), 0), 3)
            promise[bad > own[1].sum() - 1e-3] = 0
            for at in map(int, np.argsort(-promise, kind="stable")[:_BEAM]):
                if promise[at] > 0:
                    following[tuple(sorted((*chosen, at)))] = own, at, promise[at]
        ranked = sorted(following.items(), key=lambda item: -item[1][2])[:_BEAM]
        beam = [(key, own * _covered(passes, [at])) for key, (own, at, _) in ranked]
    return best
