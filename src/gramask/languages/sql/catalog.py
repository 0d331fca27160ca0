"""What a database offers to a query: its tables, functions and collations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gramask.languages.sql.database import Column, Database, Function
from gramask.languages.sql.names import fold
from gramask.scope import memoised

ROWIDS = frozenset({"rowid", "oid", "_rowid_"})
BOOLEANS = frozenset({"true", "false"})


class Relation(NamedTuple):
    """The columns of a table, a view or a subquery."""

    columns: tuple[str, ...]  # those of `*`
    names: frozenset[str]  # and the hidden ones of a virtual table
    has_rowid: bool = False
    indexes: frozenset[str] | None = None  # None for all but ordinary tables

    @property
    def has_hidden(self) -> bool:
        return len(self.names) > len(self.columns)

    @property
    def qualified(self) -> frozenset[str]:
        """What may follow its name and a dot."""
        return self.names | ROWIDS if self.has_rowid else self.names


def derived(names: Iterable[str]) -> Relation:
    """A subquery with these results, which are renamed as SQLite renames them."""
    columns: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = f"column{position}" if name in BOOLEANS else name
        stem = re.sub(r":[0-9]*\Z", "", name)
        # After four tries SQLite picks a random number, so that column has no usable name.
        for candidate in (name, *(f"{stem}:{count}" for count in range(1, 5))):
            if candidate not in columns:
                columns[candidate] = None
                break
    return Relation(tuple(columns), frozenset(columns))


@dataclass(frozen=True, eq=False)
class Catalog:
    """Equal by identity, which keeps the environment cheap to hash however large the schema."""

    tables: Mapping[str, Relation]
    qualified_tables: Mapping[tuple[str, str], Relation]  # by schema and name
    table_functions: Mapping[str, Relation]
    functions: frozenset[Function]
    collations: frozenset[str]
    double_quoted_strings: bool

    @cached_property
    def columns(self) -> frozenset[str]:
        """The columns of all tables."""
        relations = (*self.tables.values(), *self.qualified_tables.values())
        return frozenset().union(*(relation.qualified for relation in relations))

    @cached_property
    def table_names(self) -> frozenset[str]:
        return frozenset(self.tables)


def catalog_of(database: Database) -> Catalog:
    def relation(columns: tuple[Column, ...]) -> Relation:
        shown = tuple(fold(column.name) for column in columns if not column.is_hidden)
        return Relation(shown, frozenset(fold(column.name) for column in columns))

    qualified: dict[tuple[str, str], Relation] = {}
    tables: dict[str, Relation] = {}
    for table in database.tables:
        indexes = None if table.indexes is None else frozenset(map(fold, table.indexes))
        made = relation(table.columns)._replace(has_rowid=table.has_rowid, indexes=indexes)
        qualified[fold(table.schema or ""), fold(table.name)] = made
        tables.setdefault(fold(table.name), made)
    functions = {f.name: relation(f.columns) for f in database.table_functions}
    return Catalog(
        tables,
        qualified,
        {name: each for name, each in functions.items() if name not in tables},
        database.functions,
        frozenset(map(fold, database.collations)),
        database.double_quoted_strings,
    )


@memoised(256)
def with_table(catalog: Catalog, name: str, relation: Relation | None) -> Catalog:
    """The catalog in which `name` means this relation, or nothing."""
    if relation is not None:
        return replace(catalog, tables={**catalog.tables, name: relation})
    if name not in catalog.tables:
        return catalog
    return replace(catalog, tables={k: v for k, v in catalog.tables.items() if k != name})


def shared(catalog: Catalog) -> Catalog:
    """One object for all recent catalogs with this content, so that their masks are shared."""
    return _interned(
        tuple(catalog.tables.items()),
        tuple(catalog.qualified_tables.items()),
        tuple(catalog.table_functions.items()),
        _same(catalog.functions),
        catalog.collations,
        catalog.double_quoted_strings,
    )


@memoised(32)
def _interned(
    tables: tuple[tuple[str, Relation], ...],
    qualified: tuple[tuple[tuple[str, str], Relation], ...],
    table_functions: tuple[tuple[str, Relation], ...],
    functions: frozenset[Function],
    collations: frozenset[str],
    strings: bool,
) -> Catalog:
    return Catalog(
        dict(tables), dict(qualified), dict(table_functions), functions, collations, strings
    )


@memoised(16)
def _same(functions: frozenset[Function]) -> frozenset[Function]:
    return functions
