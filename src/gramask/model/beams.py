"""Searches that give several answers to one prompt: by beams, and by sampling."""

from __future__ import annotations

import math
import random

from gramask.model.overruling import Conflict
from gramask.model.prediction import letters
from gramask.model.row import Branch, Mark, Row


class Beams:
    """Keeps the likeliest rows by the model's own probability, which no mask renormalises."""

    def __init__(self, row: Row, count: int) -> None:
        self.rows, self.width = [row], count
        self.answers: list[Row] = []
        self._ruled_out: dict[Conflict, list[Mark]] = {}  # with the tokens that led there

    def advance(self) -> None:
        count = self.width
        for row in self.rows:
            if conflict := row.judge.ruled_out:
                self._ruled_out.setdefault(conflict, row.trail[: conflict.position + 1])
        options: list[Row | Branch] = [*self.rows]
        options += (branch for row in self.rows for branch in row.branches)
        options.sort(key=lambda option: -option.log_probability)
        going: dict[bytes, Row] = {}  # two spellings of one text would crowd out another text
        for option in options:
            is_full = len(self.answers) == count and self.answers[-1].is_whole
            if len(going) == count or (
                is_full and option.log_probability <= self.answers[-1].log_probability
            ):
                break
            row = option.taken() if isinstance(option, Branch) else option
            if row.is_done:
                self.answers = _distinct([*self.answers, row])[:count]
            else:
                going.setdefault(row.data, row)
        self.rows = list(going.values())
        if not self.rows:
            for row in self.answers:
                self._judge(row)

    def _judge(self, row: Row) -> None:
        """An answer that avoids a conflict only by a very unlikely token is no better."""
        for conflict, trail in self._ruled_out.items():
            if not row.judge.ruled_out and _odds_at_fork(row.trail, trail) < conflict.bar:
                row.judge = row.judge._replace(worst=conflict)


class Particles:
    """Sequential Monte Carlo. A row's weight is the product of what the masks left of each step.

    So the answers follow the model's distribution over whole outputs, given the constraint.
    """

    width = 0

    def __init__(self, row: Row, count: int) -> None:
        self._generator = row.generator
        self.answers = self.rows = self._reseeded([row] * count)

    def advance(self) -> None:
        rows = self.answers
        best = max(row.log_weight for row in rows)
        weights = [math.exp(row.log_weight - best) for row in rows]
        effective = sum(weights) ** 2 / sum(weight**2 for weight in weights)
        if effective < len(rows) / 2 or all(row.is_done for row in rows):
            # Systematic resampling, under which equal weights keep every row.
            step, chosen = sum(weights) / len(rows), list[Row]()
            total = self._generator.random() * step
            for row, weight in zip(rows, weights, strict=True):
                total += weight
                chosen += [row] * (min(int(total / step), len(rows)) - len(chosen))
            self.answers = self._reseeded(chosen + chosen[-1:] * (len(rows) - len(chosen)))
        self.rows = [row for row in self.answers if not row.is_done]

    def _reseeded(self, rows: list[Row]) -> list[Row]:
        forks = [row.fork() for row in rows]
        for fork in forks:
            fork.generator, fork.log_weight = random.Random(self._generator.random()), 0.0
        return forks


def _odds_at_fork(trail: list[Mark], other: list[Mark]) -> float:
    """Of the first token in which the two differ. Another case or layout does not count."""
    for own, rival in zip(trail, other, strict=False):
        if own.data != rival.data:
            if letters(own.data) == letters(rival.data):
                break
            return math.exp(min(0.0, own.log_probability - rival.log_probability))
    return 1.0


def _distinct(rows: list[Row]) -> list[Row]:
    """The likeliest first, and those that were cut off last."""
    found: dict[bytes, Row] = {}
    for row in sorted(rows, key=lambda row: (not row.is_whole, -row.log_probability)):
        found.setdefault(row.data, row)
    return list(found.values())
