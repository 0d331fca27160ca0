"""A matcher that never raises, for hosts in which one exception would end every request."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from gramask.errors import VocabularyError
from gramask.grammar import Grammar
from gramask.integrations.serving.tenants import Tenant
from gramask.runtime.batch import fill_masks
from gramask.runtime.matcher import Matcher


class Cursor:
    """One request's place in its grammar.

    The first error is kept in `error`. From then on masks allow only stop tokens, so that the
    sampler has something to draw, and no token is accepted, so that the host fails the request.
    """

    __slots__ = ("_depth", "_stop_ids", "error", "grammar", "matcher", "tenant")

    def __init__(
        self, grammar: Grammar, matcher: Matcher, stop_ids: Sequence[int], tenant: Tenant
    ) -> None:
        self.grammar, self.matcher, self.tenant = grammar, matcher, tenant
        self.error: Exception | None = None
        self._stop_ids = stop_ids
        self._depth = 0

    @property
    def is_finished(self) -> bool:
        # A host leaves the rows of a finished request unmasked, and accepts whatever follows.
        return self.error is None and self.matcher.is_finished

    def fill(self, mask: Any, row: int) -> None:
        """`mask` is a NumPy array."""
        if self.error is None:
            start = perf_counter()
            try:
                self.matcher.fill_mask(mask, row)
            except Exception as error:
                self._fail(error)
            self.tenant.statistics.mask_seconds += perf_counter() - start
        self._after_fill(mask[row])

    def accept(self, token_ids: Iterable[int]) -> bool:
        """Takes all of the tokens or none. Those after a stop token are ignored."""
        if self.error is not None:
            return False
        start = self._depth
        try:
            for token in token_ids:
                if self.matcher.is_finished:
                    break
                if not self.matcher.accept(token):
                    self.rollback(self._depth - start)
                    return False
                self._depth += 1
        except Exception as error:
            self._fail(error)
        return self.error is None

    def validate(self, token_ids: Iterable[int]) -> int:
        """How many of the tokens could be accepted, up to the first stop token."""
        start = self._depth
        for token in token_ids:
            if self.is_finished or not self.accept((token,)):
                break
        count = self._depth - start
        self.rollback(count)
        return count

    def rollback(self, count: int) -> None:
        if count and self.error is None:
            try:
                self.matcher.rollback(count)
                self._depth -= count
            except Exception as error:
                self._fail(error)

    def fork(self) -> Cursor:
        twin = Cursor(self.grammar, self.matcher.fork(), self._stop_ids, self.tenant)
        twin.error, twin._depth = self.error, self._depth
        return twin

    def _fail(self, error: Exception) -> None:
        self.error = error
        self.tenant.statistics.failures += 1

    def _after_fill(self, words: Any) -> None:
        self.tenant.note_mask()
        # An empty row would give the sampler NaNs, on which it raises for the whole batch.
        if self.error is None and not np.count_nonzero(words):
            self._fail(VocabularyError("no token of this vocabulary can continue the output"))
        if self.error is not None:
            words[:] = 0
            for token in self._stop_ids:
                words.view(np.uint32)[token // 32] |= np.uint32(1 << token % 32)


def fill_batch(cursors: Sequence[Cursor], mask: Any, rows: Sequence[int]) -> None:
    """Fills these rows of a NumPy array in one native call, and leaves the others alone."""
    matchers = [cursor.matcher if cursor.error is None else None for cursor in cursors]
    start = perf_counter()
    errors = fill_masks(matchers, mask, rows)
    if cursors:
        cursors[0].tenant.statistics.mask_seconds += perf_counter() - start
    for position, error in errors.items():
        cursors[position]._fail(error)
    for cursor, row in zip(cursors, rows, strict=True):
        cursor._after_fill(mask[row])
