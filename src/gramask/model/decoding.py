"""The loop: a forward pass, the masks, a token for each row.

A pass takes a row's last token together with the forced ones after it. The logits before a forced
token choose nothing, but still say how much of the model's probability the mask left there.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any, Protocol

import torch

from gramask.errors import UsageError
from gramask.model.overruling import MIN_WANTED
from gramask.model.prediction import Prediction
from gramask.model.row import Branch, Choice, Row
from gramask.model.runner import Runner
from gramask.model.sampling import Sampling
from gramask.model.tracing import Tracer
from gramask.runtime.logits import apply_mask
from gramask.runtime.matcher import allocate_mask
from gramask.vocabulary import Vocabulary

_MAX_LOGITS = 1 << 26  # in one pass; longer forced text takes several
_FAVOURITES = 8
_OPEN_NUMBER = re.compile(rb"(\d\.|(?<!\d)-|(?<![\d.])(?P<zeros>0\d+))\Z")
_MAX_DIGITS = 20
_FLOOR = -1e4  # a log probability that stands for none, and can still be subtracted


class Strategy(Protocol):
    """Decides which rows of one prompt are written."""

    rows: list[Row]  # for the next pass; none, at the end
    width: int  # how many branches it wants at each choice

    @property
    def answers(self) -> list[Row]: ...
    def advance(self) -> None: ...


def decode(
    runner: Runner,
    strategies: Sequence[Strategy],
    vocabulary: Vocabulary,
    sampling: Sampling,
    trace: bool,
) -> Iterator[list[int]]:
    """Writes every prompt's output. Yields the places of those that each pass finished."""
    live = list(range(len(strategies)))
    runner.begin([row.tokens for each in strategies for row in each.rows])
    while live:
        widths = {row: strategies[place].width for place in live for row in strategies[place].rows}
        with torch.inference_mode():
            _Pass(runner, list(widths), vocabulary, trace).advance(sampling, widths)
        for place in live:
            strategies[place].advance()
        yield [place for place in live if not strategies[place].rows]
        live = [place for place in live if strategies[place].rows]


