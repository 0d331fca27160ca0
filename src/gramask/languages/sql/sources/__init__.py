"""Turns each kind of source into a `Database`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

import gramask as gm
from gramask._util.redaction import redacted
from gramask._util.text import as_text, plain_line_ends
from gramask.languages.sql.database import Database
from gramask.languages.sql.dialects import DIALECTS
from gramask.languages.sql.sources import declared
from gramask.languages.sql.sources.ddl import definitions, detection
from gramask.languages.sql.sources.live import connections
from gramask.languages.sql.sources.sqlite import isolation, loading

Schema: TypeAlias = str | Mapping[str, Iterable[str]]

_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}

_DDL = re.compile(r"[\n;]|\bcreate\s.*(?:\(|\bas\b)", re.IGNORECASE)
_URL = re.compile(r"\s*([A-Za-z][\w+]+)://([^\r\n]*?)\s*")
_SQLITE_MAGIC, _DUCKDB_MAGIC = re.compile(b"SQLite format 3\0"), re.compile(b"(?s).{8}DUCK..\0\0")
_MAGIC_BYTES = 16


class _Limits(NamedTuple):
    units: int  # of counted work, in about microseconds
    # SQLite does not report the work of expanding a view.
    sqlite_seconds: float
    sqlite_bytes: int


_TRUSTED = _Limits(120_000_000, 120.0, 512 << 20)
_UNTRUSTED = _Limits(1_500_000, 3.0, 256 << 20)


def read(source: Any, dialect: str | None = None) -> Database:
    dialect = _checked(dialect)
    database = _read(source, dialect)
    if dialect not in (None, database.dialect):
        raise gm.UsageError(f"the dialect of this database is {database.dialect}, not {dialect}")
    return database


def read_untrusted(schema: Schema, dialect: str | None = None) -> Database:
    dialect = _checked(dialect)
    if isinstance(schema, str):
        return _from_text(schema, dialect, _UNTRUSTED)
    if not isinstance(schema, Mapping):
        raise gm.GrammarError(
            f"a schema is DDL text or a mapping of tables to columns, not {type(schema).__name__}"
        )
    return declared.from_mapping(schema, dialect or "sqlite", _UNTRUSTED.units)


def _checked(dialect: str | None) -> str | None:
    name = _OTHER_NAMES.get(dialect, dialect) if isinstance(dialect, str) else dialect
    if name is not None and name not in DIALECTS:
        raise gm.UsageError(f"the dialect is one of {', '.join(DIALECTS)}, not {dialect!r}")
    return name


def _read(source: Any, dialect: str | None) -> Database:
    if isinstance(source, str) and (url := _URL.fullmatch(source)):
        return _from_url(url[1].lower(), url[2])
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        return _from_file(os.fspath(source), dialect)
    if isinstance(source, str):
        return _from_text(source, dialect, _TRUSTED)
    if isinstance(source, Mapping):
        return declared.from_mapping(source, dialect or "sqlite", _TRUSTED.units)
    if connections.is_from("sqlalchemy", source) and hasattr(source, "sorted_tables"):
        return declared.from_metadata(source, dialect or "sqlite")
    if connections.is_from("sqlalchemy", source) and hasattr(source, "render_as_string"):
        return _read(source.render_as_string(hide_password=False), dialect)
    database = connections.from_connection(source)
    if database is None:
        raise gm.GrammarError(
            "the source of a SQL grammar is a connection that is not asynchronous, a SQLAlchemy "
            "engine or MetaData, a URL, a path, DDL text or a mapping of tables to columns, "
            f"not {type(source).__name__}"
        )
    return database


def _is_path(text: str) -> bool:
    return bool(text) and (os.path.isfile(text) or _DDL.search(text[:1000]) is None)


def _from_url(scheme: str, rest: str) -> Database:
    backend = scheme.partition("+")[0]
    if backend in ("sqlite", "duckdb") and rest.startswith("/"):
        return _from_file(unquote(rest[1:].partition("?")[0]), backend)
    return connections.from_url(f"{scheme}://{rest}")


def _from_file(name: str, dialect: str | None) -> Database:
    """A database is opened read-only."""
    path, data = _content(name)
    if _SQLITE_MAGIC.match(data):
        return loading.from_file(path)
    if _DUCKDB_MAGIC.match(data):
        return connections.from_duckdb_file(path)
    try:
        text = plain_line_ends(as_text(data, "it"))
    except gm.GrammarError as error:
        message = f"{path} is neither a SQLite or DuckDB database nor DDL: {error}"
        raise error.restated(message) from None
    return _from_text(text, dialect, _TRUSTED)


def is_database(head: bytes) -> bool:
    """Whether a file that begins so is a database."""
    return bool(_SQLITE_MAGIC.match(head) or _DUCKDB_MAGIC.match(head))


def _content(name: str) -> tuple[Path, bytes]:
    """Only the first bytes of a database."""
    try:
        path = Path(name).expanduser()
        with path.open("rb") as file:
            data = file.read(_MAGIC_BYTES)
            return path, data if is_database(data) else data + file.read()
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", str(error))
    # The name may hold a password and the caught error holds the name, so it is not chained.
    if re.match(r"\w[\w+.:-]+:/", name):
        reason = "it is a URL, which must be a string such as postgresql://host/database"
    raise gm.GrammarError(f"cannot read {redacted(name)}: {reason}")


def _from_text(text: str, dialect: str | None, limits: _Limits) -> Database:
    """Without a dialect, what SQLite can read is SQLite's."""
    text = as_text(text, "the DDL")
    if dialect in (None, "sqlite"):
        try:
            database = isolation.from_text(text, limits.sqlite_seconds, limits.sqlite_bytes)
            return database if dialect else _doubted(database, text)
        except gm.GrammarError as error:
            if dialect is not None:
                raise
            fault, dialect = error, detection.dialect_of(text)
        if dialect is None:
            hint = "this was read as SQLite; name its dialect if it is another's"
            raise fault.restated(fault.cause, source=redacted(text), offset=fault.offset, hint=hint)
    assert dialect is not None
    return definitions.read(text, dialect, limits.units)


def _doubted(database: Database, text: str) -> Database:
    """SQLite takes any words for a type, so it reads much that was meant for another database."""
    other = detection.dialect_of(text)
    if other is None:
        return database
    warning = f"this DDL was read as SQLite, but it looks like {other}; name its dialect"
    return database._replace(warnings=(*database.warnings, warning))
