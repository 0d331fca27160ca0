"""All that is learnt about names, as one function from a place to what its words do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from gramask.induce.bind.decisions import Decisions, Test
from gramask.induce.bind.positions import POSITIONS
from gramask.induce.bind.resolving import Outside, register_of
from gramask.induce.bind.roles import PlaceRoles, learn_roles
from gramask.induce.bind.scoping import learn_deferral, learn_holding, learn_scopes, learn_sorts
from gramask.induce.bind.words import EDGE, TEXT_FEATURES, Word, group_features


class Role(NamedTuple):
    kind: str  # see `PlaceRoles.at`
    sorts: tuple[str, ...] = ()  # the one that is declared, or those referred to if not all are
    is_deferred: bool = False
    register: str = ""  # which holds the name that members belong to
    holds: bool = False


class _Parts(NamedTuple):
    declared: Decisions[str]
    referred: Decisions[tuple[str, ...]]
    defers: Decisions[bool]
    holds: Decisions[bool]
    register: Decisions[str]
    position: Decisions[str]  # as if in a group; it only names the rules


class Policy:
    """The role of each place. Equal policies that stem from one are the same object."""

    def __init__(self, roles: PlaceRoles, parts: _Parts, family: dict[Hashable, Policy]) -> None:
        self._roles, self._parts, self._family = roles, parts, family
        self.tests = [x for each in (*roles, *parts) for tests, _ in each.rules for x in tests]
        self._features = {test.feature for test in self.tests}
        self._given: dict[Hashable, Policy] = {}
        family[roles, parts] = self

    def given(self, known: Mapping[str, Hashable]) -> Policy:
        """What is left to decide once some features are known."""
        key = tuple(item for item in known.items() if item[0] in self._features)
        if key not in self._given:
            left: list[Any] = [x.given(known).simplified() for x in (*self._roles, *self._parts)]
            own = PlaceRoles(*left[: len(self._roles)]), _Parts(*left[len(self._roles) :])
            self._given[key] = self._family.get(own) or Policy(*own, self._family)
        return self._given[key]

    def at(self, place: Mapping[str, Hashable]) -> Role:
        own, kind = self._parts, self._roles.at(place)
        register = own.register.at(place)
        if kind == "declare":
            return Role(kind, (own.declared.at(place),), own.defers.at(place), register)
        if kind in ("open", "key"):
            return Role(kind, register=register)
        sorts = () if kind == "member" else own.referred.at(place)
        return Role(kind, sorts, False, register, own.holds.at(place))

    def position(self, place: Mapping[str, Hashable]) -> str:
        return self._parts.position.at(place)


class Binding:
    def __init__(self, words: Sequence[Word], outside: Outside, has_syntax: bool = False) -> None:
        self.words, self.outside = words, outside
        self.roles = learn_roles(words, outside, has_syntax)
        self.word_at = {(word.example, word.start): word for word in words}
        self.meanings = self.roles.meanings
        self.scopes = learn_scopes(self.roles)
        self._defers = learn_deferral(self.roles)
        self._holds = learn_holding(self.roles)
        self.has_members = self._holds != Decisions(False)
        # Whether a variable has the members of its type.
        self.is_typed = any(self.meanings[word].is_typed for word in self.roles.references)

    def sort_by(self, tests_of: Callable[[Word], tuple[Test, ...]]) -> None:
        """Learns the sorts, which completes the policy."""
        self.sorts = learn_sorts(self.roles, self.scopes, tests_of)
        has_index = any(word.place["bracket"] == "[" for word in self.words)
        in_index = (((Test("bracket", "["),), register_of("[")),) * has_index
        register = Decisions(register_of(""), in_index) if self.has_members else Decisions("")
        position = POSITIONS.given(group_features("(", EDGE, EDGE, False))
        parts = _Parts(*self.sorts[:2], self._defers, self._holds, register, position)
        self.policy = Policy(self.roles.places, parts, {})

    def role_of(self, word: Word) -> Role:
        role = self.policy.at(word.wider_place)
        return Role("open", register=role.register) if self.roles.of[word] == "open" else role

    def tested_texts(self) -> set[str]:
        """The keywords and marks that some role or scope depends on."""
        found = {key[1] for key in self.scopes.listed if isinstance(key, tuple)}
        found |= {test.value for test in self.policy.tests if test.feature in TEXT_FEATURES}
        return {text for text in found if isinstance(text, str)}

    def declared_sorts(self) -> list[str]:
        return sorted({self.sorts.of(x) for x in self.words if self.meanings[x].declares})
