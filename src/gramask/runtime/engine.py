"""The engine: one model's caches."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Future
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from gramask import _core
from gramask._util.tenancy import SHARED, MemoTables
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.limits import Limits, whole_number
from gramask.runtime.matcher import Matcher
from gramask.runtime.prefetch import MAX_STATES, Prefetcher, Progress
from gramask.runtime.token_classes import TokenClasses
from gramask.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gramask.saved import Savable

_MAX_TOKEN_BUDGET = 1 << 30
_MAX_THREADS = 256

# Engines of one vocabulary share its tries.
_indexes: WeakKeyDictionary[Vocabulary, _core.Vocabulary] = WeakKeyDictionary()


@dataclass(frozen=True)
class Stats:
    """Look-ups in the mask cache since the engine was made, and the size of the current cache."""

    hits: int
    misses: int
    bytes: int
    evictions: int


class Engine:
    """Makes matchers for one vocabulary, and owns the caches that they share. Thread-safe.

    A batch runs on up to `threads` threads, which share those caches. `cache_bytes` and
    `max_work` override those two `limits`. `disable` names optimisations to switch off, for tests
    and ablations. Inside `with engine:`, front ends keep to its limits and use its tenant's tables.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        threads: int = 1,
        limits: Limits | None = None,
        cache_bytes: int | None = None,
        max_work: int | None = None,
        disable: Iterable[str] = (),
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise UsageError(f"an engine needs a Vocabulary, not {type(vocabulary).__name__}")
        limits = _checked(limits, Limits())
        if cache_bytes is not None:
            limits = replace(limits, cache_bytes=cache_bytes)
        if max_work is not None:
            limits = replace(limits, work=whole_number("max_work", max_work))
        if vocabulary not in _indexes:
            special = list(vocabulary.special_ids)
            _indexes[vocabulary] = _core.Vocabulary(vocabulary.tokens, special, vocabulary.eos_ids)
        self._vocabulary = vocabulary
        self._threads = min(whole_number("threads", threads, 1), _MAX_THREADS)
        self._disabled = tuple(disable)
        self._make_caches(limits, SHARED)

    def _make_caches(self, limits: Limits, tables: MemoTables) -> None:
        index = _indexes[self._vocabulary]
        self._limits, self._tables = limits, tables
        self._native = _core.Engine(
            index,
            limits.cache_bytes,
            limits.work,
            _bits(self._disabled),
            limits.states,
            self._threads,
            tables.runner,
        )
        self._prefetcher = Prefetcher(self._native, index, self._vocabulary)

    def __enter__(self) -> Engine:
        self._limits.__enter__()
        self._tables.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._tables.__exit__()
        self._limits.__exit__()

    @property
    def limits(self) -> Limits:
        return self._limits

    def tenant(self, limits: Limits | None = None) -> Engine:
        """An engine like this one with caches of its own, and no second copy of the vocabulary.

        Compile the tenant's grammars inside `with tenant:`, to keep front ends' caches apart too.
        """
        tenant, limits = copy(self), _checked(limits, self._limits)
        tenant._make_caches(limits, MemoTables(limits.cache_bytes))
        return tenant

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def matcher(
        self,
        grammar: Grammar,
        *,
        stop_ids: Iterable[int] | None = None,
        max_tokens: int | None = None,
    ) -> Matcher:
        """A matcher at the start of `grammar`.

        `stop_ids` replace the vocabulary's `eos_ids`. With `max_tokens`, the masks narrow as the
        budget runs out, so that the output and its stop token fit in that many tokens.
        """
        stops = self._vocabulary.eos_ids if stop_ids is None else stop_ids
        if max_tokens is not None:
            max_tokens = min(whole_number("max_tokens", max_tokens), _MAX_TOKEN_BUDGET)
        node = _node(grammar)
        matcher = Matcher(self._native, node, stops, max_tokens)
        matcher._vocabulary = self._vocabulary
        return matcher

    def token_classes(self, grammar: Grammar) -> TokenClasses:
        """Groups the tokens that `grammar` cannot tell apart. Recent results are kept."""
        return self._prefetcher.classes(_node(grammar))

    def prefetch(
        self, grammar: Grammar, k: int | None = 64, *, classes: bool | None = None
    ) -> Future[int]:
        """Builds the `k` costliest masks on a background thread, and returns at once.

        `k=None` builds all that a saved grammar would hold. Token classes are built first if
        `classes`, and by default only for `k=None`. The future gives the number of masks.
        """
        count = MAX_STATES if k is None else min(whole_number("k", k), MAX_STATES)
        return self._prefetcher.prefetch(
            _node(grammar), count, k is None if classes is None else classes
        )

    def save(
        self,
        grammar: Savable,
        path: str | os.PathLike[str],
        *,
        progress: Progress | None = None,
    ) -> None:
        """Writes a grammar or a template to one file, with the masks to keep warm.

        `progress(stage, done, total)` is called along the way; `total` may be None.
        """
        from gramask import saved  # which imports the front ends, and so stands above the engine

        saved.save(self._prefetcher, grammar, path, progress)

    def load(self, path: str | os.PathLike[str]) -> Any:
        """The `Grammar` or `Template` of a file saved for this vocabulary, with its masks warm."""
        from gramask import saved

        with self:
            return saved.load(self._prefetcher, path)

    def stats(self) -> Stats:
        return Stats(*self._native.stats())

    def clear(self) -> None:
        """Empties its caches, and those of the front ends that it selects. Matchers carry on."""
        self._native.clear()
        self._tables.evict()


def _checked(limits: Limits | None, default: Limits) -> Limits:
    if not isinstance(limits, Limits | None):
        raise UsageError(f"limits must be a Limits, not {type(limits).__name__}")
    return limits or default


def _node(grammar: Grammar) -> _core.Node:
    if not isinstance(grammar, Grammar):
        raise UsageError(
            f"expected a Grammar, not {type(grammar).__name__}; "
            "make one with json_schema, regex, ebnf or choice"
        )
    return grammar.node


def _bits(optimisations: Iterable[str]) -> int:
    names = set(optimisations)
    if unknown := sorted(names.difference(_core.OPTIMISATIONS)):
        raise UsageError(f"no optimisation {unknown[0]!r}; there are {_core.OPTIMISATIONS}")
    return sum(1 << _core.OPTIMISATIONS.index(name) for name in names)
