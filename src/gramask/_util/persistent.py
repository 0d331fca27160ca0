"""The names written so far, in a form that is cheap to extend.

One node of them all would be built, and explored by the engine, anew for each member. In blocks
that merge like the digits of a binary counter, each is part of only a few new nodes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gramask._core import Node

_MIN_BLOCK = 4
_MAX_LATEST = 128


class PersistentSet(NamedTuple):
    """An immutable set: a few recent values, and the older ones in blocks with a node each."""

    recent: frozenset[Any] = frozenset()
    blocks: tuple[Node, ...] = ()
    contents: tuple[tuple[Any, ...], ...] = ()  # of each block

    def plus(self, values: Iterable[Any], build: Callable[[list[Any]], Node]) -> PersistentSet:
        """`build` gives the node of a block's values."""
        recent = self.recent.union(values)
        if len(recent) < _MIN_BLOCK:
            return PersistentSet(recent, self.blocks, self.contents)
        merged, kept = list(recent), len(self.blocks)
        while kept and len(self.contents[kept - 1]) <= len(merged):
            kept -= 1
            merged += self.contents[kept]
        blocks = (*self.blocks[:kept], build(merged))
        return PersistentSet(frozenset(), blocks, (*self.contents[:kept], tuple(merged)))


class PersistentMap(Mapping[str, Any]):
    """An immutable map whose `plus` mostly copies only the latest entries."""

    __slots__ = ("_latest", "_settled")

    def __init__(self, settled: dict[str, Any], latest: dict[str, Any]) -> None:
        self._settled, self._latest = settled, latest

    def plus(self, entries: dict[str, Any]) -> PersistentMap:
        extended = PersistentMap(self._settled, self._latest | entries)
        return (
            extended
            if len(extended._latest) < _MAX_LATEST
            else PersistentMap(extended.as_dict(), {})
        )

    def as_dict(self) -> dict[str, Any]:
        return self._settled | self._latest

    def __contains__(self, key: object) -> bool:
        return key in self._latest or key in self._settled

    def __getitem__(self, key: str) -> Any:
        return self._latest[key] if key in self._latest else self._settled[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.as_dict())

    def __len__(self) -> int:
        return len(self.as_dict())


NO_ENTRIES = PersistentMap({}, {})
