"""What one request may cost, and the checks that front ends make of it."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from gramask import _core
from gramask.errors import GrammarLimitError, UsageError

_EXCESS = {
    "source_size": "is longer than {:,} characters; shorten it",
    "nesting": "is nested too deeply, more than {:,} levels; flatten it",
    "grammar_size": "has more than {:,} parts; simplify it",
}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Past one of these comes a `LimitError` that names it, and only that request fails.

    The first three bind front ends, inside `with limits:` or `with engine:`; elsewhere their
    defaults do. An engine enforces the others.
    """

    source_size: int = 8 << 20
    """Characters of a grammar's text. Data counts its strings' characters, and one for an item."""

    nesting: int = 100
    """Groups inside groups. In data, where a subschema takes two containers, two count as one."""

    grammar_size: int = 2 << 20
    """Parts of a grammar, once templates and logic are expanded."""

    work: int = 50_000_000
    """Work for one step of a matcher, in units of about ten nanoseconds."""

    states: int = 100_000
    """Parser states that a matcher is in at once."""

    cache_bytes: int = 256 << 20
    """An engine's caches. Past this they start again, which is no error and changes no mask."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(
                self, field.name, whole_number(field.name, getattr(self, field.name))
            )

    def __enter__(self) -> Limits:
        _in_force.set((self, _in_force.get()))
        return self

    def __exit__(self, *_: object) -> None:
        _in_force.set(_in_force.get()[1])


def whole_number(name: str, value: object, minimum: int = 0) -> int:
    if not isinstance(value, Integral) or not minimum <= int(value) < 1 << 63:
        raise UsageError(f"{name} must be a whole number from {minimum} up, not {value!r}")
    return int(value)


# The innermost limits, and the pair around them; so one object can be entered by many threads.
_in_force: ContextVar[tuple[Limits, Any]] = ContextVar("limits", default=(Limits(), None))


def current() -> Limits:
    return _in_force.get()[0]


def cache_key() -> bytes:
    """Part of the key of whatever is compiled once and might differ under other limits."""
    limits = current()
    return b"%d,%d,%d;" % (limits.source_size, limits.nesting, limits.grammar_size)


def exceeded(limit: str, what: str, **place: Any) -> GrammarLimitError:
    """The error for `what`, such as "the grammar". `place` is as for `GrammarError`."""
    excess = _EXCESS[limit].format(getattr(current(), limit))
    return GrammarLimitError(f"{what} {excess}, or raise the limit `{limit}`", limit=limit, **place)


def out_of_stack(what: str, **place: Any) -> GrammarLimitError:
    """The error in place of a `RecursionError`, which may come before the limit is reached."""
    message = f"{what} is nested too deeply for Python's stack, which caps the limit `nesting`"
    return GrammarLimitError(f"{message}; flatten it", limit="nesting", **place)


def check_source(text: str | bytes, what: str) -> None:
    if len(text) > current().source_size:
        raise exceeded("source_size", what)


def check_data(data: Any, what: str, **place: Any) -> None:
    """Bounds JSON-like data as if written out, so what it shares counts each time it occurs."""
    limits = current()
    size, depth = _core.measure(data, limits.source_size, 2 * limits.nesting + 1)
    if depth > 2 * limits.nesting + 1:
        raise exceeded("nesting", what, **place)
    if size > limits.source_size:
        raise exceeded("source_size", what, **place)


def check_grammar(node: _core.Node) -> None:
    if _core.is_larger(node, current().grammar_size):
        raise exceeded("grammar_size", "the grammar")
