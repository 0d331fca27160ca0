"""One sequence's progress through a grammar."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from gramask import _core
from gramask._util.arrays import items_of
from gramask.errors import UsageError
from gramask.runtime.names import list_names
from gramask.vocabulary import Vocabulary

_CONTEXT_TOKENS = 8


class Matcher(_core.Matcher):
    """Says which tokens may come next, and follows those chosen. Made by `Engine.matcher`.

    The calls made for every token are inherited from the native class, with no Python in between.
    """

    __slots__ = ("_vocabulary",)
    _vocabulary: Vocabulary

    def fork(self) -> Matcher:
        """An independent matcher at the same place, with the same tokens to roll back."""
        twin = Matcher(self)
        twin._vocabulary = self._vocabulary
        return twin

    __copy__ = fork

    def __deepcopy__(self, _memo: object) -> Matcher:
        return self.fork()

    @property
    def environment(self) -> Any:
        """The environment after the output so far; None for a grammar that has none.

        Where the output can be parsed in several ways, as inside a name that is being declared, it
        is that of the first parse, in which the fewest updates are done.
        """
        return next(iter(self._environments()), None)

    def fill_draft_masks(
        self,
        mask: Any,
        draft_ids: Iterable[int],
        parents: Iterable[int] | None = None,
        row: int = 0,
    ) -> list[bool]:
        """Writes the mask now to `row`, and the mask after draft i to `row + 1 + i`.

        The drafts are a chain, or a tree in which `parents[i]` is an earlier draft or -1. Returns
        which drafts are allowed; the rows of the others allow everything. The matcher does not
        move, but no other thread may use it meanwhile.
        """
        drafts = items_of(draft_ids, "draft_ids")
        tree = range(-1, len(drafts) - 1) if parents is None else items_of(parents, "parents")
        return _core.fill_draft_masks(self, mask, drafts, tree, row)

    def forced_tokens(self, context: Sequence[int] = ()) -> list[int]:
        """Tokens that can be accepted without asking the model.

        They spell as much of `forced_bytes()` as no allowed token could join to what follows, so
        the model keeps its own tokenisation. They stop where a special token could stand, too.
        `context` is the prompt, or its last tokens.
        """
        forced = self.forced_bytes()
        if not forced:
            return []
        before = [*context[-_CONTEXT_TOKENS:], *self._last_tokens(_CONTEXT_TOKENS)]
        tokens = self._vocabulary.encode(forced, before)
        closed, spelled = self._first_open_offset(forced), len(forced)
        while spelled > closed:
            spelled -= len(self._vocabulary.tokens[tokens.pop()])
        return tokens[: self.validate(tokens)]

    def next_names(self, limit: int = 1000) -> list[str] | None:
        """The whole names that may come next, or that finish the one under way, in sorted order.

        A name is a run of letters, digits and underscores, so keywords count. Spellings that differ
        only in case are listed once. None stands for more than `limit`, as where any name may come.
        """
        return list_names(self, self._vocabulary, allocate_mask(1, self._vocabulary.size), limit)


def allocate_mask(rows: int, vocabulary_size: int) -> npt.NDArray[np.int32]:
    """A mask that allows everything. Token t is bit t % 32 of word t // 32; 1 means allowed."""
    if rows < 0 or vocabulary_size < 1:
        raise UsageError(f"cannot make a mask of {rows} rows for {vocabulary_size} tokens")
    words = (vocabulary_size + 31) // 32
    # Vector stores are slower across cache lines, so the first row starts on one.
    padded = np.full(rows * words + 15, -1, np.int32)
    start = -padded.ctypes.data % 64 // 4
    return padded[start : start + rows * words].reshape(rows, words)
