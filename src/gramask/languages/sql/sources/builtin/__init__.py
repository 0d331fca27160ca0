"""What a dialect offers where no database is at hand, from the JSON files beside this one.

A file groups the names of functions under their signature: the kind, the fewest and the most
arguments, and then each argument's refused families, or `-`. `python -m tests.databases.builtin`
writes the files of PostgreSQL and DuckDB. MySQL's is kept by hand, as its catalogue has no
functions, and has one more group each for MySQL and MariaDB, with what not all servers have.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from gramask.languages.sql.database import Column, Database, Function, Table, TableFunction


@cache
def _data(dialect: str) -> Any:
    return json.loads(files(__package__).joinpath(f"{dialect}.json").read_bytes())


@cache
def functions(dialect: str, group: str = "functions") -> frozenset[Function]:
    found = []
    for signature, names in _data(dialect)[group].items():
        kind, least, most, *arguments = signature.split()
        refused = tuple(frozenset(families.split(",")) - {"-"} for families in arguments)
        found += [Function(name, kind, int(least), int(most), refused) for name in names.split()]
    return frozenset(found)


@cache
def empty_database(dialect: str, is_mariadb: bool = False) -> Database:
    """With the catalogue's own tables alone."""
    data, own = _data(dialect), functions(dialect)
    spellings: list[tuple[Callable[[str], str], Callable[[str], str]]] = [(str, str)]
    if dialect == "mysql":
        # These names ignore case, even where those of other tables do not.
        spellings += [(str, str.upper), (str.upper, str.upper)]
        own |= functions(dialect, "mariadb" if is_mariadb else "mysql")
    return Database(
        dialect,
        tuple(
            Table(spell_table(name), _columns(columns), spell_schema(schema), is_system=True)
            for spell_schema, spell_table in spellings
            for schema, tables in data["tables"].items()
            for name, columns in tables.items()
        ),
        tuple(data["search_path"]),
        own,
        tuple(
            TableFunction(name, _columns(columns), *rest)
            for name, (columns, *rest) in data["table_functions"].items()
        ),
        frozenset(data["collations"].split()),
        double_quoted_strings=dialect == "mysql",
        # What these allow works on every server.
        case_sensitive_tables=dialect == "mysql",
        needs_subquery_alias=dialect == "postgres",
    )


def _columns(names: str) -> tuple[Column, ...]:
    return tuple(map(Column, names.split()))
