"""Reads DuckDB's catalogue on the user's own connection, which alone sees its temporary tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from gramask.languages.sql.database import (
    MAX_ARGUMENTS,
    Column,
    Database,
    ForeignKey,
    Function,
    FunctionKind,
    Table,
    TableFunction,
    TypeFamily,
)
from gramask.languages.sql.names import fold
from gramask.languages.sql.sources.overloads import ALL_FAMILIES, Families, Overload, signatures
from gramask.languages.sql.sources.sqlite.names import quote

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
_FAMILIES: dict[str, TypeFamily] = {
    "VARCHAR": "text",
    "BOOLEAN": "boolean",
    **dict.fromkeys((*_INTEGERS, *(f"U{name}" for name in _INTEGERS)), "number"),
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), "number"),
    **dict.fromkeys(("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"), "time"),
}
# Further types for which the database can say what casts to them.
_PLAIN = re.compile(r"TIME.*|INTERVAL|BLOB|BIT|UUID|BIGNUM|GEOMETRY")
_NESTED = re.compile(r".*\]|(MAP|STRUCT|TUPLE).*")
_SYNTAX = frozenset(
    {Function("coalesce", "scalar", 1, MAX_ARGUMENTS), Function("ifnull", "scalar", 2, 2)}
    | {Function("if", "scalar", 3, 3), Function("unnest", "scalar", 1, 1)}
    | {Function(name, "group", 1, 63) for name in ("grouping", "grouping_id")}
    | {Function(name, "ordered", 1, 1) for name in ("percentile_cont", "percentile_disc")}
    | {Function("mode", "ordered", 0, 0), Function("date", "scalar", 1, 1)}
)
# The catalogue shows neither defaults nor all that a function checks when it is bound.
_REQUIRED = {"lag": 1, "lead": 1}
_WINDOW_ONLY = re.compile(  # which older versions list as aggregates
    r"row_number|(dense_|percent_)?rank|rank_dense|cume_dist|ntile|lag|lead|(first|last|nth)_value"
)
_WITHHELD = re.compile(
    r"""(_|pg_|icu_|collate_|current_(?!local)|txid_|json_(de)?serialize|json_copy|hive_).*
    | .*(_comparable|_comparator|like_escape|_duckdb_log_message|_comma_default)
    | user | session_user | version | in_search_path | get_block_size | getvariable | alias
    | assert_true | can_cast_implicitly | constant_or_null | create_sort_key | index_key
    | combine(_aggr)? | finalize | to_aggregate_state | count_star | sum_no_overflow | unpivot_list
    | make_type | get_type | replace_type | remap_struct | is_histogram_other_bin | position
    | variant_bytes_to_variant | variant_to_parquet_variant | decimal_(average|division)
    | struct_(pack|insert|update) | union_value | invoke | switch""",
    re.VERBOSE,
)
_HARMLESS = re.compile(r"random|gen_random_uuid|uuid(v\d)?")
# Each with arguments that it can be described with.
_TABLE_FUNCTIONS = {
    "range": ("1", 1, 3),
    "generate_series": ("1", 1, 3),
    "unnest": ("[1]", 1, 1),
    "json_each": ("'[]'", 1, 2),
    "json_tree": ("'[]'", 1, 2),
    "pragma_table_info": ("'system.main.duckdb_tables'", 1, 1),
    **{f"duckdb_{kind}": ("", 0, 0) for kind in ("tables", "views", "columns", "constraints")},
}
_SYSTEM_VIEW = re.compile(
    r"information_schema\..*|main\.(sqlite_(master|schema)|duckdb_(tables|views|columns"
    r"|constraints|indexes|schemas))|pg_catalog\.pg_(tables|views|indexes|class|namespace"
    r"|attribute|type|constraint)"
)
_CALL = re.compile(r"(\w+)\"?\(")


def inspect(connection: Any) -> Database:
    rows = partial(_rows, connection)
    ((current, path),) = rows("SELECT current_database(), current_setting('search_path')")
    listed = rows(
        """SELECT function_name, function_type, parameter_types, varargs, macro_definition,
            has_side_effects, internal, [database_name, schema_name, function_name]
        FROM duckdb_functions()
        WHERE schema_name <> 'pg_catalog' AND in_search_path(database_name, schema_name)"""
    )
    warnings: list[str] = []
    tables = tuple(_tables(connection, current, warnings))
    present = {name for name, kind, *_ in listed if kind == "table"}
    return Database(
        "duckdb",
        tables,
        _search_path(current, path),
        _SYNTAX | signatures(_overloads(connection, listed)),
        tuple(
            TableFunction(name, _untyped(connection, f"{name}({arguments})"), least, most)
            for name, (arguments, least, most) in _TABLE_FUNCTIONS.items()
            if name in present
        ),
        frozenset(name for (name,) in rows("SELECT collname FROM pragma_collations()")),
        frozenset(
            name
            for (name,) in rows(
                "SELECT type_name FROM duckdb_types() "
                "WHERE NOT internal AND in_search_path(database_name, schema_name)"
            )
        ),
        warnings=tuple(warnings),
    )


def _rows(connection: Any, query: str) -> list[Any]:
    return list(connection.execute(query).fetchall())


def family_of(type_name: str) -> TypeFamily:
    return _FAMILIES.get(re.sub(r"\([\d, ]*\)\Z", "", type_name), "")


def _schema(current: str, database: str, schema: str) -> str | None:
    """The one name that qualifies a table there, if one is enough."""
    if database in (current, "system"):
        return schema
    return database if schema == "main" else None


def _search_path(current: str, setting: str) -> tuple[str, ...]:
    path: list[str | None] = ["temp"]
    for entry in re.findall(r'(?:"[^"]*"|[^,"])+', setting):
        parts = re.findall(r'(?:"[^"]*"|[^."])+', entry)
        names = [p[1:-1].replace('""', '"') if p[0] == '"' else p for p in parts]
        path.append(_schema(current, *[current, *names][-2:]))
    return tuple(dict.fromkeys(filter(None, [*path, "main", "pg_catalog"])))


def _untyped(connection: Any, source: str) -> tuple[Column, ...]:
    return tuple(Column(column.name) for column in _described(connection, source))


def _described(connection: Any, source: str) -> tuple[Column, ...]:
    rows = _rows(connection, f"DESCRIBE SELECT * FROM {source}")
    return tuple(Column(name, kind, family_of(kind)) for name, kind, *_ in rows)


def _tables(connection: Any, current: str, warnings: list[str]) -> Iterator[Table]:
    import duckdb

    columns: dict[tuple[str, str, str], list[Column]] = defaultdict(list)
    for database, schema, table, name, kind in _rows(
        connection,
        """SELECT database_name, schema_name, table_name, column_name, data_type
        FROM duckdb_columns() ORDER BY internal, 1, 2, 3, column_index""",
    ):
        columns[database, schema, table].append(Column(name, kind, family_of(kind)))
    keys = defaultdict(list)
    for row in _rows(
        connection,
        """SELECT database_name, schema_name, table_name,
            constraint_column_names, referenced_table, referenced_column_names
        FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
        ORDER BY constraint_index""",
    ):
        keys[row[:3]].append(row[3:])
    views = set(_rows(connection, "SELECT database_name, schema_name, view_name FROM duckdb_views"))
    # The catalogue has a view's columns as they once were, but binding the view again could fail
    # and so abort a transaction. Outside one, each statement has a number of its own.
    may_fail = len({_rows(connection, "SELECT txid_current()")[0] for _ in range(2)}) == 2
    stored = {tuple(map(fold, key)): key for key in columns}

    def foreign_key(key: Any, schema: str, own: Any, table: str, other: Any) -> ForeignKey:
        """The catalogue spells what a key refers to as its definition did."""
        written = key[0], key[1], table
        target = stored.get(tuple(map(fold, written)), written)
        names = {fold(column.name): column.name for column in columns.get(target, ())}
        references = tuple(names.get(fold(name), name) for name in other)
        return ForeignKey(tuple(own), schema, target[2], references)

    for key, listed in columns.items():
        database, own_schema, name = key
        schema, is_system = _schema(current, database, own_schema), database == "system"
        if is_system and not _SYSTEM_VIEW.fullmatch(f"{own_schema}.{name}"):
            continue
        if schema is None:
            warnings.append(f"the table {'.'.join(key)!r} is left out: USE its database first")
            continue
        if key in views and may_fail:
            try:
                listed = list(_described(connection, ".".join(map(quote, key))))
            except duckdb.Error as error:
                warnings.append(f"the view {name!r} is left out: {str(error).splitlines()[0]}")
                continue
        yield Table(
            name,
            tuple(listed),
            schema,
            next((tuple(own) for own, target, _ in keys[key] if target is None), ()),
            tuple(foreign_key(key, schema, *each) for each in keys[key] if each[1]),
            is_system,
            has_rowid=not is_system and key not in views,
        )


def _takes(connection: Any, listed: list[Any]) -> dict[str, Families]:
    """For each plain type, the families with a type that is cast to it unasked."""
    sources = {"DECIMAL(4, 1)" if name == "DECIMAL" else name: f for name, f in _FAMILIES.items()}
    used = {name for _, _, types, *_ in listed for name in types if name}
    plain = {name for name in used if _PLAIN.fullmatch(name) and not _NESTED.fullmatch(name)}
    targets = (plain | _FAMILIES.keys()) - {"DECIMAL"}
    pairs = [(source, target) for source in sources for target in targets]
    tests = ", ".join(f"can_cast_implicitly(NULL::{a}, NULL::{b})" for a, b in pairs)
    ((answers,),) = _rows(connection, f"SELECT [{tests}]")
    takes: dict[str, Families] = dict.fromkeys(targets, frozenset())
    for (source, target), is_cast in zip(pairs, answers, strict=True):
        if is_cast:
            takes[target] |= {sources[source]}
    return {**takes, "DECIMAL": takes["DOUBLE"]}


def _required(connection: Any, macro: list[str], count: int) -> int:
    """The catalogue does not show a macro's defaults. A cursor has a transaction of its own."""
    import duckdb

    with closing(connection.cursor()) as cursor:
        while count:
            arguments = ", ".join(["NULL"] * (count - 1))
            try:
                _rows(cursor, f"DESCRIBE SELECT {'.'.join(map(quote, macro))}({arguments})")
            except duckdb.Error:
                break
            count -= 1
    return count


