"""What a name means at a place in a query.

A name is sought in each visible SELECT from the innermost outwards: among its sources, then among
its results' aliases. A SELECT whose FROM is yet to come takes any name, as a forward reference.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.dialect import Reference, column_in
from gramask.languages.sql.state import AGGREGATE, PLAIN, FromItem, Select
from gramask.scope import memoised

_NONE: frozenset[str] = frozenset()
NO_SOURCES = ("with", "arm", "from")  # a query in these clauses sees none of that SELECT's
_CLOSED_IN_SQLITE = ("with", "group", "window", "order")


class ColumnNames(NamedTuple):
    """The unqualified names of some sources."""

    found: frozenset[str]
    ambiguous: frozenset[str]
    columns: frozenset[str]
    merged: frozenset[str]


@memoised(4096)
def column_names(sources: tuple[FromItem, ...]) -> ColumnNames:
    columns = ambiguous = merged = _NONE
    for _, relation, merges in sources:
        ambiguous |= ((columns & relation.names) - merges) | relation.repeated
        columns |= relation.names | relation.repeated
        merged |= merges
    rowids = sources[0].relation.rowids if len(sources) == 1 else _NONE
    return ColumnNames((columns - ambiguous) | rowids, ambiguous, columns, merged)


class Scope(NamedTuple):
    """The names of one SELECT."""

    found: frozenset[str]
    blocked: frozenset[str]  # an error here, and not sought further out
    qualified: dict[str, frozenset[str]]
    sources: tuple[FromItem, ...]


def scope_of_sources(select: Select, sources: tuple[FromItem, ...]) -> Scope:
    found, blocked, *_ = column_names(sources)
    if sources and select.dialect.has_loose_scopes:
        blocked |= select.dialect.rowids - found
    found |= {name for name, relation, _ in sources if name and relation.is_value} - blocked
    qualified = {name: relation.qualified for name, relation, _ in sources if name is not None}
    return Scope(found, blocked, qualified, sources)


def scope_of(select: Select, level: int | None) -> Scope:
    """As an expression of this level sees it, or else as a subquery does."""
    dialect, clause = select.dialect, select.clause
    sources = select.sources[select.joining.first :] if clause == "on" else select.sources
    scope = scope_of_sources(select, sources)
    if clause == "lateral" and select.joining.hides_left:
        scope = _without(scope, sources[select.joining.first :])
    if dialect.has_narrow_having and clause == "having" and (level is None or level & AGGREGATE):
        scope = _narrowed(scope, select)
    is_loose = dialect.has_loose_scopes
    if clause not in dialect.alias_clauses and not is_loose:
        return scope
    # Other dialects than SQLite hide aliases from subqueries and from aggregates' arguments.
    is_hidden = not is_loose and (level is None or (not level and clause not in ("where", "group")))
    found, blocked = scope.found, scope.blocked
    aliases = Counter(alias for text, alias, *_ in select.results if text is not None)
    for text, alias, holds, _ in select.results:
        if text is None or alias is None or alias in found or alias in blocked:
            continue
        is_unclear = is_hidden or (aliases[alias] > 1 and not is_loose)
        if holds & ~(level or PLAIN) or clause not in dialect.alias_clauses or is_unclear:
            blocked |= {alias}
        else:
            found |= {alias}
    return scope._replace(found=found, blocked=blocked)


def _without(scope: Scope, hidden: tuple[FromItem, ...]) -> Scope:
    """The names of these sources are errors, and are not sought further out."""
    columns = column_names(hidden).columns
    qualified = scope.qualified | {s.name: _NONE for s in hidden if s.name is not None}
    return Scope(scope.found - columns, scope.blocked | columns, qualified, scope.sources)


def _narrowed(scope: Scope, select: Select) -> Scope:
    """Only the columns that are results or keys of GROUP BY. An alias comes before any other."""
    exposed = set(select.group_keys)
    for text, alias, *_ in select.results:
        if text is None:
            starred = (s for s in select.sources if alias is None or alias == s.name)
            exposed.update((s.name, column) for s in starred for column in s.relation.names)
        elif alias is None and (column := column_in(select.dialect, text)):
            exposed.add(column)
    found = scope.found.intersection(column for _, column in exposed)
    qualified = {
        name: frozenset(c for c in columns if c in found or (name, c) in exposed)
        for name, columns in scope.qualified.items()
    }
    aliases = {alias for text, alias, *_ in select.results if text is not None}
    blocked = scope.blocked | (scope.found - found - aliases)
    return Scope(found, blocked, qualified, scope.sources)


def resolves(scope: Scope, reference: Reference, is_loose: bool) -> bool | None:
    """True if it resolves, False if it is an error, None if it is sought further out."""
    qualifier, column = reference
    if qualifier is None:
        return True if column in scope.found else False if column in scope.blocked else None
    if qualifier not in scope.qualified:
        return False if column is None else None
    if column is None or column in scope.qualified[qualifier]:
        return True
    return None if is_loose else False


def visible_selects(select: Select | None) -> Iterator[Select]:
    """A subquery in FROM skips its siblings, and some clauses see nothing further out."""
    while select is not None and select.clause != "limit":
        if select.clause not in NO_SOURCES:
            yield select
        elif select.clause != "arm" and not select.dialect.has_correlated_sources:
            return
        if select.dialect.has_loose_scopes and select.clause in _CLOSED_IN_SQLITE:
            return
        select = select.outer


class Visible(NamedTuple):
    """The columns that may be written at a place."""

    plain: frozenset[str]
    qualified: tuple[tuple[str, frozenset[str]], ...]
    families: frozenset[tuple[Reference, TypeFamily]]
    # If some FROM clause is yet to come, any column and qualifier may be written but these.
    forward: tuple[frozenset[str], frozenset[str]] | None
    is_recorded: bool  # such a clause, or one under way, must hear of the reference


def visible(select: Select, level: int) -> Visible:
    plain = seen = _NONE
    qualified: dict[str, frozenset[str]] = {}
    families: set[tuple[Reference, TypeFamily]] = set()
    forward, is_recorded, is_loose = None, False, select.dialect.has_loose_scopes
    for each in visible_selects(select):
        if each.clause == "select":
            forward = forward or (seen | plain, _NONE if is_loose else frozenset(qualified))
            is_recorded = True
            continue
        scope = scope_of(each, level if each is select else None)
        new = scope.found - seen - plain
        for name, relation, _ in scope.sources if forward is None else ():
            families.update(((None, c), family) for c, family in relation.families if c in new)
            if name is not None and name not in qualified:
                families.update(((name, c), family) for c, family in relation.families)
        plain, seen = plain | new, seen | scope.blocked
        for name, columns in scope.qualified.items():
            if is_loose or name not in qualified:
                qualified[name] = qualified.get(name, _NONE) | columns
        is_recorded |= is_loose and each.clause == "on"
    return Visible(plain, tuple(qualified.items()), frozenset(families), forward, is_recorded)


def unsafe_strings(select: Select) -> frozenset[str]:
    """The texts that SQLite might not read as a string between double quotes, nor as a column."""
    unsafe, last = select.dialect.rowids, select
    for last in visible_selects(select):
        unsafe |= scope_of(last, PLAIN).blocked
    # A CTE is resolved wherever it is used, and later versions let ORDER BY see further out.
    return unsafe if last.outer is None else unsafe | select.catalog.columns


def is_open(select: Select) -> bool:
    """Whether a source that is yet to come could take a name written here."""
    return any(each.clause in ("select", "on") for each in visible_selects(select))
