"""SQLite's SELECT, in which only the tables, columns and functions that exist can be written."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import gramask as gm
from gramask import scope
from gramask.languages.sql import isolation, loading, names, syntax, wiring
from gramask.languages.sql.catalog import Catalog, shared
from gramask.languages.sql.state import Select

__all__ = ["from_schema", "grammar"]

Schema: TypeAlias = str | Mapping[str, Iterable[str]]

_DDL = re.compile(r"[\n;]|\bcreate\s.*(?:\(|\bas\b)", re.IGNORECASE)


def grammar(
    source: sqlite3.Connection | os.PathLike[str] | Schema, *, open_names: bool = False
) -> gm.Grammar:
    """One query over a connection, a file, DDL text, or a mapping of tables to their columns.

    A file is a database, which is opened read-only, or holds DDL. A string is a path unless it
    looks like DDL, so give text that you do not trust to `from_schema`. With `open_names`, any
    identifier is a name.
    """
    if isinstance(source, sqlite3.Connection):
        return _grammar(loading.from_connection(source), open_names)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        content = loading.from_file(os.fspath(source))
        if not isinstance(content, str):
            return _grammar(content, open_names)
        source = content
    if isinstance(source, str):
        limits = loading.TRUSTED_SECONDS, isolation.TRUSTED_BYTES
        return _grammar(isolation.from_text(source, *limits), open_names)
    if isinstance(source, Mapping):
        return _grammar(loading.from_mapping(source, loading.TRUSTED_UNITS), open_names)
    raise gm.GrammarError(
        "the source of a SQL grammar is a sqlite3 connection, a path, DDL text or a mapping of "
        f"tables to columns, not {type(source).__name__}"
    )


def from_schema(schema: Schema, *, open_names: bool = False) -> gm.Grammar:
    """`grammar` for DDL text or a mapping that is not trusted.

    It opens no file, runs definitions alone, and raises `LimitError` rather than take long.
    """
    if isinstance(schema, str):
        limits = loading.UNTRUSTED_SECONDS, isolation.UNTRUSTED_BYTES
        return _grammar(isolation.from_text(schema, *limits), open_names)
    if not isinstance(schema, Mapping):
        raise gm.GrammarError(
            f"a schema is DDL text or a mapping of tables to columns, not {type(schema).__name__}"
        )
    return _grammar(loading.from_mapping(schema, loading.UNTRUSTED_UNITS), open_names)


def _is_path(text: str) -> bool:
    return bool(text) and (os.path.isfile(text) or _DDL.search(text[:1000]) is None)


def _grammar(loaded: loading.Loaded, open_names: bool) -> gm.Grammar:
    catalog, warnings = loaded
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
