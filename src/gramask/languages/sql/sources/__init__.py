"""Turns each kind of source into a `Database`."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import gramask as gm
from gramask.languages.sql.database import Database
from gramask.languages.sql.sources.live import duckdb, postgres
from gramask.languages.sql.sources.sqlite import isolation, loading

Schema: TypeAlias = str | Mapping[str, Iterable[str]]

_DDL = re.compile(r"[\n;]|\bcreate\s.*(?:\(|\bas\b)", re.IGNORECASE)


def read(source: sqlite3.Connection | os.PathLike[str] | Schema) -> Database:
    if isinstance(source, sqlite3.Connection):
        return loading.from_connection(source)
    modules = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if modules & {"duckdb", "_duckdb"}:
        return duckdb.inspect(source)
    if modules & {"psycopg", "psycopg2", "pg8000"}:
        return postgres.inspect(source)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        content = loading.from_file(os.fspath(source))
        if not isinstance(content, str):
            return content
        source = content
    if isinstance(source, str):
        limits = loading.TRUSTED_SECONDS, isolation.TRUSTED_BYTES
        return isolation.from_text(source, *limits)
    if isinstance(source, Mapping):
        return loading.from_mapping(source, loading.TRUSTED_UNITS)
    raise gm.GrammarError(
        "the source of a SQL grammar is a sqlite3 connection, a path, DDL text or a mapping of "
        f"tables to columns, not {type(source).__name__}"
    )


def read_untrusted(schema: Schema) -> Database:
    if isinstance(schema, str):
        limits = loading.UNTRUSTED_SECONDS, isolation.UNTRUSTED_BYTES
        return isolation.from_text(schema, *limits)
    if not isinstance(schema, Mapping):
        raise gm.GrammarError(
            f"a schema is DDL text or a mapping of tables to columns, not {type(schema).__name__}"
        )
    return loading.from_mapping(schema, loading.UNTRUSTED_UNITS)


def _is_path(text: str) -> bool:
    return bool(text) and (os.path.isfile(text) or _DDL.search(text[:1000]) is None)
