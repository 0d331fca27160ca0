"""Reads PostgreSQL's catalogue through psycopg 2 or 3, or pg8000."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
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
from gramask.languages.sql.sources.overloads import (
    ALL_FAMILIES,
    Families,
    Overload,
    may_have_effects,
    signatures,
)

_KINDS: dict[str, FunctionKind] = {"f": "scalar", "a": "aggregate", "w": "window"}
# The grammar has these, and so the catalogue does not.
_SYNTAX = frozenset(
    {Function(name, "scalar", 1, MAX_ARGUMENTS) for name in ("coalesce", "greatest", "least")}
    | {Function("nullif", "scalar", 2, 2), Function("grouping", "group", 1, 31)}
    | {Function("trim", "scalar", 1, 2, (ALL_FAMILIES - {"text"},) * 2)}
    | {Function("normalize", "scalar", 1, 1, (ALL_FAMILIES - {"text"},))}
)
# Built-in functions about the server, internal ones, and keywords that cannot be called.
_WITHHELD = re.compile(
    r"""(pg|has|txid|to_reg|inet_client|inet_server|ts_debug|ts_parse|ts_token|acl|numeric_
        |.*_to_xml|.*_description|(jsonb?_(populate|to)_record)).*
    | current_.* | session_user | system_user | version | format_type | get_current_ts_config
    | getdatabaseencoding | mxid_age | oidvectortypes | row_security_active | regclass | xid | oid
    | dexp | dlog1 | dlog10 | dround | dtrunc | int4inc | nameconcatoid | textlen | name | bpchar
    | like | notlike | like_escape | similar(_to)?_escape | xmlvalidate | (icu_)?unicode_version
    | bit | char | extract | interval | normalize | numeric | position | time | timestamp | varchar
    | xmlexists | satisfies_hash_partition | int\w+_sum | makeaclitem | postgresql_fdw_validator""",
    re.VERBOSE,
)
# Volatile, but without effects.
_HARMLESS = re.compile(
    r"random(_normal)?|clock_timestamp|timeofday|gen_random_uuid|uuidv\d|array_(shuffle|sample)"
)


def inspect(connection: Any) -> Database:
    query = files(__package__).joinpath("postgres.sql").read_text(encoding="utf-8")
    with _undone(connection) as cursor:
        cursor.execute(query)
        (row,) = cursor.fetchall()
    found = json.loads(next(iter(row.values())) if isinstance(row, dict) else row[0])
    families: dict[int, TypeFamily] = dict(found["families"])
    takes = {oid: frozenset(taken) for oid, taken in found["takes"]}
    routines = [each for each in found["routines"] if not _is_withheld(each)]
    changing = {r["name"] for r in routines if r["is_volatile"] and r["origin"] == "user"}
    routines = [each for each in routines if _is_harmless(each)]
    return Database(
        "postgres",
        tuple(_table(table, families) for table in found["tables"]),
        tuple(found["search_path"]),
        _SYNTAX | signatures(_overload(each, takes) for each in routines),
        tuple(_table_functions([each for each in routines if each["is_set"]], families)),
        frozenset(found["collations"]),
        frozenset(found["types"]),
        needs_subquery_alias=found["version"] < 16,
        warnings=tuple(may_have_effects(name, "postgres") for name in sorted(changing)),
    )


@contextmanager
def _undone(connection: Any) -> Iterator[Any]:
    """A cursor, after which the connection's transaction, or its lack of one, is as it was."""
    driver = {kind.__module__.partition(".")[0] for kind in type(connection).__mro__}
    if "pg8000" in driver:
        is_idle = not connection._in_transaction  # it has no public form
    else:
        is_idle = connection.info.transaction_status == 0
    options = {"row_factory": lambda _: tuple} if "psycopg" in driver else {}
    with closing(connection.cursor(**options)) as cursor:
        if not is_idle:
            cursor.execute("SAVEPOINT gramask")
        try:
            yield cursor
        finally:
            if is_idle:
                connection.rollback()
            else:
                cursor.execute("ROLLBACK TO SAVEPOINT gramask")
                cursor.execute("RELEASE SAVEPOINT gramask")


def _table(table: dict[str, Any], families: dict[int, TypeFamily]) -> Table:
    return Table(
        table["name"],
        tuple(Column(name, kind, families.get(oid, "")) for name, kind, oid in table["columns"]),
        table["schema"],
        tuple(table["primary_key"]),
        tuple(ForeignKey(tuple(a), s, t, tuple(b)) for a, s, t, b in table["foreign_keys"]),
        table["is_system"],
    )


def _is_withheld(routine: dict[str, Any]) -> bool:
    if routine["origin"] == "extension":
        return bool(routine["name"].startswith(("pg_", "_")))
    return routine["origin"] == "built in" and _WITHHELD.fullmatch(routine["name"]) is not None


def _is_harmless(routine: dict[str, Any]) -> bool:
    is_known = routine["origin"] == "built in" and _HARMLESS.fullmatch(routine["name"]) is not None
    return is_known or not routine["is_volatile"]


def _overload(routine: dict[str, Any], takes: dict[int, Families]) -> Overload:
    # WITHIN GROUP holds the arguments that are not direct.
    is_ordered = routine["direct"] is not None
    types = routine["parameters"][: routine["direct"]]
    taken = [takes.get(oid, frozenset()) for oid in types]
    variadic = None
    if routine["variadic"] and len(types) == len(routine["parameters"]):
        variadic = taken[-1] = takes.get(routine["variadic"], frozenset())
    if routine["names_a_type"] and len(taken) == 1:
        taken = [ALL_FAMILIES]  # such a call may also be a cast
    kind = "ordered" if is_ordered else _KINDS[routine["kind"]]
    return Overload(routine["name"], kind, tuple(taken), len(types) - routine["defaults"], variadic)


def _table_functions(
    routines: list[dict[str, Any]], families: dict[int, TypeFamily]
) -> Iterator[TableFunction]:
    """Where overloads name their columns differently, the one with the fewest decides."""
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for routine in sorted(routines, key=lambda each: (each["name"], len(each["results"]))):
        if routine["results"] or not routine["gives_record"]:  # else the query must list them
            groups[routine["name"]].append(routine)
    for name, group in groups.items():
        results = group[0]["results"]
        group = [r for r in group if [c[0] for c in r["results"]] == [c[0] for c in results]]
        is_typed = all(each["results"] == results for each in group)
        columns = tuple(
            Column(column, kind, families.get(oid, "")) if is_typed else Column(column)
            for column, kind, oid in results
        )
        yield TableFunction(
            name,
            columns or (Column(name),),
            min(len(each["parameters"]) - each["defaults"] for each in group),
            max(MAX_ARGUMENTS if each["variadic"] else len(each["parameters"]) for each in group),
            is_named_by_alias=not columns,
        )
