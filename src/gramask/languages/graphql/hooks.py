"""The hooks of graphql.lang. Each class keeps notes of its own, and they share the `Document`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib.resources import files
from typing import Any

import graphql as gql

from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.graphql import merging, routes
from gramask.languages.graphql.document import UNSEEN, Document, declarations, is_viable
from gramask.languages.graphql.merging import Selected
from gramask.languages.graphql.schema import (
    Input,
    directive_arguments,
    field_arguments,
    fields_of,
    fits,
    read_schema,
)
from gramask.scope import AnyName, current_call, current_type, with_current_type
from gramask.scope import Environment as Env

Names = Iterable[str] | AnyName
_ROOT = Selected((), ())


def _document(env: Env) -> Document:
    document: Document = env.noted("document")
    return document


def _viable_names(known: set[Any], after: Callable[[str], Document]) -> Names:
    """The names after which the document can still become valid."""
    good = {name for name in known if is_viable(after(name))}
    return AnyName(but=known - good) if is_viable(after(UNSEEN)) else good


class Definitions(scope.Hooks):
    def start(self, env: Env, context: Any) -> Env:
        return env.note("document", Document(read_schema(context)))

    def is_viable(self, env: Env) -> bool:
        return is_viable(_document(env))

    def is_complete(self, env: Env) -> bool:
        return not (_document(env).awaited() or _document(env).unused_fragments())

    def missing_definitions(self, env: Env) -> str:
        return _document(env).ending()

    def operation_kinds(self, env: Env) -> Names:
        return _document(env).roots() if _document(env).takes_operations() else ()

    def begin(self, env: Env, kind: str) -> Env:
        document = _document(env)
        return env.note("document", document.begun(kind, UNSEEN, document.roots()[kind]))

    def operation_names(self, env: Env) -> Names:
        return AnyName(but=(str(each.name) for each in _document(env).operations()))

    def name_operation(self, env: Env, name: str | None) -> Env:
        return env.note("document", _document(env).changed(name=name))

    def may_lack_name(self, env: Env) -> bool:
        document = _document(env).changed(name=None)
        return len(document.operations()) == 1 and is_viable(document.with_missing_variables())

    def drop_name(self, env: Env) -> Env:
        return self.name_operation(env, None)

    def may_be_shorthand(self, env: Env) -> bool:
        return not _document(env).operations() and self.is_viable(self.begin_shorthand(env))

    def begin_shorthand(self, env: Env) -> Env:
        return self.drop_name(self.begin(env, "query"))

    def fragment_names(self, env: Env) -> Names:
        document = _document(env)
        is_usable = document.takes_operations() or document.awaited()
        return AnyName(but=["on", *document.fragments()]) if is_usable else ()

    def begin_fragment(self, env: Env, name: str) -> Env:
        return env.note("fragment", name)

    def fragment_types(self, env: Env) -> Names:
        document, name = _document(env), env.noted("fragment")
        if document.parents(name):
            types = document.types_for(name)
            return [on.name for on in types if is_viable(document.begun("fragment", name, on))]
        starts = [on for each in document.operations() for _, on in document.places(each)]
        starts += document.roots().values() if document.takes_operations() else ()
        return frozenset[str]().union(*(routes.reachable(document.schema, on) for on in starts))

    def type_fragment(self, env: Env, on: str) -> Env:
        document, name = _document(env), env.noted("fragment")
        return env.note("document", document.begun("fragment", name, document.schema.get_type(on)))

    def spread_names(self, env: Env) -> Names:
        document = _document(env)
        known = {*document.fragments(), *document.awaited()}
        names = _viable_names(known, lambda name: _document(self.spread(env, name)))
        return AnyName(but={"on", *names.but}) if isinstance(names, AnyName) else names

    def spread(self, env: Env, name: str) -> Env:
        return env.note("document", _document(env).added("spreads", name, _document(env).open[-1]))


class Variables(scope.Hooks):
    """The note "variable" is the name that is being declared, and then that with its type."""

    def variable_names(self, env: Env) -> Names:
        return AnyName(but=dict(_document(env).definitions[-1].variables))

    def name_variable(self, env: Env, name: str) -> Env:
        return env.note("variable", (name, ""))

    def variable_types(self, env: Env) -> Iterable[str]:
        document = _document(env)
        usable = routes.variable_types(document.schema, document.open[0])
        name = env.noted("variable")[0]
        if name not in document.missing_variables():
            return usable
        uses = [wanted for each in document.definitions for own, wanted in each.uses if own == name]
        return [own for own in usable if all(fits(own.rstrip("!") + "!", each) for each in uses)]

    def type_variable(self, env: Env, own: str) -> Env:
        document = _document(env)
        env = env.note("variable", (env.noted("variable")[0], own))
        wanted = routes.variable_types(document.schema, document.open[0])[own]
        default = wanted if self.needs_no_default(env) else gql.GraphQLNonNull(wanted)
        return with_current_type(env, Input(default))

    def needs_no_default(self, env: Env) -> bool:
        return is_viable(_document(self.end_variable(env)).with_missing_variables())

    def give_default(self, env: Env, value: str) -> Env:
        name, own = env.noted("variable")
        return env if value == "null" else env.note("variable", (name, own.rstrip("!") + "!"))

    def end_variable(self, env: Env) -> Env:
        document = _document(env).added("variables", *env.noted("variable"))
        return env.note("variable", None).note("document", document)

    def missing_variables(self, env: Env) -> tuple[str, Env]:
        text = declarations(_document(env).missing_variables())
        return text, env.note("document", _document(env).with_missing_variables())

    def usable_variables(self, env: Env) -> Names:
        if env.noted("variable") or not isinstance(current_type(env), Input):
            return ()
        definitions = _document(env).definitions
        known = {name for each in definitions for name, _ in each.variables | each.uses}
        return _viable_names(known, lambda name: _document(self.use(env, name)))

    def use(self, env: Env, name: str) -> Env:
        place: Any = current_type(env)
        return env.note("document", _document(env).added("uses", name, place.position))


class Selections(scope.Hooks):
    """The note "sets" has the field of each open selection set, and "field" the last one read."""

    def is_subscribing(self, env: Env) -> bool:
        document = _document(env)
        return document.definitions[-1].kind == "subscription" and len(document.open) == 1

    def is_open(self, env: Env) -> bool:
        return not self.is_leaf(env) and not self.is_subscribing(env)

    def is_leaf(self, env: Env) -> bool:
        return bool(field := env.noted("field")) and "{}" not in field.shape

    def may_close(self, env: Env) -> bool:
        return is_viable(_document(env).closed())

    def missing_selections(self, env: Env) -> tuple[str, Env]:
        text, document = _document(env).closing()
        return text, env.note("document", document)

    def close(self, env: Env) -> Env:
        document, sets = _document(env).closed(), env.noted("sets", ())[:-1]
        env = env.note("document", document).note("sets", sets or None).note("field", None)
        return env if document.open else env.note("selected", None)

    def _opened(self, env: Env, on: Any, field: Selected) -> Env:
        document = _document(env)._replace(open=(*_document(env).open, on))
        return env.note("document", document).note("sets", (*env.noted("sets", ()), field))

    def _outer(self, env: Env) -> Selected:
        outer: Selected = (_ROOT, *env.noted("sets", ()))[-1]
        return outer

    def _candidate(self, env: Env, key: str, name: str) -> Selected:
        outer, schema, owner = self._outer(env), _document(env).schema, _document(env).open[-1]
        shape = merging.shape_of(fields_of(schema, owner)[name])
        return Selected((*outer.keys, key), (*outer.owners, owner), name, shape)

    def _fields(self, env: Env) -> list[str]:
        names = fields_of(_document(env).schema, _document(env).open[-1])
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
        schema, owner = _document(env).schema, _document(env).open[-1]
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

    def keep_arguments(self, env: Env, text: str) -> Env:
        selected = env.noted("selected", frozenset())
        return env.note("selected", selected | {env.noted("field")._replace(arguments=text)})

    def narrower_types(self, env: Env) -> Names:
        document = _document(env)
        return [on.name for on in routes.overlapping(document.schema, document.open[-1])]

    def narrow(self, env: Env, on: str) -> Env:
        named = _document(env).schema.get_type(on)
        return self._opened(env.note("field", None), named, self._outer(env))

    def keep_type(self, env: Env) -> Env:
        return self.narrow(env, _document(env).open[-1].name)


class Values(scope.Hooks):
    def at(self, location: str, env: Env) -> Env:
        """Begins a list of directives."""
        return env.note("directives", (location,))

    def at_operation(self, env: Env) -> Env:
        return self.at(_document(env).definitions[-1].kind.upper(), env)

    def directives(self, env: Env) -> Names:
        (location, *applied), document = env.noted("directives"), _document(env)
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
        return with_current_type(env, directive_arguments(_document(env).schema, name))

    def has_room(self, env: Env) -> bool:
        signature, given, _ = current_call(env)
        return not (given and any(each.get("alone") for each in signature.parameters))

    def all_given(self, env: Env) -> bool:
        return not self.missing_entries(env)

    def missing_entries(self, env: Env) -> str:
        return routes.missing_entries(
            current_call(env).signature.parameters, current_call(env).given
        )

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
