"""One budget for a whole compilation, so that many steps, each within its limit, still end soon.

A unit is about a microsecond, and the budget is in proportion to `Limits.grammar_size`.
Python's work is counted. The core's searches are timed, since their cost shows only once they ran.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from time import thread_time_ns
from typing import ParamSpec, TypeVar

from gramask import _core, limits
from gramask.errors import GrammarLimitError

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MIN_UNITS = 200_000  # a low `grammar_size` is about the result, which is measured apart
_UNTIMED_UNITS = 100  # of each search; so that the clock decides nothing for an ordinary grammar

# The units left, in a list of one.
_left: ContextVar[list[int] | None] = ContextVar("compile budget", default=None)


def with_budget(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Gives a front end its budget, unless it runs within another's."""

    @wraps(function)
    def within_budget(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        if _left.get() is not None:
            return function(*args, **kwargs)
        token = _left.set([max(limits.current().grammar_size * 3 // 4, _MIN_UNITS)])
        try:
            return function(*args, **kwargs)
        finally:
            _left.reset(token)

    return within_budget


def spend(units: int, advice: str = "simplify it") -> None:
    """Call it before the work. Outside `with_budget` it does nothing."""
    left = _left.get()
    if left is not None:
        left[0] -= units
        if left[0] < 0:
            raise GrammarLimitError(
                f"this takes too long to compile; {advice}, or raise the limit `grammar_size`",
                limit="grammar_size",
            )


def timed(search: Callable[_P, _T]) -> Callable[_P, _T]:
    """Charges a function that does not count its own work for the CPU time that it takes."""

    def charged(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        spend(5)
        began = thread_time_ns()
        try:
            return search(*args, **kwargs)
        finally:
            spend(max((thread_time_ns() - began) // 1000 - _UNTIMED_UNITS, 0))

    return charged


intersection = timed(_core.intersection)
complement = timed(_core.complement)
rules = timed(_core.rules)
