"""What a source says of a database. Each name is spelled as the database stores it."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

MAX_ARGUMENTS = 100

# A family of types that operators and functions treat alike; "" for any other, or if unknown.
TypeFamily: TypeAlias = Literal["", "text", "number", "time", "boolean"]
# "aggregate" may be followed by OVER, "window" must be, and "group" must not.
# "ordered" must be followed by WITHIN GROUP.
FunctionKind: TypeAlias = Literal["scalar", "aggregate", "group", "window", "ordered"]


class Column(NamedTuple):
    name: str
    type: str = ""  # as it was declared
    family: TypeFamily = ""
    is_hidden: bool = False  # from `*`


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    schema: str | None
    table: str
    references: tuple[str, ...]


class Table(NamedTuple):
    """A table or a view, or the result of a table function."""

    name: str
    columns: tuple[Column, ...]
    schema: str | None = None
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    is_system: bool = False  # the database's own, or a partition; a prompt leaves it out
    has_rowid: bool = False
    indexes: tuple[str, ...] | None = None  # that INDEXED BY may name; None if it takes no hint


class Function(NamedTuple):
    """One signature. A name may have several."""

    name: str
    kind: FunctionKind
    min_arguments: int
    max_arguments: int
    # For each of the first arguments, the families of which no overload takes a column.
    refused: tuple[frozenset[TypeFamily], ...] = ()


class TableFunction(NamedTuple):
    name: str
    columns: tuple[Column, ...]
    min_arguments: int
    max_arguments: int
    is_named_by_alias: bool = False  # its one column takes the alias's name, as in PostgreSQL


class Database(NamedTuple):
    dialect: str
    tables: tuple[Table, ...]
    # The schemas whose tables need no qualifier, the first to be searched first. A table without
    # a schema never needs one.
    search_path: tuple[str, ...] = ()
    functions: frozenset[Function] = frozenset()
    table_functions: tuple[TableFunction, ...] = ()
    collations: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()  # that its users defined, such as enums
    double_quoted_strings: bool = False
    case_sensitive_tables: bool = False  # MySQL's, where `lower_case_table_names` is 0
    needs_subquery_alias: bool = False  # PostgreSQL before 16
    warnings: tuple[str, ...] = ()
