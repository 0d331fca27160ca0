"""Memo tables that belong to a tenant, so that a hit tells it nothing of other tenants."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary, ref

from gramask._util.cache import Cache
from gramask._util.compile_budget import charge, recording_cache
from gramask.limits import Limits

_P = ParamSpec("_P")
_T = TypeVar("_T")


class MemoTables(dict[Callable[[], Any], Any]):
    """One tenant's tables, by the function that makes each. `with tables:` selects them."""

    def __init__(self, cache_bytes: int) -> None:
        self.cache_bytes = cache_bytes
        # The newest native engines that match text, which have caches of their own.
        self.byte_engines: dict[bool, Any] = {}

    def __missing__(self, make: Callable[[], Any]) -> Any:
        return self.setdefault(make, make())

    def __enter__(self) -> None:
        selected.set((self, selected.get()))

    def __exit__(self, *_: object) -> None:
        selected.set(selected.get()[1])

    def evict(self) -> None:
        """Keeps only the tables of `interned`, which hold nothing alive."""
        for make, made in list(self.items()):
            if not isinstance(made, WeakValueDictionary):
                self.pop(make, None)
        self.byte_engines = {}

    @property
    def runner(self) -> Callable[..., Any] | None:
        return None if self is SHARED else self.run

    @property
    def weak_runner(self) -> Callable[..., Any] | None:
        """For an engine that these tables hold, since no collector sees a native reference."""
        return None if self is SHARED else partial(_run_weakly, ref(self))

    def run(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """How a tenant's engine calls a scoped grammar's functions, on whichever thread."""
        token = selected.set((self, None))
        try:
            return function(*arguments)
        finally:
            selected.reset(token)


def _run_weakly(tables: Callable[[], Any], *call: Any) -> Any:
    return tables().run(*call)


SHARED = MemoTables(Limits().cache_bytes)

# The innermost tables, and the pair around them.
selected: ContextVar[tuple[MemoTables, Any]] = ContextVar("tables", default=(SHARED, None))


def current() -> MemoTables:
    return selected.get()[0]


def table(make: Callable[[], _T]) -> _T:
    """The current tenant's result of `make`, a module-level function that is called once each."""
    return selected.get()[0][make]  # type: ignore[no-any-return]


class _Owner:
    """Lives as long as one tenant's tables."""


def per_tenant(make: Callable[[], _T]) -> Callable[[], _T]:
    """For an object's own cache: one for each tenant, which ends with the object or the tenant."""
    made: WeakKeyDictionary[_Owner, _T] = WeakKeyDictionary()

    def own() -> _T:
        found = made.get(owner := table(_Owner))
        return made.setdefault(owner, make()) if found is None else found

    return own


def caches(share: float) -> Callable[[], Cache[Any]]:
    """A function that gives the current tenant's cache, sized as this share of its engine's."""

    def make() -> Cache[Any]:
        return Cache(int(selected.get()[0].cache_bytes * share))

    return partial(table, make)


def memoised(most: int, typed: bool = False) -> Callable[[Callable[_P, _T]], Callable[_P, _T]]:
    """`lru_cache(most)` for each tenant, for module-level functions of users' content.

    A hit costs a compilation as much of its budget as a miss does.
    """

    def decorate(function: Callable[_P, _T]) -> Callable[_P, _T]:
        def make() -> Any:
            return recording_cache(function, most, typed)

        @wraps(function)
        def look_up(*args: _P.args, **kwargs: _P.kwargs) -> _T:
            value, cost = selected.get()[0][make](*args, **kwargs)
            if cost is not None:
                charge(cost)
            return value  # type: ignore[no-any-return]

        return look_up

    return decorate


def interned(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Equal arguments give the same object for as long as it lives, even past an eviction.

    It goes under `memoised`, for objects that are equal by identity and stand in other keys.
    """

    def make() -> WeakValueDictionary[Any, Any]:
        return WeakValueDictionary()

    @wraps(function)
    def look_up(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        made = function(*args, **kwargs)  # even if it is known, so that its cost is the same
        known: _T = table(make).setdefault((args, *kwargs.items()), made)
        return known

    return look_up
