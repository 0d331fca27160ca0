"""Applies masks to torch tensors that the native code cannot reach."""

from __future__ import annotations

import warnings
from typing import Any

_without_triton: set[Any] = set()  # devices


def bar_tokens(logits: Any, masks: Any, mask_rows: Any = None) -> None:
    """Row r takes `masks[mask_rows[r]]`, or none for -1. All are on one device."""
    import torch

    can_launch = logits.is_cuda and not logits.requires_grad
    if can_launch and logits.device not in _without_triton and _launched(logits, masks, mask_rows):
        return
    words = masks if mask_rows is None else masks[mask_rows.clamp(min=0)]
    shifts = torch.arange(32, dtype=torch.int32, device=logits.device)
    bits = (words[:, :, None] >> shifts & 1).flatten(1)
    barred = torch.nn.functional.pad(bits, (0, logits.shape[1] - bits.shape[1])) == 0
    if mask_rows is not None:
        barred &= mask_rows[:, None] >= 0
    logits.masked_fill_(barred, -torch.inf)


def _launched(logits: Any, masks: Any, mask_rows: Any) -> bool:
    import torch

    try:
        from gramask.runtime.triton_kernel import launch

        with torch.cuda.device(logits.device):
            launch(logits, masks, mask_rows)
    except Exception as error:  # Triton needs a C compiler and a GPU that it knows
        _without_triton.add(logits.device)
        if not isinstance(error, ModuleNotFoundError):
            warnings.warn(f"masking with torch, as Triton failed: {error}", stacklevel=2)
        return False
    return True