class _Pass:
    """A row has a line of logits for each token that it takes: forced ones, then a choice."""

    def __init__(
        self, runner: Runner, rows: list[Row], vocabulary: Vocabulary, trace: bool
    ) -> None:
        for row in rows:
            row.queue_forced(max(1, _MAX_LOGITS // (vocabulary.size * len(rows))))
        counts = [min(1 + len(row.forced), row.room) for row in rows]
        width = runner.width(counts)
        counts = [min(count, width) for count in counts]
        self._runner, self._vocabulary = runner, vocabulary
        self._rows = [row for row, count in zip(rows, counts, strict=True) for _ in range(count)]
        sequences = [
            [*row.tokens, *islice(row.forced, count - 1)]
            for row, count in zip(rows, counts, strict=True)
        ]
        began = perf_counter()
        self._logits = runner.run(sequences, counts)[:, : vocabulary.size]
        self._mask = allocate_mask(len(self._logits), vocabulary.size)
        self._tracer = Tracer(began, self._logits) if trace else None

    def advance(self, sampling: Sampling, widths: dict[Row, int]) -> None:
        logits, mask, tracer = self._logits, self._mask, self._tracer
        forced: dict[int, tuple[int, bytes]] = {}
        lengths, is_scored = [], []
        for line, row in enumerate(self._rows):
            if row.healing:  # what contradicts the prompt was never the model's to choose
                apply_mask(logits[line], row.healing.agreeing)
            if tracer:
                tracer.fill_mask(row, logits[line], mask, line)
            else:
                row.fill_mask(mask, line)
            lengths.append(len(row.tokens))
            # Once the text is all there is, the model may have wanted to add anything.
            is_scored.append(row.only_stop() is None)
            if row.forced:
                token = row.forced[0]
                forced[line] = token, row.data_of(token)
                row.take(token, tracer.step(row, line, token) if tracer else None)
                row.forced.popleft()

        own, totals = logits.log_softmax(dim=1), _log_totals(logits)
        apply_mask(logits, mask)
        log_masses = _log_totals(logits).sub_(totals).tolist()
        predictions = self._predictions(own, log_masses, lengths)
        for line, row in enumerate(self._rows):
            if is_scored[line]:
                row.least_probability = min(row.least_probability, predictions[line].left)
            if line in forced:
                token, data = forced[line]
                row.weigh(data, _floored(own[line, token]), predictions[line])
            elif not mask[line].any():
                raise row.stuck()
            elif math.isnan(log_masses[line]):
                raise UsageError("the model's logits are not numbers; load it with a wider dtype")
            elif log_masses[line] == -math.inf:  # the model bars all that is allowed
                apply_mask(logits[line].zero_(), mask[line])
        if lines := [line for line in range(len(logits)) if line not in forced]:
            self._choose(lines, own, predictions, sampling, widths)

    def _choose(
        self,
        lines: list[int],
        own: Any,
        predictions: list[Prediction],
        sampling: Sampling,
        widths: dict[Row, int],
    ) -> None:
        rows, tracer = [self._rows[line] for line in lines], self._tracer
        free = self._logits if len(lines) == len(self._logits) else self._logits[lines]
        likeliest = free.topk(min(max(widths.values()) + 1, free.shape[1]))
        options = likeliest.indices.masked_fill(likeliest.values.isneginf(), -1).tolist()
        tokens = sampling.choose(free, [row.tokens for row in rows], [r.generator for r in rows])
        for row, line, token, others in zip(rows, lines, tokens, options, strict=True):
            prediction = predictions[line]
            if row.is_steered and not row.fits(token):
                row.narrow(self._mask[line])
                wanted, token = token, _choose_again(row, own[line], self._mask[line], sampling)
                row.note_change(wanted, token)
                if tracer:
                    tracer.narrow(line, self._mask)
            others = [other for other in others if other not in (token, -1)][: widths[row]]
            chosen, *logs = map(_floored, own[line, [token, *others]].tolist())
            before, data = row.fork() if others else row, row.data_of(token)
            step = partial(tracer.step, before, line) if tracer else None
            choice = Choice(before, prediction, step)
            row.write(token, chosen, choice)
            row.branches = [
                Branch(choice, other, log, data, chosen, before.judge.unit_of(row.judge))
                for other, log in zip(others, logs, strict=True)
            ]

    def _predictions(
        self, own: Any, log_masses: list[float], lengths: list[int]
    ) -> list[Prediction]:
        vocabulary, found = self._vocabulary, []
        logs, tokens = (each.tolist() for each in own.topk(min(_FAVOURITES, own.shape[1])))
        for line, (row, words) in enumerate(zip(self._rows, self._mask, strict=True)):
            refused = []
            for token, log in zip(tokens[line], logs[line], strict=True):
                if not words[token // 32] >> token % 32 & 1:
                    data = b"" if token in vocabulary.eos_ids else vocabulary.tokens[token]
                    if math.exp(log) >= MIN_WANTED:
                        data += self._digits_after([*row.tokens[: lengths[line]], token], row.room)
                    refused.append((data, math.exp(log)))
            left = min(1.0, math.exp(log_masses[line]))
            found.append(Prediction(vocabulary, words.copy(), left, logs[line][0], refused))
        return found

    def _digits_after(self, tokens: list[int], room: int) -> bytes:
        """The digits that the model would write after a barred token, where they matter.

        Only they tell a decimal point from a full stop, a sign from a dash, or 0084 from 0.
        """
        vocabulary, digits = self._vocabulary, b""
        known = (token for token in tokens[-3:] if token < vocabulary.size)
        if not (match := _OPEN_NUMBER.search(vocabulary.decode(known))):
            return digits
        while len(digits) < min(room, _MAX_DIGITS) and (match["zeros"] or not digits.strip(b"0")):
            tokens.append(int(self._runner.peek(tokens)[: vocabulary.size].argmax()))
            if not (data := vocabulary.tokens[tokens[-1]]).isdigit():
                break
            digits += data
        return digits


def _choose_again(row: Row, own: Any, mask: Any, sampling: Sampling) -> int:
    """A token under the narrowed mask, from the model's own log probabilities."""
    if not mask.any():
        raise row.stuck()
    logits = own[None].clone()
    apply_mask(logits[0], mask)
    log_mass = float(_log_totals(logits))
    row.least_probability = min(row.least_probability, math.exp(log_mass))
    if log_mass == -math.inf:
        apply_mask(logits[0].zero_(), mask)
    return sampling.choose(logits, [row.tokens], [row.generator])[0]


def _log_totals(logits: Any) -> Any:
    """`logsumexp`, which on a CPU is many times slower than this where most logits are masked."""
    best = logits.amax(dim=1)
    return torch.where(best.isneginf(), best, best - logits.log_softmax(dim=1).amax(dim=1))


def _floored(log_probability: Any) -> float:
    return max(float(log_probability), _FLOOR)
