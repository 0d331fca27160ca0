"""Decoding that goes back where the mask overruled the model.

One row is written as usual, and the likely tokens that it passed over are kept as branches. After a
conflict, the row finishes its value or clause. Then the most promising branches write theirs, side
by side, and the likeliest of them all goes on. A probability only falls as a row grows, so a row is
dropped as soon as it is behind one that has finished, and one that is lost waits for the others.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from gramask.model.overruling import Conflict
from gramask.model.row import Branch, Row
from gramask.model.text_stream import TextStream

_WIDTH, _ROUNDS = 4, 2  # so many branches at a time, so many times for one conflict
_MIN_ODDS = 1e-3  # of a branch, against the token that was taken
_LOST = 1e-3  # the odds of a conflict after which a row mostly writes nonsense
# All searches of one output may choose so many tokens, and so many for each token of its own.
_TOKENS, _TOKENS_PER_TOKEN = 128, 1
_PADDED = re.compile(rb"(?<![\d.])0+(\d+)\Z")
_FIRST_DIGIT = re.compile(rb"\d")


class _Reach(NamedTuple):
    """How many tokens a search spans on each side of a conflict, and the odds that begin one."""

    back: int
    ahead: int
    odds: float


# In a scoped language a wrong name may show a clause later, as a column does when FROM ends.
# A slight conflict there mostly adds what was missing, which a likelier clause would leave out.
_VALUE, _CLAUSE = _Reach(8, 12, 0.5), _Reach(48, 32, 0.1)


class Search:
    """The rows of one prompt. `rows` go into the next pass, and `advance` follows it."""

    def __init__(
        self,
        row: Row,
        on_text: Callable[[str], object] | None,
        *,
        is_enabled: bool,
        is_serial: bool,
        temperature: float,
    ) -> None:
        self.rows, self.row = [row], row
        self.width = _WIDTH if is_enabled else 0
        self._max_rows, self._temperature = 1 if is_serial else _WIDTH, temperature
        self._reach = _CLAUSE if row.judge.is_scoped else _VALUE
        self._stream, self._sent = TextStream(on_text), 0
        self._branches: list[Branch] = []
        self._searched = 0  # conflicts before this position are settled
        self._spent = 0
        self._contest: _Contest | None = None

    @property
    def answers(self) -> list[Row]:
        return [self.row]

    def advance(self) -> None:
        if self._contest is None:
            self._follow()
        if contest := self._contest:
            self._spent += sum(row is not self.row for row in self.rows)
            allowance = _TOKENS + _TOKENS_PER_TOKEN * len(self.row.trail)
            self.rows = contest.advance(self.rows, self._max_rows, self._spent < allowance)
            if self.rows:
                return
            self.row, self._contest = contest.winner, None
            if self.row is not contest.first:
                self.row.judge = self.row.judge.blaming(contest.conflict, contest.begin)
            self._searched = len(self.row.trail)
        self.rows = [] if self.row.is_done else [self.row]
        settled = min(row.settled for row in [self.row, *(each.row for each in self._branches)])
        if self.row.is_done:
            settled = self.row.settled if self.row.needs_steering else len(self.row.trail)
        for mark in self.row.trail[self._sent : settled]:
            self._stream.put(mark.data)
        self._sent = max(self._sent, settled)

    def steered(self) -> Search:
        """Goes on from the last place that fits the token budget, after the row ran out."""
        self.row, self.width, self._branches = self.row.steered(), 0, []
        self.rows = [self.row]
        return self

    def _follow(self) -> None:
        row, conflict = self.row, self.row.judge.latest
        self._branches += row.branches
        is_new = conflict is not None and conflict.position >= self._searched
        if self._branches and conflict and is_new and conflict.odds < self._reach.odds:
            if mended := _without_zeros(conflict, self._branches):
                self.row, self._branches = mended, []
                self._searched = len(mended.trail)
                return
            self._contest = _Contest(row, conflict, self._branches, self._reach, self._temperature)
            self._branches, row.branches = [], []
            return
        self._searched, first = len(row.trail), len(row.trail) - self._reach.back
        self._branches = [
            branch
            for branch in self._branches
            if len(branch.row.trail) >= first
            and (row.judge.is_scoped or branch.unit >= row.judge.place.unit)
        ]


class _Contest:
    """The alternatives for one value or clause, which ends after a unit or at a position."""

    def __init__(
        self,
        row: Row,
        conflict: Conflict,
        branches: list[Branch],
        reach: _Reach,
        temperature: float,
    ) -> None:
        self.winner, self._best = row, -math.inf
        self.first, self._temperature = row, temperature
        self.conflict = conflict
        self._last_unit = math.inf if row.judge.is_scoped else conflict.unit
        self.begin = min(conflict.position, *(len(branch.row.trail) for branch in branches))
        self._end = conflict.position + reach.ahead
        self._branches = branches
        self._regret = -math.inf  # the winner's
        self._room = _WIDTH * _ROUNDS
        self._lost: list[Row] | None = []  # None, once the likeliest of them has gone on
        self._noise: dict[Row, float] = {}

    def advance(self, rows: list[Row], max_rows: int, may_go_on: bool) -> list[Row]:
        """The rows for the next pass; none, once the winner is known."""
        for row in rows:
            self._branches += row.branches
        going = self._unfinished(rows)
        if not may_go_on and self._lost is not None:
            going, self._room = [row for row in going if row is self.first], 0
        while not going and (promising := self._promising()):
            count = min(max_rows, self._room, len(promising))
            self._room -= count
            self._branches = promising[count:]
            going = self._unfinished([branch.taken(is_repair=True) for branch in promising[:count]])
        if not going and self._lost:
            row = max(self._lost, key=lambda row: row.last.regret)
            self._lost, self._room = None, 0
            going = self._unfinished([row])
        return going

    def _promising(self) -> list[Branch]:
        """Those that may yet win. First come those that strayed least from the model's wishes."""
        branches = [
            branch
            for branch in (self._branches if self._room else ())
            if branch.odds >= _MIN_ODDS
            and branch.regret > self._regret
            and (self._temperature or branch.log_probability > self._best)
            and branch.unit <= self._last_unit
            and len(branch.row.trail) < self._end
            # Another case or layout of an earlier word would only meet the same conflict.
            and not (branch.is_respelling and len(branch.row.trail) < self.conflict.position - 1)
        ]
        return sorted(branches, key=lambda branch: -branch.regret)

    def _unfinished(self, rows: list[Row]) -> list[Row]:
        going = []
        for row in rows:
            marks = row.trail[self.begin : self._end]
            beyond = [mark for mark in marks if mark.unit > self._last_unit]
            mark, conflict = beyond[0] if beyond else marks[-1], row.judge.latest
            score = self._score(row, mark.log_probability)
            if beyond or row.is_done or len(row.trail) >= self._end:
                is_cut_off = row.is_done and not row.is_whole
                if score > self._best and (self._best == -math.inf or not is_cut_off):
                    self.winner, self._best, self._regret = row, score, mark.regret
            elif (
                self._lost is not None
                and conflict
                and conflict.position >= self.begin
                and conflict.odds < _LOST
            ):
                self._lost.append(row)
            else:
                going.append((row, score))
        return [row for row, score in going if score > self._best]

    def _score(self, row: Row, log_probability: float) -> float:
        """With Gumbel noise, the highest score is a sample at the temperature."""
        if row not in self._noise:
            draw = self.first.generator.expovariate(1) if self._temperature else 1
            self._noise[row] = -self._temperature * math.log(draw)
        return log_probability + self._noise[row]


def _without_zeros(conflict: Conflict, branches: list[Branch]) -> Row | None:
    """If the model wanted 0084 where the grammar has only 84, a row that is about to write that."""
    match = _PADDED.search(conflict.place.tail + conflict.wanted)
    starts = [
        branch
        for branch in branches
        if len(branch.row.trail) <= conflict.position
        and not branch.row.judge.place.tail[-1:].isdigit()
    ]
    if not match or not starts or not (first := _FIRST_DIGIT.search(starts[-1].rival)):
        return None
    return starts[-1].row.meaning(starts[-1].rival[: first.start()] + match[1])
