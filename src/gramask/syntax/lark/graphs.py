"""Reachability among numbered states."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from gramask._util import compile_budget


def reachable(starts: Iterable[int], successors: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(successors(pending.pop())) - found
        found |= fresh
        pending += fresh
    compile_budget.spend(len(found))
    return found


def predecessors(edges: Iterable[tuple[int, int]]) -> Callable[[int], list[int]]:
    sources = defaultdict(list)
    for source, target in edges:
        sources[target].append(source)
    return sources.__getitem__
