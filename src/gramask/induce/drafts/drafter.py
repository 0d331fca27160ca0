"""What the gate needs of whatever has learnt from the examples."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeAlias

from gramask.induce.bind.binding import Binding
from gramask.induce.bind.words import Word
from gramask.induce.emit.tight import Level
from gramask.induce.examples import Example


class Drafter(Protocol):
    binding: Binding
    unreadable: dict[str, str]  # the examples that were left out, with the reason
    unlisted: list[str]
    levels: dict[str, Level]  # of each fragment, as far as the examples confirm
    sizes: dict[str, int]  # how many statements each fragment has

    def fragment_of(self, word: Word) -> str | None: ...

    def write(self, levels: Mapping[str, Level], remarks: Mapping[str, Sequence[str]]) -> str:
        """`remarks` are comments on fragments, and under "" on the whole."""


Learner: TypeAlias = Callable[[Sequence[Example]], Drafter]
