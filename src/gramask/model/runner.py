"""Forward passes over a batch of sequences, with their cache."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from gramask.model.prompts import common_length
from gramask.model.tree_cache import TreeCache

_MIN_SHARED = 8  # a shorter prefix is not worth a pass of its own
_MIN_FILLED = 0.6  # on a CPU, padding costs as much as text
_CACHE_NAMES = ("cache", "past_key_values", "cache_params", "state")

Tokens = Sequence[int]


class Runner:
    """Gives a model's logits for rows of tokens, and feeds it only what its cache lacks.

    If the model allows it and the rows are short enough, they share a `TreeCache`. Otherwise each
    has a line of a batch, padded on the left of each pass. Full attention skips padding anywhere,
    so those lines may share a prefix, take unequal steps and step back. A sliding window counts
    padding, so only the first pass has any, and a step back begins again. So it does for a
    recurrent state, which takes one row and, after the first pass, one token at a time.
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
        self._takes_tree = (
            self._skips_padding
            and "logits_to_keep" in self._takes
            and getattr(inner, "_supports_attention_backend", False)
            and model.config._attn_implementation == "sdpa"
            and inner is model
        )
        self._tree: TreeCache | None = None
        self._cache: Any = None
        self._mask = torch.empty(0)
        self._lines: list[list[int]] = []  # the tokens that each line has seen
        self._stem: tuple[Tokens, Any] = ((), None)  # the last shared prefix, and its cache

    def begin(self, rows: Sequence[Tokens]) -> None:
        """Forgets all that these rows, or later ones that grow from them, cannot use."""
        self._resume(None, [])
        if self._tree:
            self._tree.keep(rows)
        elif self._takes_tree:
            self._tree = TreeCache(self._model, str(self._cache_name))

    def run(self, rows: Sequence[list[int]], counts: Sequence[int]) -> Any:
        """The logits after the last `counts[r]` tokens of each row, in float32, a line each."""
        if self._tree and (logits := self._tree.run(rows, counts)) is not None:
            return logits
        self._tree = None
        if self.is_recurrent and len(rows) > 1:
            return torch.cat([self.run([row], [n]) for row, n in zip(rows, counts, strict=True)])
        if not self._lines:
            return self._start(rows, counts)
        sources, lengths = zip(
            *(self._source(row[:-n]) for row, n in zip(rows, counts, strict=True)), strict=True
        )
        rests = [row[length:] for row, length in zip(rows, lengths, strict=True)]
        is_rewound = any(n < len(self._lines[at]) for at, n in zip(sources, lengths, strict=True))
        widths = set(map(len, rests))
        is_even = widths == {1} if self.is_recurrent else len(widths) == 1
        if not self._skips_padding and (is_rewound or not is_even):
            return self._start(rows, counts)
        if list(sources) != list(range(len(self._lines))):
            index = torch.tensor(sources, device=self._mask.device)
            self._mask = self._mask[index]
            self._cache.reorder_cache(index)
        if is_rewound:  # the later positions become padding
            self._mask = self._mask * (
                self._mask.cumsum(1) <= self._mask.new_tensor(lengths)[:, None]
            )
        self._lines = [row[:length] for row, length in zip(rows, lengths, strict=True)]
        return self._extend(rests, counts)

    def peek(self, row: list[int]) -> Any:
        """The logits after a row that will not go on. The other rows keep their cache."""
        if self._tree and (logits := self._tree.run([row], [1])) is not None:
            return logits[0]
        other = Runner(self._model)
        if self._skips_padding and self._lines:
            other._cache, other._mask, other._lines = _forked(self._cache), self._mask, self._lines
        return other.run([row], [1])[0]

    def _source(self, row: list[int]) -> tuple[int, int]:
        """The line that has seen most of the row, and how much."""
        if row in self._lines:
            return self._lines.index(row), len(row)
        lengths = [common_length([line, row]) for line in self._lines]
        return lengths.index(max(lengths)), max(lengths)

    def _start(self, rows: Sequence[Tokens], counts: Sequence[int]) -> Any:
        shared = 0
        if self._skips_padding and (len(rows) > 1 or self._stem[0]):
            unscored = min(len(row) - count for row, count in zip(rows, counts, strict=True))
            shared = min(common_length(rows), unscored)
        if shared >= _MIN_SHARED:
            cache = self._cache_of(rows[0][:shared])
            cache.batch_repeat_interleave(len(rows))
            self._resume(cache, [row[:shared] for row in rows])
            return self._extend([row[shared:] for row in rows], counts)
        self._resume(None, [[] for _ in rows])
        return self._extend(rows, counts)

    def _extend(self, rows: Sequence[Tokens], counts: Sequence[int]) -> Any:
        for line, row in zip(self._lines, rows, strict=True):
            line += row
        if self._cache is None:  # some models keep none
            rows = self._lines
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
        if self._tree or self._model.device.type != "cpu":
            return max(waiting)
        return max(
            width
            for width in set(waiting)
            if sum(min(count, width) for count in waiting) >= _MIN_FILLED * width * len(waiting)
        )

    def _resume(self, cache: Any, lines: Sequence[Tokens]) -> None:
        length = len(lines[0]) if lines else 0
        self._cache, self._lines = cache if length else None, [list(line) for line in lines]
        self._mask = torch.ones(len(lines), length, dtype=torch.long, device=self._model.device)

    def _cache_of(self, prefix: Tokens) -> Any:
        """A cache of one row, built on as much of the last prefix as agrees with this one."""
        known, cache = self._stem
        agreed = common_length([known, prefix])
        if 0 < agreed < len(known):
            cache.crop(agreed - len(known))
        if agreed < len(prefix):
            self._resume(cache, [prefix[:agreed]])
            self._extend([prefix[agreed:]], [1])
            cache = self._cache
        self._stem = prefix, cache
        return _forked(cache)


def _forked(cache: Any) -> Any:
    twin = copy.copy(
        cache
    )  # layers of full attention replace their tensors, and never write in them
    twin.layers = [copy.copy(layer) for layer in cache.layers]
    return twin
