"""The engine: one model's caches."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from numbers import Integral
from weakref import WeakKeyDictionary

from gramask import _core, saved
from gramask.classes import TokenClasses
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.matcher import Matcher
from gramask.vocabulary import Vocabulary
from gramask.warming import MOST_STATES, Progress, Warmer

_LARGEST_BUDGET = 1 << 30

# Engines of one vocabulary share its tries.
_indexes: WeakKeyDictionary[Vocabulary, _core.Vocabulary] = WeakKeyDictionary()


@dataclass(frozen=True)
class Stats:
    """Look-ups in the mask cache since the engine was made, and the memory that it holds now."""

    hits: int
    misses: int
    bytes: int
    evictions: int


class Engine:
    """Makes matchers for one vocabulary, and owns the caches that they share. Thread-safe.

    Past `cache_bytes` the caches start again, which changes no mask. A step that needs more than
    `max_work` units, of about ten nanoseconds, raises `LimitError`. `disable` names optimisations
    to switch off, for tests and ablations.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        cache_bytes: int = 256 << 20,
        max_work: int = 50_000_000,
        disable: Iterable[str] = (),
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise UsageError(f"an engine needs a Vocabulary, not {type(vocabulary).__name__}")
        cache_bytes = _whole_number("cache_bytes", cache_bytes)
        max_work = _whole_number("max_work", max_work)
        if vocabulary not in _indexes:
            special = list(vocabulary.special_ids)
            _indexes[vocabulary] = _core.Vocabulary(vocabulary.tokens, special, vocabulary.eos_ids)
        self._vocabulary = vocabulary
        self._native = _core.Engine(_indexes[vocabulary], cache_bytes, max_work, _bits(disable))
        self._warmer = Warmer(self._native, _indexes[vocabulary], vocabulary)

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
            max_tokens = min(_whole_number("max_tokens", max_tokens), _LARGEST_BUDGET)
        matcher = Matcher(self._native, _node(grammar), stops, max_tokens)
        matcher._vocabulary = self._vocabulary
        return matcher

    def token_classes(self, grammar: Grammar) -> TokenClasses:
        """Groups the tokens that `grammar` cannot tell apart. Recent results are kept."""
        return self._warmer.classes(_node(grammar))

    def prefetch(
        self, grammar: Grammar, k: int | None = 64, *, classes: bool | None = None
    ) -> Future[int]:
        """Builds the `k` costliest masks on a background thread, and returns at once.

        `k=None` builds all that a saved grammar would hold. Token classes are built first if
        `classes`, and by default only for `k=None`. The future gives the number of masks.
        """
        most = MOST_STATES if k is None else min(_whole_number("k", k), MOST_STATES)
        return self._warmer.prefetch(
            _node(grammar), most, k is None if classes is None else classes
        )

    def save(
        self, grammar: Grammar, path: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> None:
        """Writes a grammar to one file, with its token classes and the masks to keep warm.

        `progress(stage, done, total)` is called along the way; `total` may be None.
        """
        target = saved.path_of(path)
        tables = self._warmer.make_tables(_node(grammar), progress or (lambda *_: None))
        saved.write(target, grammar, self._vocabulary, tables)

    def load(self, path: str | os.PathLike[str]) -> Grammar:
        """The grammar of a file saved for this vocabulary. Its masks are warm on return."""
        grammar, tables = saved.read(saved.path_of(path), self._vocabulary)
        self._warmer.restore(grammar.node, tables)
        return grammar

    def stats(self) -> Stats:
        return Stats(*self._native.stats())


def _node(grammar: Grammar) -> _core.Node:
    if not isinstance(grammar, Grammar):
        raise UsageError(
            f"expected a Grammar, not {type(grammar).__name__}; "
            "make one with json_schema, regex, ebnf or choice"
        )
    return grammar.node


def _whole_number(name: str, value: int) -> int:
    if not isinstance(value, Integral) or not 0 <= value < 1 << 63:
        raise UsageError(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(value)


def _bits(optimisations: Iterable[str]) -> int:
    names = set(optimisations)
    if unknown := sorted(names.difference(_core.OPTIMISATIONS)):
        raise UsageError(f"no optimisation {unknown[0]!r}; there are {_core.OPTIMISATIONS}")
    return sum(1 << _core.OPTIMISATIONS.index(name) for name in names)
