"""An empty database in memory that takes definitions. It runs no query, so it holds no rows."""

from __future__ import annotations

import re
import sqlite3
import sys
import time
from itertools import islice

import gramask as gm
from gramask.languages.sql.names import fold
from gramask.languages.sql.sources.sqlite.names import quote

MAX_CHARACTERS = 1_000_000  # in one definition
_MAX_VALUE_BYTES = 16 * MAX_CHARACTERS  # SQLite stores each definition as a value
_MODULES = frozenset({"fts3", "fts4", "fts5", "rtree", "rtree_i32"})
_MODULE_PRAGMAS = frozenset({"page_size", "data_version"})  # which those read for themselves
_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|((?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\]?"""
    r"|[\w$\x80-\U0010ffff]+|\S)",
    re.S,
)
_MAX_HEAD_TOKENS = 10  # tokens in CREATE TEMP TABLE IF NOT EXISTS schema.name AS
_QUERY_VIEW = quote("the query of CREATE TABLE")


def too_slow(seconds: float) -> gm.LimitError:
    return gm.LimitError(f"this schema takes more than {seconds:g} s to read; shrink it")


class Sandbox:
    """The definitions may come from someone who is not trusted."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.thread_time() + seconds
        self._defining = False
        self._refusal: str | None = None
        self.connection = sqlite3.connect(":memory:", isolation_level=None)
        self.connection.execute("PRAGMA temp_store = MEMORY")
        self.connection.set_authorizer(self._authorise)
        self.connection.set_progress_handler(self._is_late, 1000)
        if sys.version_info >= (3, 11):
            # A virtual table keeps a few rows of its own, on which an index may compute anything.
            self.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)

    def close(self) -> None:
        self.connection.close()

    def define(self, statement: str) -> str | None:
        """Takes one statement, and says what is wrong with it."""
        self.check_time()
        if len(statement) > MAX_CHARACTERS:
            return f"this definition is longer than {MAX_CHARACTERS:,} characters"
        keyword = _as_of_table(statement)
        if keyword is None:
            return self._run(statement)
        fault = self._run(f"EXPLAIN {statement}")
        # Under IF NOT EXISTS, a query with no columns may be no fault.
        if fault is not None or not (columns := self._columns(statement[keyword.end() :])):
            return fault
        return self._run(f"{statement[: keyword.start()]}({', '.join(map(quote, columns))})")

    def check_time(self) -> None:
        if self._is_late():
            raise too_slow(self._seconds)

    def _columns(self, query: str) -> list[str]:
        """A view names its columns as a table would, without running the query."""
        if self._run(f"CREATE TEMP VIEW {_QUERY_VIEW} AS {query}") is not None:
            return []
        try:
            rows = self.connection.execute(f"PRAGMA temp.table_info({_QUERY_VIEW})")
            return [row[1] for row in rows]
        except sqlite3.Error:
            return []
        finally:
            self._run(f"DROP VIEW temp.{_QUERY_VIEW}")

    def _run(self, statement: str) -> str | None:
        self._defining, self._refusal = True, None
        try:
            self.connection.execute(statement).close()
        except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
            self.check_time()
            return self._refusal or str(error)
        finally:
            self._defining = False
        return None

    def _is_late(self) -> bool:
        return time.thread_time() > self._deadline

    def _authorise(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH):
            self._refusal = "a schema cannot attach a database"
        elif action == sqlite3.SQLITE_CREATE_VTABLE and (second or "").lower() not in _MODULES:
            self._refusal = f"a virtual table must use one of {', '.join(sorted(_MODULES))}"
        elif action == sqlite3.SQLITE_PRAGMA and self._defining and first not in _MODULE_PRAGMAS:
            self._refusal = "a schema cannot run a PRAGMA"
        elif not self._is_late():
            return sqlite3.SQLITE_OK
        return sqlite3.SQLITE_DENY


def _as_of_table(statement: str) -> re.Match[str] | None:
    """The AS of `CREATE TABLE name AS query`. Both TABLE and AS are reserved words."""
    words: list[str] = []
    tokens = (token for token in _TOKEN.finditer(statement) if token[1])
    for token in islice(tokens, _MAX_HEAD_TOKENS):
        words.append(fold(token[1]))
        if words[-1] in ("as", "("):
            is_table = words[0] == "create" and "table" in words[1:3]
            return token if is_table and words[-1] == "as" else None
    return None
