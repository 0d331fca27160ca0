"""Takes lists, arrays and tensors alike, without importing torch."""

from __future__ import annotations

import sys
from typing import Any

from gramask.errors import UsageError


def is_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def items_of(values: Any, name: str) -> tuple[Any, ...]:
    try:
        return tuple(values.tolist() if hasattr(values, "tolist") else values)
    except TypeError:
        raise UsageError(f"{name} must be a list, not {type(values).__name__}") from None
