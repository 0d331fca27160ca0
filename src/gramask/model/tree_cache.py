"""One key-value cache for many sequences, in which a shared prefix is stored once.

The positions form a trie, and lie side by side in a batch of one row. The attention mask lets each
see only its ancestors. So nothing is padded, and a fork or a step back copies nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import DynamicCache

# Attention is computed for all positions before most are masked, so a large tree does not pay.
_MAX_POSITIONS = 4096
_ROOT = -1


class TreeCache:
    """For a model with full attention that takes its mask and positions as they are given."""

    def __init__(self, model: Any, cache_name: str) -> None:
        self._model, self._cache_name = model, cache_name
        self._cache: Any = DynamicCache(config=model.config)
        self._slots: dict[tuple[int, int], int] = {}  # by the parent's slot and the token
        self._size = 0

    def run(self, rows: Sequence[Sequence[int]], counts: Sequence[int]) -> Any | None:
        """The logits after the last `counts[r]` tokens of each row; None if the rows do not fit."""
        if self._size + sum(counts) > _MAX_POSITIONS:
            self.keep(rows)
        added: dict[tuple[int, int], int] = {}
        tokens: list[int] = []
        paths: list[tuple[list[int], int]] = []  # a row's slots, and the first that it added
        wanted: list[int] = []
        for row, count in zip(rows, counts, strict=True):
            path = self._path(row[:-count], added)
            paths.append((path, len(path)))
            for token in row[len(path) :]:
                edge, slot = (path[-1] if path else _ROOT, token), self._size + len(tokens)
                if edge not in self._slots:
                    added.setdefault(edge, slot)
                path.append(slot)
                tokens.append(token)
            wanted += range(len(tokens) - count, len(tokens))
        if self._size + len(tokens) > _MAX_POSITIONS:
            return None
        mask, positions = np.zeros((len(tokens), self._size + len(tokens)), bool), list[int]()
        for path, first in paths:
            new = slice(len(positions), len(positions) + len(path) - first)
            mask[new, path] = np.tri(len(path) - first, len(path), first, dtype=bool)
            positions += range(first, len(path))
        device = self._model.device
        output = self._model(
            input_ids=torch.tensor([tokens], device=device),
            attention_mask=torch.from_numpy(mask).to(device)[None, None],
            position_ids=torch.tensor([positions], device=device),
            use_cache=True,
            logits_to_keep=torch.tensor(wanted),
            **{self._cache_name: self._cache},
        )
        self._slots |= added
        self._size += len(tokens)
        return output.logits[0].float()

    def keep(self, rows: Sequence[Sequence[int]]) -> None:
        """Drops the positions that begin none of these rows."""
        kept = sorted({slot for row in rows for slot in self._path(row, {})})
        if len(kept) == self._size:
            return
        moved = {_ROOT: _ROOT} | {slot: place for place, slot in enumerate(kept)}
        self._slots = {
            (moved[parent], token): moved[slot]
            for (parent, token), slot in self._slots.items()
            if slot in moved
        }
        self._size = len(kept)
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]

    def _path(self, row: Sequence[int], added: dict[tuple[int, int], int]) -> list[int]:
        """The slots of the longest prefix that has them."""
        path, slot = [], _ROOT
        for token in row:
            found = self._slots.get((slot, token), added.get((slot, token)))
            if found is None:
                break
            path.append(slot := found)
        return path
