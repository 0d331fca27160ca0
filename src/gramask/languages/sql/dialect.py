"""What differs between SQL dialects, as data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.names import ANY_SPELLING, Naming, fold
from gramask.scope import memoised

Clause: TypeAlias = Literal[
    "with", "arm", "select", "from", "lateral", "on", "where", "group", "having", "qualify",
    "window", "order", "limit",
]  # fmt: skip
JoinKind: TypeAlias = Literal["comma", "cross", "inner", "outer", "natural"]
# A qualifier and a column. No column stands for `qualifier.*`.
Reference: TypeAlias = tuple[str | None, str | None]

_COLUMN = re.compile(
    rf"[( \t\r\n]*(?:({ANY_SPELLING})\. ?)?({ANY_SPELLING})"
    rf"(?:[) \t\r\n]|(?i:collate)[ \t\r\n]+(?:{ANY_SPELLING}))*"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Dialect:
    """Equal by identity. The defaults are those of the SQL standard."""

    title: str
    columns: Naming
    tables: Naming  # and their aliases
    rule_files: tuple[str, ...]  # which change `select.gbnf`, in this order
    patterns: Mapping[str, str]  # the regexes of terminals, where they are not the usual ones
    collation: str  # one that every database has
    any_spelling: bool = False  # of keywords, functions and new names

    # Joins
    takes_constraint: frozenset[JoinKind] = frozenset({"inner", "outer"})
    needs_constraint: frozenset[JoinKind] = frozenset({"inner", "outer"})
    needs_subquery_alias: bool = False
    needs_join_in_brackets: bool = True  # not one source, nor a list with commas
    has_column_lists: bool = True
    has_correlated_sources: bool = True  # a subquery in FROM sees the queries around

    # Names
    # ON sees the whole FROM clause, and a qualified name that one table lacks is sought outside.
    has_loose_scopes: bool = False
    alias_clauses: frozenset[Clause] = frozenset()  # whose expressions see the results' aliases
    has_narrow_having: bool = False  # it sees only the results and the keys of GROUP BY
    needs_recursive: bool = True  # for a CTE to see itself
    has_keyword_fields: bool = False  # after a dot, a reserved word names a column
    has_keyword_labels: bool = False  # and after AS, a result
    needs_as: frozenset[str] = frozenset()  # other words that name a result only after AS
    label_quotes: str = ""  # those of strings, which may name a result too
    rowids: frozenset[str] = frozenset()  # the names of a table's hidden key
    has_row_values: bool = False  # the name of a source stands for its row
    expression_names: Literal["text", "function", "none"] = "none"
    renames_repeats: bool = False  # among a subquery's columns; otherwise they are ambiguous
    values_column: tuple[str, int] = ("column", 1)  # the name of the first, in two parts

    has_window_modifiers: bool = False  # such as DISTINCT or IGNORE NULLS, in a call with OVER
    # Rules that cannot follow a column of these families.
    typed_rules: Mapping[str, frozenset[TypeFamily]] = field(default_factory=dict)

    @cached_property
    def fields(self) -> Naming:
        """Of columns, after a qualifier."""
        unreserved = replace(self.columns, reserved=frozenset())
        return unreserved if self.has_keyword_fields else self.columns


@memoised(4096)
def column_in(dialect: Dialect, expression: str) -> tuple[str | None, str] | None:
    """The qualifier and name, if the expression is one column, in brackets or collated or not."""
    match = _COLUMN.fullmatch(expression)
    if (
        match is None
        or fold(match[2]) in (dialect.fields if match[1] else dialect.columns).reserved
    ):
        return None
    if match[2][0] in '"`[' and match[2][0] not in dialect.columns.quotes:
        return None  # a string or a list
    return match[1] and dialect.tables.unquote(match[1]), dialect.columns.unquote(match[2])


def split_table(dialect: Dialect, text: str) -> tuple[str | None, str]:
    """The schema, if any, and the name."""
    match = _COLUMN.fullmatch(text)
    assert match is not None
    return match[1] and dialect.tables.unquote(match[1]), dialect.tables.unquote(match[2])


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
