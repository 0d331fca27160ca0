"""What a database offers to a query, by the names that queries are compared with."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gramask.languages.sql.database import Column, Database, Function, TableFunction, TypeFamily
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.names import fold
from gramask.scope import memoised

BOOLEANS = frozenset({"true", "false"})
ORDINALITY = "ordinality"  # the column that numbers a function's rows


class Relation(NamedTuple):
    """The columns of a table, a view or a subquery."""

    columns: tuple[str, ...]  # those of `*`; "" for one that no query can name
    names: frozenset[str]  # those that can be named, with the hidden ones of a virtual table
    rowids: frozenset[str] = frozenset()  # the names of its rowid, if it has one
    indexes: frozenset[str] | None = None  # None for all but ordinary tables
    families: frozenset[tuple[str, TypeFamily]] = frozenset()  # where they are known
    repeated: frozenset[str] = frozenset()  # and therefore ambiguous
    is_named_by_alias: bool = False  # its first column is
    # Its name stands for its row. No table's does, or a ghost could pass as the table's alias.
    is_value: bool = False

    @property
    def has_hidden(self) -> bool:
        return not self.names.issubset(self.columns)

    @property
    def qualified(self) -> frozenset[str]:
        """What may follow its name and a dot."""
        return self.names | self.rowids

    def aliased(self, alias: str) -> Relation:
        if not self.is_named_by_alias:
            return self
        columns = (alias, *self.columns[1:])
        return Relation(columns, frozenset(columns))


def derived(dialect: Dialect, results: Iterable[str]) -> Relation:
    """A subquery with results of these names."""
    columns = tuple(results)
    if dialect.expression_names == "text":
        columns = _as_sqlite_renames(columns)
    counts = Counter(filter(None, columns))
    if dialect.renames_repeats:
        columns = tuple(name * (columns.index(name) == at) for at, name in enumerate(columns))
        return Relation(columns, frozenset(counts), is_value=dialect.has_row_values)
    repeated = frozenset(name for name, count in counts.items() if count > 1)
    names = frozenset(counts) - repeated
    return Relation(columns, names, repeated=repeated, is_value=dialect.has_row_values)


def _as_sqlite_renames(names: Iterable[str]) -> tuple[str, ...]:
    columns: list[str] = []
    for position, name in enumerate(names, 1):
        name = f"column{position}" if name in BOOLEANS else name
        stem = re.sub(r":[0-9]*\Z", "", name)
        # After four tries SQLite picks a random number.
        candidates = (name, *(f"{stem}:{count}" for count in range(1, 5)))
        columns.append(next((each for each in candidates if each not in columns), ""))
    return tuple(columns)


@dataclass(frozen=True, eq=False)
class Catalog:
    """Equal by identity, which keeps the environment cheap to hash however large the schema."""

    dialect: Dialect
    tables: Mapping[str, Relation]
    qualified_tables: Mapping[tuple[str, str], Relation]  # by schema and name
    table_functions: Mapping[TableFunction, Relation]
    functions: frozenset[Function]
    collations: frozenset[str]
    types: frozenset[str]
    double_quoted_strings: bool

    @cached_property
    def columns(self) -> frozenset[str]:
        """The columns of all tables."""
        relations = (*self.tables.values(), *self.qualified_tables.values())
        return frozenset().union(*(relation.qualified for relation in relations))

    @cached_property
    def table_names(self) -> frozenset[str]:
        return frozenset(self.tables).union(name for _, name in self.qualified_tables)


@memoised(32)
def catalog_of(database: Database, dialect: Dialect) -> Catalog:
    """One object for all recent databases with this content, so that their masks are shared."""
    key = dialect.tables.key
    qualified: dict[tuple[str, str], Relation] = {}
    tables: dict[str, Relation] = {}
    order = {schema: at for at, schema in enumerate([None, *database.search_path])}
    for table in sorted(database.tables, key=lambda table: order.get(table.schema, len(order))):
        indexes = None if table.indexes is None else frozenset(map(fold, table.indexes))
        relation = _relation(table.columns, dialect)
        rowids = dialect.rowids if table.has_rowid else frozenset()
        relation = relation._replace(rowids=rowids, indexes=indexes)
        if table.schema is not None:
            qualified[key(table.schema), key(table.name)] = relation
        if table.schema in order:
            tables.setdefault(key(table.name), relation)
    table_functions = {
        each: _relation(each.columns, dialect)._replace(
            is_named_by_alias=each.is_named_by_alias, is_value=dialect.has_row_values
        )
        for each in database.table_functions
        if key(each.name) not in tables
    }
    return Catalog(
        dialect,
        tables,
        qualified,
        table_functions,
        _same(database.functions),
        frozenset(map(dialect.columns.key, database.collations or [dialect.collation])),
        frozenset(map(dialect.columns.key, database.types)),
        database.double_quoted_strings,
    )


def _relation(columns: tuple[Column, ...], dialect: Dialect) -> Relation:
    keyed = [(dialect.columns.key(column.name), column) for column in columns]
    return Relation(
        tuple(name for name, column in keyed if not column.is_hidden),
        frozenset(name for name, _ in keyed),
        families=frozenset((name, column.family) for name, column in keyed if column.family),
    )


@memoised(256)
def with_table(catalog: Catalog, name: str, relation: Relation | None) -> Catalog:
    """The catalog in which `name` means this relation, or nothing."""
    if relation is not None:
        return replace(catalog, tables={**catalog.tables, name: relation})
    if name not in catalog.tables:
        return catalog
    return replace(catalog, tables={k: v for k, v in catalog.tables.items() if k != name})


@memoised(16)
def _same(functions: frozenset[Function]) -> frozenset[Function]:
    return functions
