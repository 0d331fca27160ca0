"""SQL's SELECT, in which only the tables, columns and functions that exist can be written."""

from __future__ import annotations

import os
import sqlite3
from dataclasses import replace
from functools import partial

import gramask as gm
from gramask import scope
from gramask.languages.sql import sources, syntax, wiring
from gramask.languages.sql.catalog import Catalog, catalog_of
from gramask.languages.sql.database import Database
from gramask.languages.sql.dialects import dialect_of
from gramask.languages.sql.instructions import describe
from gramask.languages.sql.sources import Schema
from gramask.languages.sql.state import Select

__all__ = ["from_schema", "grammar"]


def grammar(
    source: sqlite3.Connection | os.PathLike[str] | Schema,
    *,
    open_names: bool = False,
    any_spelling: bool = False,
) -> gm.Grammar:
    """One query over a connection, a file, DDL text, or a mapping of tables to their columns.

    A file is a database, which is opened read-only, or holds DDL. A string is a path unless it
    looks like DDL, so give text that you do not trust to `from_schema`. With `open_names`, any
    identifier is a name. With `any_spelling`, keywords may mix their case, and new names are free.
    """
    return _grammar(sources.read(source), open_names, any_spelling)


def from_schema(
    schema: Schema, *, open_names: bool = False, any_spelling: bool = False
) -> gm.Grammar:
    """`grammar` for DDL text or a mapping that is not trusted.

    It opens no file, runs definitions alone, and raises `LimitError` rather than take long.
    """
    return _grammar(sources.read_untrusted(schema), open_names, any_spelling)


def _grammar(database: Database, open_names: bool, any_spelling: bool) -> gm.Grammar:
    if all(table.is_system for table in database.tables):
        reasons = "".join(f"; {warning}" for warning in database.warnings)
        raise gm.GrammarError(f"the schema has no table or view to query{reasons}")
    dialect = dialect_of(database, bool(any_spelling))
    made = syntax.open_grammar(dialect) if open_names else _seeded(catalog_of(database, dialect))
    return replace(made, warnings=database.warnings, describer=partial(describe, database, dialect))


@scope.memoised(32)
def _seeded(catalog: Catalog) -> gm.Grammar:
    return scope.seeded(wiring.statement(catalog.dialect), Select(catalog))
