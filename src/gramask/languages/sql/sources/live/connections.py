"""Finds the reader for a connection, a SQLAlchemy engine, a URL or a DuckDB file.

A driver is known by its module's name, so that none is imported for another's sake.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import gramask as gm
from gramask._util.optional import require
from gramask._util.redaction import redacted, redacted_quotes
from gramask.languages.sql.database import Database
from gramask.languages.sql.sources.live import duckdb, mysql, postgres
from gramask.languages.sql.sources.sqlite import loading

_READERS: dict[str, Callable[[Any], Database]] = {
    "sqlite3": loading.from_connection,
    **dict.fromkeys(("duckdb", "_duckdb", "duckdb_engine"), duckdb.inspect),
    **dict.fromkeys(("psycopg", "psycopg2", "pg8000"), postgres.inspect),
    **dict.fromkeys(("pymysql", "MySQLdb", "mysql"), mysql.inspect),
}
# SQLAlchemy's name for each scheme that names no driver.
_DRIVERS = {
    **dict.fromkeys(("postgres", "postgresql"), "postgresql+psycopg"),
    **dict.fromkeys(("mysql", "mariadb"), "mysql+pymysql"),
}


def is_from(package: str, value: object) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def from_connection(connection: Any) -> Database | None:
    """None for what is no connection that can be read, such as a cursor or an asynchronous one."""
    if type(connection).__name__.startswith("Async"):
        return None
    if is_from("sqlalchemy", connection):
        return _from_sqlalchemy(connection)
    for package, read in _READERS.items():
        if is_from(package, connection) and hasattr(connection, "cursor"):
            return _guarded("the database's schema", "", read, connection)
    return None


def _from_sqlalchemy(source: Any) -> Database | None:
    import sqlalchemy

    if isinstance(source, sqlalchemy.Engine):
        url = source.url.render_as_string(hide_password=False)
        return _guarded(redacted(url), url, _from_engine, source)
    if isinstance(source, sqlalchemy.Connection):
        if source.closed:
            raise gm.GrammarError("cannot read the database's schema: the connection is closed")
        return from_connection(source.connection.dbapi_connection)
    # What `Engine.raw_connection` gives.
    return from_connection(getattr(source, "dbapi_connection", None))


def _from_engine(engine: Any) -> Database:
    import sqlalchemy

    if isinstance(engine.pool, sqlalchemy.StaticPool):
        # All its users share one connection, and giving that back would roll back their work.
        database = from_connection(engine.pool.connection.dbapi_connection)
    else:
        with closing(engine.raw_connection()) as connection:
            database = from_connection(connection.dbapi_connection)
    if database is None:
        raise gm.GrammarError(f"cannot read a database through {engine.name}+{engine.driver}")
    return database


def from_url(url: str) -> Database:
    """Of a server."""
    scheme, _, rest = url.partition("://")
    backend, _, driver = scheme.partition("+")
    if backend not in _DRIVERS:
        reason = "a URL must begin with postgresql://, mysql://, sqlite:/// or duckdb:///"
        raise gm.GrammarError(f"cannot read {redacted(url)}: {reason}")
    if re.search("@.*@|/.*:.*@", rest.partition("?")[0]):  # part of a password would be the host
        raise gm.GrammarError(f"cannot read {redacted(url)}: write @ as %40 in a password")
    sqlalchemy = require("sqlalchemy", "a database URL", "gramask[sql]")
    name = f"{_DRIVERS[backend].partition('+')[0]}+{driver}" if driver else _DRIVERS[backend]
    if not driver:
        module = name.partition("+")[2]
        require(module, f"a {backend} URL", "psycopg[binary]" if module == "psycopg" else module)

    def read(address: str) -> Database:
        return _from_engine(sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool))

    return _guarded(redacted(url), url, read, f"{name}://{rest}")


def from_duckdb_file(path: Path) -> Database:
    module = require("duckdb", "a DuckDB file", "duckdb")

    def read(name: str) -> Database:
        with closing(module.connect(name, read_only=True)) as connection:
            return duckdb.inspect(connection)

    return _guarded(f"the schema of {path}", "", read, str(path.absolute()))


def _guarded(what: str, url: str, read: Callable[[Any], Database], source: Any) -> Database:
    try:
        return read(source)
    except gm.GramaskError:
        raise
    except Exception as error:  # each driver has its own classes
        if not url:
            raise gm.GrammarError(f"cannot read {what}: {error}") from error
        reason = redacted_quotes(str(error), url)
    # The caught error and its frames may hold the password, so it is not chained.
    raise gm.GrammarError(f"cannot read {what}: {reason}")
