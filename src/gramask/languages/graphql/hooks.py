"""The hooks of graphql.lang that check fields, arguments, directives and values."""

from __future__ import annotations

from importlib.resources import files
from typing import Any

import graphql as gql

from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.graphql import merging, routes
from gramask.languages.graphql.definitions import Definitions, Names, Variables
from gramask.languages.graphql.document import document_of
from gramask.languages.graphql.merging import Selected
from gramask.languages.graphql.schema import (
    Input,
    directive_arguments,
    field_arguments,
    fields_of,
)
from gramask.scope import AnyName, current_call, current_type, with_current_type
from gramask.scope import Environment as Env

_ROOT = Selected((), ())


class Selections(scope.Hooks):
    """The note "sets" has the field of each open selection set, and "field" the last one read."""

    def is_subscribing(self, env: Env) -> bool:
        document = document_of(env)
        return document.definitions[-1].kind == "subscription" and len(document.open) == 1

    def is_open(self, env: Env) -> bool:
        return not self.is_leaf(env) and not self.is_subscribing(env)

    def is_leaf(self, env: Env) -> bool:
        return bool(field := env.noted("field")) and "{}" not in field.shape

    def close(self, env: Env) -> Env:
        document, sets = document_of(env).closed(), env.noted("sets", ())[:-1]
        env = env.note("document", document).note("sets", sets or None).note("field", None)
        return env if document.open else env.note("selected", None)

    def _opened(self, env: Env, on: Any, field: Selected) -> Env:
        document = document_of(env)._replace(open=(*document_of(env).open, on))
        return env.note("document", document).note("sets", (*env.noted("sets", ()), field))

    def _outer(self, env: Env) -> Selected:
        outer: Selected = (_ROOT, *env.noted("sets", ()))[-1]
        return outer

    def _candidate(self, env: Env, key: str, name: str) -> Selected:
        outer, schema, owner = self._outer(env), document_of(env).schema, document_of(env).open[-1]
        shape = merging.shape_of(fields_of(schema, owner)[name])
        return Selected((*outer.keys, key), (*outer.owners, owner), name, shape)

    def _fields(self, env: Env) -> list[str]:
        names = fields_of(document_of(env).schema, document_of(env).open[-1])
        return [name for name in names if name != "__typename" or not self.is_subscribing(env)]

    def _siblings(self, env: Env) -> dict[str, list[Selected]]:
        return merging.under(self._outer(env).keys, env.noted("selected", ()))

    def aliases(self, env: Env) -> Names:
        def has_field(key: str, earlier: list[Selected]) -> bool:
            names = sorted(fields, key=lambda name: name != earlier[0].name)
            return any(merging.can_merge(self._candidate(env, key, n), earlier) for n in names)

        fields = self._fields(env)
        return AnyName(key for key, each in self._siblings(env).items() if not has_field(key, each))

    def name_alias(self, env: Env, alias: str) -> Env:
        return env.note("alias", alias)

    def fields(self, env: Env) -> Names:
        alias, taken = env.noted("alias"), self._siblings(env)
        return [
            name
            for name in self._fields(env)
            if (key := alias or name) not in taken
            or merging.can_merge(self._candidate(env, key, name), taken[key])
        ]

    def select(self, env: Env, name: str) -> Env:
        schema, owner = document_of(env).schema, document_of(env).open[-1]
        new = self._candidate(env, env.noted("alias", name), name)
        named = gql.get_named_type(fields_of(schema, owner)[name].type)
        env = env.note("alias", None).note("field", new)
        env = with_current_type(env, field_arguments(schema, owner, name))
        return self._opened(env, named, new) if gql.is_composite_type(named) else env

    def is_new_key(self, env: Env) -> bool:
        return self.same_arguments(env) is None

    def same_arguments(self, env: Env) -> str | None:
        twin = merging.twin(env.noted("field"), env.noted("selected", ()))
        return twin.arguments if twin else None

    def same_brackets(self, env: Env) -> str | None:
        return self.same_arguments(env) or None

    def keep_arguments(self, env: Env, text: str) -> Env:
        selected = env.noted("selected", frozenset())
        return env.note("selected", selected | {env.noted("field")._replace(arguments=text)})

    def narrower_types(self, env: Env) -> Names:
        document = document_of(env)
        return [on.name for on in routes.overlapping(document.schema, document.open[-1])]

    def narrow(self, env: Env, on: str) -> Env:
        named = document_of(env).schema.get_type(on)
        return self._opened(env.note("field", None), named, self._outer(env))

    def keep_type(self, env: Env) -> Env:
        return self.narrow(env, document_of(env).open[-1].name)


class Values(scope.Hooks):
    def at(self, location: str, env: Env) -> Env:
        """Begins a list of directives."""
        return env.note("directives", (location,))

    def at_operation(self, env: Env) -> Env:
        return self.at(document_of(env).definitions[-1].kind.upper(), env)

    def directives(self, env: Env) -> Names:
        (location, *applied), document = env.noted("directives"), document_of(env)
        if (
            document.definitions[-1].kind == "subscription"
            and len(env.noted("field", _ROOT).keys) == 1
        ):
            applied += ["skip", "include"]
        return [
            each.name
            for each in document.schema.directives
            if gql.DirectiveLocation[location] in each.locations
            if each.is_repeatable or each.name not in applied
        ]

    def apply(self, env: Env, name: str) -> Env:
        env = env.note("directives", (*env.noted("directives"), name))
        return with_current_type(env, directive_arguments(document_of(env).schema, name))

    def has_room(self, env: Env) -> bool:
        signature, given, _ = current_call(env)
        return not (given and any(each.get("alone") for each in signature.parameters))

    def all_given(self, env: Env) -> bool:
        return not self.missing_entries(env)

    def missing_entries(self, env: Env) -> str:
        signature, given, _ = current_call(env)
        return routes.missing_entries(document_of(env).schema, signature.parameters, given)

    def takes(self, literal: str, env: Env) -> bool:
        place = current_type(env)
        return not isinstance(place, Input) or place.takes(literal)

    def enum_values(self, env: Env) -> Names:
        place = current_type(env)
        if not isinstance(place, Input) or place.is_custom:
            return AnyName(but=["null"])
        return list(getattr(place.named, "values", ()))


class GraphQL(Definitions, Variables, Selections, Values):
    pass


@built_once
def language() -> scope.Language:
    return scope.language(files(__package__).joinpath("graphql.lang").read_text("utf-8"), GraphQL())
