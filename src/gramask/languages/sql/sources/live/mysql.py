"""Reads the `information_schema` of MySQL or MariaDB. No error there aborts a transaction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from gramask.languages.sql.database import (
    MAX_ARGUMENTS,
    Column,
    Database,
    ForeignKey,
    Function,
    Table,
)
from gramask.languages.sql.sources import builtin
from gramask.languages.sql.sources.overloads import may_have_effects

# The connection's database or, if it has none, all that are not the server's own.
_IS_READ = """(table_schema = DATABASE() OR DATABASE() IS NULL
    AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys'))"""
# The errors for a call that is no built-in function's, or has the wrong number of arguments.
_NO_SUCH_FUNCTION = frozenset({1046, 1064, 1305, 1370, 1582, 1630})


def inspect(connection: Any) -> Database:
    is_connector = any(kind.__module__.startswith("mysql.") for kind in type(connection).__mro__)
    with closing(connection.cursor(**({"buffered": True} if is_connector else {}))) as cursor:
        ((current, mode, folding),) = _rows(
            cursor, "SELECT DATABASE(), @@sql_mode, CAST(@@lower_case_table_names AS CHAR)"
        )
        empty = builtin.empty_database("mysql")
        uncertain = builtin.functions("mysql", "mysql") | builtin.functions("mysql", "mariadb")
        present = {function for function in uncertain if _is_built_in(cursor, function)}
        warnings: list[str] = []
        return empty._replace(
            tables=(*_tables(cursor, warnings), *empty.tables),
            search_path=(current,) if current else (),
            functions=builtin.functions("mysql").union(present, _stored(cursor, warnings)),
            collations=frozenset(
                name
                for (name,) in _rows(
                    cursor, "SELECT collation_name FROM information_schema.collations"
                )
            ),
            double_quoted_strings="ANSI_QUOTES" not in mode,
            case_sensitive_tables=folding == "0",
            warnings=tuple(warnings),
        )


def _rows(cursor: Any, query: str) -> list[tuple[Any, ...]]:
    """Whether the cursor gives tuples or dicts, and text or bytes."""
    cursor.execute(query)
    rows = (row.values() if isinstance(row, dict) else row for row in cursor.fetchall())
    return [tuple(v.decode() if isinstance(v, bytes | bytearray) else v for v in r) for r in rows]


def _is_built_in(cursor: Any, function: Function) -> bool:
    count = function.max_arguments
    arguments = ", ".join("1" * (function.min_arguments if count == MAX_ARGUMENTS else count))
    window = " OVER (ORDER BY 1 + 1)" if function.kind == "window" else ""
    try:
        cursor.execute(f"PREPARE gramask FROM 'SELECT {function.name}({arguments}){window}'")
    except Exception as error:  # each driver has its own class
        return error.args[0] not in _NO_SUCH_FUNCTION
    cursor.execute("DEALLOCATE PREPARE gramask")
    return True


def _tables(cursor: Any, warnings: list[str]) -> Iterator[Table]:
    columns = defaultdict(list)
    for schema, table, name, kind, extra in _rows(
        cursor,
        f"""SELECT table_schema, table_name, column_name, column_type, extra
        FROM information_schema.columns WHERE {_IS_READ} AND LOCATE('select', privileges)
        ORDER BY ordinal_position""",
    ):
        columns[schema, table].append(Column(name, kind, is_hidden="INVISIBLE" in (extra or "")))
    keys = defaultdict(list)
    for schema, table, *rest in _rows(
        cursor,
        f"""SELECT table_schema, table_name, constraint_name,
            referenced_table_schema, referenced_table_name, column_name, referenced_column_name
        FROM information_schema.key_column_usage WHERE {_IS_READ}
        ORDER BY constraint_name, referenced_table_name, ordinal_position""",
    ):
        keys[schema, table].append(rest)
    listing = f"""SELECT table_schema, table_name, table_comment FROM information_schema.tables
        WHERE {_IS_READ} AND table_type <> 'SEQUENCE'"""
    for schema, name, comment in sorted(_rows(cursor, listing)):
        if not columns[schema, name]:
            warnings.append(f"the table {name!r} is left out: {comment or 'it cannot be read'}")
            continue
        primary_key, foreign_keys = (), []
        for (constraint, *target), rows in groupby(keys[schema, name], lambda row: row[:3]):
            own, referenced = zip(*(row[3:] for row in rows), strict=True)
            if target[1] is not None:
                foreign_keys.append(ForeignKey(own, target[0], target[1], referenced))
            elif constraint == "PRIMARY":
                primary_key = own
        yield Table(name, tuple(columns[schema, name]), schema, primary_key, tuple(foreign_keys))


def _stored(cursor: Any, warnings: list[str]) -> Iterator[Function]:
    for name, is_deterministic, access, count in _rows(
        cursor,
        """SELECT r.routine_name, r.is_deterministic, r.sql_data_access, (
            SELECT MAX(p.ordinal_position) FROM information_schema.parameters p
            WHERE p.specific_schema = DATABASE() AND p.specific_name = r.specific_name
                AND p.routine_type = 'FUNCTION')
        FROM information_schema.routines r
        WHERE r.routine_schema = DATABASE() AND r.routine_type = 'FUNCTION' ORDER BY 1""",
    ):
        if access in ("NO SQL", "READS SQL DATA") or (
            is_deterministic == "YES" and access != "MODIFIES SQL DATA"
        ):
            yield Function(name.lower(), "scalar", int(count or 0), int(count or 0))
        else:
            warnings.append(may_have_effects(name, "mysql"))
