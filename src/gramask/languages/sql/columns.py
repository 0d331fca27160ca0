"""The policies of columns: which may be written, and which operators their types allow next."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

import gramask as gm
from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.combinators import choice_or_none
from gramask.languages.sql import actions, new_names, syntax
from gramask.languages.sql.catalog import BOOLEANS, Catalog
from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.dialect import Reference
from gramask.languages.sql.parts import has_rule, rule
from gramask.languages.sql.state import FAMILIES, Select
from gramask.languages.sql.visibility import Visible, visible
from gramask.scope import Action

_ANY_FAMILY: frozenset[TypeFamily] = frozenset()


def column(level: int, select: Select) -> gm.Grammar | None:
    return _columns(select.catalog, visible(select, level), level, _ANY_FAMILY)


def lead(level: int, refused: frozenset[TypeFamily], select: Select) -> gm.Grammar | None:
    """A predicate that begins with a column. One of a `refused` family cannot be all of it."""
    return _leads(select.catalog, visible(select, level), level, refused)


@built_once
def lead_slot(level: int, refused: frozenset[TypeFamily]) -> gm.Grammar:
    return scope.slot(partial(lead, level, refused), gm.regex(syntax.LIKE_A_NAME))


@scope.memoised(2048)
def _leads(
    catalog: Catalog, seen: Visible, level: int, refused: frozenset[TypeFamily]
) -> gm.Grammar | None:
    dialect = catalog.dialect
    tails = rule(dialect, f"tails{level}")

    def followed(name: str, among: Visible, refused: frozenset[TypeFamily]) -> gm.Grammar | None:
        columns = _columns(catalog, among, level, refused)
        return columns and gm.sequence(columns, rule(dialect, f"{name}{level}"), tails)

    if not dialect.typed_rules:
        columns = _columns(catalog, seen, level, _ANY_FAMILY)
        return columns and columns + tails
    options = [_columns(catalog, seen, level, refused), followed("untyped-tail", seen, _ANY_FAMILY)]
    options += [followed(name, seen, families) for name, families in dialect.typed_rules.items()]
    others = seen
    for family in FAMILIES:
        if has_rule(dialect, f"compare-{family}{level}"):
            alike = {reference for reference, each in seen.families if each == family}
            others = _less(others, alike)
            columns = _columns(catalog, _only(seen, alike), level, _ANY_FAMILY)
            options.append(columns and columns + rule(dialect, f"compare-{family}{level}"))
    return choice_or_none([*options, followed("compare", others, _ANY_FAMILY)])


def _less(seen: Visible, references: Collection[Reference]) -> Visible:
    return seen._replace(
        plain=frozenset(c for c in seen.plain if (None, c) not in references),
        qualified=tuple(
            (name, frozenset(c for c in columns if (name, c) not in references))
            for name, columns in seen.qualified
        ),
    )


def _only(seen: Visible, references: Collection[Reference]) -> Visible:
    everything: set[Reference] = {(None, column) for column in seen.plain}
    everything.update((name, column) for name, columns in seen.qualified for column in columns)
    return _less(seen, everything.difference(references))._replace(forward=None)


@scope.memoised(4096)
def _columns(
    catalog: Catalog, seen: Visible, level: int, refused: frozenset[TypeFamily]
) -> gm.Grammar | None:
    dialect = catalog.dialect
    if refused:
        seen = _less(seen, {reference for reference, family in seen.families if family in refused})
    options = [dialect.columns.one_of(seen.plain)] if seen.plain else []
    options += [
        dialect.tables.one_of([name]) + rule(dialect, "dot") + dialect.fields.one_of(columns)
        for name, columns in seen.qualified
        if columns
    ]
    if seen.forward is not None:
        taken_columns, taken_qualifiers = seen.forward
        qualifiers = _any_qualifier(catalog, taken_qualifiers)
        qualified = gm.sequence(qualifiers, rule(dialect, "dot"), _any_field(catalog))
        options += [_any_column(catalog, taken_columns), qualified]
    columns = choice_or_none(options)
    if columns and seen.is_recorded:
        columns = scope.update(columns, _use(level, refused))
    # In SQLite, TRUE is a column if there is one of that name.
    booleans = sorted(BOOLEANS - dialect.columns.reserved - catalog.columns)
    return choice_or_none([columns, *(syntax.keyword(dialect, word) for word in booleans)])


@built_once
def _use(level: int, refused: frozenset[TypeFamily]) -> Action:
    return partial(actions.use_column, level, refused)


@scope.memoised(256)
def _any_column(catalog: Catalog, taken: frozenset[str]) -> gm.Grammar:
    """A subquery that is yet to come can give a column any name but SQLite's TRUE and FALSE."""
    naming = catalog.dialect.columns
    booleans = BOOLEANS - naming.reserved
    new = new_names.but([new_names.announced(catalog.dialect)], naming, taken | booleans)
    odd = new_names.odd(naming, catalog.columns) - taken
    return new | naming.one_of(odd) if odd else new


@scope.memoised(256)
def _any_field(catalog: Catalog) -> gm.Grammar:
    dialect, unreserved = catalog.dialect, _any_column(catalog, frozenset())
    keywords = (dialect.columns.reserved - dialect.fields.reserved) & catalog.columns
    return unreserved | dialect.fields.one_of(keywords) if keywords else unreserved


def odd_column(select: Select) -> gm.Grammar | None:
    """Those whose names could not be new ones."""
    odd = new_names.odd(select.dialect.columns, select.catalog.columns)
    return select.dialect.columns.one_of(odd) if odd else None


def qualifier(select: Select) -> gm.Grammar:
    return scope.update(_any_qualifier(select.catalog, frozenset()), actions.qualify)


@scope.memoised(256)
def _any_qualifier(catalog: Catalog, taken: frozenset[str]) -> gm.Grammar:
    naming, tables = catalog.dialect.tables, catalog.table_names
    new = new_names.but(new_names.qualifiers(catalog.dialect, tables), naming, taken)
    odd = new_names.odd(naming, tables) - taken
    return new | naming.one_of(odd) if odd else new
