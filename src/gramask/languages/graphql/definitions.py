"""The hooks for operations, fragments and variables, each of which must be used somewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import graphql as gql

from gramask import scope
from gramask.languages.graphql import routes
from gramask.languages.graphql.document import (
    UNSEEN,
    Document,
    declarations,
    document_of,
    is_viable,
)
from gramask.languages.graphql.schema import Input, fits, read_schema
from gramask.scope import AnyName, current_type, with_current_type
from gramask.scope import Environment as Env

Names = Iterable[str] | AnyName


def _viable_names(known: set[Any], after: Callable[[str], Document]) -> Names:
    """The names after which the document can still become valid."""
    good = {name for name in known if is_viable(after(name))}
    return AnyName(but=known - good) if is_viable(after(UNSEEN)) else good


class Definitions(scope.Hooks):
    def start(self, env: Env, context: Any) -> Env:
        return env.note("document", Document(read_schema(context)))

    def is_viable(self, env: Env) -> bool:
        return is_viable(document_of(env))

    def is_complete(self, env: Env) -> bool:
        return not (document_of(env).awaited() or document_of(env).unused_fragments())

    def missing_definitions(self, env: Env) -> str:
        return document_of(env).ending()

    def may_close(self, env: Env) -> bool:
        return is_viable(document_of(env).closed())

    def missing_selections(self, env: Env) -> tuple[str, Env]:
        text, document = document_of(env).closing()
        return text, env.note("document", document)

    def operation_kinds(self, env: Env) -> Names:
        return document_of(env).roots() if document_of(env).takes_operations() else ()

    def begin(self, env: Env, kind: str) -> Env:
        document = document_of(env)
        return env.note("document", document.begun(kind, UNSEEN, document.roots()[kind]))

    def operation_names(self, env: Env) -> Names:
        return AnyName(but=(str(each.name) for each in document_of(env).operations()))

    def name_operation(self, env: Env, name: str | None) -> Env:
        return env.note("document", document_of(env).changed(name=name))

    def may_lack_name(self, env: Env) -> bool:
        document = document_of(env).changed(name=None)
        return len(document.operations()) == 1 and is_viable(document.with_missing_variables())

    def drop_name(self, env: Env) -> Env:
        return self.name_operation(env, None)

    def may_be_shorthand(self, env: Env) -> bool:
        return not document_of(env).operations() and self.is_viable(self.begin_shorthand(env))

    def begin_shorthand(self, env: Env) -> Env:
        return self.drop_name(self.begin(env, "query"))

    def fragment_names(self, env: Env) -> Names:
        document = document_of(env)
        is_usable = document.takes_operations() or document.awaited()
        return AnyName(but=["on", *document.fragments()]) if is_usable else ()

    def begin_fragment(self, env: Env, name: str) -> Env:
        return env.note("fragment", name)

    def fragment_types(self, env: Env) -> Names:
        document, name = document_of(env), env.noted("fragment")
        if document.parents(name):
            types = document.types_for(name)
            return [on.name for on in types if is_viable(document.begun("fragment", name, on))]
        starts = [on for each in document.operations() for _, on in document.places(each)]
        starts += document.roots().values() if document.takes_operations() else ()
        return frozenset[str]().union(*(routes.reachable(document.schema, on) for on in starts))

    def type_fragment(self, env: Env, on: str) -> Env:
        document, name = document_of(env), env.noted("fragment")
        return env.note("document", document.begun("fragment", name, document.schema.get_type(on)))

    def spread_names(self, env: Env) -> Names:
        document = document_of(env)
        known = {*document.fragments(), *document.awaited()}
        names = _viable_names(known, lambda name: document_of(self.spread(env, name)))
        return AnyName(but={"on", *names.but}) if isinstance(names, AnyName) else names

    def spread(self, env: Env, name: str) -> Env:
        return env.note(
            "document", document_of(env).added("spreads", name, document_of(env).open[-1])
        )


class Variables(scope.Hooks):
    """The note "variable" is the name that is being declared, and then that with its type."""

    def variable_names(self, env: Env) -> Names:
        return AnyName(but=dict(document_of(env).definitions[-1].variables))

    def name_variable(self, env: Env, name: str) -> Env:
        return env.note("variable", (name, ""))

    def variable_types(self, env: Env) -> Iterable[str]:
        document = document_of(env)
        usable = routes.variable_types(document.schema, document.open[0])
        name = env.noted("variable")[0]
        if name not in document.missing_variables():
            return usable
        uses = [wanted for each in document.definitions for own, wanted in each.uses if own == name]
        return [own for own in usable if all(fits(own.rstrip("!") + "!", each) for each in uses)]

    def type_variable(self, env: Env, own: str) -> Env:
        document = document_of(env)
        env = env.note("variable", (env.noted("variable")[0], own))
        wanted = routes.variable_types(document.schema, document.open[0])[own]
        default = wanted if self.needs_no_default(env) else gql.GraphQLNonNull(wanted)
        return with_current_type(env, Input(default))

    def needs_no_default(self, env: Env) -> bool:
        return is_viable(document_of(self.end_variable(env)).with_missing_variables())

    def give_default(self, env: Env, value: str) -> Env:
        name, own = env.noted("variable")
        return env if value == "null" else env.note("variable", (name, own.rstrip("!") + "!"))

    def end_variable(self, env: Env) -> Env:
        document = document_of(env).added("variables", *env.noted("variable"))
        return env.note("variable", None).note("document", document)

    def missing_variables(self, env: Env) -> tuple[str, Env]:
        text = declarations(document_of(env).missing_variables())
        return text, env.note("document", document_of(env).with_missing_variables())

    def usable_variables(self, env: Env) -> Names:
        if env.noted("variable") or not isinstance(current_type(env), Input):
            return ()
        definitions = document_of(env).definitions
        known = {name for each in definitions for name, _ in each.variables | each.uses}
        return _viable_names(known, lambda name: document_of(self.use(env, name)))

    def use(self, env: Env, name: str) -> Env:
        place: Any = current_type(env)
        return env.note("document", document_of(env).added("uses", name, place.position))
