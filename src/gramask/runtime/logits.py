"""Applying a token mask to logits."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from gramask import _core
from gramask._util.arrays import is_tensor
from gramask.errors import UsageError
from gramask.runtime.tensors import bar_tokens


def apply_mask(logits: Any, mask: Any, rows: Iterable[int] | None = None) -> None:
    """Sets the logits of the tokens that `mask` does not allow to minus infinity, in place.

    `logits` is a NumPy array or a torch tensor on any device, of shape (tokens,) or (rows,
    tokens). Row r takes row r of the mask; with `rows`, the others are left alone. Logits past
    the mask's width are masked.
    """
    mask = _as_matrix("mask", mask)
    if not (mask.dtype == np.int32 or str(mask.dtype).endswith("int32")):
        raise UsageError(f"mask must be int32, as allocate_mask makes it, not {mask.dtype}")
    logits = check_logits(logits, mask.shape[1])
    heights = logits.shape[0], mask.shape[0]
    numbers = None if rows is None else _row_numbers(rows, min(heights))
    if numbers is None and heights[0] != heights[1]:
        raise UsageError(
            f"logits have {heights[0]} rows, but the mask has {heights[1]}; slice one of them, "
            "or pass rows="
        )
    if not min(heights) or numbers == []:
        return
    if is_tensor(logits) and (logits.requires_grad or not logits.is_cpu):
        _apply_with_torch(logits, mask, numbers)
    elif not _core.apply_mask(_exported(logits), _exported(mask), numbers):
        _apply_to_odd_arrays(logits, _words(mask), numbers)


def masked_copy(scores: Any, mask: Any) -> Any:
    """A masked copy of a matrix that has as many rows as the mask; in one pass, for NumPy."""
    if is_tensor(scores):
        copy = scores.clone()
    else:
        copy = np.empty(scores.shape, scores.dtype)
        if _core.apply_mask(copy, mask, None, scores):
            return copy
        copy[:] = scores
    apply_mask(copy, mask)
    return copy


def check_logits(logits: Any, words: int) -> Any:
    """`logits` as a matrix, if a mask of this many words can be applied to it."""
    logits = _as_matrix("logits", logits)
    on_torch = is_tensor(logits)
    if not (logits.is_floating_point() if on_torch else logits.dtype.kind == "f"):
        raise UsageError(f"logits must be floating point, not {logits.dtype}")
    if not on_torch and not logits.flags.writeable:
        raise UsageError("logits are masked in place, but this array is read-only; pass a copy")
    if words > -(-logits.shape[1] // 32):
        raise UsageError(
            f"the mask has {words} words of 32 tokens, too many for {logits.shape[1]} "
            "logits; give the vocabulary the model's logit width as its size"
        )
    return logits


def _exported(array: Any) -> Any:
    """A tensor's own `__dlpack__` takes longer than a light mask does."""
    if isinstance(array, np.ndarray) or not array.is_cpu:
        return array
    return sys.modules["torch"].to_dlpack(array)


def _apply_with_torch(logits: Any, mask: Any, rows: list[int] | None) -> None:
    """Only the packed words cross to the device."""
    import torch

    words = mask if is_tensor(mask) else torch.from_numpy(np.require(_words(mask), None, "W"))
    words = words.view(torch.int32).to(logits.device).contiguous()
    mask_rows = None
    if rows is not None:
        chosen = np.full(len(logits), -1)
        chosen[rows] = rows
        mask_rows = torch.from_numpy(chosen).to(logits.device)
    bar_tokens(logits, words, mask_rows)


def _apply_to_odd_arrays(logits: Any, words: Any, rows: list[int] | None) -> None:
    """The mask's layout was odd, or else the logits' format is."""
    if _core.apply_mask(logits, words, rows):
        return
    if is_tensor(logits):
        _apply_with_torch(logits, words, rows)
        return
    for row in range(len(logits)) if rows is None else rows:
        bits = np.unpackbits(words[row].view(np.uint8), count=logits.shape[1], bitorder="little")
        logits[row, bits == 0] = -np.inf


def _words(mask: Any) -> Any:
    return np.ascontiguousarray(mask.cpu().numpy() if is_tensor(mask) else mask, dtype="<i4")


def _as_matrix(name: str, array: Any) -> Any:
    if not isinstance(array, np.ndarray) and not is_tensor(array):
        raise UsageError(
            f"{name} must be a NumPy array or a torch tensor, not {type(array).__name__}"
        )
    if array.ndim not in (1, 2) or not array.shape[-1]:
        hint = "; take the last position with logits[:, -1]" if array.ndim == 3 else ""
        raise UsageError(
            f"{name} must be one row or a matrix, not of shape {tuple(array.shape)}{hint}"
        )
    return array[None] if array.ndim == 1 else array


def _row_numbers(rows: Iterable[int], count: int) -> list[int]:
    try:
        given = rows.tolist() if hasattr(rows, "tolist") else list(rows)
        numbers = [operator.index(row) for row in given]
    except TypeError:
        raise UsageError(f"rows must be a list of row numbers, not {rows!r}") from None
    if any(isinstance(row, bool) for row in given):
        raise UsageError("rows must be row numbers, not a boolean for each row")
    for row in numbers:
        if not 0 <= row < count:
            raise UsageError(f"rows holds {row}, but logits and mask share only {count} rows")
    return numbers
