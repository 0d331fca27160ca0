"""CREATE TABLE and CREATE VIEW, and the definitions of columns and keys."""

from __future__ import annotations

import re
from dataclasses import replace

from gramask.languages.sql.database import Column
from gramask.languages.sql.sources.ddl import queries
from gramask.languages.sql.sources.ddl.schema import Reference, Relation, Schema
from gramask.languages.sql.sources.ddl.tokens import Tokens

MAX_COLUMNS = 4096  # MySQL's limit, which is above PostgreSQL's

# The words that end a column's type.
AFTER_TYPE = (
    *("not", "null", "default", "primary", "references", "unique", "check", "constraint", "as"),
    *("collate", "generated", "auto_increment", "comment", "on", "invisible", "first", "after"),
    *("using", "charset", "storage", "compression", "options", "srid", "key"),
)
_TYPE = re.compile(
    r"(tiny|small|medium|big|huge|long)?(int|integer|text|blob|serial)|(var)?char|numeric|decimal"
    r"|real|float|double|bool(ean)?|date(time)?|timestamp(tz)?|uuid|jsonb?|bytea"
)
# After these, a name and a type's name may follow each other.
_BEFORE_NAME = frozenset({"::", ".", "default", "collate", "references", "constraint", "after"})
_QUERY = ("select", "with", "values", "table", "from")
PRIMARY = "primary"  # the name of a primary key that was given none


def create(tokens: Tokens, schema: Schema, relation: Relation) -> None:
    """Fills a new table or view from all that follows its name."""
    items = []
    if tokens.peek().key == "(" and tokens.peek(1).key not in _QUERY:
        items = tokens.group()
    if tokens.take("like"):
        relation.columns += existing(tokens, schema).columns
    elif tokens.take("partition of"):
        relation.is_partition = True
        _inherit(relation, existing(tokens, schema))
    elif tokens.take("of"):
        relation.columns += schema.composite_types.get(tokens.qualified_name()[1], ())
    elif tokens.take("inherits"):
        for parent in tokens.group():
            _inherit(relation, existing(parent, schema))
    if tokens.peek().key != "(" or tokens.peek(1).key not in _QUERY:
        options = tokens.until("as", "select")
        if schema.dialect == "mysql":
            _collations(options, schema)
    tokens.take("as")
    is_defined = not tokens or (schema.dialect == "mysql" and not relation.is_view)
    if relation.is_view and not tokens:
        raise tokens.error("expected AS and a query")
    if schema.dialect == "duckdb" and len(items) > 1 and not items[-1]:
        items.pop()  # a trailing comma
    inherited = {schema.fold(column.name) for column in relation.columns}
    for item in items if is_defined else ():
        _define(item, schema, relation, inherited)
    if tokens:
        _from_query(tokens, schema, relation, [] if is_defined else [i.name() for i in items])
    tokens.script.spend(len(relation.columns))
    if len(relation.columns) > MAX_COLUMNS:
        raise tokens.script.error(f"this has more than {MAX_COLUMNS} columns", tokens.start)


def existing(tokens: Tokens, schema: Schema) -> Relation:
    start, name = tokens.peek().start, tokens.qualified_name()
    relation = schema.find(name)
    if relation is None:
        raise tokens.script.error(f"there is no table {name[1]!r}", start)
    tokens.script.spend(len(relation.columns))
    return relation


def _inherit(child: Relation, parent: Relation) -> None:
    own = {column.name for column in child.columns}
    child.columns += [column for column in parent.columns if column.name not in own]
    parent.children.append(child)


def _collations(tokens: Tokens, schema: Schema) -> None:
    tokens.until("collate")
    if tokens.take("collate =", "collate") and tokens.is_name():
        schema.collations.add(tokens.name())


def _from_query(tokens: Tokens, schema: Schema, relation: Relation, names: list[str]) -> None:
    query = tokens.without_end(r"with (no )?data|with (cascaded |local )?check option")
    try:
        columns, sources = queries.results(query, schema)
    except queries.UnknownColumnsError as error:
        columns, sources, relation.fault = [], [], "" if names else str(error)
    if relation.is_view:
        # Only PostgreSQL follows a table that is renamed.
        relation.sources = sources if schema.dialect == "postgres" else list(map(replace, sources))
    taken = {schema.fold(column.name) for column in relation.columns}
    for column in queries.renamed(columns, names):
        if not column.name or schema.fold(column.name) not in taken:
            taken.add(schema.fold(column.name))
            relation.columns.append(column)
    if not any(taken):
        relation.fault = relation.fault or "give its columns names"


