"""Reads a catalog from a SQLite connection. It changes nothing and runs no view."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from gramask.languages.sql.database import (
    MAX_ARGUMENTS,
    Column,
    Database,
    ForeignKey,
    Function,
    Table,
    TableFunction,
)
from gramask.languages.sql.names import fold
from gramask.languages.sql.sources.sqlite.names import quote

_WINDOW_ONLY = frozenset(
    {"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead"}
    | {"first_value", "last_value", "nth_value"}
)
# These load code, pass pointers, write, or say nothing about the data.
_WITHHELD = frozenset(
    {"load_extension", "fts3_tokenizer", "fts5", "optimize"}
    | {"last_insert_rowid", "changes", "total_changes", "likely", "unlikely", "likelihood"}
    | {"subtype", "fts5_source_id", "fts5_locale", "rtreecheck", "rtreedepth", "rtreenode"}
    | {"current_date", "current_time", "current_timestamp"}  # keywords, which take no brackets
)
_MIN_ARGUMENTS = {"coalesce": 2, "max": 2, "min": 2, "concat": 1, "concat_ws": 2, "iif": 2, "if": 2}
# With the fewest and the most arguments. Not every build of SQLite has them all.
_TABLE_FUNCTIONS = {
    **dict.fromkeys(("json_each", "json_tree", "jsonb_each", "jsonb_tree"), (1, 2)),
    **dict.fromkeys(("pragma_table_info", "pragma_table_xinfo", "pragma_foreign_key_list"), (1, 2)),
    **dict.fromkeys(("pragma_index_list", "pragma_index_info"), (1, 2)),
    "generate_series": (1, 3),
}
_CATALOGUES = ("sqlite_master", "sqlite_schema")


def inspect(connection: sqlite3.Connection) -> Database:
    """A table or view that SQLite itself cannot query is left out, with a warning."""
    tables, warnings = [], []
    schemas = [name for _, name, _ in _rows(connection, "PRAGMA database_list")]
    schemas.sort(key=lambda name: name != "temp")  # the order of SQLite's search
    for schema in schemas:
        listing = f"SELECT name, type FROM {quote(schema)}.sqlite_master"
        for name, kind in _rows(connection, listing):
            if kind not in ("table", "view") or fold(name).startswith("sqlite_"):
                continue
            try:
                tables.append(_table(connection, schema, name, kind))
            except sqlite3.DatabaseError as error:
                if str(error) == "interrupted":
                    raise
                warnings.append(f"the {kind} {name!r} is left out: {error}")
    by_name = {(table.schema, fold(table.name)): table for table in tables}
    tables = [
        table._replace(foreign_keys=tuple(_foreign_keys(connection, table, by_name)))
        for table in tables
    ]
    columns = _columns(connection, "main", "sqlite_master")
    tables += [Table(name, columns, "main", is_system=True) for name in _CATALOGUES]
    taken = {fold(table.name) for table in tables}
    table_functions = tuple(
        TableFunction(name, _columns(connection, "main", name), *counts)
        for name, counts in _TABLE_FUNCTIONS.items()
        if name not in taken and _prepares(connection, f"SELECT 1 FROM {name}('[]')")
    )
    collations = [name for _, name in _rows(connection, "PRAGMA collation_list")]
    comparison = "SELECT 'a' < 'b' COLLATE {}"
    return Database(
        "sqlite",
        tuple(tables),
        tuple(schemas),
        frozenset(_functions(connection)),
        table_functions,
        frozenset(c for c in collations if _prepares(connection, comparison.format(quote(c)))),
        double_quoted_strings=_prepares(connection, 'SELECT 1 = "text"'),
        warnings=tuple(warnings),
    )


def _rows(connection: sqlite3.Connection, statement: str) -> list[Any]:
    with closing(connection.cursor()) as cursor:
        cursor.row_factory = None
        rows = cursor.execute(statement).fetchall()
    # The connection may have a text_factory.
    return [[v.decode() if isinstance(v, bytes | bytearray) else v for v in row] for row in rows]


def _prepare(connection: sqlite3.Connection, query: str) -> None:
    connection.execute(f"EXPLAIN {query}").close()


def _prepares(connection: sqlite3.Connection, query: str) -> bool:
    try:
        _prepare(connection, query)
    except sqlite3.OperationalError as error:
        if str(error) == "interrupted":
            raise
        return False
    return True


def _columns(connection: sqlite3.Connection, schema: str, name: str) -> tuple[Column, ...]:
    rows = _rows(connection, f"PRAGMA {quote(schema)}.table_xinfo({quote(name)})")
    return tuple(Column(row[1], row[2], is_hidden=row[6] == 1) for row in rows)


def _table(connection: sqlite3.Connection, schema: str, name: str, kind: str) -> Table:
    qualified = f"{quote(schema)}.{quote(name)}"
    # DISTINCT needs each column's collation.
    _prepare(connection, f"SELECT DISTINCT * FROM {qualified}")
    table = Table(name, _columns(connection, schema, name), schema)
    if kind == "view":
        return table
    indexes = _rows(connection, f"PRAGMA {quote(schema)}.index_list({quote(name)})")
    columns = _rows(connection, f"PRAGMA {quote(schema)}.table_info({quote(name)})")
    return table._replace(
        primary_key=tuple(row[1] for row in sorted(columns, key=lambda row: row[5]) if row[5]),
        has_rowid=_prepares(connection, f"SELECT rowid, oid, _rowid_ FROM {qualified}"),
        indexes=tuple(i for _, i, _, origin, part in indexes if origin == "c" and not part),
    )


def _foreign_keys(
    connection: sqlite3.Connection, table: Table, tables: dict[tuple[str | None, str], Table]
) -> Iterator[ForeignKey]:
    """SQLite lists them last first and as they were written, even if they refer to nothing."""
    listing = f"PRAGMA {quote(table.schema or 'main')}.foreign_key_list({quote(table.name)})"
    rows = sorted(_rows(connection, listing), key=lambda row: (-row[0], row[1]))
    for (_, name), group in groupby(rows, lambda row: (row[0], row[2])):
        own, written = zip(*(row[3:5] for row in group), strict=True)
        if target := tables.get((table.schema, fold(name))):
            names = {fold(column.name): column.name for column in target.columns}
            other = tuple(names.get(fold(each), "") for each in written if each)
            other = other or target.primary_key
            if all(other) and len(other) == len(own):
                yield ForeignKey(own, target.schema, target.name, other)


def _functions(connection: sqlite3.Connection) -> Iterator[Function]:
    for name, builtin, kind, _, arity, _ in _rows(connection, "PRAGMA function_list"):
        name = fold(name)
        if name in _WITHHELD or not name.isidentifier() or (builtin and name.startswith("sqlite_")):
            continue
        min_arguments = _MIN_ARGUMENTS.get(name, 0) if builtin else 0
        counts = (arity, arity) if arity >= 0 else (min_arguments, MAX_ARGUMENTS)
        if kind == "s":
            yield Function(name, "scalar", *counts)
        elif builtin and name in _WINDOW_ONLY:
            yield Function(name, "window", *counts)
        else:
            yield Function(name, "aggregate" if kind == "w" else "group", *counts)
