"""The loop: a forward pass, the masks, a token for each row.

A pass takes a row's last token together with the forced ones after it. The logits before a forced
token choose nothing, but still say how much of the model's probability the mask left there.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from time import perf_counter
from typing import Any

import torch

from gramask.errors import UsageError
from gramask.model.row import Row
from gramask.model.runner import Runner
from gramask.model.sampling import Sampling
from gramask.model.tracing import Tracer
from gramask.runtime.logits import apply_mask
from gramask.runtime.matcher import allocate_mask
from gramask.vocabulary import Vocabulary

_MAX_LOGITS = 1 << 26  # in one pass; longer forced text takes several


def decode(
    runner: Runner, rows: Sequence[Row], vocabulary: Vocabulary, sampling: Sampling, trace: bool
) -> Iterator[list[int]]:
    """Writes every row's output. After each pass, yields the places of those that it finished."""
    live = list(range(len(rows)))
    while live:
        with torch.inference_mode():
            _advance(runner, [rows[place] for place in live], vocabulary, sampling, trace)
            going = [line for line, place in enumerate(live) if not rows[place].is_done]
            if 0 < len(going) < len(live):
                runner.keep(going)
        yield [place for place in live if rows[place].is_done]
        live = [live[line] for line in going]


def _advance(
    runner: Runner, rows: Sequence[Row], vocabulary: Vocabulary, sampling: Sampling, trace: bool
) -> None:
    for row in rows:
        row.checkpoint()
        row.queue_forced(max(1, _MAX_LOGITS // (vocabulary.size * len(rows))))
    # Each row takes so many tokens now: forced ones, and a chosen one if those run out.
    counts = [min(1 + len(row.forced), row.room) for row in rows]
    is_first = not rows[0].fed
    if not is_first:
        width = runner.width(counts)
        counts = [min(count, width) for count in counts]
    chunks = []
    for row, count in zip(rows, counts, strict=True):
        chunks.append([*row.tokens[row.fed :], *islice(row.forced, count - 1)])
        row.fed += len(chunks[-1])
    began = perf_counter()
    logits = (runner.start if is_first else runner.extend)(chunks, counts)[:, : vocabulary.size]
    mask = allocate_mask(len(logits), vocabulary.size)
    tracer = Tracer(began, logits) if trace else None

    lines = iter(range(len(logits)))
    scored: list[tuple[Row, int]] = []
    choosing: list[tuple[Row, int]] = []
    for row, count in zip(rows, counts, strict=True):
        for line in islice(lines, count):
            if row.healing:  # what contradicts the prompt was never the model's to choose
                apply_mask(logits[line], row.healing.agreeing)
            if tracer:
                tracer.fill_mask(row, logits[line], mask, line)
            else:
                row.fill_mask(mask, line)
            # Once the text is all there is, whatever the model would add to it is no conflict.
            if row.only_stop() is None:
                scored.append((row, line))
            if row.forced:
                _take(row, row.forced[0], line, tracer)
                row.forced.popleft()
            else:
                choosing.append((row, line))

    totals = _log_totals(logits)
    unmasked = {line: logits[line : line + 1].clone() for row, line in choosing if row.is_steered}
    apply_mask(logits, mask)
    log_masses = _log_totals(logits).sub_(totals).tolist()
    for row, line in scored:
        row.least_probability = min(row.least_probability, math.exp(log_masses[line]))
    for row, line in choosing:
        if not mask[line].any():
            raise row.stuck()
        if math.isnan(log_masses[line]):
            raise UsageError("the model's logits are not numbers; load it with a wider dtype")
        if log_masses[line] == -math.inf:  # the model bars all that is allowed; the grammar wins
            apply_mask(logits[line].zero_(), mask[line])
    if not choosing:
        return
    free = logits if len(choosing) == len(logits) else logits[[line for _, line in choosing]]
    seen, generators = [row.tokens for row, _ in choosing], [row.generator for row, _ in choosing]
    for (row, line), token in zip(choosing, sampling.choose(free, seen, generators), strict=True):
        if row.is_steered and not row.fits(token):
            row.narrow(mask[line])
            wanted, token = token, _choose_again(row, unmasked[line], mask[line], sampling)
            row.note_change(wanted, token)
            if tracer:
                tracer.narrow(line, mask)
        _take(row, token, line, tracer)
        if not tracer and (stop := row.only_stop()) is not None:
            row.take(stop)  # which needs no pass


def _choose_again(row: Row, logits: Any, mask: Any, sampling: Sampling) -> int:
    """A token under the narrowed mask, from one line of logits that no mask has touched."""
    if not mask.any():
        raise row.stuck()
    total = _log_totals(logits)
    apply_mask(logits[0], mask)
    log_mass = float(_log_totals(logits) - total)
    row.least_probability = min(row.least_probability, math.exp(log_mass))
    if log_mass == -math.inf:
        apply_mask(logits[0].zero_(), mask)
    return sampling.choose(logits, [row.tokens], [row.generator])[0]


def _log_totals(logits: Any) -> Any:
    """`logsumexp`, which on a CPU is many times slower than this where most logits are masked."""
    best = logits.amax(dim=1)
    return torch.where(best.isneginf(), best, best - logits.log_softmax(dim=1).amax(dim=1))


def _take(row: Row, token: int, line: int, tracer: Tracer | None) -> None:
    if tracer:
        tracer.note(row, line, token)
    row.take(token)
