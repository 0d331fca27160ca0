"""The normal form of a schema: for each JSON type, a union of shapes.

Shapes name the schemas of their members and items by *terms*, which are normalised only on
demand; that is what lets recursive schemas end. A term is a conjunction of atoms and negated
atoms, so a schema has finitely many.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from gramask._core import ANY_TEXT, NOTHING, Node, choice, words
from gramask.schema.normalize.intervals import ANY_NUMBER, Interval
from gramask.schema.resolve.references import Target

UNBOUNDED = 2**31 - 1  # no output is this long


class Atom:
    """A schema that is compared by identity: a subschema, a derived form, or either's negation."""

    __slots__ = ("_negation", "build", "source")

    def __init__(self, build: Callable[[], Form] | None, source: Target | None = None) -> None:
        self.build = build  # None for a negation
        self.source = source
        self._negation: Atom | None = None

    @property
    def negation(self) -> Atom:
        if self._negation is None:
            self._negation = Atom(None)
            self._negation._negation = self
        return self._negation


Term: TypeAlias = tuple[Atom, ...]

TRUE: Term = ()
FALSE: Term = (Atom(lambda: NO_VALUE),)


def both(a: Term, b: Term) -> Term:
    if not a or not b or a == b:
        return a or b
    if a == FALSE or b == FALSE or any(atom._negation in a for atom in b):
        return FALSE
    return a + tuple(atom for atom in b if atom not in a)


def violations(term: Term) -> list[Term]:
    """Terms whose union is the complement."""
    return [TRUE] if term == FALSE else [(atom.negation,) for atom in term]


def term_of(form: Form) -> Term:
    return (Atom(lambda: form),)


class Strings(NamedTuple):
    """Some constants, and the texts of a regular node."""

    constants: tuple[str, ...] = ()
    language: Node = NOTHING
    # Texts that may belong too, since a format is narrower here than in its RFC. They are never
    # written, neither for this set nor for its complement.
    undecided: Node = NOTHING
    # `language` stands for the whole `regex` format, of which it is only the regular part.
    is_regex_format: bool = False

    def as_node(self) -> Node:
        return choice([words(self.constants), self.language]) if self.constants else self.language


class Count(NamedTuple):
    """Between `minimum` and `maximum` of the items from index `start` on satisfy `term`."""

    term: Term
    minimum: int = 1
    maximum: int = UNBOUNDED
    start: int = 0
    misses_none: bool = False  # lowering must count every such item until it has enough


class Uniqueness(NamedTuple):
    """All items differ or, if not `holds`, two are equal."""

    holds: bool
    source: Target


class ArrayShape(NamedTuple):
    prefix: tuple[Term, ...] = ()
    additional: Term = TRUE
    minimum: int = 0
    maximum: int = UNBOUNDED
    counts: tuple[Count, ...] = ()
    unique: Uniqueness | None = None

    def term(self, index: int) -> Term:
        return self.prefix[index] if index < len(self.prefix) else self.additional


class KeyRule(NamedTuple):
    """A regular set of keys, and a schema for their values."""

    keys: Node
    term: Term


class ObjectShape(NamedTuple):
    # The whole constraint on each of these keys; every required key is among them.
    properties: Mapping[str, Term] = {}
    required: frozenset[str] = frozenset()
    # What all other keys satisfy.
    rules: tuple[KeyRule, ...] = ()
    # Each is satisfied by at least one member. They come from negated rules.
    existentials: tuple[KeyRule, ...] = ()
    minimum: int = 0
    maximum: int = UNBOUNDED
    # The other fields do not change the set of values, only what is offered.
    # The names under `properties`; None if the object declares no key, by name or by pattern.
    declared: tuple[str, ...] | None = None
    # The other keys that the schema asks for.
    requested_keys: tuple[Node, ...] = ()
    # The keys that are required whatever else is written, and so can keep their order.
    in_order: frozenset[str] = frozenset()

    def term(self, name: str) -> Term:
        term = self.properties.get(name)
        if term is None:
            term = TRUE
            for keys, value in self.rules:
                if keys == ANY_TEXT or keys.matches(name):
                    term = both(term, value)
        return term


NULL, FALSE_VALUE, TRUE_VALUE = 1, 2, 4
BOOLEANS = FALSE_VALUE | TRUE_VALUE


class Form(NamedTuple):
    literals: int = 0  # a set of the three bits above
    numbers: tuple[Interval, ...] = ()
    strings: Strings = Strings()
    arrays: tuple[ArrayShape, ...] = ()
    objects: tuple[ObjectShape, ...] = ()


CLOSED = KeyRule(ANY_TEXT, FALSE)
ANY_STRING = Strings((), ANY_TEXT)
ANY_ARRAY = ArrayShape()
ANY_OBJECT = ObjectShape()
NO_VALUE: Form = Form()
ANY_VALUE = Form(NULL | BOOLEANS, (ANY_NUMBER,), ANY_STRING, (ANY_ARRAY,), (ANY_OBJECT,))


def with_keys(**changes: Any) -> Form:
    """Any value but an object that lacks this shape."""
    return ANY_VALUE._replace(objects=(ObjectShape(**changes),))
