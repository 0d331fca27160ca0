"""One ready way to resolve all forward references, spelled out for a token budget to find.

The engine's search for an ending cannot guess a name or a table. These texts are in the language
anyway, so they change no mask. Each stands behind words that few outputs use, and costs nothing
until then.
"""

from __future__ import annotations

from itertools import count

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, resolve
from gramask.languages.sql.catalog import Relation, derived
from gramask.languages.sql.dialect import Reference
from gramask.languages.sql.parts import rule
from gramask.languages.sql.state import Select


def sources(select: Select) -> gm.Grammar:
    """The sources that let FROM end. There is at least one."""
    texts, naming = [], select.dialect.columns
    while unresolved := resolve.unresolved(select):
        text, name, relation = _next_source(select, unresolved)
        select = actions.with_source(select, name, relation)
        if clashes := sorted(resolve.clashes(select)):
            text += f" USING ({', '.join(map(naming.written, clashes))})"
            for column in clashes:
                select = actions.merge_column(select, naming.quote(column))
        elif select.joining.kind in select.dialect.needs_constraint:
            text += " ON 1=1"
        texts.append(text)
        select = actions.begin_join("inner")(select)
    return _ending(" JOIN ".join(texts), actions.end_constraint(select), "after-from")


def _ending(text: str, after: Select, then: str) -> gm.Grammar:
    return gm.sequence(text, scope.effect(lambda _: after), rule(after.dialect, then))


def _next_source(select: Select, unresolved: list[Reference]) -> tuple[str, str | None, Relation]:
    """The table that has the most of one qualifier's columns, or else a subquery of NULLs."""
    dialect, barred = select.dialect, resolve.barred(select)
    qualifier = max((q for q, _ in unresolved if q is not None), default=None)
    wanted = {column for q, column in unresolved if q == qualifier and column is not None}
    tables = [
        (len(wanted & relation.names), name == qualifier, name, relation)
        for name, relation in select.catalog.tables.items()
        if (qualifier is not None or wanted & relation.names)
        and resolve.can_be_named(select, relation, name if qualifier is None else qualifier)
        and resolve.fits(select, relation, barred)
    ]
    if not tables and qualifier is None and dialect.needs_subquery_alias:
        qualifier = next(f"s{n}" for n in count() if not resolve.is_taken(select, f"s{n}"))
    alias = "" if qualifier is None else f" {dialect.tables.written(qualifier, is_alias=True)}"
    if tables:
        _, is_same, name, relation = max(tables, key=lambda table: table[:3])
        if is_same or qualifier is None:
            return dialect.tables.written(name), name, relation
        return dialect.tables.written(name) + alias, qualifier, relation
    columns = sorted(wanted | resolve.needed_of(select, qualifier))
    listed = [f"NULL AS {dialect.columns.written(column, is_alias=True)}" for column in columns]
    relation = derived(dialect, columns) if columns else Relation(("",), frozenset())
    return f"(SELECT {', '.join(listed) or 'NULL'}){alias}", qualifier, relation


def windows(select: Select) -> gm.Grammar:
    """Definitions of the windows that are used but not yet defined."""
    missing = sorted(select.used_windows.difference(select.windows))
    defined = select._replace(clause="window", windows=(*select.windows, *missing))
    return _ending(", ".join(f"{name} AS ()" for name in missing), defined, "after-window")
