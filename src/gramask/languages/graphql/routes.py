"""Where a variable or a fragment can be used, and the shortest selection that uses it there.

GraphQL refuses a document with an unused one. So a selection set may close only if a route to a
use is left from somewhere else, and a token budget must know that route's text.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, product
from typing import Any

import graphql as gql

from gramask.languages.graphql.schema import (
    Input,
    directive_arguments,
    field_arguments,
    fields_of,
    fits,
    value_sizes,
)
from gramask.scope import Symbol, Type, memoised

_SCALARS = {"String": '""', "Boolean": "true"}

# From a type, the field to select (None for an inline fragment), and the type that it leads to.
# Between the places of a value, the name is a key, or None for a list's element.
_Edge = tuple[Any, str | None, Any]
_Routes = dict[Any, _Edge | None]


@memoised(8)
def _leaving(schema: gql.GraphQLSchema) -> dict[Any, list[_Edge]]:
    """The edges from each type that has selections."""
    found: dict[Any, list[_Edge]] = {}
    composite = dict.fromkeys(filter(gql.is_composite_type, schema.type_map.values()))
    for owner in composite:
        types = ((name, gql.get_named_type(f.type)) for name, f in fields_of(schema, owner).items())
        found[owner] = [(owner, name, onward) for name, onward in types if onward in composite]
        found[owner] += [(owner, None, other) for other in _related(schema)[owner]]
    return found


@memoised(8)
def _related(schema: gql.GraphQLSchema) -> dict[Any, list[Any]]:
    """The objects of each interface and union, and the reverse."""
    related: dict[Any, list[Any]] = {each: [] for each in schema.type_map.values()}
    for abstract in filter(gql.is_abstract_type, schema.type_map.values()):
        for each in schema.get_possible_types(abstract):
            related[abstract].append(each)
            related[each].append(abstract)
    return related


@memoised(1024)
def overlapping(schema: gql.GraphQLSchema, owner: Any) -> frozenset[Any]:
    """The types of the fragments that may stand in a selection of this one."""
    related = _related(schema)
    objects = related[owner] if gql.is_abstract_type(owner) else [owner]
    return frozenset([owner, *objects]).union(*(related[each] for each in objects))


@memoised(64)
def reachable(schema: gql.GraphQLSchema, start: Any) -> frozenset[str]:
    """The names of the types that can be selected under this one."""
    found, pending, leaving = {start}, [start], _leaving(schema)
    while pending:
        new = {onward for _, _, onward in leaving[pending.pop()]} - found
        found |= new
        pending += new
    return frozenset(each.name for each in found)


@memoised(8)
def _arriving(schema: gql.GraphQLSchema) -> dict[Any, list[_Edge]]:
    found = defaultdict(list)
    for edge in chain(*_leaving(schema).values()):
        found[edge[2]].append(edge)
    return dict(found)


def _routes(arriving: dict[Any, list[_Edge]], goals: Iterable[Any]) -> _Routes:
    """The first edge of a shortest route from each start that has one."""
    first: _Routes = dict.fromkeys(goals)
    reached = list(first)
    for goal in reached:
        for edge in arriving.get(goal, ()):
            if edge[0] not in first:
                first[edge[0]] = edge
                reached.append(edge[0])
    return first


@memoised(256)
def to_fragment(schema: gql.GraphQLSchema, on: Any) -> _Routes:
    return _routes(_arriving(schema), [on])


@memoised(256)
def to_variable(schema: gql.GraphQLSchema, variable: str) -> _Routes:
    if any(_taker(schema, each, variable) for each in _field_directives(schema).values()):
        return dict.fromkeys(schema.type_map.values())
    holders = _holders(schema, variable)
    takers = (owners for each, owners in _argument_types(schema).items() if each in holders)
    return _routes(_arriving(schema), chain(*takers))


@memoised(8)
def _argument_types(schema: gql.GraphQLSchema) -> dict[Input, list[Any]]:
    """The types that have a field with each type of argument."""
    found = defaultdict(list)
    for owner in _leaving(schema):
        for name, field in fields_of(schema, owner).items():
            for each in _parameters(field_arguments(schema, owner, name)) if field.args else ():
                found[each.type].append(owner)
    return dict(found)


@memoised(64)
def variable_types(schema: gql.GraphQLSchema, root: Any) -> dict[str, Any]:
    """By their texts, those that can be used under a root, if need be with a default."""
    types = reachable(schema, root)
    inputs = [
        each
        for each, owners in _argument_types(schema).items()
        if any(owner.name in types for owner in owners)
    ]
    found = {}
    for place in _within(schema, inputs):
        for marks in product([False, True], repeat=str(place.wanted).count("[") + 1):
            made = place.named
            for depth, is_non_null in enumerate(marks):
                made = gql.GraphQLList(made) if depth else made
                made = gql.GraphQLNonNull(made) if is_non_null else made
            if fits(f"{str(made).rstrip('!')}!", place.position):
                found[str(made)] = made
    return found


def _field_directives(schema: gql.GraphQLSchema) -> dict[str, Type]:
    names = (
        each.name for each in schema.directives if gql.DirectiveLocation.FIELD in each.locations
    )
    return {name: directive_arguments(schema, name) for name in names}


def _parameters(function: Type) -> tuple[Symbol, ...]:
    signature = function.signature()
    return signature.parameters if signature else ()


def _within(schema: gql.GraphQLSchema, arguments: Iterable[Input]) -> dict[Input, list[_Edge]]:
    """The places in these arguments and in those of directives, with the edges into each."""
    others = (p.type for each in _field_directives(schema).values() for p in _parameters(each))
    found: dict[Input, list[_Edge]] = {each: [] for each in chain(arguments, others)}
    for outer in (reached := list(found)):
        inner: list[tuple[Input, str | None]] = [(p.type, p.name) for p in _parameters(outer)]
        for own, key in [(element, None)] if (element := outer.element()) else inner:
            if own not in found:
                reached.append(own)
            found.setdefault(own, []).append((outer, key, own))
    return found


@memoised(8)
def _places(schema: gql.GraphQLSchema) -> dict[Input, list[_Edge]]:
    return _within(schema, _argument_types(schema))


@memoised(256)
def _holders(schema: gql.GraphQLSchema, variable: str) -> _Routes:
    """The places that take a variable of this type, or have a place within them that does."""
    places, name = _places(schema), variable.strip("[]!")
    goals = (each for each in places if each.named.name == name and fits(variable, each.position))
    return _routes(places, goals)


def _taker(schema: gql.GraphQLSchema, function: Type, variable: str) -> Symbol | None:
    holders = _holders(schema, variable)
    return next((each for each in _parameters(function) if each.type in holders), None)


def _literal(schema: gql.GraphQLSchema, place: Input) -> str:
    """A short value that is not null."""
    if place.element() and not place.is_custom:
        return "[]"
    if gql.is_enum_type(place.named):
        return str(next(iter(place.named.values)))
    if gql.is_input_object_type(place.named):
        return f"{{{missing_entries(schema, _parameters(place))}}}"
    return _SCALARS.get(place.named.name, "0")


def missing_entries(
    schema: gql.GraphQLSchema, parameters: tuple[Symbol, ...], given: Iterable[str] = ()
) -> str:
    needed = [each for each in parameters if each.get("required") and each.name not in given]
    if parameters and parameters[0].get("alone") and not given:
        sizes = value_sizes(schema)
        needed = [min(parameters, key=lambda each: sizes.get(each.type.wanted.of_type, 0))]
    return "".join(f" {each.name}:{_literal(schema, each.type)}" for each in needed)


def _arguments_text(
    schema: gql.GraphQLSchema, function: Type, name: str = "", variable: str = ""
) -> str:
    """The required arguments, and perhaps one that holds a variable."""
    entry, given = "", []
    if name and (taker := _taker(schema, function, variable)):
        before, place, after = f"{taker.name}:", taker.type, ""
        while edge := _holders(schema, variable)[place]:
            outer, key, place = edge
            before += f"{{{key}:" if key else "["
            end = missing_entries(schema, _parameters(outer), [key]) + "}" if key else "]"
            after = end + after
        entry, given = f"{before}${name}{after}", [taker.name]
    entries = entry + missing_entries(schema, _parameters(function), given)
    return f"({entries})" if entries else ""


def _along(
    schema: gql.GraphQLSchema, routes: _Routes, start: Any, alias: str
) -> tuple[str, Any, str]:
    """The text up to the goal, the goal, and the text after it."""
    before = after = ""
    while edge := routes[start]:
        owner, name, start = edge
        head = f"...on {start}"
        if name:
            head = f"{alias}:{name}{_arguments_text(schema, field_arguments(schema, owner, name))}"
        before, after = f"{before} {head}{{", after + "}"
    return before, start, after


def spreading(schema: gql.GraphQLSchema, start: Any, name: str, on: Any) -> str:
    before, _, after = _along(schema, to_fragment(schema, on), start, f"f_{name}")
    return f"{before} ...{name}{after}"


def using(schema: gql.GraphQLSchema, start: Any, name: str, variable: str) -> str:
    for directive, function in _field_directives(schema).items():
        if _taker(schema, function, variable):
            return f" __typename @{directive}{_arguments_text(schema, function, name, variable)}"
    before, owner, after = _along(schema, to_variable(schema, variable), start, f"v_{name}")
    fields = fields_of(schema, owner)
    key = next(
        key for key in fields if _taker(schema, field_arguments(schema, owner, key), variable)
    )
    inside = "{__typename}" * gql.is_composite_type(gql.get_named_type(fields[key].type))
    given = _arguments_text(schema, field_arguments(schema, owner, key), name, variable)
    return f"{before} v_{name}:{key}{given}{inside}{after}"
