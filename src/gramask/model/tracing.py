"""The record of each token that `trace=True` asks for."""

from __future__ import annotations

from time import perf_counter
from typing import Any

import numpy as np

from gramask.model.result import Step
from gramask.model.row import Row


class Tracer:
    """Follows one forward pass. For each line of logits, `fill_mask` comes before `step`."""

    def __init__(self, began: float, logits: Any) -> None:
        logits[0, 0].item()  # a GPU has not finished until it is asked for a value
        self._model_seconds = perf_counter() - began
        self._lines: dict[int, tuple[Any, Any, float]] = {}
        self._first_lines: dict[Row, int] = {}

    def fill_mask(self, row: Row, logits: Any, mask: Any, line: int) -> None:
        began = perf_counter()
        row.fill_mask(mask, line)
        seconds = perf_counter() - began
        allowed = _bits(mask[line], len(logits))
        self._lines[line] = logits.softmax(dim=0).cpu().numpy(), allowed, seconds
        self._first_lines.setdefault(row, line)

    def narrow(self, line: int, mask: Any) -> None:
        """The token budget has changed this line of the mask."""
        probabilities, _, seconds = self._lines[line]
        self._lines[line] = probabilities, _bits(mask[line], len(probabilities)), seconds

    def step(self, row: Row, line: int, token: int) -> Step:
        """The row has yet to take the token."""
        probabilities, allowed, seconds = self._lines[line]
        favourite = int(probabilities.argmax())
        return Step(
            token=token,
            probability=float(probabilities[token]),
            data=row.data_of(token),
            allowed=int(allowed.sum()),
            probability_left=min(1.0, float(probabilities[allowed].sum())),
            favourite=favourite,
            favourite_data=row.data_of(favourite),
            favourite_probability=float(probabilities[favourite]),
            is_favourite_masked=not allowed[favourite],
            is_forced=bool(row.forced),
            environment=row.matcher.environment,
            mask_seconds=seconds,
            model_seconds=self._model_seconds if line in self._first_lines.values() else 0.0,
        )


def _bits(words: Any, count: int) -> Any:
    return np.unpackbits(words.view(np.uint8), count=count, bitorder="little").view(bool)
