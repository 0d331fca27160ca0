"""Turning tokens into text as they arrive."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from typing import Any

from gramask.vocabulary import Vocabulary


class TextStream:
    """A transformers streamer that passes on whole characters, and leaves out stop tokens."""

    def __init__(self, vocabulary: Vocabulary, on_text: Callable[[str], object] | None) -> None:
        self.text = ""
        self.has_stopped = False
        self._vocabulary = vocabulary
        self._on_text = on_text
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._has_seen_prompt = False

    def put(self, ids: Any) -> None:
        if not self._has_seen_prompt:
            self._has_seen_prompt = True
            return
        for token in ids.flatten().tolist():
            if token in self._vocabulary.eos_ids:
                self.has_stopped = True
            elif piece := self._decoder.decode(self._vocabulary.tokens[token]):
                self.text += piece
                if self._on_text is not None:
                    self._on_text(piece)

    def end(self) -> None:
        """A character that was cut off is dropped."""
