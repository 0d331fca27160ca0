"""Builds masks before a matcher asks for them. Nothing here changes a mask."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np

from gramask import _core
from gramask.background import Background, is_exiting
from gramask.classes import TokenClasses
from gramask.errors import LimitError
from gramask.saved import Tables
from gramask.vocabulary import Vocabulary

# A stage's name, the steps of it that are done, and their number if it is known.
Progress = Callable[[str, int, int | None], object]

MOST_STATES = 4096  # a grammar may have no end of states
_KEPT_CLASSES = 16  # grammars; each costs four bytes a token


class Warmer:
    """The part of an engine that works ahead."""

    def __init__(self, engine: _core.Engine, index: _core.Vocabulary, vocabulary: Vocabulary):
        self._engine = engine
        self._index = index
        self._background = Background()
        self.classes = lru_cache(_KEPT_CLASSES)(partial(_find_classes, index, vocabulary))

    def prefetch(self, node: _core.Node, most: int, with_classes: bool) -> Future[int]:
        def job() -> int:
            classes = self.classes(node) if with_classes else None
            built = self._build(node, classes, self._index.survey(node, most))
            return sum(1 for _ in takewhile(lambda _: not is_exiting(), built))

        return self._background.submit(job)

    def make_tables(self, node: _core.Node, progress: Progress) -> Tables:
        progress("grouping tokens", 0, None)
        classes = self.classes(node)
        progress("listing states", 0, None)
        outputs = self._index.survey(node, MOST_STATES)
        progress("building masks", 0, len(outputs))
        with suppress(LimitError):  # a costly state fails only the requests that reach it
            for done, _ in enumerate(self._build(node, classes, outputs), 1):
                progress("building masks", done, len(outputs))
        return Tables(classes, outputs)

    def restore(self, node: _core.Node, tables: Tables | None) -> None:
        """Builds the masks that `tables` name; without tables, finds them again."""
        if tables is None:
            self.make_tables(node, lambda *_: None)
            return
        with suppress(LimitError):
            list(self._build(node, tables.classes, tables.outputs[:MOST_STATES]))

    def _build(
        self, node: _core.Node, classes: TokenClasses | None, outputs: Sequence[bytes]
    ) -> Iterator[bytes]:
        """Yields each output once its mask is built. Going on past an eviction would thrash."""
        evictions = self._evictions()
        if classes is not None:
            self._engine.use_classes(node, classes.class_of.tobytes())
        for output in outputs:
            if self._engine.warm(node, output):
                yield output
            if self._evictions() != evictions:
                return

    def _evictions(self) -> int:
        return self._engine.stats()[3]


def _find_classes(
    index: _core.Vocabulary, vocabulary: Vocabulary, node: _core.Node
) -> TokenClasses:
    return TokenClasses(vocabulary, np.frombuffer(index.token_classes(node), np.int32))
