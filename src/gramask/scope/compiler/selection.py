"""The visible names that pass a test, found from those of an earlier Γ."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gramask._util.cache import Cache
from gramask._util.tenancy import per_tenant
from gramask.scope.environment import Environment, History, Seed, Symbol, history, seed_of
from gramask.scope.types import TypeVariable

Test = Callable[[Environment, Symbol], bool]

_KEPT_BYTES = 128 << 10  # about a hundred entries, as the cache charges a minimum for each


class _Selected(NamedTuple):
    names: frozenset[str]
    passed: dict[str, Symbol]  # by their keys
    unfinished: dict[str, Symbol]  # whose types may still be under definition


class Selection:
    """The cost follows the names declared since the last call, and not all that are visible.

    The test may depend on Γ only through its seed, and for a symbol whose type is a variable.
    """

    def __init__(self, test: Test) -> None:
        self._test = test
        # By the id of a history, or of the seed where there is none. The entry keeps that alive.
        self._known: Callable[[], Cache[tuple[History | Seed, _Selected]]]
        self._known = per_tenant(partial(Cache, _KEPT_BYTES))

    def names(self, env: Environment) -> frozenset[str]:
        cache, seed, link = self._known(), seed_of(env), history(env)
        latest, symbols = link or seed, []
        while (known := cache.get(id(link or seed))) is None and link is not None:
            symbol, link = link
            symbols.append(symbol)
        if known is None:
            known = seed, self._with(_Selected(frozenset(), {}, {}), env, [*seed.by_key.values()])
            cache.store(id(seed), known, 0)
        found = known[1]
        if symbols:
            found = self._with(found, env, symbols[::-1])
            cache.store(id(latest), (latest, found), 0)
        if not found.unfinished:
            return found.names
        return found.names.union(s.name for s in found.unfinished.values() if self._test(env, s))

    def _with(self, earlier: _Selected, env: Environment, symbols: list[Symbol]) -> _Selected:
        key_of, (_, passed, unfinished) = seed_of(env).namespaces.key, earlier
        for symbol in symbols:
            key = key_of(symbol.name, symbol.sort)
            is_unfinished = isinstance(symbol.type, TypeVariable)
            passes = not is_unfinished and self._test(env, symbol)
            if passes or key in passed:
                passed = passed.copy() if passed is earlier.passed else passed
                passed.pop(key, None)
                passed.update({key: symbol} if passes else {})
            if is_unfinished or key in unfinished:
                unfinished = {k: each for k, each in unfinished.items() if k != key}
                unfinished.update({key: symbol} if is_unfinished else {})
        if passed is earlier.passed:
            return _Selected(earlier.names, passed, unfinished)
        return _Selected(frozenset(each.name for each in passed.values()), passed, unfinished)
