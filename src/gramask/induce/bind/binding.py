"""All that is learnt about names, as one function from a place to what its words do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from gramask.induce.bind.decisions import Decisions, Test
from gramask.induce.bind.resolving import Outside, register_of
from gramask.induce.bind.roles import learn_roles
from gramask.induce.bind.scoping import learn_deferral, learn_holding, learn_scopes, learn_sorts
from gramask.induce.bind.words import Word


class Role(NamedTuple):
    kind: str  # "open", "declare", or one of `resolving.HELD`
    sorts: tuple[str, ...] = ()  # the one that is declared, or those referred to if not all are
    is_deferred: bool = False
    register: str = ""  # which holds the name that members belong to
    holds: bool = False


class _Parts(NamedTuple):
    declares: Decisions[bool]
    held: Decisions[str]
    declared: Decisions[str]
    referred: Decisions[tuple[str, ...]]
    defers: Decisions[bool]
    holds: Decisions[bool]
    register: Decisions[str]


class Policy:
    """The role of each place. Equal policies that stem from one are the same object."""

    def __init__(self, parts: _Parts, family: dict[_Parts, Policy]) -> None:
        self._parts, self._family = parts, family
        self._features = {test.feature for test in self.tests()}
        self._given: dict[Hashable, Policy] = {}
        family[parts] = self

    def given(self, known: Mapping[str, Hashable]) -> Policy:
        """What is left to decide once some features are known."""
        key = tuple(item for item in known.items() if item[0] in self._features)
        if key not in self._given:
            left: list[Decisions[Any]] = [each.given(known) for each in self._parts]
            parts = _Parts(*left)
            self._given[key] = self._family.get(parts) or Policy(parts, self._family)
        return self._given[key]

    def at(self, place: Mapping[str, Hashable]) -> Role:
        own = self._parts
        register = own.register.at(place)
        if own.declares.at(place):
            return Role("declare", (own.declared.at(place),), own.defers.at(place), register)
        kind = own.held.at(place)
        if kind in ("open", "key"):
            return Role(kind, register=register)
        sorts = () if kind == "member" else own.referred.at(place)
        return Role(kind, sorts, False, register, own.holds.at(place))

    def tests(self) -> list[Test]:
        return [test for each in self._parts for test in each.tests()]


class Binding:
    def __init__(self, words: Sequence[Word], outside: Outside) -> None:
        self.words, self.outside = words, outside
        self.roles = learn_roles(words, outside)
        self.word_at = {(word.example, word.start): word for word in words}
        self.meanings = self.roles.meanings
        self.scopes = learn_scopes(words, outside, self.roles)
        self._defers = learn_deferral(self.roles)
        self._holds = learn_holding(words, self.roles)
        self.has_members = self._holds != Decisions(False)
        # Whether a variable has the members of its type.
        self.is_typed = any(self.meanings[word].is_typed for word in self.roles.references)

    def sort_by(self, tests_of: Callable[[Word], tuple[Test, ...]]) -> None:
        """Learns the sorts, which completes the policy."""
        self.sorts = learn_sorts(self.words, self.outside, self.roles, self.scopes, tests_of)
        in_index = (Test("bracket", "["),), register_of("[")
        register = Decisions(register_of(""), (in_index,)) if self.has_members else Decisions("")
        parts = _Parts(
            self.roles.declares,
            self.roles.held,
            self.sorts.declared,
            self.sorts.referred,
            self._defers,
            self._holds,
            register,
        )
        self.policy = Policy(parts, {})

    def role_of(self, word: Word) -> Role:
        return self.policy.at(word.place | {"maker": word.maker})

    def declared_sorts(self) -> list[str]:
        return sorted({self.sorts.of(x) for x in self.words if self.meanings[x].declares})
