"""The environment of SQL: the innermost SELECT, linked to those around it."""

from __future__ import annotations

from typing import NamedTuple

from gramask.languages.sql.catalog import Catalog, Relation
from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.dialect import Clause, Dialect, JoinKind, Reference

# What an expression holds, or what a place admits: a sum of these bits.
PLAIN, AGGREGATE, WINDOWED = 0, 1, 2
LEVELS = range(4)
FAMILIES: tuple[TypeFamily, ...] = ("text", "number", "time", "boolean")


class FromItem(NamedTuple):
    """One table of a FROM clause."""

    name: str | None
    relation: Relation
    merged: frozenset[str] = frozenset()  # by USING or NATURAL, with a column to the left


class ResultColumn(NamedTuple):
    """One entry of a select list."""

    text: str | None  # None for a star
    alias: str | None = None  # for a star, its qualifier
    level: int = PLAIN
    excluded: frozenset[str] = frozenset()  # from a star


class Joining(NamedTuple):
    """Where a FROM clause stands."""

    pending: FromItem | None = None  # read, but not yet named
    is_table: bool = False  # the pending source is no subquery or function
    renamed: tuple[str, ...] = ()  # its column list so far
    hides_left: bool = False  # from LATERAL, because the join under way is RIGHT or FULL
    kind: JoinKind | None = None  # of the join under way, until it has its ON or USING
    first: int = 0  # of the sources that this join can see, which a comma may cut off
    right: bool = False  # some join was RIGHT or FULL, where SQLite minds that
    enclosing: Joining | None = None  # where the clause stood at an open bracket
    is_bracketed: bool = False  # the right side of the join under way is a join


class Compound(NamedTuple):
    """What the arms of one compound SELECT share."""

    width: int | None = None  # that every arm must have
    operator: str = ""  # before this arm
    columns: tuple[str, ...] = ()  # the first arm's names
    keys: frozenset[Reference] = frozenset()  # the earlier arms' columns that ORDER BY may name
    texts: frozenset[str] = frozenset()  # and their expressions
    cte: str | None = None  # the name that this query defines
    may_recurse: bool = False
    declared: tuple[str, ...] = ()  # and its column list
    recursive: bool = False  # this arm reads it


class Select(NamedTuple):
    catalog: Catalog
    outer: Select | None = None
    compound: Compound = Compound()
    clause: Clause = "select"
    results: tuple[ResultColumn, ...] = ()
    level: int = PLAIN  # of the result under way
    # Forward references. FROM must resolve `uses`, each with a family that is not refused for it,
    # and may or may not have the names of `unambiguous`.
    uses: frozenset[Reference] = frozenset()
    refused: frozenset[tuple[Reference, TypeFamily]] = frozenset()
    unambiguous: frozenset[str] = frozenset()
    distinct_keys: frozenset[Reference] = frozenset()  # the uses that a result's alias resolves
    starred: frozenset[Reference] = frozenset()  # the uses that must be columns of a star
    ctes: frozenset[str] = frozenset()  # of its WITH so far
    qualifier: str | None = None  # just before a dot
    sources: tuple[FromItem, ...] = ()
    joining: Joining = Joining()
    grouped: bool = False
    group_keys: frozenset[Reference] = frozenset()  # only where HAVING needs them
    is_recursive: bool = False  # its WITH says so
    used_windows: frozenset[str] = frozenset()
    windows: tuple[str, ...] = ()

    @property
    def dialect(self) -> Dialect:
        return self.catalog.dialect

    @property
    def may_recurse(self) -> bool:
        """Whether its CTEs see themselves and each other."""
        return self.is_recursive or not self.dialect.needs_recursive

    @property
    def is_aggregate(self) -> bool:
        return self.grouped or any(result.level & AGGREGATE for result in self.results)

    def __repr__(self) -> str:
        parts = {
            "results": [result.alias or result.text or "*" for result in self.results],
            "sources": [f"{s.name or ''}({', '.join(s.relation.columns)})" for s in self.sources],
            "needs": sorted(f"{q}.{c or '*'}" if q else str(c) for q, c in self.uses),
            "windows": list(self.windows),
        }
        shown = "".join(f"; {title} {', '.join(items)}" for title, items in parts.items() if items)
        return f"<in {self.clause.upper()}{shown}>" + (f" of {self.outer}" if self.outer else "")
