"""Carries a request's cache salt to the compiler, which SGLang tells only the constraint.

SGLang's own cache of grammars knows no salts, and would keep evicted tenants alive. So a request
with a salt passes it by.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar, copy_context
from functools import wraps
from typing import Any

from gramask.integrations.serving.statistics import Statistics

salt: ContextVar[str | None] = ContextVar("salt", default=None)


class _SaltedKey(tuple[str, str]):
    __slots__ = ()


class SaltedCache:
    """Stands before SGLang's class in a backend. The scheduler uses the outermost one's cache."""

    statistics: Statistics

    def get_request_grammar_key(self, key: Any, **details: Any) -> Any:
        key = super().get_request_grammar_key(key, **details)  # type: ignore[misc]
        return key if salt.get() is None else _SaltedKey(key)

    def get_cached_or_future_value(self: Any, key: Any, require_reasoning: bool) -> Any:
        if isinstance(key, _SaltedKey):
            work = copy_context().run, self._init_value_dispatch, key, require_reasoning
            return self.executor.submit(*work), False
        value, is_hit = super().get_cached_or_future_value(key, require_reasoning)  # type: ignore[misc]
        if is_hit and hasattr(value, "error_message"):
            self.statistics.refusals += 1
        elif is_hit:
            self.statistics.grammar_cache_hits += 1
        return value, is_hit

    def set_cache(self, key: Any, value: Any) -> None:
        if not isinstance(key, _SaltedKey):
            super().set_cache(key, value)  # type: ignore[misc]


def with_salt(stock: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """Wraps the method by which the scheduler asks for a request's grammar."""

    @wraps(stock)
    def process(self: Any, req: Any) -> bool:
        token = salt.set(req._plain_cache_salt())  # `cache_salt` also depends on its images
        try:
            return stock(self, req)
        finally:
            salt.reset(token)

    return process
