"""Reads a schema with graphql-core, and gives its inputs as gramask's types."""

from __future__ import annotations

import json
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import graphql as gql

from gramask import limits
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.scope import Signature, Symbol, Type, memoised

_LITERALS = {
    "Int": ("Int",),
    "Float": ("Float",),
    "String": ("String",),
    "Boolean": ("Boolean",),
    "ID": ("ID", "String"),
}
_ANY_LITERAL = ("Float", "String", "Boolean")


def read_schema(source: Any) -> gql.GraphQLSchema:
    if isinstance(source, Mapping):
        limits.check_data(source, "the introspection result")
        source = json.dumps(source)
    if not isinstance(source, str | bytes | gql.GraphQLSchema):
        raise GrammarError(
            f"a GraphQL schema must be text or JSON data, not {type(source).__name__}"
        )
    if not isinstance(source, gql.GraphQLSchema):
        source = _parsed(as_text(source, "a GraphQL schema"))
    return _checked(source)


@memoised(8)
def _checked(schema: gql.GraphQLSchema) -> gql.GraphQLSchema:
    """Real schemas often fail graphql-core's own validation, so this asks only what we rely on."""
    if schema.query_type is None:
        raise GrammarError("the GraphQL schema has no query type; add `type Query { ... }`")
    needs = {}
    for name, each in schema.type_map.items():
        if isinstance(each, gql.GraphQLEnumType) and not each.values:
            raise GrammarError(f"the enum {name} has no value; add one")
        if isinstance(each, gql.GraphQLInputObjectType):
            types = (
                field.type for field in each.fields.values() if gql.is_required_argument(field)
            )
            needs[name] = [str(own).rstrip("!") for own in types]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = " needs ".join(reversed(error.args[1]))
        raise GrammarError(
            f"no value can be written where {circle}; make a field optional"
        ) from None
    return schema


@memoised(8)
def _parsed(text: str) -> gql.GraphQLSchema:
    try:
        if text.lstrip().startswith("{"):
            result = json.loads(text)
            return gql.build_client_schema(result.get("data", result), assume_valid=True)
        return gql.build_schema(text, assume_valid=True, no_location=True)
    except gql.GraphQLSyntaxError as error:
        offset = min(error.positions or [0])
        raise GrammarError(error.description, source=text, offset=offset) from None
    except (gql.GraphQLError, TypeError, LookupError, ValueError, AttributeError) as error:
        raise GrammarError(f"this is no GraphQL schema: {error}") from None


@memoised(4096)
def fields_of(schema: gql.GraphQLSchema, owner: Any) -> dict[str, gql.GraphQLField]:
    fields = {**getattr(owner, "fields", {}), "__typename": gql.TypeNameMetaFieldDef}
    if owner is schema.query_type:
        fields |= {"__schema": gql.SchemaMetaFieldDef, "__type": gql.TypeMetaFieldDef}
    return fields


def fits(variable: str, position: str) -> bool:
    """Whether a variable of one type may stand where the other is wanted."""
    if position.endswith("!") and not variable.endswith("!"):
        return False
    variable, position = variable.rstrip("!"), position.rstrip("!")
    if variable.startswith("[") and position.startswith("["):
        return fits(variable[1:-1], position[1:-1])
    return variable == position


class Input(Type):
    """The place of a value. A list has an element, and an input object is read like a call."""

    def __init__(self, wanted: Any, has_default: bool = False) -> None:
        self.wanted, self.named = wanted, gql.get_named_type(wanted)
        self.position = str(wanted).rstrip("!") if has_default else str(wanted)  # for a variable
        self.is_custom = gql.is_scalar_type(self.named) and self.named.name not in _LITERALS
        super().__init__(str(wanted), key=(self.named, str(wanted), self.position))

    def takes(self, literal: str) -> bool:
        if literal == "null":
            return not gql.is_non_null_type(self.wanted)
        return literal in (_ANY_LITERAL if self.is_custom else _LITERALS.get(self.named.name, ()))

    def element(self) -> Input | None:
        nullable = gql.get_nullable_type(self.wanted)
        if gql.is_list_type(nullable):
            return Input(nullable.of_type)
        return Input(self.named) if self.is_custom else None

    def signature(self) -> Signature | None:
        if self.is_custom:
            return Signature(is_open=True)
        if not gql.is_input_object_type(self.named):
            return None
        return _input_fields(self.named).signature()


@memoised(4096)
def _input_fields(owner: gql.GraphQLInputObjectType) -> Type:
    return _function(owner.fields, owner.is_one_of)


@memoised(4096)
def field_arguments(schema: gql.GraphQLSchema, owner: Any, name: str) -> Type:
    return _function(fields_of(schema, owner)[name].args)


@memoised(256)
def directive_arguments(schema: gql.GraphQLSchema, name: str) -> Type:
    return _function(next(each for each in schema.directives if each.name == name).args)


def _function(entries: Mapping[str, Any], is_one_of: bool = False) -> Type:
    """The type of a function that has these arguments or input fields."""
    parameters = []
    for name, entry in entries.items():
        required = gql.is_required_argument(entry)
        own = (
            Input(gql.GraphQLNonNull(entry.type)) if is_one_of else Input(entry.type, not required)
        )
        parameters.append(Symbol(name, type=own, required=required, alone=is_one_of))
    return Type(signature=Signature(tuple(parameters)))