def _define(item: Tokens, schema: Schema, relation: Relation, inherited: set[str]) -> None:
    """One item in a table's brackets."""
    if item.take("like"):
        relation.columns += existing(item, schema).columns
    elif not read_constraint(item, schema, relation):
        start, column = item.start, read_column(item, schema, relation)
        if schema.fold(column.name) not in inherited:
            add_column(item, schema, relation, column, start)


def add_column(
    tokens: Tokens, schema: Schema, relation: Relation, column: Column, start: int
) -> None:
    if position(tokens, schema, relation, column.name) is not None:
        raise tokens.script.error(f"the table has the column {column.name!r} twice", start)
    relation.columns.append(column)


def position(tokens: Tokens, schema: Schema, relation: Relation, name: str) -> int | None:
    tokens.script.spend(len(relation.columns) // 8)
    key = schema.fold(name)
    return next((at for at, c in enumerate(relation.columns) if schema.fold(c.name) == key), None)


def is_constraint(tokens: Tokens, dialect: str) -> bool:
    first, second = tokens.peek().key, tokens.peek(1).key
    if dialect == "mysql" and first in ("key", "index", "fulltext", "spatial", "partition"):
        return True
    return (
        first in ("constraint", "primary", "foreign", "unique", "check", "not")
        or (first, second) in (("period", "for"), ("exclude", "using"), ("exclude", "("))
        or (first, second) in (("vector", "key"), ("vector", "index"), ("system", "versioning"))
    )


def read_constraint(tokens: Tokens, schema: Schema, relation: Relation) -> bool:
    if not is_constraint(tokens, schema.dialect):
        return False
    name = ""
    if tokens.take("constraint") and not is_constraint(tokens, ""):
        name = tokens.name()
    if tokens.take("primary key"):
        tokens.until("(")
        if tokens:  # else it is made from an index
            relation.primary_key, relation.primary_key_name = _names(tokens), name or PRIMARY
    elif tokens.take("foreign key"):
        tokens.until("(")
        columns = _names(tokens)
        if not tokens.take("references"):
            raise tokens.error("expected REFERENCES")
        _reference(tokens, schema, relation, name, columns)
    return True


def _names(tokens: Tokens) -> tuple[str, ...]:
    return tuple(item.name() for item in tokens.group())


def _reference(
    tokens: Tokens, schema: Schema, relation: Relation, name: str, columns: tuple[str, ...]
) -> None:
    target = tokens.qualified_name()
    found = schema.find(target)
    target = (found.schema, found.name) if found else (target[0] or relation.schema, target[1])
    references = _names(tokens) if tokens.peek().key == "(" else ()
    name = name or "_".join([relation.name, *columns, "fkey"])
    relation.references.append(Reference(name, columns, target, references))


def read_column(tokens: Tokens, schema: Schema, relation: Relation) -> Column:
    """The keys that it declares are added to the table, but the column itself is not."""
    name, is_hidden = tokens.name(), False
    _check_commas(tokens)
    type_name = str(tokens.until(*AFTER_TYPE))
    if not type_name and not tokens:
        raise tokens.error(f"the column {name!r} needs a type")
    constraint = ""
    while tokens:
        if tokens.take("constraint") and tokens.is_name():
            constraint = tokens.name()
        elif tokens.take("primary key"):
            relation.primary_key, relation.primary_key_name = (name,), constraint or PRIMARY
        elif tokens.take("references"):
            _reference(tokens, schema, relation, constraint, (name,))
        elif tokens.take("collate") and tokens.is_name():
            schema.collations.add(tokens.qualified_name()[1])
        else:
            is_hidden |= tokens.peek().key == "invisible"
            tokens.skip()
    return schema.column(name, re.sub(r"(?i) character set \S+\Z", "", type_name), is_hidden)


def _check_commas(definition: Tokens) -> None:
    """Unknown options are passed over, and a missing comma would make a column one of those."""
    tokens, before = definition.copy(), "::"
    while tokens:
        key, is_pair = tokens.peek().key, tokens.is_name() and _TYPE.fullmatch(tokens.peek(1).key)
        if is_pair and before not in _BEFORE_NAME and key not in _BEFORE_NAME:
            raise tokens.error("expected a comma before this")
        before = key
        tokens.skip()
