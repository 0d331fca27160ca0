"""What a prompt says of a database."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gramask._util.worked_examples import WorkedExamples
from gramask.languages.sql.database import Column, Database, Table
from gramask.languages.sql.dialect import Dialect

_KEY_NAME = re.compile(r".(id|code|key)\Z", re.IGNORECASE)
_PLAIN_TYPE = re.compile(
    r"(?:(?P<text>\w*(?:char|text))"
    r"|(?P<number>(?:big|small)?int|integer|numeric|decimal|real|float|double))(?:\([\d, ]+\))?",
    re.IGNORECASE,
)


class _Link(NamedTuple):
    """A column of one table that holds the keys of another."""

    table: Table
    column: str
    target: Table
    key: str


def describe(database: Database, dialect: Dialect) -> WorkedExamples:
    """The users' tables in their own letter case, with types, foreign keys and example queries."""
    writer = _Writer(database, dialect)
    tables = [table for table in database.tables if not table.is_system]
    lines = [line for table in tables for line in writer.lines(table)]
    text = "\n".join(["Tables:", *lines, "", f"Answer with one {dialect.title} query."])
    return WorkedExamples(text, tuple(writer.examples(tables[0], next(_links(tables), None))))


class _Writer:
    def __init__(self, database: Database, dialect: Dialect) -> None:
        self._search_path, self._dialect = database.search_path, dialect
        self._column = dialect.columns.written

    def _name(self, schema: str | None, table: str) -> str:
        parts = [table] if schema is None or schema in self._search_path else [schema, table]
        return ".".join(map(self._dialect.tables.written, parts))

    def lines(self, table: Table) -> list[str]:
        name, column = self._name(table.schema, table.name), self._column
        shown = [f"{column(c.name)} {c.type}".rstrip() for c in table.columns if not c.is_hidden]
        keys = [
            f"  {name}.{column(own)} references {self._name(key.schema, key.table)}.{column(other)}"
            for key in table.foreign_keys
            for own, other in zip(key.columns, key.references, strict=False)
        ]
        return [f"{name}({', '.join(shown)})", *keys]

    def examples(self, first: Table, link: _Link | None) -> Iterator[tuple[str, str]]:
        """One of each shape that a small model does not find by itself."""
        table = link.table if link else first
        name, rows = self._name(table.schema, table.name), _spoken(table.name)
        yield f"How many {rows} are there?", f"SELECT count(*) FROM {name};"
        if link:
            yield from self._joined(link)
        for column in _plain(table)[-1:]:
            written, spoken = self._column(column.name), _spoken(column.name)
            grouped = f"SELECT {written} FROM {name} GROUP BY {written}"
            yield (
                f"Which {spoken} has the most {rows}?",
                f"{grouped} ORDER BY count(*) DESC LIMIT 1;",
            )
            yield f"Which {spoken} have at least 3 {rows}?", f"{grouped} HAVING count(*) >= 3;"

    def _joined(self, link: _Link) -> Iterator[tuple[str, str]]:
        own, other = _plain(link.table, link.column), _plain(link.target, link.key)
        if not own or not other:
            return
        table, target = (self._name(each.schema, each.name) for each in (link.table, link.target))
        rows, targets = _spoken(link.table.name), _spoken(link.target.name)
        column, key, tested, shown = map(
            self._column, (link.column, link.key, own[-1].name, other[0].name)
        )
        value = "'Rio'" if _family(own[-1]) == "text" else "3"
        left, right = map(self._dialect.tables.written, (link.table.name, link.target.name))
        yield (
            f"What is the {_spoken(other[0].name)} of the {targets} for the {rows} with "
            f"{_spoken(own[-1].name)} {value}?",
            f"SELECT {right}.{shown} FROM {target} JOIN {table} ON {right}.{key} = {left}.{column} "
            f"WHERE {left}.{tested} = {value};",
        )
        yield (
            f"List the {_spoken(other[0].name)} of each {targets} without any {rows}.",
            f"SELECT {shown} FROM {target} WHERE {key} NOT IN (SELECT {column} FROM {table});",
        )


def _links(tables: list[Table]) -> Iterator[_Link]:
    """The foreign keys, and then the columns that are named as another table's first column is."""
    named = {table.name: table for table in reversed(tables)}
    for table in tables:
        for key in table.foreign_keys:
            target = named.get(key.table, table)
            is_single = len(key.columns) == len(key.references) == 1
            if is_single and target.name != table.name and key.schema in (None, target.schema):
                yield _Link(table, key.columns[0], target, key.references[0])
    firsts = {column: table for table in reversed(tables) for column in table.columns[:1]}
    for table in tables:
        for column in table.columns[1:]:
            target = firsts.get(column, table)
            if target.name != table.name and _KEY_NAME.search(column.name):
                yield _Link(table, column.name, target, column.name)


def _plain(table: Table, other_than: str = "") -> list[Column]:
    """The columns that every database can group and compare; keys, only if there is no other."""
    columns = [
        column
        for column in table.columns
        if column.name != other_than and not column.is_hidden
        if _family(column) in ("text", "number") or not column.type
    ]
    return [column for column in columns if not _KEY_NAME.search(f" {column.name}")] or columns


def _family(column: Column) -> str:
    """A dialect that compares any two types gives its columns no family."""
    match = _PLAIN_TYPE.fullmatch(column.type)
    return column.family or (match and match.lastgroup) or ""


def _spoken(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())
