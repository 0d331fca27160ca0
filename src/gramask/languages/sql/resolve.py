"""SQLite's rules for what a name means, and which forward references FROM has yet to resolve.

A name is sought in each visible SELECT from the innermost outwards: among its sources, then among
its results' aliases. A SELECT whose FROM is yet to come records the name as a forward reference.
Any set of those can be resolved, if need be by a subquery that has those columns, and a clash
between two sources can always be merged by USING. That is why nothing here is a dead end.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gramask.languages.sql import names
from gramask.languages.sql.catalog import BOOLEANS, ROWIDS, Relation, derived
from gramask.languages.sql.state import PLAIN, FromItem, Reference, Select
from gramask.scope import memoised

_NONE: frozenset[str] = frozenset()


class ColumnNames(NamedTuple):
    """The unqualified names of some sources."""

    found: frozenset[str]
    blocked: frozenset[str]  # an error here, and not sought further out
    ambiguous: frozenset[str]
    columns: frozenset[str]
    merged: frozenset[str]


@memoised(4096)
def column_names(sources: tuple[FromItem, ...]) -> ColumnNames:
    columns = ambiguous = merged = _NONE
    for source in sources:
        ambiguous |= (columns & source.relation.names) - source.merged
        columns |= source.relation.names
        merged |= source.merged
    found, blocked = columns - ambiguous, ambiguous
    if len(sources) == 1 and sources[0].relation.has_rowid:
        found |= ROWIDS
    elif sources:
        blocked |= ROWIDS - columns
    return ColumnNames(found, blocked, ambiguous, columns, merged)


def _scopes(select: Select | None) -> Iterator[Select]:
    """A subquery in FROM skips its siblings, and some clauses see nothing further out."""
    while select is not None and select.clause not in ("with", "limit"):
        if select.clause != "from":
            yield select
        if select.clause in ("group", "window", "order"):
            return
        select = select.outer


def _unqualified(select: Select, level: int) -> tuple[frozenset[str], frozenset[str]]:
    """The names that one SELECT resolves, and those that it blocks."""
    found, blocked, *_ = column_names(select.sources)
    for text, alias, holds in select.results:
        if text is None or alias is None or alias in found or alias in blocked:
            continue
        if holds & ~level or select.clause in ("on", "window"):
            blocked |= {alias}
        else:
            found |= {alias}
    return found, blocked


class Visible(NamedTuple):
    plain: frozenset[str]
    qualified: tuple[tuple[str, frozenset[str]], ...]
    forward: frozenset[str]  # may follow any qualifier
    recorded: bool  # some FROM clause is yet to come
    joining: bool  # or is under way


def visible(select: Select, level: int) -> Visible:
    """The columns that may be written here."""
    plain = seen = forward = _NONE
    qualified: dict[str, frozenset[str]] = {}
    recorded = joining = False
    for scope in _scopes(select):
        if scope.clause == "select":
            own = own_relation(scope)
            found = (scope.catalog.columns | own.names if own else scope.catalog.columns) - BOOLEANS
            forward |= found
            plain |= found - seen
            recorded = True
        else:
            found, blocked = _unqualified(scope, level)
            plain |= found - seen
            seen |= blocked
            joining |= scope.clause == "on"
            for name, relation, _ in scope.sources:
                if name is not None:
                    qualified[name] = qualified.get(name, _NONE) | relation.qualified
        level = PLAIN
    return Visible(plain, tuple(qualified.items()), forward, recorded, joining)


def unsafe_strings(select: Select) -> frozenset[str]:
    """The texts that SQLite might not read as a string between double quotes, nor as a column."""
    unsafe, last = ROWIDS, select
    for last in _scopes(select):
        unsafe |= _unqualified(last, PLAIN)[1]
    # A CTE is resolved wherever it is used, and later versions let ORDER BY see further out.
    return unsafe if last.outer is None else unsafe | select.catalog.columns


def is_open(select: Select) -> bool:
    """Whether a source that is yet to come could take a name written here."""
    return any(scope.clause in ("select", "on") for scope in _scopes(select))


def _in_sources(sources: tuple[FromItem, ...], reference: Reference) -> bool | None:
    """True if it resolves, False if it is an error, None if it is sought further out."""
    qualifier, column = reference
    if qualifier is None:
        found, blocked, *_ = column_names(sources)
        return True if column in found else False if column in blocked else None
    for name, relation, _ in sources:
        if name == qualifier and (column is None or column in relation.qualified):
            return True
    return False if column is None else None


def _in_select(select: Select, reference: Reference) -> bool | None:
    if reference[0] is not None:
        return _in_sources(select.sources, reference)
    found, blocked = _unqualified(select, PLAIN)
    return True if reference[1] in found else False if reference[1] in blocked else None


def _resolves_outside(select: Select, reference: Reference) -> bool:
    for scope in _scopes(select.outer):
        verdict = True if scope.clause == "select" else _in_select(scope, reference)
        if verdict is not None:
            return verdict
    return False


def unresolved(select: Select) -> list[Reference]:
    """The forward references that keep FROM from ending here."""
    return [
        reference
        for reference in select.uses
        if not (verdict := _in_sources(select.sources, reference))
        and (verdict is False or not _resolves_outside(select, reference))
    ]


def can_be_named(select: Select, relation: Relation, name: str) -> bool:
    """Whether the next source may have this name. No later one can have it too."""
    if any(source.name == name for source in select.sources):
        return False
    return all(
        column is None or column in relation.qualified or _resolves_outside(select, (name, column))
        for qualifier, column in select.uses
        if qualifier == name
    )


def clashes(select: Select) -> frozenset[str]:
    """The columns that the last join must merge, lest a name that is in use be ambiguous."""
    _, _, ambiguous, _, merged = column_names(select.sources)
    if not ambiguous:
        return _NONE
    used = {column for qualifier, column in select.uses if qualifier is None}
    # Before a RIGHT or FULL join, a star names the merged columns with no qualifier.
    starred = select.joining.right and any(result.text is None for result in select.results)
    return ambiguous & select.strings.union(used, merged if starred else ())


def with_use(select: Select, reference: Reference) -> Select:
    """Records a reference with the innermost FROM clause that could still take it."""
    if select.clause == "select" or (select.clause == "on" and reference[0] is None):
        return select._replace(uses=select.uses | {reference}, qualifier=None)
    if select.outer is None or (select.clause != "from" and _in_select(select, reference)):
        return select._replace(qualifier=None)
    return select._replace(outer=with_use(select.outer, reference), qualifier=None)


def with_string(select: Select, text: str) -> Select:
    """Records a double-quoted string with every FROM clause that could still take it."""
    outer = select.outer and with_string(select.outer, text)
    is_recorded = (
        select.clause in ("select", "on") and text not in column_names(select.sources).ambiguous
    )
    strings = select.strings | {text} if is_recorded else select.strings
    return select._replace(outer=outer, strings=strings)


def with_from_closed(select: Select) -> Select:
    """Hands the references that these sources do not resolve to the SELECTs around."""
    outer = select.outer
    if outer is not None:
        for reference in select.uses:
            if not _in_sources(select.sources, reference):
                outer = with_use(outer, reference)
    return select._replace(outer=outer, clause="where", uses=frozenset(), strings=_NONE)


def result_names(select: Select) -> tuple[str, ...]:
    """The columns of this arm, with its stars expanded."""
    found: list[str] = []
    for text, alias, _ in select.results:
        if text is None:
            for name, relation, merged in select.sources:
                if alias is None or alias == name:
                    found += [c for c in relation.columns if alias is not None or c not in merged]
        elif alias is not None:
            found.append(alias)
        else:
            column = names.column_in(text)
            found.append(column[1] if column else names.fold(text))
    return tuple(found)


def sort_keys(select: Select) -> tuple[frozenset[Reference], frozenset[str]]:
    """The columns and the expressions by which the arms up to this one can be ordered."""
    keys, texts = set(select.compound.keys), set(select.compound.texts)
    found = column_names(select.sources).found
    for text, alias, _ in select.results:
        if text is None:
            starred = (s for s in select.sources if alias is None or alias == s.name)
            keys.update((None, c) for source in starred for c in source.relation.columns)
            continue
        if alias is not None:
            keys.add((None, alias))
        if any(word in names.fold(text) for word in ("collate", "select", "values", "over(")):
            continue
        column = names.column_in(text)
        if column is None:
            if any(c.isalpha() for c in text):  # a number would be a position
                texts.add(text)
        elif _in_sources(select.sources, column):
            keys.update([column, (None, column[1])] if column[1] in found else [column])
    return frozenset(keys), frozenset(texts)


def own_relation(select: Select) -> Relation | None:
    """The CTE under definition, if this arm may read it."""
    compound = select.compound
    if compound.cte is None or not compound.operator.startswith("union") or compound.recursive:
        return None
    if compound.cte in select.catalog.tables or any(result.level for result in select.results):
        return None
    return derived(compound.declared or compound.columns)
