"""A map that keeps to a number of bytes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_ENTRY_BYTES = 1024  # charged for an entry's nodes, on top of its size


class Cache(Generic[Value]):
    """A bounded map. When the young half fills it becomes the old half, and the old is dropped.

    There is no lock: each step is atomic, and a race only costs an entry that is built again.
    """

    def __init__(self, max_bytes: int) -> None:
        self._half = max_bytes // 2
        self._largest = self._half - _ENTRY_BYTES
        self._young: dict[Hashable, tuple[Value, int]] = {}
        self._old: dict[Hashable, tuple[Value, int]] = {}
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._young) + len(self._old)

    def get(self, key: Hashable) -> Value | None:
        entry = self._young.get(key)
        if entry is None:
            entry = self._old.pop(key, None)
            if entry is None:
                return None
            self.store(key, *entry)
        return entry[0]

    def put(self, key: bytes, value: Value) -> None:
        """Takes the key's length as the size. An empty key is never kept."""
        if key:
            self.store(key, value, len(key))

    def store(self, key: Hashable, value: Value, size: int) -> None:
        if size > self._largest:
            return
        if self._bytes > self._largest - size:
            self._old, self._young, self._bytes = self._young, {}, 0
        self._young[key] = value, size
        self._bytes += size + _ENTRY_BYTES
