"""A matcher with a token budget, for a host that shows its scores."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from gramask.grammar import Grammar
from gramask.runtime.engine import Engine
from gramask.runtime.logits import apply_mask
from gramask.runtime.matcher import Matcher, allocate_mask


class ClosingMatcher(Matcher):
    """`was_cut_short` says whether the budget barred a token that the model preferred.

    A plain matcher sees no scores, so it must count every narrowed mask. It also misses the last
    token, which a host chooses and never shows.
    """

    __slots__ = ("_accepted", "_first_cut", "_unbudgeted", "_worse")
    _unbudgeted: Matcher  # at the same place, with no budget
    _accepted: int
    _first_cut: int | None  # the position of the first token that the budget changed
    _worse: Any  # for each token, whether it now scores below a barred one; or None

    @classmethod
    def of(cls, budgeted: Matcher, unbudgeted: Matcher) -> ClosingMatcher:
        made = cls(budgeted)
        made._vocabulary, made._unbudgeted = budgeted._vocabulary, unbudgeted
        made._accepted, made._first_cut, made._worse = 0, None, None
        return made

    @property
    def was_cut_short(self) -> bool:
        return self._first_cut is not None

    def compare(self, scores: Any, mask: Any) -> None:
        """Takes the model's scores for the next token, and the row that `fill_mask` wrote."""
        self._forget_from(self._accepted)
        barred = allocate_mask(1, self._vocabulary.size)
        self._unbudgeted.fill_mask(barred)
        barred[0] &= ~mask
        if not barred.any():
            return
        if not isinstance(scores, np.ndarray):
            scores = scores.float().numpy(force=True)
        kept, lost = np.array(scores, np.float32), np.array(scores, np.float32)
        words = -(-len(kept) // 32)
        apply_mask(kept, mask[:words])
        apply_mask(lost, barred[0, :words])
        self._worse = kept < lost.max()
        if self._worse.all():
            self._note_cut()

    def accept(self, token_id: int) -> bool:
        if not super().accept(token_id):
            return False
        self._unbudgeted.accept(token_id)
        if self._worse is not None and self._worse[token_id]:
            self._note_cut()
        self._accepted, self._worse = self._accepted + 1, None
        return True

    def rollback(self, n: int = 1) -> None:
        super().rollback(n)
        self._unbudgeted.rollback(n)
        self._accepted -= n
        self._forget_from(self._accepted)

    def fork(self) -> ClosingMatcher:
        twin = self.of(self, self._unbudgeted.fork())
        twin._accepted, twin._first_cut, twin._worse = self._accepted, self._first_cut, self._worse
        return twin

    __copy__ = fork

    def _note_cut(self) -> None:
        if self._first_cut is None:
            self._first_cut = self._accepted

    def _forget_from(self, position: int) -> None:
        self._worse = None
        if self._first_cut is not None and self._first_cut >= position:
            self._first_cut = None


def host_matcher(
    engine: Engine, grammar: Grammar, max_tokens: int | None, stop_ids: Iterable[int] | None = None
) -> Matcher:
    """A `ClosingMatcher` if there is a budget."""
    unbudgeted = engine.matcher(grammar, stop_ids=stop_ids)
    if max_tokens is None:
        return unbudgeted
    budgeted = engine.matcher(grammar, stop_ids=stop_ids, max_tokens=max_tokens)
    return ClosingMatcher.of(budgeted, unbudgeted)
