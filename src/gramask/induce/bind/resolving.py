"""Looks each word up, as a grammar with the given declarations and scopes would."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from gramask.induce.bind.listed import Listed
from gramask.induce.bind.words import ACCESSORS, Region, Word
from gramask.induce.examples import Example
from gramask.scope import Environment

OWNED = ("member", "key")  # the roles whose names are not looked up in a scope

_NO_MEMBERS = Environment()


class Outside:
    """The names that exist before the examples begin."""

    def __init__(self, listed: Listed, examples: Sequence[Example]) -> None:
        self.listed, self.seed = listed, Environment(listed.seed())
        self.environments: list[Environment] = [example.environment for example in examples]
        self.is_given = any([self.seed, listed.keys, listed.attributes, *self.environments])


@dataclass(eq=False)
class Meaning:
    """All that a word could refer to."""

    declares: bool = False
    source: Word | None = None  # its declaration, whether that is visible or comes later
    is_forward: bool = False
    is_outside: bool = False
    is_member: bool = False  # of the last name that has members
    has_members: bool = False
    is_typed: bool = False  # its members are those of the name before its declaration

    @property
    def is_visible(self) -> bool:
        return self.is_outside or (self.source is not None and not self.is_forward)


def register_of(bracket: object) -> str:
    """Where the last name is held. An index has its own, so that `a[i].b` is a member of `a`."""
    return "index" if bracket == "[" else "owner"


def is_within(inner: Sequence[Region], outer: Sequence[Region]) -> bool:
    return not outer or (len(outer) <= len(inner) and inner[len(outer) - 1] is outer[-1])


def resolve(
    words: Sequence[Word],
    outside: Outside,
    declaring: Collection[Word] | None,
    is_scope: Callable[[Region], bool],
) -> dict[Word, Meaning]:
    """Without `declaring`, each word that refers to nothing yet declares itself."""
    meanings: dict[Word, Meaning] = {}
    declared: dict[tuple[int, str], list[tuple[Word, list[Region], Environment]]]
    declared = defaultdict(list)
    held: dict[tuple[int, str], Environment] = {}
    last = _NO_MEMBERS
    for word in words:
        meaning = meanings[word] = Meaning()
        scopes = [region for region in word.regions if is_scope(region)]
        register = word.example, register_of(word.place.get("bracket"))
        members = _NO_MEMBERS
        for source, around, own in reversed(declared[word.example, word.text]):
            if is_within(scopes, around):
                meaning.source, members, meaning.is_typed = source, own, bool(own)
                break
        else:
            symbol = outside.environments[word.example].get(word.text)
            if symbol := symbol or outside.seed.get(word.text):
                meaning.is_outside, members = True, symbol.members
        member = held.get(register, _NO_MEMBERS).get(word.text)
        if member and (word.place["is_attached"] or not meaning.is_visible):
            meaning.is_member, members = True, member.members
        is_new = not meaning.is_visible and not meaning.is_member
        meaning.declares = is_new if declaring is None else word in declaring
        if meaning.declares:
            own = last if word.place.get("before_kind") in ("word", None) else _NO_MEMBERS
            declared[word.example, word.text].append((word, scopes, own))
            members = _NO_MEMBERS
        last, meaning.has_members = members, bool(members)
        if members or (not is_new and word.place.get("after") in ACCESSORS):
            held[register] = members
    for word, meaning in meanings.items():
        if not meaning.is_visible and not meaning.declares:
            later = (x for x, _, _ in declared[word.example, word.text] if x.start > word.start)
            meaning.source = next(later, None)
            meaning.is_forward = meaning.source is not None
    return meanings


def fits(role: str, word: Word, meaning: Meaning, outside: Outside) -> bool:
    """Whether a held place takes the word without its being a fixed one."""
    if role == "member":
        is_shared = word.text in outside.listed.attributes and bool(word.place["is_attached"])
        return meaning.is_member or is_shared
    if role == "key":
        is_argument = word.place.get("after") == "=" and word.place["bracket"] != ""
        return is_argument and word.text in outside.listed.keys
    return meaning.is_visible or (role == "forward" and meaning.is_forward)
