"""Builds masks before a matcher asks for them. Nothing here changes a mask."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import lru_cache, partial
from itertools import takewhile
from math import inf

import numpy as np

from gramask import _core
from gramask.runtime.background import Background, is_exiting
from gramask.runtime.token_classes import TokenClasses
from gramask.vocabulary import Vocabulary

# A stage's name, the steps of it that are done, and their number if it is known.
Progress = Callable[[str, int, int | None], object]

MAX_STATES = 4096  # whose masks are built ahead; a grammar may have no end of states
_KEPT_CLASSES = 16  # grammars; each costs four bytes a token


def has_classes(node: _core.Node) -> bool:
    """A function of the caller's may tell any two tokens apart, and so may a distinct part."""
    return not (node.is_scoped or node.has_distinct)


class Prefetcher:
    """The part of an engine that works ahead."""

    def __init__(self, engine: _core.Engine, index: _core.Vocabulary, vocabulary: Vocabulary):
        self._engine = engine
        self._index = index
        self._background = Background()
        self.vocabulary = vocabulary
        self.classes = lru_cache(_KEPT_CLASSES)(partial(_find_classes, index, vocabulary))

    def prefetch(self, node: _core.Node, max_states: int, with_classes: bool) -> Future[int]:
        def job() -> int:
            classes = self.classes(node) if with_classes and has_classes(node) else None
            built = self.build(node, classes, self.costliest_outputs(node, max_states))
            return sum(1 for _ in takewhile(lambda _: not is_exiting(), built))

        return self._background.submit(job)

    def costliest_outputs(self, node: _core.Node, max_states: int = MAX_STATES) -> list[bytes]:
        """An output that leads to each state, first those whose masks cost most to build."""
        return self._index.hot_state_prefixes(node, max_states)

    def build(
        self,
        node: _core.Node,
        classes: TokenClasses | None,
        outputs: Sequence[bytes],
        max_work: float = inf,
    ) -> Iterator[bytes]:
        """Yields each output once its mask is built. Going on past an eviction would thrash."""
        evictions = self._evictions()
        if classes is not None:
            self._engine.use_classes(node, classes.class_of.tobytes())
        for output in outputs:
            is_viable, work = self._engine.warm(node, output)
            if is_viable:
                yield output
            max_work -= work + len(output)  # reading cached states is not counted
            if max_work < 0 or self._evictions() != evictions:
                return

    def _evictions(self) -> int:
        return self._engine.stats()[3]


def _find_classes(
    index: _core.Vocabulary, vocabulary: Vocabulary, node: _core.Node
) -> TokenClasses:
    return TokenClasses(vocabulary, np.frombuffer(index.token_classes(node), np.int32))
