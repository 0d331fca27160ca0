"""Turns each kind of source into a catalog: a file, DDL text or a mapping."""

from __future__ import annotations

import math
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import gramask as gm
from gramask._util.redaction import redacted, redacted_quotes
from gramask.languages.sql.database import Database
from gramask.languages.sql.names import fold
from gramask.languages.sql.sources.sqlite.inspection import inspect
from gramask.languages.sql.sources.sqlite.names import quote
from gramask.languages.sql.sources.sqlite.sandbox import Sandbox

_UNITS_PER_TABLE, _UNITS_PER_COLUMN = 200, 8
_TABLES_PER_DATABASE = 200  # SQLite scans all its tables to create one more

_GAP = re.compile(r"\s+|--[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_PIECE = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]?|--[^\n]*|/\*.*?(?:\*/|\Z)|;""", re.S)
_NONLETTER = re.compile("[^A-Za-z]")
_DEFINING = frozenset({"create", "alter", "drop"})
# What a dump holds beside its definitions. None of it is run.
_SKIPPED = frozenset(
    {"insert", "replace", "update", "delete", "select", "with", "pragma", "analyze", "reindex"}
    | {"begin", "commit", "end", "savepoint", "release", "vacuum"}
)
_OWN_TABLE = "object name reserved for internal use"


def from_connection(connection: sqlite3.Connection) -> Database:
    try:
        return inspect(connection)
    except sqlite3.Error as error:
        raise gm.GrammarError(f"cannot read the database's schema: {error}") from error


def from_file(path: Path) -> Database:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            return inspect(connection)
    except sqlite3.Error as error:
        raise gm.GrammarError(f"cannot read the schema of {path}: {error}") from error


def from_text(text: str, seconds: float) -> Database:
    with closing(Sandbox(seconds)) as sandbox:
        for offset, statement in _statements(text, sandbox):
            verb = _NONLETTER.split(statement, maxsplit=1)[0].lower()
            if verb in _SKIPPED:
                continue
            if verb not in _DEFINING:
                message = "expected a definition, such as CREATE TABLE"
                raise gm.GrammarError(message, source=redacted(text), offset=offset)
            fault = sandbox.define(statement)
            if fault is not None and not fault.startswith(_OWN_TABLE):
                message = redacted_quotes(fault, statement)
                raise gm.GrammarError(message, source=redacted(text), offset=offset)
        return _catalog(sandbox)


def _statements(text: str, sandbox: Sandbox) -> Iterator[tuple[int, str]]:
    """Each statement and its offset. A trigger holds semicolons of its own."""
    start = 0
    for piece in _PIECE.finditer(text + "\n;"):
        sandbox.check_time()
        if piece[0] != ";" and piece.end() <= len(text):
            continue
        while gap := _GAP.match(text, start):
            start = gap.end()
        statement = text[start : piece.end()]
        if piece.end() > len(text) or _is_complete(statement):
            if statement.strip(";"):
                yield start, statement
            start = piece.end()


def _is_complete(statement: str) -> bool:
    try:
        return sqlite3.complete_statement(statement)
    except ValueError:  # a NUL or half a surrogate pair, which is reported if it is run
        return True


def from_mapping(tables: Mapping[str, Iterable[str]], max_units: int) -> Database:
    definitions = _definitions(tables, max_units)
    # An empty mapping gets a database too, for SQLite's functions.
    starts = range(0, len(definitions) or 1, _TABLES_PER_DATABASE)
    parts = [_defined(definitions[at : at + _TABLES_PER_DATABASE]) for at in starts]
    own = (table for part in parts for table in part.tables if not table.is_system)
    return parts[0]._replace(
        tables=(
            # Nothing says that the real table has a rowid.
            *(table._replace(has_rowid=False) for table in own),
            *(table for table in parts[0].tables if table.is_system),
        ),
        warnings=tuple(warning for part in parts for warning in part.warnings),
    )


def listed(tables: Mapping[str, Iterable[str]], units: int) -> Iterator[tuple[str, list[str]]]:
    """Each table of a mapping, with its columns."""
    for table, columns in tables.items():
        if not isinstance(table, str):
            raise gm.GrammarError(f"a table's name must be a string, not {table!r}")
        is_list = isinstance(columns, Iterable) and not isinstance(columns, str)
        names = list(columns) if is_list else []
        if not names or not all(isinstance(column, str) for column in names):
            raise gm.GrammarError(f"the table {table!r} needs a list of column names")
        characters = len(table) + sum(map(len, names))
        units -= _UNITS_PER_TABLE + _UNITS_PER_COLUMN * len(names) + characters // 8
        if units < 0:
            raise gm.LimitError("this schema has too many tables and columns to read; shrink it")
        yield table, names


def _definitions(tables: Mapping[str, Iterable[str]], units: int) -> list[tuple[str, str]]:
    """Each table's name, and the statement that creates it."""
    found: dict[str, tuple[str, str]] = {}
    for table, columns in listed(tables, units):
        if fold(table) in found:
            raise gm.GrammarError(f"the table {table!r}: table {quote(table)} already exists")
        found[fold(table)] = (
            table,
            f"CREATE TABLE {quote(table)} ({', '.join(map(quote, columns))})",
        )
    return list(found.values())


def _defined(definitions: list[tuple[str, str]]) -> Database:
    with closing(Sandbox(math.inf)) as sandbox:
        for table, statement in definitions:
            fault = sandbox.define(statement)
            if fault is not None:
                raise gm.GrammarError(f"the table {table!r}: {fault}")
        return _catalog(sandbox)


def _catalog(sandbox: Sandbox) -> Database:
    try:
        return from_connection(sandbox.connection)
    finally:
        sandbox.check_time()
