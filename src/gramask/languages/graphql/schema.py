"""Reads a schema with graphql-core, and gives its inputs as gramask's types."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import graphql as gql

from gramask import limits
from gramask._util.compile_budget import spend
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
_TOKEN_SIZE = 6  # what a token of SDL counts towards the limit `grammar_size`


def read_schema(source: Any) -> gql.GraphQLSchema:
    if isinstance(source, Mapping):
        limits.check_data(source, "the introspection result")
        source = json.dumps(source)
    if not isinstance(source, str | bytes | gql.GraphQLSchema):
        raise GrammarError(
            f"a GraphQL schema must be text or JSON data, not {type(source).__name__}"
        )
    if not isinstance(source, gql.GraphQLSchema):
        limits.check_source(source, "the GraphQL schema")
        source = _parsed(as_text(source, "a GraphQL schema"), limits.cache_key())
    return _checked(source, limits.cache_key())


@memoised(8)
def _checked(schema: gql.GraphQLSchema, _limits: bytes) -> gql.GraphQLSchema:
    """Real schemas often fail graphql-core's own validation, so this asks only what we rely on."""
    if schema.query_type is None:
        raise GrammarError("the GraphQL schema has no query type; add `type Query { ... }`")
    sizes, nesting = value_sizes(schema), limits.current().nesting
    entries = [entry for each in schema.directives for entry in each.args.values()]
    for name, each in schema.type_map.items():
        if isinstance(each, gql.GraphQLEnumType) and not each.values:
            raise GrammarError(f"the enum {name} has no value; add one")
        if gql.is_input_object_type(each) and each not in sizes:
            raise GrammarError(f"a value of {name} would never end; make a field optional")
        if sizes.get(each, 0) > nesting:
            raise limits.exceeded("nesting", f"the least value of {name}")
        for field in getattr(each, "fields", {}).values():
            entries += [field, *getattr(field, "args", {}).values()]
    for wrapped in {str(entry.type) for entry in entries}:
        depth = wrapped.count("[")  # a variable's type may have a ! at each level
        spend(8 * depth**2 << depth, f"nest the lists of {wrapped.strip('[]!')} less deeply")
    return schema


@memoised(8)
def value_sizes(schema: gql.GraphQLSchema) -> dict[Any, int]:
    """For each input type that has a value, the number of objects in a short one."""
    sizes: dict[Any, int] = {}
    pending: list[Any] = list(filter(gql.is_input_object_type, schema.type_map.values()))
    while True:
        for each in pending:
            spend(2 + len(each.fields), "require fewer input objects within each other")
            needed = (
                f for f in each.fields.values() if each.is_one_of or gql.is_required_argument(f)
            )
            inner = [gql.get_nullable_type(field.type) for field in needed]
            known = [
                sizes.get(t, 0) for t in inner if t in sizes or not gql.is_input_object_type(t)
            ]
            if known if each.is_one_of else len(known) == len(inner):
                sizes[each] = 1 + (min if each.is_one_of else sum)(known)
        if sizes.keys().isdisjoint(pending):
            return sizes
        pending = [each for each in pending if each not in sizes]


@memoised(8)
def _parsed(text: str, _limits: bytes) -> gql.GraphQLSchema:
    spend(len(text) // 8 + 2 * text.count("#"), "leave out its descriptions and comments")
    try:
        if text.lstrip().startswith("{"):
            result = json.loads(text)
            return gql.build_client_schema(result.get("data", result), assume_valid=True)
        most = limits.current().grammar_size // _TOKEN_SIZE
        tree = gql.parse(text, no_location=True, max_tokens=most)
        return gql.build_ast_schema(tree, assume_valid=True)
    except gql.GraphQLSyntaxError as error:
        if error.description.startswith("Document contains more"):
            raise limits.exceeded("grammar_size", "the GraphQL schema") from None
        if error.description.startswith("Document is nested"):
            raise limits.out_of_stack("the GraphQL schema") from None
        offset = min(error.positions or [0])
        raise GrammarError(error.description, source=text, offset=offset) from None
    except (gql.GraphQLError, TypeError, LookupError, ValueError, AttributeError) as error:
        if isinstance(error.__cause__, RecursionError):
            raise limits.out_of_stack("the GraphQL schema") from None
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
