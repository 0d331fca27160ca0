"""Fragments: what may stand where a reference goes, from any identifier down to one name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gramask import _core
from gramask._util.compile_budget import built_once
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.scope.environment import Environment, Sorts, Symbol, frozen, sort_names
from gramask.scope.nodes import slot
from gramask.scope.spelling import IDENTIFIER, pattern


@dataclass(frozen=True, init=False)
class Fragment:
    """The names in Γ that have one of the sorts and all the attributes, and are among `pinned`.

    With no arguments that is every name in Γ. `Fragment.open()` is any identifier besides.
    """

    sorts: frozenset[str]
    attributes: frozenset[tuple[str, Any]]
    pinned: frozenset[str] | None
    identifier: Grammar | None = field(default=None, repr=False)

    def __init__(self, sort: Sorts = None, /, *, pinned: Sorts = None, **attributes: Any) -> None:
        vars(self).update(
            sorts=frozenset(sort_names(sort)),
            attributes=frozenset((key, frozen(value)) for key, value in attributes.items()),
            pinned=None if pinned is None else frozenset(sort_names(pinned)),
        )

    @classmethod
    def open(cls, names: Grammar | str = IDENTIFIER) -> Fragment:
        """Any name in Γ, and any text of a regular expression or regular grammar."""
        fragment = cls()
        vars(fragment)["identifier"] = Grammar(pattern(names))
        return fragment

    def refines(self, other: Fragment) -> bool:
        """Whether it admits no more than `other`, whatever Γ is."""
        if self.identifier is not None:
            if other.identifier is None:
                return False
            outside = _core.complement(other.identifier.node)
            return _core.intersection([self.identifier.node, outside]).is_nothing
        return (
            (not other.sorts or (bool(self.sorts) and self.sorts <= other.sorts))
            and other.attributes <= self.attributes
            and (other.pinned is None or (self.pinned is not None and self.pinned <= other.pinned))
        )

    def symbols(self, environment: Environment) -> list[Symbol]:
        found = environment.symbols(self.sorts, **dict(self.attributes))
        return [symbol for symbol in found if self.pinned is None or symbol.name in self.pinned]

    def tighten(self, environment: Environment) -> Grammar | None:
        """The choice of the names that it admits in this Γ, or None if there is none."""
        node = _core.words([symbol.name for symbol in self.symbols(environment)])
        if self.identifier is not None:
            node = _core.choice([node, self.identifier.node])
        return None if node.is_nothing else Grammar(node)


def reference(
    policy: Fragment | Callable[[Environment], Fragment], like: Grammar | None = None
) -> Grammar:
    """A slot that offers the names of a fragment, or of the one that `policy(Γ)` picks.

    Γ must be an `Environment`. As with any slot, guard the construct around it if it may be empty.
    """
    if not isinstance(policy, Fragment) and not callable(policy):
        raise GrammarError(f"a reference needs a Fragment or a function, not {policy!r}")

    def answer(environment: Environment | None) -> Grammar | None:
        environment = _nothing() if environment is None else environment
        fragment = policy if isinstance(policy, Fragment) else policy(environment)
        return fragment.tighten(environment)

    return slot(answer, like)


_nothing = built_once(Environment)
