"""Strictness levels: how many names a reference offers, from any identifier down to a pinned few.

A policy gives each region, which is a named group of references, a list of levels. A reference
uses the first level that has a name with which the text can go on.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from gramask.errors import GrammarError

LEVELS = ("open", "declared", "sorted", "filtered")

# A level by name, or the names that are pinned.
Strictness: TypeAlias = str | frozenset[str]
Fallbacks: TypeAlias = tuple[Strictness, ...]  # the first choice, then its fallbacks


def read_policy(policy: Any, regions: Iterable[str]) -> dict[str, Fallbacks]:
    """The levels of each region that a policy names, and of `"*"`."""
    if policy is None:
        return {}
    if not isinstance(policy, Mapping) or _is_pin(policy):
        return {"*": read_fallbacks(policy)}
    known = set(regions)
    for region in policy:
        if region != "*" and region not in known:
            listed = ", ".join(sorted(known)) or "none"
            raise GrammarError(f"the policy names {region!r}, but the regions are: {listed}")
    return {region: read_fallbacks(levels) for region, levels in policy.items()}


def read_fallbacks(levels: Any) -> Fallbacks:
    fallbacks = tuple(map(_read_level, levels if isinstance(levels, list | tuple) else [levels]))
    if not fallbacks:
        raise GrammarError(
            "a policy needs at least one strictness level for each region that it names"
        )
    return fallbacks


def _is_pin(level: Any) -> bool:
    return (
        isinstance(level, Mapping) and list(level) == ["pinned"] and level["pinned"] not in LEVELS
    )


def _read_level(level: Any) -> Strictness:
    if isinstance(level, str) and level in LEVELS:
        return level
    if _is_pin(level) and isinstance(names := level["pinned"], str | list | tuple):
        pinned = [names] if isinstance(names, str) else names
        if pinned and all(isinstance(name, str) for name in pinned):
            return frozenset(pinned)
    raise GrammarError(
        f"{level!r} is no strictness level; use {', '.join(LEVELS)}, or pin a list of names"
    )
