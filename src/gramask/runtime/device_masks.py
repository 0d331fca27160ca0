"""Keeps recurring masks on the device that holds the logits."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import partial
from typing import Any

from gramask import _core
from gramask._util.arrays import is_tensor, items_of
from gramask.errors import UsageError
from gramask.limits import whole_number
from gramask.runtime.logits import check_logits
from gramask.runtime.matcher import Matcher
from gramask.runtime.tensors import bar_tokens


class DeviceMasks:
    """Holds up to `capacity` masks on a torch device. For one of these, only its index is sent.

    Use it from one CUDA stream. `uploads` counts the masks that had to be sent.
    """

    def __init__(self, vocabulary_size: int, device: Any, capacity: int = 1024) -> None:
        import torch

        words = -(-whole_number("vocabulary_size", vocabulary_size, 1) // 32)
        capacity = whole_number("capacity", capacity, 1)
        self.uploads = 0
        with torch.inference_mode(False):  # or it could be written to only in that mode
            self._masks = torch.empty((capacity, words), dtype=torch.int32, device=device)
        self._slots = _core.MaskSlots(capacity)
        self._lock = threading.Lock()
        # Copies from these run behind the CPU, so they are written only once `_sent` has passed.
        pinned = self._masks.is_cuda
        on_host = partial(torch.empty, device="cpu", pin_memory=pinned)
        self._staging = on_host((capacity, words), dtype=torch.int32)
        self._numbers = on_host(2 * capacity, dtype=torch.int64)
        self._views = self._staging.numpy(), self._numbers.numpy()
        self._sent = torch.cuda.Event() if pinned else None  # type: ignore[no-untyped-call]

    def apply(self, logits: Any, matchers: Iterable[Matcher | None]) -> dict[int, Exception]:
        """Masks row i of `logits` for matcher i, in place. None and errors are as in fill_masks."""
        entries = items_of(matchers, "matchers")
        if not is_tensor(logits) or logits.device != self._masks.device:
            raise UsageError(f"logits must be a torch tensor on {self._masks.device}")
        logits = check_logits(logits, self._masks.shape[1])
        if len(logits) != len(entries):
            raise UsageError(f"logits have {len(logits)} rows, for {len(entries)} matchers")
        if not entries:
            return {}
        with self._lock:
            try:
                return self._apply(logits, entries)
            except BaseException:  # a slot may have been named and not filled
                self._slots = _core.MaskSlots(len(self._masks))
                raise

    def _apply(self, logits: Any, entries: tuple[Any, ...]) -> dict[int, Exception]:
        import torch

        staging, numbers = self._views
        if self._sent is not None:
            self._sent.synchronize()
        slots, fresh, failures = self._slots.place(entries, staging)
        count, device = len(slots) + len(fresh), self._masks.device
        numbers[:count] = slots + fresh
        behind = self._sent is not None
        sent = self._numbers[:count].to(device, non_blocking=behind)
        if fresh:
            masks = self._staging[: len(fresh)].to(device, non_blocking=behind)
            self._masks.index_copy_(0, sent[len(slots) :], masks)
            sent = sent[: len(slots)]
            self.uploads += len(fresh)
        if self._sent is not None:
            self._sent.record(torch.cuda.current_stream(device))
        bar_tokens(logits, self._masks, sent)
        return failures
