"""Writes the built-in names of PostgreSQL and DuckDB: `python -m tests.databases.builtin`."""

import json
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg

from gramask.languages.sql import sources
from gramask.languages.sql.sources import builtin
from tests.databases import servers

# PostgreSQL's other collations depend on the system that it runs on.
_PORTABLE_COLLATIONS = {"C", "POSIX", "default", "ucs_basic"}


def described(database):
    functions, tables = defaultdict(list), defaultdict(dict)
    for name, *signature, refused in database.functions:
        families = [",".join(sorted(each)) or "-" for each in refused]
        functions[" ".join(map(str, [*signature, *families]))].append(name)
    for table in database.tables:
        tables[table.schema][table.name] = _names(table.columns)
    collations = database.collations
    if database.dialect == "postgres":
        collations &= _PORTABLE_COLLATIONS
    return {
        "functions": {key: " ".join(sorted(names)) for key, names in sorted(functions.items())},
        "table_functions": {f.name: [_names(f.columns), *f[2:]] for f in database.table_functions},
        "search_path": database.search_path,
        "collations": " ".join(sorted(collations)),
        "tables": tables,
    }


def _names(columns):
    return " ".join(column.name for column in columns)


def main():
    with servers.postgres() as url:
        for connection in (psycopg.connect(url), duckdb.connect()):
            with closing(connection):
                database = sources.read(connection)
            path = Path(builtin.__file__).with_name(f"{database.dialect}.json")
            path.write_text(json.dumps(described(database), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
