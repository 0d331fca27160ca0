"""Which forward references FROM has yet to resolve, and which sources it may take meanwhile.

Any set of references can be resolved, if need be by a subquery that has those columns. A source
that would make one ambiguous is merged by USING where the join allows that. Otherwise it is barred,
or its columns are renamed. That is why nothing here is a dead end.
"""

from __future__ import annotations

from gramask.languages.sql.catalog import Relation, derived
from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.dialect import Reference
from gramask.languages.sql.state import PLAIN, Select
from gramask.languages.sql.visibility import (
    NO_SOURCES,
    column_names,
    resolves,
    scope_of,
    scope_of_sources,
    visible_selects,
)


def in_sources(select: Select, reference: Reference) -> bool | None:
    scope = scope_of_sources(select, select.sources)
    return resolves(scope, reference, select.dialect.has_loose_scopes)


def _in_select(select: Select, reference: Reference, level: int | None = None) -> bool | None:
    return resolves(scope_of(select, level), reference, select.dialect.has_loose_scopes)


def _resolves_outside(select: Select, reference: Reference) -> bool:
    for each in visible_selects(select.outer):
        verdict = True if each.clause == "select" else _in_select(each, reference)
        if verdict is not None:
            return verdict
    return False


def unresolved(select: Select) -> list[Reference]:
    """The forward references that keep FROM from ending here."""
    scope, is_loose = scope_of_sources(select, select.sources), select.dialect.has_loose_scopes
    columns = column_names(select.sources).columns

    def is_resolved(reference: Reference) -> bool:
        if reference in select.starred and reference[1] not in columns:
            return False
        verdict = resolves(scope, reference, is_loose)
        return _resolves_outside(select, reference) if verdict is None else verdict

    return [reference for reference in select.uses if not is_resolved(reference)]


def needs_join(select: Select) -> bool:
    """Whether an open bracket cannot be closed yet, as it holds one source."""
    is_lone = len(select.sources) - select.joining.first == 1
    return (
        is_lone and select.joining.enclosing is not None and select.dialect.needs_join_in_brackets
    )


def needs_from(select: Select) -> bool:
    return any(result.text is None for result in select.results) or bool(unresolved(select))


def _unqualified_uses(select: Select) -> frozenset[str]:
    return select.unambiguous.union(c for q, c in select.uses if q is None and c is not None)


def barred(select: Select) -> frozenset[str]:
    """The columns that the next source must not have, since its join could not merge them."""
    kind, sources = select.joining.kind, select.sources
    can_merge = kind == "natural" or kind in select.dialect.takes_constraint
    apart = sources[: select.joining.first] if can_merge else sources
    return _unqualified_uses(select) & column_names(apart).columns


def may_cut_off(select: Select) -> bool:
    """Whether a comma may end this join, as it cannot while a later source must merge into it."""
    if "comma" in select.dialect.takes_constraint:
        return True
    if select.joining.enclosing is not None and select.dialect.needs_join_in_brackets:
        return False
    taken = _unqualified_uses(select) & column_names(select.sources).columns
    return not any(q is not None and column in taken for q, column in unresolved(select))


def fits(select: Select, relation: Relation, barred_columns: frozenset[str]) -> bool:
    """Whether the next source may have these columns."""
    if select.joining.kind == "natural" and (relation.has_hidden or relation.repeated):
        return False  # it could not merge those
    if relation.repeated and relation.repeated & _unqualified_uses(select):
        return False
    return not barred_columns & relation.names and not _is_refused(select, None, relation)


def _is_refused(select: Select, qualifier: str | None, relation: Relation) -> bool:
    return any(q == qualifier and (c, f) in relation.families for (q, c), f in select.refused)


def needed_of(select: Select, name: str | None) -> frozenset[str]:
    """The columns that a source of this name must have."""
    is_loose = select.dialect.has_loose_scopes
    return frozenset(
        column
        for qualifier, column in select.uses
        if qualifier == name is not None
        and column is not None
        and not (is_loose and _resolves_outside(select, (qualifier, column)))
    )


def is_taken(select: Select, name: str) -> bool:
    return any(source.name == name for source in select.sources)


def can_be_named(select: Select, relation: Relation, name: str) -> bool:
    """Whether the next source may have this name. No later one can have it too."""
    if is_taken(select, name) or _is_refused(select, name, relation):
        return False
    return needed_of(select, name) <= relation.qualified


def clashes(select: Select) -> frozenset[str]:
    """The columns that the last join must merge, lest a name that is in use be ambiguous."""
    _, ambiguous, _, merged = column_names(select.sources)
    if not ambiguous:
        return ambiguous
    # Before a RIGHT or FULL join, a star names the merged columns with no qualifier.
    starred = select.joining.right and any(result.text is None for result in select.results)
    return ambiguous & _unqualified_uses(select).union(merged if starred else ())


def with_use(
    select: Select,
    reference: Reference,
    refused: frozenset[TypeFamily] = frozenset(),
    level: int | None = PLAIN,
) -> Select:
    """Records a reference with the innermost FROM clause that could still take it."""
    select = select._replace(qualifier=None)
    is_open = select.clause == "on" and select.dialect.has_loose_scopes and reference[0] is None
    if select.clause == "select" or is_open:
        return select._replace(
            uses=select.uses | {reference},
            distinct_keys=select.distinct_keys - {reference},
            refused=select.refused.union((reference, family) for family in refused),
        )
    is_here = select.clause not in NO_SOURCES and _in_select(select, reference, level)
    if select.outer is None or is_here:
        return select
    return select._replace(outer=with_use(select.outer, reference, refused, None))


def with_string(select: Select, text: str) -> Select:
    """Records a double-quoted string with every FROM clause that could still take it."""
    outer = select.outer and with_string(select.outer, text)
    is_recorded = (
        select.clause in ("select", "on") and text not in column_names(select.sources).ambiguous
    )
    unambiguous = select.unambiguous | {text} if is_recorded else select.unambiguous
    return select._replace(outer=outer, unambiguous=unambiguous)


def with_from_closed(select: Select) -> Select:
    """Hands the references that these sources do not resolve to the SELECTs around."""
    outer = select.outer
    if outer is not None:
        for reference in select.uses:
            if not in_sources(select, reference):
                outer = with_use(outer, reference, level=None)
    return select._replace(
        outer=outer,
        clause="where",
        uses=frozenset(),
        refused=frozenset(),
        unambiguous=frozenset(),
        distinct_keys=frozenset(),
    )


def own_relation(select: Select) -> Relation | None:
    """The CTE under definition, if this arm may read it."""
    compound = select.compound
    if not compound.may_recurse or not compound.operator.startswith("union") or compound.recursive:
        return None
    if compound.cte in select.catalog.tables or any(result.level for result in select.results):
        return None
    return derived(select.dialect, compound.declared or compound.columns)
