"""The state of a database that definitions are applied to, one after another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from gramask.languages.sql.database import (
    Column,
    Database,
    ForeignKey,
    Table,
    TableFunction,
    TypeFamily,
)
from gramask.languages.sql.names import fold
from gramask.languages.sql.sources import builtin
from gramask.languages.sql.sources.overloads import Overload, signatures

Name: TypeAlias = tuple[str | None, str]  # with its schema, if one was written

_NUMBERS = r"int(eger|[248])?|(small|big)int|numeric|dec(imal)?|real|float[48]?|double precision"
_TEXTS = "text|varchar|bpchar|n?char( varying)?|character( varying)?"
_TIMES = "date|timestamp(tz| with(out)? time zone)?"
_FAMILIES: dict[str, dict[TypeFamily, str]] = {
    "postgres": {
        "text": f"{_TEXTS}|name",
        "number": f"{_NUMBERS}|(small|big)?serial[248]?",
        "time": _TIMES,
        "boolean": "bool(ean)?",
    },
    "duckdb": {
        "text": f"{_TEXTS}|string|nvarchar",
        "number": rf"{_NUMBERS}|u?(tiny|small|big|huge)int|uinteger|u?int\d+|double|long|short",
        "time": f"{_TIMES}|datetime",
        "boolean": "bool(ean)?|logical",
    },
}
_DEFAULT_SCHEMAS = {"postgres": "public", "duckdb": "main", "sqlite": "main"}
_TEMPORARY_SCHEMAS = {"postgres": "pg_temp", "duckdb": "temp"}


class Reference(NamedTuple):
    """A foreign key. Its table need not be defined yet."""

    constraint: str
    columns: tuple[str, ...]
    table: Name
    references: tuple[str, ...]  # none for the primary key


@dataclass(eq=False)
class Relation:
    schema: str | None
    name: str
    is_view: bool = False
    is_partition: bool = False
    columns: list[Column] = field(default_factory=list)
    primary_key: tuple[str, ...] = ()
    primary_key_name: str = ""
    references: list[Reference] = field(default_factory=list)
    children: list[Relation] = field(default_factory=list)  # which inherit its columns
    sources: list[Relation] = field(default_factory=list)  # of a view's query
    fault: str = ""  # why its columns are not known


_Spellings: TypeAlias = dict[Relation, dict[str, str]]  # of columns, by their folded names


class Schema:
    def __init__(self, dialect: str, empty: Database | None = None) -> None:
        self.dialect = dialect
        self.empty = empty or builtin.empty_database(dialect)
        self.temporary_schema = _TEMPORARY_SCHEMAS.get(dialect)
        self.search_path: list[str | None] = [_DEFAULT_SCHEMAS.get(dialect)]
        self.relations: dict[Name, Relation] = {}
        self.types: dict[Name, TypeFamily] = {}
        self.composite_types: dict[str, list[Column]] = {}
        self.functions: dict[Name, list[Overload]] = {}
        self.table_functions: dict[Name, TableFunction] = {}
        self.collations: set[str] = set()
        self.altered_families: set[TypeFamily] = set()  # by operators or casts of their users
        self.warnings: list[str] = []

    def fold(self, column: str) -> str:
        """What is equal for names of the same column."""
        if self.dialect == "postgres":
            return column
        return column.lower() if self.dialect == "mysql" else fold(column)

    def key(self, schema: str | None, name: str) -> Name:
        return (schema and fold(schema), fold(name)) if self.dialect == "duckdb" else (schema, name)

    def placed(self, name: Name) -> Name:
        """With the schema that a new object would be made in."""
        return name[0] or self.search_path[0], name[1]

    def find(self, name: Name) -> Relation | None:
        schemas = [self.temporary_schema, *self.search_path] if name[0] is None else [name[0]]
        # A dump of one MySQL database may name it in views and nowhere else.
        found = (self.relations.get(self.key(schema, name[1])) for schema in [*schemas, None])
        return next(filter(None, found), None)

    def add(self, relation: Relation) -> None:
        self.relations[self.key(relation.schema, relation.name)] = relation

    def remove(self, relation: Relation) -> bool:
        """Whether it was there."""
        key = self.key(relation.schema, relation.name)
        return self.relations.get(key) is relation and self.relations.pop(key) is relation

    def column(self, name: str, type_name: str, is_hidden: bool = False) -> Column:
        return Column(name, type_name, self.family(type_name), is_hidden)

    def family(self, type_name: str) -> TypeFamily:
        plain = " ".join(re.sub(r"\([\d, ]*\)", " ", type_name).lower().split())
        for family, pattern in _FAMILIES.get(self.dialect, {}).items():
            if re.fullmatch(pattern, plain.removeprefix("pg_catalog.")):
                return family
        schema, _, name = plain.rpartition(".")
        return self.types.get(self.placed((schema, name)), "")

    def database(self) -> Database:
        warnings, tables = list(self.warnings), []
        spellings = {
            relation: {self.fold(column.name): column.name for column in relation.columns}
            for relation in self.relations.values()
        }
        broken: set[Relation | None] = {None}
        for relation in self.relations.values():
            gone = [s.name for s in relation.sources if self.find((s.schema, s.name)) in broken]
            if gone:
                broken.add(relation)
            if fault := f"{gone[0]!r} no longer exists" if gone else relation.fault:
                kind = "view" if relation.is_view else "table"
                warnings.append(f"the {kind} {relation.name!r} is left out: {fault}")
            elif relation.columns:
                tables.append(self._table(relation, spellings))
        path = [self.temporary_schema] * any(t.schema == self.temporary_schema for t in tables)
        if self.dialect == "postgres":
            path += ["pg_catalog", *self.search_path]
        else:
            path += [*self.search_path, *self.empty.search_path]
        visible = {*self.search_path, None}
        own = (o for (schema, _), each in self.functions.items() if schema in visible for o in each)
        return self.empty._replace(
            tables=(*tables, *self.empty.tables),
            search_path=tuple(dict.fromkeys(filter(None, path))),
            functions=self.empty.functions | signatures(own),
            table_functions=(
                *self.empty.table_functions,
                *(each for (schema, _), each in self.table_functions.items() if schema in visible),
            ),
            collations=self.empty.collations | self.collations,
            types=frozenset(name for schema, name in self.types if schema in visible),
            warnings=tuple(warnings),
        )

    def _table(self, relation: Relation, spellings: _Spellings) -> Table:
        columns = tuple(
            column._replace(family="") if column.family in self.altered_families else column
            for column in relation.columns
            if column.name
        )
        return Table(
            relation.name,
            columns,
            relation.schema,
            self._spelled(spellings[relation], relation.primary_key),
            tuple(self._foreign_keys(relation, spellings)),
            is_system=relation.is_partition,
            has_rowid=self.dialect == "duckdb" and not relation.is_view,
        )

    def _foreign_keys(self, relation: Relation, spellings: _Spellings) -> Iterator[ForeignKey]:
        for reference in relation.references:
            if target := self.find(reference.table):
                own = self._spelled(spellings[relation], reference.columns)
                names = reference.references or target.primary_key
                if len(own) == len(names) and (other := self._spelled(spellings[target], names)):
                    yield ForeignKey(own, target.schema, target.name, other)

    def _spelled(self, own: dict[str, str], names: tuple[str, ...]) -> tuple[str, ...]:
        """As the table has them, or none if it lacks one."""
        found = tuple(own.get(self.fold(name), "") for name in names)
        return found if all(found) else ()
