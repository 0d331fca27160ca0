"""The operations and fragments so far, and whether they can still become a valid document."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import graphql as gql

from gramask.languages.graphql import routes
from gramask.languages.graphql.schema import fits
from gramask.scope import Environment, memoised

UNSEEN = " "  # stands for any name that the document does not have


class Definition(NamedTuple):
    kind: str  # query, mutation, subscription or fragment
    name: str | None
    on: Any = None
    variables: frozenset[tuple[str, str]] = frozenset()  # a default adds a ! to the type
    uses: frozenset[tuple[str, str]] = frozenset()  # of variables, with the types wanted there
    spreads: frozenset[tuple[str, Any]] = frozenset()  # with the types that they stand in


class Document(NamedTuple):
    schema: gql.GraphQLSchema
    definitions: tuple[Definition, ...] = ()
    open: tuple[Any, ...] = ()  # the types of the last definition's open selection sets

    def roots(self) -> dict[str, Any]:
        kinds = ("query", "mutation", "subscription")
        return {kind: root for kind in kinds if (root := getattr(self.schema, f"{kind}_type"))}

    def operations(self) -> list[Definition]:
        return [each for each in self.definitions if each.kind != "fragment"]

    def fragments(self) -> dict[Any, Definition]:
        return {each.name: each for each in self.definitions if each.kind == "fragment"}

    def takes_operations(self) -> bool:
        return all(each.name for each in self.operations())

    def begun(self, kind: str, name: str | None, on: Any) -> Document:
        return Document(self.schema, (*self.definitions, Definition(kind, name, on)), (on,))

    def changed(self, **changes: Any) -> Document:
        *earlier, last = self.definitions
        return self._replace(definitions=(*earlier, last._replace(**changes)))

    def added(self, field: str, name: str, detail: Any) -> Document:
        return self.changed(**{field: getattr(self.definitions[-1], field) | {(name, detail)}})

    def closed(self) -> Document:
        return self._replace(open=self.open[:-1])

    def spread_by(self, start: Definition) -> set[str]:
        """The fragments that it spreads, also through others."""
        fragments, found, pending = self.fragments(), set[str](), [start]
        while pending:
            new = {name for name, _ in pending.pop().spreads} - found
            found |= new
            pending += (fragments[name] for name in new if name in fragments)
        return found

    def uses_of(self, start: Definition) -> frozenset[tuple[str, str]]:
        inner = map(self.fragments().get, self.spread_by(start))
        return start.uses.union(*(each.uses for each in inner if each))

    def parents(self, name: str) -> set[Any]:
        return {on for each in self.definitions for own, on in each.spreads if own == name}

    def types_for(self, name: str) -> frozenset[Any]:
        """Those that a fragment may have, given where it is spread."""
        each = (routes.overlapping(self.schema, on) for on in self.parents(name))
        return frozenset.intersection(*each)

    def awaited(self) -> dict[str, Any]:
        """The fragments that are spread and not defined, each with a type that it could have."""
        names = {name for each in self.definitions for name, _ in each.spreads}
        return {
            name: min(types & self.parents(name) or types, key=str, default=None)
            for name in sorted(names.difference(self.fragments()))
            for types in [self.types_for(name)]
        }

    def unused_fragments(self) -> list[Definition]:
        return [each for name, each in self.fragments().items() if not self.parents(name)]

    def places(self, operation: Definition) -> list[tuple[str | None, Any]]:
        """Where a selection of it can still be written: the fragment, if any, and the type."""
        inner, last = self.spread_by(operation), self.definitions[-1]
        found: list[tuple[str | None, Any]] = []
        if last is operation:  # a subscription has one field
            found = [(None, on) for on in self.open[operation.kind == "subscription" :]]
        elif last.kind == "fragment" and last.name in inner:
            found = [(last.name, on) for on in self.open]
        return found + [each for each in self.awaited().items() if each[0] in inner]

    def root_for(self, fragment: Definition) -> tuple[str, dict[str, str]] | None:
        """The kind and the variables of a new operation that could spread a fragment."""
        uses, found = self.uses_of(fragment), routes.to_fragment(self.schema, fragment.on)
        variables = strictest(uses)
        if not self.takes_operations() or not _are_declared(uses, variables):
            return None
        return next(((kind, variables) for kind, on in self.roots().items() if on in found), None)

    def can_spread(self, fragment: Definition) -> bool:
        uses, inner = self.uses_of(fragment), {fragment.name, *self.spread_by(fragment)}
        found, operations = routes.to_fragment(self.schema, fragment.on), self.operations()
        for operation in operations:
            for host, on in self.places(operation):
                sharing = (o for o in operations if o is operation or host in self.spread_by(o))
                is_declared = (_are_declared(uses, dict(each.variables)) for each in sharing)
                if on in found and host not in inner and all(is_declared):
                    return True
        return self.root_for(fragment) is not None

    def stranded(self) -> Iterator[Definition | tuple[str, str]]:
        """The unused fragments and variables that no selection can use any more."""
        yield from (each for each in self.unused_fragments() if not self.can_spread(each))
        for operation in self.operations():
            used, places = dict(self.uses_of(operation)), self.places(operation)
            for name, own in (
                sorted(operation.variables) if operation.kind != "subscription" else ()
            ):
                if name not in used:
                    found = routes.to_variable(self.schema, own)
                    if not any(on in found for _, on in places):
                        yield name, own

    def missing_variables(self) -> dict[str, str]:
        """An operation with no name is the only one, so it declares the fragments' variables."""
        last = self.definitions[-1]
        uses = frozenset[tuple[str, str]]().union(*(each.uses for each in self.definitions))
        needed = {} if last.name else strictest(uses)
        return {name: own for name, own in needed.items() if name not in dict(last.variables)}

    def with_missing_variables(self) -> Document:
        declared = self.definitions[-1].variables
        return self.changed(variables=declared.union(self.missing_variables().items()))

    def closing(self) -> tuple[str, Document]:
        """The selections without which the innermost set cannot close, and the document then."""
        text, document, here = "", self, self.open[-1]
        while (unused := next(document.closed().stranded(), None)) is not None:
            if isinstance(unused, Definition):
                text += routes.spreading(self.schema, here, str(unused.name), unused.on)
                document = document.added("spreads", str(unused.name), unused.on)
            else:
                text += routes.using(self.schema, here, *unused)
                document = document.added("uses", *unused)
        return text, document

    def ending(self) -> str:
        """The definitions that the document lacks."""
        text, document = "", self
        while awaited := document.awaited():
            name, on = next(iter(awaited.items()))
            selections, document = document.begun("fragment", name, on).closing()
            text += f" fragment {name} on {on}{{{selections or '__typename'}}}"
            document = document.closed()
        for each in document.unused_fragments():
            kind, variables = document.root_for(each) or ("query", {})
            header = f"({declarations(variables)})" if variables else ""
            selection = routes.spreading(self.schema, self.roots()[kind], str(each.name), each.on)
            text += f" {kind} o_{each.name}{header}{{{selection}}}"
        return text


def document_of(env: Environment) -> Document:
    document: Document = env.noted("document")
    return document


@memoised(4096)
def is_viable(document: Document) -> bool:
    """Given that the document was so before the last change to its last definition."""
    last, fragments = document.definitions[-1], document.fragments()
    if last.kind == "fragment" and last.name in document.spread_by(last):
        return False
    for name, _ in last.spreads:
        types = document.types_for(name)
        if not (fragments[name].on in types if name in fragments else types):
            return False
    operations = document.operations()
    if not all(_are_declared(document.uses_of(each), dict(each.variables)) for each in operations):
        return False
    return next(document.stranded(), None) is None


def strictest(uses: frozenset[tuple[str, str]]) -> dict[str, str]:
    """For each variable, a type that fits all its uses if any type does."""
    return {name: own.replace("!", "").replace("]", "!]") + "!" for name, own in sorted(uses)}


def declarations(variables: dict[str, str]) -> str:
    return "".join(f" ${name}:{own}" for name, own in variables.items())


def _are_declared(uses: frozenset[tuple[str, str]], variables: dict[str, str]) -> bool:
    return all(name in variables and fits(variables[name], wanted) for name, wanted in uses)
