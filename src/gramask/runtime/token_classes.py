"""Token classes: the tokens that a grammar cannot tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from gramask._util.arrays import is_tensor
from gramask.errors import UsageError
from gramask.vocabulary import Vocabulary


class TokenClasses:
    """A partition of a vocabulary for one grammar. Made by `Engine.token_classes`.

    Tokens of one class are allowed at the same places and lead to the same masks, so any engine
    can run on `vocabulary`, which has one token a class. A *class mask* is a mask over that.
    """

    def __init__(self, vocabulary: Vocabulary, class_of: Sequence[int] | npt.NDArray[Any]) -> None:
        self._full = vocabulary
        self._class_of = _frozen(class_of)
        self._count = int(self._class_of.max()) + 1
        self._on_device: dict[Any, Any] = {}

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<TokenClasses: {self._full.size} tokens in {self._count} classes>"

    @property
    def class_of(self) -> npt.NDArray[np.int32]:
        """The class of each token id, which is also its id in `vocabulary`."""
        return self._class_of

    @cached_property
    def representatives(self) -> npt.NDArray[np.int32]:
        """The id of each class's shortest token; of several, the lowest."""
        lengths = np.fromiter(map(len, self._full.tokens), np.int64)
        by_length = np.argsort(lengths, kind="stable")
        _, firsts = np.unique(self._class_of[by_length], return_index=True)
        return _frozen(by_length[firsts])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The representatives' bytes by class, with the classes of the stop and special tokens."""
        return Vocabulary(
            [self._full.tokens[token] for token in self.representatives.tolist()],
            eos_ids=self._class_of[list(self._full.eos_ids)].tolist(),
            special_ids=self._class_of[list(self._full.special_ids)].tolist(),
        )

    def expand(self, class_mask: Any) -> npt.NDArray[np.int32]:
        """The mask over all tokens that a class mask stands for, with as many rows."""
        allowed = self._unpack(class_mask).take(self._class_of, axis=-1)
        padding = np.zeros((*allowed.shape[:-1], -self._full.size % 32), np.bool_)
        packed = np.packbits(np.concatenate([allowed, padding], -1), -1, bitorder="little")
        return packed.view("<i4").astype(np.int32, copy=False)

    def apply_mask(self, logits: Any, class_mask: Any) -> None:
        """Sets the logits of the tokens whose class is not allowed to minus infinity, in place.

        `logits` is a NumPy array or a torch tensor on any device, with a row for each of the
        mask's. Only a flag for each class crosses to the device.
        """
        barred, size = ~self._unpack(class_mask), self._full.size
        is_array = isinstance(logits, np.ndarray)
        if not (logits.flags.writeable if is_array else is_tensor(logits)):
            raise UsageError("logits must be a torch tensor or a writeable NumPy array")
        if "float" not in str(logits.dtype):
            raise UsageError(f"logits must be floating point, not {logits.dtype}")
        rows, barred = logits[None] if logits.ndim == 1 else logits, np.atleast_2d(barred)
        if rows.ndim != 2 or len(rows) != len(barred) or rows.shape[1] < size:
            raise UsageError(
                f"logits must have {len(barred)} rows, like the class mask, of at least {size} "
                f"tokens, not the shape {tuple(logits.shape)}"
            )
        if is_array:
            np.putmask(rows[:, :size], barred.take(self._class_of, axis=1), -np.inf)
        else:
            import torch  # loaded already, since this is one of its tensors

            if rows.device not in self._on_device:
                self._on_device[rows.device] = torch.tensor(self._class_of, device=rows.device)
            flags = torch.from_numpy(barred).to(rows.device)
            rows[:, :size].masked_fill_(flags[:, self._on_device[rows.device]], -np.inf)
        rows[:, size:] = -np.inf

    def _unpack(self, class_mask: Any) -> npt.NDArray[np.bool_]:
        words = class_mask.cpu().numpy() if is_tensor(class_mask) else class_mask
        width = (self._count + 31) // 32
        is_int32 = isinstance(words, np.ndarray) and words.dtype == np.int32
        if not is_int32 or words.ndim not in (1, 2) or words.shape[-1] != width:
            raise UsageError(
                f"a mask of {self._count} classes has {width} int32 words a row; make one with "
                "allocate_mask(rows, len(classes))"
            )
        octets = np.ascontiguousarray(words, "<i4").view(np.uint8)
        return np.unpackbits(octets, -1, self._count, bitorder="little").view(np.bool_)


def _frozen(numbers: Sequence[int] | npt.NDArray[Any]) -> npt.NDArray[np.int32]:
    array = np.array(numbers, np.int32)
    array.flags.writeable = False
    return array
