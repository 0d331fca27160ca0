"""Constrained decoding in `model.generate` of Hugging Face transformers."""

from __future__ import annotations

import sys
import traceback
import warnings
from collections.abc import Iterable, Sequence
from functools import cache, wraps
from typing import Any

import numpy as np
import torch
from transformers import GenerationMixin, LogitsProcessor

from gramask.errors import UsageError, VocabularyError
from gramask.grammar import Grammar
from gramask.integrations.closing import ClosingMatcher, host_matcher
from gramask.integrations.prefixes import PrefixTracker, TrackedRow
from gramask.runtime.engine import Engine
from gramask.runtime.logits import apply_mask, masked_copy
from gramask.runtime.matcher import Matcher, allocate_mask

_NO_CONTINUOUS_BATCHING = (
    'continuous batching (generate_batch, or cache_implementation="paged") cannot follow a '
    "grammar, and would drop this processor; call generate with another cache"
)


class GrammarLogitsProcessor(LogitsProcessor):
    """Keeps what is generated inside a grammar, or inside one grammar for each prompt.

    It serves any number of `generate` calls, one at a time. `stop_ids` (the vocabulary's, by
    default) must be tokens on which `generate` stops. `max_tokens` steers each output to a close
    within that many tokens, which can change what it says. `in_place` spares a copy of the scores,
    but then those that `output_logits` returns may be masked too.

    Continuous batching raises `UsageError`. So does the end of a `with` block in which the
    processor was never called, as under a `generate` of a model's own that ignores processors.
    """

    def __init__(
        self,
        engine: Engine,
        grammar: Grammar | Sequence[Grammar],
        *,
        stop_ids: Iterable[int] | None = None,
        max_tokens: int | None = None,
        in_place: bool = False,
    ) -> None:
        if not isinstance(engine, Engine):
            raise UsageError(f"expected gramask.Engine(vocabulary), not a {type(engine).__name__}")
        grammars = grammar if isinstance(grammar, Sequence) else [grammar]
        if not grammars or not all(isinstance(each, Grammar) for each in grammars):
            raise UsageError(
                "grammar must be a Grammar, such as gramask.json_schema(...) returns, or a list "
                "with one for each prompt"
            )
        self._vocabulary = engine.vocabulary
        stops = list(self._vocabulary.eos_ids if stop_ids is None else stop_ids)
        if not stops:
            raise UsageError("no token ends an output; pass stop_ids, or eos_ids to the vocabulary")
        fresh = [host_matcher(engine, each, max_tokens, stops) for each in grammars]
        self._in_place = in_place
        self._groups = len(fresh)
        self._tracker = PrefixTracker(lambda group: fresh[group].fork(), self._groups)
        self._mask = allocate_mask(0, self._vocabulary.size)
        self._stop_mask = allocate_mask(1, self._vocabulary.size)[0]
        self._stop_mask[:] = 0
        for token in stops:
            self._stop_mask.view(np.uint32)[token // 32] |= np.uint32(1 << token % 32)
        spelled = (i for i in reversed(range(self._vocabulary.size)) if self._vocabulary.tokens[i])
        ordinary = (i for i in spelled if i not in self._vocabulary.special_ids)
        self._min_width = 1 + max(next(ordinary, 0), *stops)
        _guard_continuous_batching()

    @property
    def supports_continuous_batching(self) -> bool:  # type: ignore[override]
        """transformers would drop a processor that said no."""
        raise UsageError(_NO_CONTINUOUS_BATCHING)

    def __enter__(self) -> GrammarLogitsProcessor:
        self.reset()
        return self

    def __exit__(self, _kind: object, raised: BaseException | None, _traceback: object) -> None:
        if raised is None and not self._tracker.rows:
            raise UsageError(
                "the processor was never called, so nothing was constrained; pass it in "
                "logits_processor= to a generate that applies processors"
            )

    @property
    def matchers(self) -> list[Matcher]:
        """Each row's matcher as of the last call, which is before the last token was chosen."""
        return [row.matcher for row in self._tracker.rows]

    def reset(self) -> None:
        """Makes the next call a new prompt, even if it is the last one plus some of its output."""
        self._tracker.reset()

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        # The forward pass has emptied the CPU's caches, after which a torch call costs as much as
        # a mask. So this path makes few calls, and makes them in NumPy where it can.
        self._check_shapes(input_ids.shape, scores.shape)
        rows = self._tracker.update(input_ids.numpy(force=True))
        if len(self._mask) != len(rows):
            self._mask = allocate_mask(len(rows), self._vocabulary.size)
        mask = self._mask
        for index, row in enumerate(rows):
            if row.is_live:
                row.matcher.fill_mask(mask, index)
                if isinstance(row.matcher, ClosingMatcher):
                    row.matcher.compare(scores[index], mask[index])
            else:  # the host drops its choice, but sampling needs one finite score
                mask[index] = self._stop_mask
        mask = mask[:, : -(-scores.shape[1] // 32)]
        in_numpy = scores.is_cpu and scores.dtype is torch.float32 and not scores.requires_grad
        masked = scores.numpy() if in_numpy else scores
        if self._in_place:
            apply_mask(masked, mask)
        else:  # the host may keep or reuse the raw scores
            masked = masked_copy(masked, mask)
        for index in _closed_rows(masked, mask) if in_numpy else _closed_tensor_rows(masked):
            self._reopen(rows[index], masked[index], mask[index])
        return torch.from_numpy(masked) if in_numpy else masked

    def _check_shapes(self, input_ids: Sequence[int], scores: Sequence[int]) -> None:
        if len(input_ids) != 2 or len(scores) != 2 or input_ids[0] != scores[0]:
            raise UsageError(
                "expected input_ids (rows, length) and scores (rows, tokens), not "
                f"{tuple(input_ids)} and {tuple(scores)}"
            )
        if scores[0] % self._groups:
            raise UsageError(
                f"{self._groups} grammars cannot share {scores[0]} rows; pass one grammar, or "
                "one for each prompt"
            )
        if scores[1] < self._min_width:
            raise VocabularyError(
                f"the model has {scores[1]} logits, but the vocabulary needs "
                f"{self._min_width}; build the engine from this model's tokenizer"
            )

    def _reopen(self, row: TrackedRow, scores: Any, mask: Any) -> None:
        """With no finite score the host would take token 0, so the grammar overrules other bans."""
        if not mask.any():
            tail = self._vocabulary.decode(row.output[-10:])
            raise VocabularyError(f"no token of this vocabulary spells what must follow {tail!r}")
        if row.is_live:
            warnings.warn(
                "other settings (such as min_new_tokens, bad_words_ids or no_repeat_ngram_size) "
                "ban every token that the grammar allows; they are ignored for this step",
                stacklevel=2,
            )
        scores[:] = 0
        apply_mask(scores, mask)


@cache
def _guard_continuous_batching() -> None:
    """Wraps the one method that all continuous batching starts with.

    `generate` and `generate_batch` take a processor on that path, and neither look at it nor pass
    it on. So only their frames show that there was one.
    """
    start = GenerationMixin.init_continuous_batching

    @wraps(start)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_globals.get("__name__", "").startswith("transformers.generation."):
                names = frame.f_locals
                given = [names.get("logits_processor"), *names.get("kwargs", {}).values()]
                if any(map(_holds_a_processor, given)):
                    raise UsageError(_NO_CONTINUOUS_BATCHING)
        return start(*args, **kwargs)

    GenerationMixin.init_continuous_batching = guarded  # type: ignore[method-assign]


def _holds_a_processor(argument: object) -> bool:
    listed = argument if isinstance(argument, list | tuple) else [argument]
    return any(isinstance(each, GrammarLogitsProcessor) for each in listed)


def _closed_rows(masked: Any, mask: Any) -> list[int]:
    """Those with no finite score. Looking at one allowed token nearly always clears a row."""
    closed = []
    for index, word in enumerate(mask.view(np.uint32).argmax(axis=1).tolist()):
        bits = mask.item(index, word)
        token = 32 * word + (bits & -bits).bit_length() - 1
        is_open = 0 <= token < masked.shape[1] and masked.item(index, token) != -np.inf
        if not is_open and masked[index].max() == -np.inf:
            closed.append(index)
    return closed


def _closed_tensor_rows(masked: Any) -> list[int]:
    return torch.isneginf(masked.amax(dim=1)).nonzero().flatten().tolist()
