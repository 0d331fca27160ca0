"""Masks in other people's decoding loops. Each module imports its host only when it is imported."""

from gramask.runtime.device_masks import DeviceMasks
from gramask.runtime.logits import apply_mask

__all__ = ["DeviceMasks", "apply_mask"]
