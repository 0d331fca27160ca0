"""Instructions that come with questions and their answers."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class WorkedExamples:
    """A describer whose text opens a conversation, in which the examples are the first turns."""

    text: str
    examples: tuple[tuple[str, str], ...]

    def __call__(self) -> str:
        return self.text
