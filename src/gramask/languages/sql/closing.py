"""One ready way to resolve all forward references, spelled out for a token budget to find.

The engine's search for an ending cannot guess a name or a table. These texts are in the language
anyway, so they change no mask. Each stands behind words that few outputs use, and costs nothing
until then.
"""

from __future__ import annotations

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, names, resolve
from gramask.languages.sql.catalog import Relation, derived
from gramask.languages.sql.parts import rule
from gramask.languages.sql.state import Reference, Select


def sources(select: Select) -> gm.Grammar:
    """The sources that let FROM end. There is at least one."""
    texts = []
    while unresolved := resolve.unresolved(select):
        text, name, relation = _next_source(select, unresolved)
        select = actions.with_source(select, name, relation)
        if clashes := sorted(resolve.clashes(select)):
            text += f" USING ({', '.join(map(names.written, clashes))})"
            for column in clashes:
                select = actions.merge_column(select, names.quote(column))
        texts.append(text)
    return _ending(" JOIN ".join(texts), select, "after-from")


def _ending(text: str, after: Select, then: str) -> gm.Grammar:
    return gm.sequence(text, scope.effect(lambda _: after), rule(then))


def _next_source(select: Select, unresolved: list[Reference]) -> tuple[str, str | None, Relation]:
    """The table that has the most of one qualifier's columns, or else a subquery of NULLs."""
    qualifier = max((q for q, _ in unresolved if q is not None), default=None)
    wanted = {column for q, column in unresolved if q == qualifier and column is not None}
    tables = [
        (len(wanted & relation.names), name == qualifier, name, relation)
        for name, relation in select.catalog.tables.items()
        if resolve.can_be_named(select, relation, name if qualifier is None else qualifier)
        and (qualifier is not None or wanted & relation.names)
    ]
    alias = "" if qualifier is None else f" {names.written(qualifier, is_alias=True)}"
    if tables:
        _, is_same, name, relation = max(tables, key=lambda table: table[:3])
        if is_same or qualifier is None:
            return names.written(name), name, relation
        return names.written(name) + alias, qualifier, relation
    columns = sorted(wanted) or ["c"]
    listed = ", ".join(f"NULL {names.written(column, is_alias=True)}" for column in columns)
    return f"(SELECT {listed}){alias}", qualifier, derived(columns)


def windows(select: Select) -> gm.Grammar:
    """Definitions of the windows that are used but not yet defined."""
    missing = sorted(select.used_windows.difference(select.windows))
    defined = select._replace(clause="window", windows=(*select.windows, *missing))
    return _ending(", ".join(f"{name} AS ()" for name in missing), defined, "after-window")
