"""One budget for a whole compilation, so that many steps, each within its limit, still end soon.

A unit is about a microsecond, and the budget is in proportion to `Limits.grammar_size`. Python
counts its work with `spend`, and the core's searches charge theirs by themselves.

What a compilation is charged depends on its input alone, never on a cache. So a result that
outlives a compilation is either `free`, or is `recorded` with its cost. Each compilation that needs
such a result pays that cost once, whether it computes the result or finds it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache, lru_cache, partial, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

from gramask import _core, limits
from gramask._util.cache import Cache
from gramask.errors import GrammarLimitError

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MIN_UNITS = 200_000  # a low `grammar_size` is about the result, which is measured apart
_UNLIMITED = 1 << 60
_DEFAULT_LIMITS = limits.Limits()


class Cost:
    """The units of one result, apart from those of the recorded results that it used."""

    __slots__ = ("key", "units", "uses")

    def __init__(self, key: Hashable, units: int, uses: tuple[Cost, ...]) -> None:
        self.key, self.units, self.uses = key, units, uses


Recorded: TypeAlias = tuple[_T, Cost | None]


class Budget:
    """The core reads `left`, calls `spend`, and keeps the DFAs of `matches` in `text_matcher`."""

    __slots__ = ("is_limited", "left", "made", "paid", "recorded_units", "text_matcher", "uses")

    def __init__(self, units: int | None) -> None:
        self.is_limited = units is not None
        self.left = _UNLIMITED if units is None else units
        self.paid: dict[Hashable, int] = {}
        self.recorded_units = 0  # the sum of `paid`
        self.made: dict[Hashable, Recorded[Any]] = {}  # so that no eviction repeats work for free
        self.uses: set[Cost] | None = None  # those of the result that is being recorded
        self.text_matcher: object = None

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise _exceeded("simplify it")


_current = _core.compile_budget


def with_budget(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Gives a front end its budget, unless it runs within another's."""

    @wraps(function)
    def within_budget(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        budget = _current.get()
        if budget is not None and budget.is_limited:
            return function(*args, **kwargs)
        units = max(limits.current().grammar_size * 3 // 4, _MIN_UNITS)
        if budget is None:
            token = _current.set(Budget(units))
            try:
                return function(*args, **kwargs)
            finally:
                _current.reset(token)
        withheld = budget.left - units  # it was made only to record a cost
        budget.left, budget.is_limited = units, True
        try:
            return function(*args, **kwargs)
        finally:
            budget.left, budget.is_limited = budget.left + withheld, False

    return within_budget


def spend(units: int, advice: str = "simplify it") -> None:
    """Call it before the work. Outside `with_budget` it never raises."""
    budget = _current.get()
    if budget is not None:
        budget.left -= units
        if budget.left < 0:
            raise _exceeded(advice)


def units_left() -> int:
    """Only inside `with_budget`."""
    left: int = _current.get().left
    return left


def _exceeded(advice: str) -> GrammarLimitError:
    message = f"this takes too long to compile; {advice}, or raise the limit `grammar_size`"
    return GrammarLimitError(message, limit="grammar_size")


def free(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Runs outside the caller's budget and limits. No input may be able to make it costly."""

    @wraps(function)
    def outside_budget(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        token = _current.set(None)
        try:
            with _DEFAULT_LIMITS:
                return function(*args, **kwargs)
        finally:
            _current.reset(token)

    return outside_budget


def built_once(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """`functools.cache` for the package's own grammars, which their first user does not pay for."""
    return cache(free(function))  # type: ignore[return-value]


def recorded(
    key: Hashable, compute: Callable[[], _T], is_reusable: Callable[[_T], bool] | None = None
) -> Recorded[_T]:
    """Computes what a cache lacks. Pass the cost to `charge`, now and at each hit.

    `key` must determine the result. One that is not reusable has no cost, as its caller has paid.
    """
    budget = _current.get()
    if budget is None:
        token = _current.set(Budget(None))
        try:
            return recorded(key, compute, is_reusable)
        finally:
            _current.reset(token)

    key = frozenset([key])  # which keeps its hash
    if key in budget.paid:
        if key in budget.made:
            made: Recorded[_T] = budget.made[key]
            return made
        refund = budget.paid.pop(key)  # it is about to be spent again
        budget.left += refund
        budget.recorded_units -= refund

    uses: set[Cost] = set()
    outer_uses, outer_matcher = budget.uses, budget.text_matcher
    budget.uses, budget.text_matcher = uses, None
    before, cost = budget.left + budget.recorded_units, None
    try:
        value = compute()
        units = before - budget.left - budget.recorded_units
        if (units or uses) and (is_reusable is None or is_reusable(value)):
            cost = Cost(key, units, tuple(uses))
            budget.paid[key], budget.made[key] = units, (value, cost)
            budget.recorded_units += units
        return value, cost
    finally:
        budget.uses, budget.text_matcher = outer_uses, outer_matcher
        if cost is None and outer_uses is not None:
            outer_uses |= uses


def charge(cost: Cost) -> None:
    """Pays for a result and all that it used, less what this compilation has already paid for."""
    budget = _current.get()
    if budget is None:
        return
    if budget.uses is not None:
        budget.uses.add(cost)
    paid = budget.paid
    if cost.key in paid:
        return
    units, costs = 0, [cost]
    for each in costs:
        if each.key not in paid:
            paid[each.key] = each.units
            units += each.units
            costs += each.uses
    budget.recorded_units += units
    budget.spend(units)


def recording_cache(
    function: Callable[..., _T], most: int, typed: bool = False
) -> Callable[..., Recorded[_T]]:
    """An `lru_cache` of results with their costs."""

    def miss(*args: Any, **kwargs: Any) -> Recorded[_T]:
        key: Hashable = function, args
        if typed or kwargs:
            key = key, *kwargs.items(), *map(type, (*args, *kwargs.values()) if typed else ())
        return recorded(key, partial(function, *args, **kwargs))

    return lru_cache(most, typed)(miss)


def paid_for(result: Recorded[_T]) -> _T:
    value, cost = result
    if cost is not None:
        charge(cost)
    return value


def cached(
    table: Cache[Recorded[_T]],
    key: bytes,
    compute: Callable[..., _T],
    *arguments: Any,
    is_reusable: Callable[[_T], bool] | None = None,
) -> _T:
    """`compute(*arguments)`, through a cache. An empty key is never kept."""
    result = table.get(key)
    if result is None:
        if not key:
            return compute(*arguments)
        result = recorded((id(table), key), partial(compute, *arguments), is_reusable)
        if is_reusable is None or is_reusable(result[0]):
            table.put(key, result)
    value, cost = result
    if cost is not None:
        charge(cost)
    return value
