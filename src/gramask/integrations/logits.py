"""Applying a token mask to logits."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from gramask.errors import UsageError


def apply_mask(logits: Any, mask: Any, rows: Iterable[int] | None = None) -> None:
    """Sets the logits of the tokens that `mask` does not allow to minus infinity, in place.

    `logits` is a NumPy array or a torch tensor on any device, of shape (tokens,) or (rows,
    tokens). Row r takes row r of the mask; with `rows`, the others are left alone. Logits past
    the mask's width are masked.
    """
    logits, mask = _as_matrix("logits", logits), _as_matrix("mask", mask)
    on_torch = _is_tensor(logits)
    if not (logits.is_floating_point() if on_torch else logits.dtype.kind == "f"):
        raise UsageError(f"logits must be floating point, not {logits.dtype}")
    if not on_torch and not logits.flags.writeable:
        raise UsageError("logits are masked in place, but this array is read-only; pass a copy")
    if not str(mask.dtype).endswith("int32"):
        raise UsageError(f"mask must be int32, as allocate_mask makes it, not {mask.dtype}")
    if mask.shape[1] > -(-logits.shape[1] // 32):
        raise UsageError(
            f"the mask has {mask.shape[1]} words of 32 tokens, too many for {logits.shape[1]} "
            "logits; give the vocabulary the model's logit width as its size"
        )
    apply = _apply_torch if on_torch else _apply_numpy
    if rows is not None:
        for row in _row_numbers(rows, min(len(logits), len(mask))):
            apply(logits[row : row + 1], mask[row : row + 1])
    elif len(logits) == len(mask):
        apply(logits, mask)
    else:
        raise UsageError(
            f"logits have {len(logits)} rows, but the mask has {len(mask)}; slice one of them, "
            "or pass rows="
        )


def _apply_numpy(logits: Any, mask: Any) -> None:
    np.putmask(logits, _barred(mask, logits.shape[1]), -np.inf)


def _apply_torch(logits: Any, mask: Any) -> None:
    import torch

    if logits.device.type == "cpu":
        logits.masked_fill_(torch.from_numpy(_barred(mask, logits.shape[1])), -torch.inf)
    else:
        _apply_on_device(logits, mask)


def _apply_on_device(logits: Any, mask: Any) -> None:
    """Only the packed words cross to the device."""
    import torch

    width = logits.shape[1]
    words = torch.as_tensor(mask if _is_tensor(mask) else _words(mask), device=logits.device)
    shifts = torch.arange(32, dtype=torch.int32, device=logits.device)
    barred = (words.view(torch.int32)[:, :, None] >> shifts & 1 == 0).flatten(1)[:, :width]
    logits[:, : barred.shape[1]].masked_fill_(barred, -torch.inf)
    logits[:, barred.shape[1] :] = -torch.inf


def _barred(mask: Any, width: int) -> Any:
    """A boolean for each logit. Bits past the mask unpack as 0."""
    bits = np.unpackbits(_words(mask).view(np.uint8), axis=1, count=width, bitorder="little")
    return bits == 0


def _words(mask: Any) -> Any:
    return np.ascontiguousarray(mask.cpu().numpy() if _is_tensor(mask) else mask, dtype="<i4")


def _is_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def _as_matrix(name: str, array: Any) -> Any:
    if not isinstance(array, np.ndarray) and not _is_tensor(array):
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
