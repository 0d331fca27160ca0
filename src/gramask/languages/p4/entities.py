"""What a P4 name can stand for, and the environment. Frozen sets keep it cheap to hash."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gramask.scope import memoised


class Type(NamedTuple):
    """As much of a type as decides which names may follow a value of it."""

    kind: str = "plain"
    members: frozenset[tuple[str, Type]] = frozenset()
    inner: Type | None = None  # a stack's element, or a function's result
    keywords: frozenset[str] = frozenset()  # parameters, or a table's actions
    generics: tuple[str, ...] = ()  # for a type variable, its own name


PLAIN = Type()


class Binding(NamedTuple):
    name: str
    sort: str
    type: Type = PLAIN


Scope = frozenset[Binding]


class P4Environment(NamedTuple):
    """The scopes from the outermost in, the declarations under way, and the parser's states."""

    scopes: tuple[Scope, ...]
    heads: tuple[Binding, ...] = ()
    states: frozenset[str] = frozenset()
    awaited: frozenset[str] = frozenset({"start"})  # forward references to states

    @property
    def names(self) -> dict[str, str]:
        """The sort of each name that can be referred to here."""
        found = visible(self.scopes).values()
        return {each.name: each.sort for each in found if each.sort != "namespace"}


# These are reached through their owner, and shadow nothing.
_OWNED = ("field", "listed", "constructor")


@memoised(1024)
def own_names(scope: Scope) -> Mapping[str, Binding]:
    return {each.name: each for each in scope if each.sort not in _OWNED}


@memoised(1024)
def visible(scopes: tuple[Scope, ...]) -> Mapping[str, Binding]:
    return {**visible(scopes[:-1]), **own_names(scopes[-1])} if scopes else {}


def function(keywords: Iterable[str] = (), result: Type | None = None, *generics: str) -> Type:
    return Type("function", inner=result, keywords=frozenset(keywords), generics=generics)


def variable(name: str) -> Type:
    return Type("variable", generics=(name,))


def enum(labels: Iterable[str]) -> Type:
    return Type("enum", frozenset((label, PLAIN) for label in labels))


# A query has no effect, so a call of one is no statement.
_QUERY = Type("query", inner=PLAIN)
_SIZES = frozenset(
    (f"{end}SizeIn{unit}", _QUERY) for end in ("min", "max") for unit in ("Bits", "Bytes")
)
_UNION = _SIZES | {("isValid", _QUERY)}
BUILT_IN_MEMBERS = {
    "struct": _SIZES,
    "header_union": _UNION,
    "header": _UNION | {("setValid", function()), ("setInvalid", function())},
}
_APPLIED = Type("result", frozenset({("hit", PLAIN), ("miss", PLAIN)}))
TABLE = Type("table", frozenset({("apply", function((), _APPLIED))}))


def stack(element: Type) -> Type:
    shift = function(["count"])
    members = {"next": element, "last": element, "size": PLAIN, "lastIndex": PLAIN}
    members |= {"push_front": shift, "pop_front": shift}
    return Type("stack", _SIZES.union(members.items()), element)


def specialise(generic: Type, given: Mapping[str, Type]) -> Type:
    """The type, with these types in place of its variables."""
    if generic.kind == "variable":
        return given.get(generic.generics[0], generic)
    members = frozenset((name, specialise(member, given)) for name, member in generic.members)
    inner = generic.inner and specialise(generic.inner, given)
    generics = tuple(name for name in generic.generics if name not in given)
    return generic._replace(members=members, inner=inner, generics=generics)
