"""Builds masks before a matcher asks for them. Nothing here changes a mask."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np

from gramask import _core, saved
from gramask._util import compile_budget
from gramask.errors import LimitError, UsageError
from gramask.grammar import Grammar
from gramask.runtime.background import Background, is_exiting
from gramask.runtime.parametrised import Parametrised
from gramask.runtime.shards import Lanes
from gramask.runtime.token_classes import TokenClasses
from gramask.saved import Tables
from gramask.saved.nodes import flatten
from gramask.vocabulary import Vocabulary

# A stage's name, the steps of it that are done, and their number if it is known.
Progress = Callable[[str, int, int | None], object]

MOST_STATES = saved.MOST_STATES
_KEPT_CLASSES = 16  # grammars; each costs four bytes a token


class Warmer:
    """The part of an engine that works ahead."""

    def __init__(self, engine: Lanes, index: _core.Vocabulary, vocabulary: Vocabulary):
        self._engine = engine
        self._index = index
        self._vocabulary = vocabulary
        self._background = Background()
        self.classes = lru_cache(_KEPT_CLASSES)(partial(_find_classes, index, vocabulary))

    def prefetch(self, node: _core.Node, most: int, with_classes: bool) -> Future[int]:
        def job() -> int:
            classes = self.classes(node) if with_classes and not node.is_scoped else None
            built = self._build(node, classes, self._index.survey(node, most))
            return sum(1 for _ in takewhile(lambda _: not is_exiting(), built))

        return self._background.submit(job)

    def save(
        self, item: Grammar | Parametrised, path: str | os.PathLike[str], progress: Progress | None
    ) -> None:
        target = saved.path_of(path)
        content: Grammar | saved.TemplateText
        if isinstance(item, Grammar):
            content, node = item, item.node
        elif isinstance(item, Parametrised):
            content, node = saved.TemplateText(item.text, item.root), item.sample_node
        else:
            raise UsageError(f"expected a Grammar or a Template, not {type(item).__name__}")
        tables = self._make_tables(node, progress or _quiet, content is item)
        saved.write(target, content, self._vocabulary, tables)

    @compile_budget.with_budget
    def load(self, path: str | os.PathLike[str]) -> Grammar | Parametrised:
        content, tables = saved.read(saved.path_of(path), self._vocabulary)
        if isinstance(content, Grammar):
            self._restore(content.node, tables)
            return content
        template = Parametrised.read(*content)
        self._restore(template.sample_node, tables, with_classes=False)
        return template

    def _make_tables(self, node: _core.Node, progress: Progress, with_classes: bool) -> Tables:
        """A template goes without classes, which would depend on its arguments."""
        if node.is_nothing:
            return Tables(None, [])
        classes = None
        if node.is_scoped:
            flatten(node)  # refuses functions before any is run
        elif with_classes:
            progress("grouping tokens", 0, None)
            classes = self.classes(node)
        progress("listing states", 0, None)
        outputs = self._index.survey(node, MOST_STATES)
        progress("building masks", 0, len(outputs))
        with suppress(LimitError):  # a costly state fails only the requests that reach it
            for done, _ in enumerate(self._build(node, classes, outputs), 1):
                progress("building masks", done, len(outputs))
        return Tables(classes, outputs)

    def _restore(self, node: _core.Node, tables: Tables | None, with_classes: bool = True) -> None:
        """Builds the masks that `tables` name, or finds them again, while the budget lasts."""
        if node.is_nothing:
            return
        with suppress(LimitError):
            if tables is None:  # and so no classes, whose search alone could outlast the budget
                tables = Tables(None, compile_budget.timed(self._index.survey)(node, MOST_STATES))
            classes = tables.classes if with_classes and not node.is_scoped else None
            list(self._build(node, classes, tables.outputs))

    def _build(
        self, node: _core.Node, classes: TokenClasses | None, outputs: Sequence[bytes]
    ) -> Iterator[bytes]:
        """Yields each output once its mask is built. Going on past an eviction would thrash."""
        evictions = self._evictions()
        if classes is not None:
            self._engine.use_classes(node, classes.class_of.tobytes())
        for output in outputs:
            if compile_budget.timed(self._engine.warm)(node, output):
                yield output
            if self._evictions() != evictions:
                return

    def _evictions(self) -> int:
        return self._engine.stats()[3]


def _quiet(stage: str, done: int, total: int | None) -> None:
    pass


def _find_classes(
    index: _core.Vocabulary, vocabulary: Vocabulary, node: _core.Node
) -> TokenClasses:
    return TokenClasses(vocabulary, np.frombuffer(index.token_classes(node), np.int32))
