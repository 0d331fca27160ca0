"""The dialects. Each has its extra rules in a file beside its module."""

from __future__ import annotations

from dataclasses import replace

from gramask._util.compile_budget import built_once
from gramask.languages.sql.database import Database
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.dialects.duckdb import DUCKDB
from gramask.languages.sql.dialects.mysql import MYSQL
from gramask.languages.sql.dialects.postgres import POSTGRES
from gramask.languages.sql.dialects.sqlite import SQLITE

DIALECTS = {"sqlite": SQLITE, "postgres": POSTGRES, "duckdb": DUCKDB, "mysql": MYSQL}


def dialect_of(database: Database, any_spelling: bool) -> Dialect:
    """With the settings of this database."""
    return _variant(
        database.dialect,
        any_spelling,
        database.case_sensitive_tables,
        database.needs_subquery_alias,
    )


@built_once
def _variant(name: str, any_spelling: bool, is_case_sensitive: bool, needs_alias: bool) -> Dialect:
    dialect = DIALECTS[name]
    exact = replace(dialect.tables, folds_bare=False, folds_quoted=False)
    return replace(
        dialect,
        any_spelling=any_spelling,
        tables=exact if is_case_sensitive else dialect.tables,
        needs_subquery_alias=dialect.needs_subquery_alias or needs_alias,
    )
