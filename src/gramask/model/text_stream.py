"""Turning bytes into text as they arrive."""

from __future__ import annotations

import codecs
from collections.abc import Callable


class TextStream:
    """Passes on whole characters. One that is cut off at the end is dropped."""

    def __init__(self, on_text: Callable[[str], object] | None) -> None:
        self._pieces: list[str] = []
        self._on_text = on_text
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def put(self, data: bytes) -> None:
        if piece := self._decoder.decode(data):
            self._pieces.append(piece)
            if self._on_text is not None:
                self._on_text(piece)
