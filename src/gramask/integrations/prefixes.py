"""Matchers for a host that shows each row's tokens, and never says what it did with them.

Such a host may reorder and copy rows (beam search), step back (rejected drafts) or begin again
with other prompts. It never skips ahead, so a row that continues a generation is some prefix of an
earlier row and one more token. A batch with no such row that could go on starts a new generation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gramask.runtime.matcher import Matcher

_Ids = tuple[int, ...]
_MAX_SUSPENDED = 64  # more than the tokens of any draft


@dataclass
class TrackedRow:
    """An output so far, of which the matcher has accepted the first `accepted` tokens."""

    matcher: Matcher
    output: _Ids = ()
    accepted: int = 0

    @property
    def is_live(self) -> bool:
        """False once the output has stopped, or holds a token that was not allowed."""
        return self.accepted == len(self.output) and not self.matcher.is_finished

    def copy(self) -> TrackedRow:
        return TrackedRow(self.matcher.fork(), self.output, self.accepted)

    def move_to(self, output: _Ids) -> None:
        """`output`, but for its last token, is a prefix of the present one."""
        shared = len(output) if self.output[: len(output)] == output else len(output) - 1
        if self.accepted > shared:
            self.matcher.rollback(self.accepted - shared)
            self.accepted = shared
        self.output = output[:shared]
        if shared < len(output):
            self.append(output[-1])

    def append(self, token: int) -> None:
        if self.is_live:
            self.accepted += self.matcher.accept(token)
        self.output += (token,)


class _Generation:
    def __init__(self, prompts: Any, groups: list[int], start: Callable[[int], Matcher]):
        self.prompts = prompts.copy()
        self.groups = groups
        self.rows = [TrackedRow(start(group)) for group in groups]
        self._last_batch: bytes = prompts.tobytes()

    def follow(self, batch: Any) -> bool:
        """Moves the rows to `batch`, unless it does not continue this generation."""
        same_rows = batch.size and len(batch) == len(self.rows)
        if same_rows and batch[:, :-1].tobytes() == self._last_batch:
            for row, token in zip(self.rows, batch[:, -1].tolist(), strict=True):
                row.append(token)
        elif not self._rearrange(batch):
            return False
        self._last_batch = batch.tobytes()
        return True

    def _rearrange(self, batch: Any) -> bool:
        start = self.prompts.shape[1]
        if not np.array_equal(batch[:, :start], self.prompts):
            return False
        outputs = [tuple(ids) for ids in batch[:, start:].tolist()]
        sources = []
        for index, output in enumerate(outputs):
            source = self._source(index, output[:-1])
            if source is None:
                return False
            sources.append(source)
        self.rows = [self.rows[s] if s == i else self.rows[s].copy() for i, s in enumerate(sources)]
        for row, output in zip(self.rows, outputs, strict=True):
            row.move_to(output)
        return True

    def _source(self, index: int, stem: _Ids) -> int | None:
        """A row under the same grammar whose output begins with `stem`; this one, if it does."""
        for other in (index, *range(len(self.rows))):
            same_grammar = self.groups[other] == self.groups[index]
            if same_grammar and self.rows[other].output[: len(stem)] == stem:
                return other
        return None


class PrefixTracker:
    """`start(group)` makes a matcher. Each of `groups` grammars governs an equal run of rows."""

    def __init__(self, start: Callable[[int], Matcher], groups: int) -> None:
        self._start = start
        self._groups = groups
        # The last is current. A draft with an illegal or a stop token looks like a new prompt, so
        # the generation that it came from waits here in case the host steps back into it.
        self._generations: list[_Generation] = []

    @property
    def rows(self) -> list[TrackedRow]:
        return self._generations[-1].rows if self._generations else []

    def reset(self) -> None:
        self._generations.clear()

    def update(self, input_ids: Any) -> list[TrackedRow]:
        """The state of each row. `input_ids` is a matrix, whose rows include their prompts."""
        batch = np.asarray(input_ids, np.int64)
        suspended: list[_Generation] = []
        while self._generations:
            generation = self._generations[-1]
            if generation.follow(batch):
                if any(row.is_live for row in generation.rows):
                    return generation.rows
                suspended = self._generations[-_MAX_SUSPENDED:]
                break
            self._generations.pop()
        groups = [index * self._groups // len(batch) for index in range(len(batch))]
        self._generations = [*suspended, _Generation(batch, groups, self._start)]
        return self.rows