def _overloads(connection: Any, listed: list[Any]) -> Iterator[Overload]:
    takes = _takes(connection, listed)

    def taken(type_name: str | None) -> Families:
        if type_name and _NESTED.fullmatch(type_name):
            return frozenset()
        return takes.get(type_name or "", ALL_FAMILIES)

    aggregates = {name for name, kind, *_ in listed if kind == "aggregate"}
    effects = {row[0] for row in listed if row[5] and not _HARMLESS.fullmatch(row[0])}
    for name, kind, types, variadic, body, _, is_internal, path in listed:
        called = set(_CALL.findall(body or ""))
        is_withheld = is_internal and (_WITHHELD.fullmatch(name) or not name.isidentifier())
        if is_withheld or kind not in ("scalar", "aggregate", "window", "macro"):
            continue
        if name in effects or called & (effects - {"error"}):
            continue
        own: FunctionKind = kind
        if kind == "macro":
            own = "group" if called & aggregates and "SELECT" not in body else "scalar"
        elif kind == "aggregate" and _WINDOW_ONLY.fullmatch(name):
            own = "window"
        required = _REQUIRED.get(name, len(types))
        if kind == "macro" and not is_internal:
            required = _required(connection, path, required)
        yield Overload(
            name.lower(), own, tuple(map(taken, types)), required, variadic and taken(variadic)
        )
