"""What the model and the mask said of one position."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gramask.vocabulary import Vocabulary

_OPEN_SHARE = 1 / 32  # of the vocabulary; a list of options allows far less, and free text far more
_MAX_SPELLINGS = 256  # more tokens than spell one fixed word, with any layout before it


@dataclass
class Prediction:
    vocabulary: Vocabulary
    mask: Any
    left: float
    """The probability of all allowed tokens."""
    best: float
    """The log probability of the model's favourite."""
    refused: list[tuple[bytes, float]]
    """The text and probability of its likeliest barred tokens. A stop token has no text."""

    @cached_property
    def _allowed(self) -> Any:
        return np.unpackbits(self.mask.view(np.uint8), bitorder="little")[: self.vocabulary.size]

    @property
    def is_open(self) -> bool:
        """Whether almost any word could come."""
        return bool(np.count_nonzero(self._allowed) > _OPEN_SHARE * self.vocabulary.size)

    @property
    def has_choice(self) -> bool:
        """Whether different words could come, and not just longer and shorter parts of one."""
        if np.count_nonzero(self._allowed) > _MAX_SPELLINGS:
            return True
        ids = set(np.flatnonzero(self._allowed).tolist()) - set(self.vocabulary.eos_ids)
        spellings = [letters(self.vocabulary.tokens[token]) for token in ids]
        longest = max(spellings, key=len, default=b"")
        return not all(map(longest.startswith, spellings))


_MARKS = bytes(byte for byte in range(0x80) if not chr(byte).isalnum())


def letters(data: bytes) -> bytes:
    """The letters and digits, in lower case."""
    return data.translate(None, _MARKS).lower()
