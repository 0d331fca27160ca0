"""GraphQL documents that are valid for a schema."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from gramask._util.optional import require
from gramask.grammar import Grammar

__all__ = ["grammar"]


def grammar(schema: Any, *, open_names: bool = False) -> Grammar:
    """Queries, mutations, subscriptions and their fragments.

    `schema` is SDL text, the result of an introspection query, or graphql-core's `GraphQLSchema`.
    With `open_names`, any name may stand anywhere.
    """
    require("graphql", "the GraphQL language", "gramask[graphql]")
    language = import_module(f"{__name__}.hooks").language()
    made: Grammar = language.grammar(schema, policy="open" if open_names else None)
    return made
