"""The environment of SQL: the innermost SELECT, linked to those around it."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from gramask.languages.sql.catalog import Catalog, Relation

# What an expression holds, or what a place admits: a sum of these bits.
PLAIN, AGGREGATE, WINDOWED = 0, 1, 2
LEVELS = range(4)

Clause: TypeAlias = Literal[
    "with", "select", "from", "on", "where", "group", "having", "window", "order", "limit"
]
# A qualifier and a column. No column stands for `qualifier.*`.
Reference: TypeAlias = tuple[str | None, str | None]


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


class Joining(NamedTuple):
    """Where a FROM clause stands."""

    pending: FromItem | None = None  # read, but not yet named
    natural: bool = False  # the join under way
    unconstrained: bool = False  # ON or USING may follow
    right: bool = False  # some join was RIGHT or FULL
    unneeded: int = 0  # sources that resolved no forward reference while there were some


class Compound(NamedTuple):
    """What the arms of one compound SELECT share."""

    width: int | None = None  # that every arm must have
    operator: str = ""  # before this arm
    columns: tuple[str, ...] = ()  # the first arm's names
    keys: frozenset[Reference] = frozenset()  # the earlier arms' columns that ORDER BY may name
    texts: frozenset[str] = frozenset()  # and their expressions
    cte: str | None = None  # the name that this query defines
    declared: tuple[str, ...] = ()  # and its column list
    recursive: bool = False  # this arm reads it


class Select(NamedTuple):
    catalog: Catalog
    outer: Select | None = None
    compound: Compound = Compound()
    clause: Clause = "select"
    results: tuple[ResultColumn, ...] = ()
    level: int = PLAIN  # of the result under way
    # Forward references: FROM must resolve these, and no string may become an ambiguous column.
    uses: frozenset[Reference] = frozenset()
    strings: frozenset[str] = frozenset()
    qualifier: str | None = None  # just before a dot
    sources: tuple[FromItem, ...] = ()
    joining: Joining = Joining()
    grouped: bool = False
    used_windows: frozenset[str] = frozenset()
    windows: tuple[str, ...] = ()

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
