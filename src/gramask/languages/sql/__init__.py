"""SQLite's SELECT, in which only the tables, columns and functions that exist can be written."""

from __future__ import annotations

import os
import sqlite3
from dataclasses import replace
from functools import partial

import gramask as gm
from gramask import scope
from gramask.languages.sql import names, sources, syntax, wiring
from gramask.languages.sql.catalog import Catalog, catalog_of, shared
from gramask.languages.sql.database import Database
from gramask.languages.sql.sources import Schema
from gramask.languages.sql.state import Select

__all__ = ["from_schema", "grammar"]


def grammar(
    source: sqlite3.Connection | os.PathLike[str] | Schema, *, open_names: bool = False
) -> gm.Grammar:
    """One query over a connection, a file, DDL text, or a mapping of tables to their columns.

    A file is a database, which is opened read-only, or holds DDL. A string is a path unless it
    looks like DDL, so give text that you do not trust to `from_schema`. With `open_names`, any
    identifier is a name.
    """
    return _grammar(sources.read(source), open_names)


def from_schema(schema: Schema, *, open_names: bool = False) -> gm.Grammar:
    """`grammar` for DDL text or a mapping that is not trusted.

    It opens no file, runs definitions alone, and raises `LimitError` rather than take long.
    """
    return _grammar(sources.read_untrusted(schema), open_names)


def _grammar(database: Database, open_names: bool) -> gm.Grammar:
    catalog, warnings = catalog_of(database), database.warnings
    if not catalog.tables:
        reasons = "".join(f"; {warning}" for warning in warnings)
        raise gm.GrammarError(f"the schema has no table or view to query{reasons}")
    made = syntax.open_grammar() if open_names else _seeded(shared(catalog))
    return replace(made, warnings=tuple(warnings), describer=partial(_described, catalog))


def _described(catalog: Catalog) -> str:
    lines = [
        f"{names.written(name)}({', '.join(map(names.written, relation.columns))})"
        for name, relation in catalog.tables.items()
    ]
    return "\n".join(["Answer with one SQLite query over these tables:", *lines])


@scope.memoised(32)
def _seeded(catalog: Catalog) -> gm.Grammar:
    return scope.seeded(wiring.statement(), Select(catalog))
