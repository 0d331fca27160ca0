"""Reads DDL that holds queries in a process of its own.

SQLite writes out views and CTEs before it calls any handler, and a few lines can double at each of
fifty levels. Only a process can be stopped there, and be given a limit on memory of its own.
"""

from __future__ import annotations

import pickle
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import gramask as gm
from gramask.languages.sql.database import Database
from gramask.languages.sql.sources.sqlite import loading
from gramask.languages.sql.sources.sqlite.sandbox import too_slow

_START_SECONDS = 7.0  # for the interpreter, on a busy machine
# A view, or a table that is filled by a query, has AS and one of these words.
_AS, _QUERY = re.compile(r"(?i)\bas\b"), re.compile("(?i)select|values")
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"


def from_text(text: str, seconds: float, max_bytes: int) -> Database:
    if not (_AS.search(text) and _QUERY.search(text)):
        return loading.from_text(text, seconds)
    try:
        child = subprocess.run(
            [sys.executable, "-c", _CHILD, *sys.path],
            input=pickle.dumps((text, seconds, max_bytes)),
            capture_output=True,
            timeout=seconds + _START_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise too_slow(seconds) from None
    except (subprocess.CalledProcessError, OSError) as error:
        raise gm.LimitError("the process that reads a schema's views failed") from error
    answer: Database | gm.GramaskError = pickle.loads(child.stdout)
    if isinstance(answer, gm.GramaskError):
        raise answer
    return answer


def _serve() -> None:
    text, seconds, max_bytes = pickle.load(sys.stdin.buffer)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA hard_heap_limit = {max_bytes}")  # for the whole process
    answer: Database | gm.GramaskError
    try:
        answer = loading.from_text(text, seconds)
    except gm.GramaskError as error:
        answer = error
    except MemoryError:
        answer = gm.LimitError(f"this schema takes more than {max_bytes >> 20} MiB to read")
    pickle.dump(answer, sys.stdout.buffer)
