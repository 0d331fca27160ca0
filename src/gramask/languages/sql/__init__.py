"""SQL's SELECT, in which only the tables, columns and functions that exist can be written."""

from __future__ import annotations

from dataclasses import replace

import gramask as gm
from gramask import scope
from gramask.languages.sql import completions, sources, syntax, wiring
from gramask.languages.sql.catalog import Catalog, catalog_of
from gramask.languages.sql.database import Database
from gramask.languages.sql.dialects import dialect_of
from gramask.languages.sql.instructions import describe
from gramask.languages.sql.sources import Schema
from gramask.languages.sql.state import Select

__all__ = ["from_schema", "grammar"]


def grammar(
    source: object,
    *,
    dialect: str | None = None,
    open_names: bool = False,
    any_spelling: bool = False,
) -> gm.Grammar:
    """One query over a database, a file, DDL text, `MetaData`, or a mapping of tables to columns.

    A database is a connection, a SQLAlchemy engine, a URL or a file, and is only read. A string is
    a URL or a path unless it looks like DDL, so give text that you do not trust to `from_schema`.
    `dialect` is "sqlite", "postgres", "duckdb" or "mysql", for a source that does not tell.

    With `open_names`, any identifier is a name. With `any_spelling`, keywords may mix their case,
    and new names are free.
    """
    return _grammar(sources.read(source, dialect), open_names, any_spelling)


def from_schema(
    schema: Schema,
    *,
    dialect: str | None = None,
    open_names: bool = False,
    any_spelling: bool = False,
) -> gm.Grammar:
    """`grammar` for DDL text or a mapping that is not trusted.

    It opens no file and no URL, runs no query, and raises `LimitError` rather than take long.
    """
    return _grammar(sources.read_untrusted(schema, dialect), open_names, any_spelling)


def _grammar(database: Database, open_names: bool, any_spelling: bool) -> gm.Grammar:
    if all(table.is_system for table in database.tables):
        reasons = "".join(f"; {warning}" for warning in database.warnings)
        raise gm.GrammarError(f"the schema has no table or view to query{reasons}")
    dialect = dialect_of(database, bool(any_spelling))
    made = syntax.open_grammar(dialect) if open_names else _seeded(catalog_of(database, dialect))
    return replace(made, warnings=database.warnings, describer=describe(database, dialect))


@scope.memoised(32)
def _seeded(catalog: Catalog) -> gm.Grammar:
    return scope.seeded(
        wiring.statement(catalog.dialect), Select(catalog), reserve=completions.reserve
    )
