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
)
from gramask.scope import Symbol, Type, memoised

_SCALARS = {"String": '""', "Boolean": "true"}

# From a type, the field to select (None for an inline fragment), and the type that it leads to.
_Edge = tuple[Any, str | None, Any]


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


def _routes(schema: gql.GraphQLSchema, goals: Iterable[Any]) -> dict[Any, _Edge | None]:
    """The first edge of a shortest route from each type that has one."""
    first: dict[Any, _Edge | None] = dict.fromkeys(goals)
    reached, arriving = list(first), _arriving(schema)
    for goal in reached:
        for edge in arriving.get(goal, ()):
            if edge[0] not in first:
                first[edge[0]] = edge
                reached.append(edge[0])
    return first


@memoised(256)
def to_fragment(schema: gql.GraphQLSchema, on: Any) -> dict[Any, _Edge | None]:
    return _routes(schema, [on])


@memoised(256)
def to_variable(schema: gql.GraphQLSchema, variable: str) -> dict[Any, _Edge | None]:
    if any(_takes(each, variable) for each in _field_directives(schema).values()):
        return dict.fromkeys(schema.type_map.values())
    takers = (owners for each, owners in _argument_types(schema).items() if _holds(each, variable))
    return _routes(schema, (owner for owners in takers for owner in owners))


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
    inputs += [p.type for each in _field_directives(schema).values() for p in _parameters(each)]
    found = {}
    for place in set[Input]().union(*map(_within, inputs)):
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


@memoised(8192)
def _within(place: Input) -> dict[Input, tuple[Input, str | None] | None]:
    """The places in a value, each with the one around it and its key there."""
    found: dict[Input, tuple[Input, str | None] | None] = {place: None}
    for outer in (reached := [place]):
        inner: list[tuple[Input, str | None]] = [(p.type, p.name) for p in _parameters(outer)]
        for own, key in [(element, None)] if (element := outer.element()) else inner:
            if own not in found:
                found[own] = outer, key
                reached.append(own)
    return found


def _holds(place: Input, variable: str) -> Input | None:
    return next((each for each in _within(place) if fits(variable, each.position)), None)


def _takes(function: Type, variable: str) -> Symbol | None:
    return next((each for each in _parameters(function) if _holds(each.type, variable)), None)


def literal(place: Input) -> str:
    """A short value that is not null."""
    if place.element() and not place.is_custom:
        return "[]"
    if gql.is_enum_type(place.named):
        return str(next(iter(place.named.values)))
    if gql.is_input_object_type(place.named):
        return f"{{{missing_entries(_parameters(place))}}}"
    return _SCALARS.get(place.named.name, "0")


def missing_entries(parameters: tuple[Symbol, ...], given: Iterable[str] = ()) -> str:
    needed = [each for each in parameters if each.get("required") and each.name not in given]
    if parameters and parameters[0].get("alone") and not given:
        needed = [min(parameters, key=lambda each: gql.is_input_object_type(each.type.named))]
    return "".join(f" {each.name}:{literal(each.type)}" for each in needed)


def _arguments_text(function: Type, name: str = "", variable: str = "") -> str:
    """The required arguments, and perhaps one that holds a variable."""
    entry, given = "", []
    if name and (taker := _takes(function, variable)):
        text, place, around = f"${name}", _holds(taker.type, variable), _within(taker.type)
        while place and (step := around[place]):
            place, key = step
            others = missing_entries(_parameters(place), [key]) if key else ""
            text = f"{{{key}:{text}{others}}}" if key else f"[{text}]"
        entry, given = f"{taker.name}:{text}", [taker.name]
    entries = entry + missing_entries(_parameters(function), given)
    return f"({entries})" if entries else ""


def _along(
    schema: gql.GraphQLSchema, routes: dict[Any, _Edge | None], start: Any, alias: str
) -> tuple[str, Any, str]:
    """The text up to the goal, the goal, and the text after it."""
    before = after = ""
    while edge := routes[start]:
        owner, name, start = edge
        head = f"...on {start}"
        if name:
            head = f"{alias}:{name}{_arguments_text(field_arguments(schema, owner, name))}"
        before, after = f"{before} {head}{{", after + "}"
    return before, start, after


def spreading(schema: gql.GraphQLSchema, start: Any, name: str, on: Any) -> str:
    before, _, after = _along(schema, to_fragment(schema, on), start, f"f_{name}")
    return f"{before} ...{name}{after}"


def using(schema: gql.GraphQLSchema, start: Any, name: str, variable: str) -> str:
    for directive, function in _field_directives(schema).items():
        if _takes(function, variable):
            return f" __typename @{directive}{_arguments_text(function, name, variable)}"
    before, owner, after = _along(schema, to_variable(schema, variable), start, f"v_{name}")
    fields = fields_of(schema, owner)
    key = next(key for key in fields if _takes(field_arguments(schema, owner, key), variable))
    inside = "{__typename}" * gql.is_composite_type(gql.get_named_type(fields[key].type))
    given = _arguments_text(field_arguments(schema, owner, key), name, variable)
    return f"{before} v_{name}:{key}{given}{inside}{after}"
