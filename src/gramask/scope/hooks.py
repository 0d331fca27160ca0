"""Hooks: the Python functions that a language calls for what its file cannot say."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from gramask.errors import GrammarError
from gramask.scope.environment import Environment, read_symbols


class Hooks:
    """A subclass has a method for each hook that the language names.

    The methods must be pure, as a slot's functions must, so all state belongs in the environment.
    """

    environment_class = Environment  # a subclass can give `matcher.environment` more methods

    def start(self, env: Environment, context: Any) -> Environment:
        """The first environment. `env` has the language's own seed, and `context` is the caller's.

        A language that overrides this is compiled once, whatever the context.
        """
        for symbol in [] if context is None else read_symbols(context):
            env = env.declare(symbol)
        return env

    def reserve(self, env: Environment) -> str:
        """For token budgets: a text as long as what one more token could make the hooks ask for."""
        return ""


@dataclass(frozen=True, init=False)
class AnyName:
    """An answer of an `@offer` hook: every name that is not reserved, and not among these."""

    but: frozenset[str]

    def __init__(self, but: Iterable[str] = ()) -> None:
        vars(self)["but"] = frozenset(but)


def overrides(hooks: Hooks, method: str) -> bool:
    return getattr(type(hooks), method) is not getattr(Hooks, method)


def checked_hooks(hooks: object) -> Hooks:
    if hooks is not None and not isinstance(hooks, Hooks):
        raise GrammarError(f"hooks must be an instance of a subclass of Hooks, not {hooks!r}")
    return hooks or Hooks()


def find_hook(hooks: Hooks, name: str) -> Callable[..., Any]:
    if type(hooks) is Hooks:
        raise GrammarError(f"the hook {name!r} needs Python; pass hooks= to gm.scope.language")
    method = name.replace("-", "_")
    public = [each for each in dir(hooks) if not each.startswith("_") and not hasattr(Hooks, each)]
    if method in public and callable(found := getattr(hooks, method)):
        return found  # type: ignore[no-any-return]
    hint = "".join(f"; did you mean {each!r}?" for each in get_close_matches(method, public, 1))
    raise GrammarError(f"{type(hooks).__name__} has no hook {method!r}{hint}")
