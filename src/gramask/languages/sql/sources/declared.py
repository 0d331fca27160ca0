"""Tables that a program declares: a mapping to their columns, or SQLAlchemy's `MetaData`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import gramask as gm
from gramask._util.text import has_surrogate
from gramask.languages.sql.database import Column, Database
from gramask.languages.sql.sources.ddl.schema import Reference, Relation, Schema
from gramask.languages.sql.sources.sqlite import loading


def from_mapping(tables: Mapping[str, Iterable[str]], dialect: str, units: int) -> Database:
    """Each name is spelled as the database stores it."""
    if dialect == "sqlite":
        return loading.from_mapping(tables, units)
    schema = Schema(dialect)
    for name, columns in loading.listed(tables, units):
        if schema.find((None, name)):
            raise gm.GrammarError(f"the table {name!r}: it already exists")
        if len(set(map(schema.fold, columns))) < len(columns):
            raise gm.GrammarError(f"the table {name!r}: duplicate column name")
        if any(not each or "\0" in each or has_surrogate(each) for each in (name, *columns)):
            raise gm.GrammarError(f"the table {name!r}: a name is empty or is not valid text")
        schema.add(Relation(*schema.placed((None, name)), columns=list(map(Column, columns))))
    return _without_rowids(schema.database())


def from_metadata(metadata: Any, dialect: str) -> Database:
    import sqlalchemy

    backend = {"postgres": "postgresql", "duckdb": "postgresql"}.get(dialect, dialect)
    compiler = sqlalchemy.make_url(f"{backend}://").get_dialect()()
    empty = loading.from_mapping({}, 0) if dialect == "sqlite" else None
    schema = Schema(dialect, empty=empty)
    for table in metadata.tables.values():
        columns = [schema.column(str(c.name), _type_name(c, compiler)) for c in table.columns]
        schema.add(
            Relation(
                *schema.placed((table.schema and str(table.schema), str(table.name))),
                columns=columns,
                primary_key=tuple(str(column.name) for column in table.primary_key),
                references=sorted(_references(table)),
            )
        )
        enums = (c.type for c in table.columns if isinstance(c.type, sqlalchemy.Enum))
        for enum in enums if backend == "postgresql" else ():
            if enum.name and enum.native_enum:
                schema.types[schema.placed((enum.schema, enum.name))] = ""
    return _without_rowids(schema.database())


def _type_name(column: Any, compiler: Any) -> str:
    from sqlalchemy.exc import CompileError

    with suppress(CompileError):  # it has no type, or none in this dialect
        return str(column.type.compile(compiler)).partition(" COLLATE ")[0]
    return ""


def _references(table: Any) -> Iterator[Reference]:
    from sqlalchemy.exc import NoReferenceError

    for key in table.foreign_key_constraints:
        with suppress(NoReferenceError):
            own = tuple(str(element.parent.name) for element in key.elements)
            other = tuple(str(element.column.name) for element in key.elements)
            yield Reference("", own, (key.referred_table.schema, key.referred_table.name), other)


def _without_rowids(database: Database) -> Database:
    """Any of the tables may be a view."""
    return database._replace(tables=tuple(t._replace(has_rowid=False) for t in database.tables))
