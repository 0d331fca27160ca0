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
from gramask._util.text import as_text
from gramask.languages.sql.database import Database
from gramask.languages.sql.sources.sqlite.inspection import inspect
from gramask.languages.sql.sources.sqlite.names import fold, quote
from gramask.languages.sql.sources.sqlite.sandbox import Sandbox

# Processor time to read one text. SQLite does not report the work of expanding a view.
TRUSTED_SECONDS, UNTRUSTED_SECONDS = 120.0, 3.0
# The work of reading a mapping follows from its size, so it is counted, in about microseconds.
TRUSTED_UNITS, UNTRUSTED_UNITS = 120_000_000, 1_500_000
_UNITS_PER_TABLE, _UNITS_PER_COLUMN = 200, 8
_TABLES_PER_DATABASE = 200  # SQLite scans all its tables to create one more
_MAGIC = b"SQLite format 3\x00"

_GAP = re.compile(r"\s+|--[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_PIECE = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]?|--[^\n]*|/\*.*?(?:\*/|\Z)|;""", re.S)
_URL = re.compile(r"\w[\w+.:-]+:/")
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


def from_file(name: str) -> Database | str:
    """The catalog of a database, which is opened read-only, or the text of a file of DDL."""
    path, data = _read(name)
    if data != _MAGIC:
        try:
            return as_text(data, "it")
        except gm.GrammarError as error:
            message = f"{path} is neither a SQLite database nor DDL: {error}"
            raise error.restated(message) from None
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            return inspect(connection)
    except sqlite3.Error as error:
        raise gm.GrammarError(f"cannot read the schema of {path}: {error}") from error


def _read(name: str) -> tuple[Path, bytes]:
    """Only the first bytes of a database."""
    try:
        path = Path(name).expanduser()
        with path.open("rb") as file:
            data = file.read(len(_MAGIC))
            return path, data if data == _MAGIC else data + file.read()
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", str(error))
    # The name may hold a password and the caught error holds the name, so it is not chained.
    if _URL.match(name):
        reason = "it is a URL; pass a sqlite3 connection, the path of a SQLite file, or DDL"
    raise gm.GrammarError(f"cannot read {redacted(name)}: {reason}")


def from_text(text: str, seconds: float) -> Database:
    text = as_text(text, "the DDL")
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
    return parts[0]._replace(
        tables=tuple(table for part in parts for table in part.tables),
        warnings=tuple(warning for part in parts for warning in part.warnings),
    )


def _definitions(tables: Mapping[str, Iterable[str]], units: int) -> list[tuple[str, str]]:
    """Each table's name, and the statement that creates it."""
    found: dict[str, tuple[str, str]] = {}
    for table, columns in tables.items():
        if not isinstance(table, str):
            raise gm.GrammarError(f"a table's name must be a string, not {table!r}")
        is_list = isinstance(columns, Iterable) and not isinstance(columns, str)
        listed = list(columns) if is_list else []
        if not listed or not all(isinstance(column, str) for column in listed):
            raise gm.GrammarError(f"the table {table!r} needs a list of column names")
        characters = len(table) + sum(map(len, listed))
        units -= _UNITS_PER_TABLE + _UNITS_PER_COLUMN * len(listed) + characters // 8
        if units < 0:
            raise gm.LimitError("this schema has too many tables and columns to read; shrink it")
        if fold(table) in found:
            raise gm.GrammarError(f"the table {table!r}: table {quote(table)} already exists")
        # Nothing says that the real table has a rowid.
        body = f"{', '.join(map(quote, listed))}, PRIMARY KEY ({quote(listed[0])})"
        found[fold(table)] = table, f"CREATE TABLE {quote(table)} ({body}) WITHOUT ROWID"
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
