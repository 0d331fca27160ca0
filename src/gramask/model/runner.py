"""Forward passes over a batch of sequences, with their cache."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from gramask.model.prompts import common_length

_MIN_SHARED = 8  # a shorter prefix is not worth a pass of its own
_MIN_FILLED = 0.6  # on a CPU, padding costs as much as text
_CACHE_NAMES = ("cache", "past_key_values", "cache_params", "state")

Tokens = Sequence[int]


class Runner:
    """Feeds rows of tokens to a model. Rows are padded on the left of each pass.

    What that allows depends on the model. Full attention skips padding anywhere, so rows may share
    a prefix and take unequal steps. A sliding window counts padding, so only the first pass has
    any. A recurrent state takes one row and, after the first pass, one token at a time.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        inner = getattr(model, "_orig_mod", model)  # under torch.compile
        inner = inner.get_base_model() if hasattr(inner, "peft_type") else inner
        self._takes = inspect.signature(type(inner).forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in self._takes), None)
        layers = set()
        if self._cache_name in _CACHE_NAMES[:2] and not getattr(inner, "_is_stateful", False):
            layers = set(map(type, DynamicCache(config=model.config).layers))
        self.is_recurrent = not layers or not layers <= {DynamicLayer, DynamicSlidingWindowLayer}
        self._skips_padding = (
            layers == {DynamicLayer}
            and "position_ids" in self._takes
            and not hasattr(model.config, "window_size")  # GPT-Neo's, which its cache does not show
        )
        self._cache: Any = None
        self._mask = torch.empty(0)
        self._history: list[int] = []  # of a recurrent model's one row
        self._stem: tuple[Tokens, Any] = ((), None)  # the last shared prefix, and its cache

    def start(self, rows: Sequence[Tokens], counts: Sequence[int]) -> Any:
        """Begins new sequences. Returns the logits after the last `counts[r]` tokens of each."""
        shared = 0
        if self._skips_padding and (len(rows) > 1 or self._stem[0]):
            unscored = min(len(row) - count for row, count in zip(rows, counts, strict=True))
            shared = min(common_length(rows), unscored)
        if shared >= _MIN_SHARED:
            cache = self._cache_of(rows[0][:shared])
            cache.batch_repeat_interleave(len(rows))
            self._resume(cache, len(rows), shared)
            return self.extend([row[shared:] for row in rows], counts)
        self._resume(None, len(rows), 0)
        return self.extend(rows, counts)

    def extend(self, rows: Sequence[Tokens], counts: Sequence[int]) -> Any:
        """Continues each sequence. The logits are in float32, one line each, row after row."""
        if self.is_recurrent:
            self._history += rows[0]
            rows = [self._history] if self._cache is None else rows  # some models keep no cache
        width, device = max(map(len, rows)), self._model.device
        ids = torch.tensor([[0] * (width - len(row)) + list(row) for row in rows], device=device)
        real = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        self._mask = torch.cat([self._mask, torch.tensor(real, device=device)], dim=1)
        inputs: dict[str, Any] = {}
        if self._cache_name:
            inputs = {"use_cache": True, self._cache_name: self._cache}
        if not self.is_recurrent:
            inputs["attention_mask"] = self._mask
        if "position_ids" in self._takes:
            inputs["position_ids"] = (self._mask.cumsum(1)[:, -width:] - 1).clamp_(min=0)
        if "logits_to_keep" in self._takes:
            inputs["logits_to_keep"] = max(counts)
        output = self._model(input_ids=ids, **inputs)
        self._cache = output.get(self._cache_name)
        if max(counts) == 1:
            return output.logits[:, -1].float()
        lines = [logits[-count:] for logits, count in zip(output.logits, counts, strict=True)]
        return torch.cat(lines).float()

    def width(self, waiting: Sequence[int]) -> int:
        """How many tokens to feed at most, if each row has so many waiting."""
        if self.is_recurrent:
            return 1
        if not self._skips_padding:
            return min(waiting)
        if self._model.device.type != "cpu":
            return max(waiting)
        return max(
            width
            for width in set(waiting)
            if sum(min(count, width) for count in waiting) >= _MIN_FILLED * width * len(waiting)
        )

    def keep(self, rows: Sequence[int]) -> None:
        """Drops all other rows."""
        index = torch.tensor(rows, device=self._mask.device)
        self._mask = self._mask[index]
        self._cache.reorder_cache(index)

    def _resume(self, cache: Any, rows: int, length: int) -> None:
        self._cache = cache if length else None
        self._mask = torch.ones(rows, length, dtype=torch.long, device=self._model.device)
        self._history = []

    def _cache_of(self, prefix: Tokens) -> Any:
        """A cache of one row, built on as much of the last prefix as agrees with this one."""
        known, cache = self._stem
        agreed = common_length([known, prefix])
        if 0 < agreed < len(known):
            cache.crop(agreed - len(known))
        if agreed < len(prefix):
            self._resume(cache, 1, agreed)
            self.extend([prefix[agreed:]], [1])
            cache = self._cache
        self._stem = prefix, cache
        twin = copy.copy(cache)  # these layers replace their tensors, and never write into them
        twin.layers = [copy.copy(layer) for layer in cache.layers]
        return twin
