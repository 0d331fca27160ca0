"""An engine's caches, as one native engine for each of its threads."""

from __future__ import annotations

from gramask import _core
from gramask._util.tenancy import MemoTables
from gramask.limits import Limits


class Shards:
    """A grammar always has the same shard, so that it is warmed once."""

    def __init__(
        self, index: _core.Vocabulary, limits: Limits, disabled: int, count: int, tables: MemoTables
    ) -> None:
        share = limits.cache_bytes // count
        self._engines = [
            _core.Engine(index, share, limits.work, disabled, limits.states, count, tables.runner)
            for _ in range(count)
        ]

    def of(self, grammar: _core.Node) -> _core.Engine:
        return self._engines[hash(grammar) % len(self._engines)]

    def stats(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(*(engine.stats() for engine in self._engines), strict=True)))
