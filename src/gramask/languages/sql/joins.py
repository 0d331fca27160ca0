"""The policies of FROM: which tables, aliases and joins may follow, and when it may end."""

from __future__ import annotations

from collections.abc import Iterable

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, names, resolve
from gramask.languages.sql.catalog import Catalog, Relation
from gramask.languages.sql.parts import either, rule
from gramask.languages.sql.state import Reference, Select
from gramask.languages.sql.syntax import MAX_ALIAS_LENGTH
from gramask.scope import Action

# After this many sources that resolved no forward reference, each further table must resolve one.
MAX_UNNEEDED = 6

_ACCEPTED = scope.guard(lambda select: select is not None)
_UNALIASED = scope.effect(actions.add_source)


def table(select: Select) -> gm.Grammar | None:
    own = resolve.own_relation(select)
    if own is None and not select.joining.natural and select.joining.unneeded < MAX_UNNEEDED:
        return _any_table(select.catalog)
    catalog, unresolved = select.catalog, _urgent(select)

    def fits(relation: Relation) -> bool:
        if select.joining.natural and relation.has_hidden:  # which NATURAL would not merge
            return False
        return (
            not unresolved
            or _has_column(relation, unresolved)
            or bool(_resolving_names(select, relation, unresolved))
        )

    tables = [name for name, relation in catalog.tables.items() if fits(relation)]
    if own is not None and select.compound.cte is not None and fits(own):
        tables.append(select.compound.cte)
    qualified = [key for key, relation in catalog.qualified_tables.items() if fits(relation)]
    return _tables(tables, qualified, [n for n, r in catalog.table_functions.items() if fits(r)])


@scope.memoised(256)
def _any_table(catalog: Catalog) -> gm.Grammar | None:
    return _tables(catalog.tables, catalog.qualified_tables, catalog.table_functions)


def _tables(
    tables: Iterable[str], qualified: Iterable[tuple[str, str]], functions: Iterable[str]
) -> gm.Grammar | None:
    by_schema: dict[str, set[str]] = {}
    for schema, name in qualified:
        by_schema.setdefault(schema, set()).add(name)
    named = [names.spelled(s) + "." + names.one_of(frozenset(n)) for s, n in by_schema.items()]
    named += [names.one_of(frozenset(tables))] if tables else []
    options = [scope.update(gm.choice(named), actions.pick_table)] if named else []
    if functions:
        function = scope.update(names.one_of(frozenset(functions)), actions.pick_function)
        options.append(function + rule("table-arguments"))
    return gm.choice(options) if options else None


def _urgent(select: Select) -> list[Reference]:
    return resolve.unresolved(select) if select.joining.unneeded >= MAX_UNNEEDED else []


def _has_column(relation: Relation, unresolved: Iterable[Reference]) -> bool:
    return any(qualifier is None and column in relation.names for qualifier, column in unresolved)


def _resolving_names(
    select: Select, relation: Relation, unresolved: Iterable[Reference]
) -> frozenset[str]:
    qualifiers = {qualifier for qualifier, _ in unresolved if qualifier is not None}
    return frozenset(name for name in qualifiers if resolve.can_be_named(select, relation, name))


def naming(select: Select) -> gm.Grammar:
    assert select.joining.pending is not None
    name, relation, _ = select.joining.pending
    urgent = _urgent(select)
    unresolved = _resolving_names(select, relation, urgent)
    if unresolved and not _has_column(relation, urgent):
        return _naming(name in unresolved, unresolved, None)
    refusable = [source.name for source in select.sources] + [q for q, _ in select.uses]
    unaliased = name is None or resolve.can_be_named(select, relation, name)
    unresolved = _resolving_names(select, relation, select.uses)
    return _naming(unaliased, unresolved, length_beyond(refusable, MAX_ALIAS_LENGTH))


@scope.memoised(1024)
def _naming(unaliased: bool, unresolved: frozenset[str], max_length: int | None) -> gm.Grammar:
    spellings = [names.spelled(name, is_alias=True) for name in sorted(unresolved)]
    options = [_UNALIASED] if unaliased else []
    if unresolved:
        options.append(
            either("as", "W") + scope.update(gm.choice(spellings), actions.add_referenced)
        )
    if max_length:
        options.append(rule("as") + declaration(actions.add_aliased, max_length))
        options.append(rule("W") + declaration(actions.add_aliased, max_length, unmarked=True))
    return gm.choice(options)


def length_beyond(refusable: Iterable[str | None], max_length: int) -> int:
    """A bound on a new name's length at which none is refused: a refused name must grow."""
    lengths = {len(name) for name in refusable if name}
    while max_length in lengths:
        max_length += 1
    return max_length


@scope.memoised(64)
def declaration(action: Action, max_length: int, *, unmarked: bool = False) -> gm.Grammar:
    """A new name, which `action` may refuse up to its closing quote."""
    bare = names.new_bare(max_length, checked=True, unmarked=unmarked)
    options = [scope.update(bare, action) + _ACCEPTED]
    for opener, closer in names.CLOSERS.items():
        unclosed = scope.update(names.new_unclosed(opener, max_length), action)
        options.append(gm.sequence(unclosed, _ACCEPTED, closer))
    return gm.choice(options)


def hint(select: Select) -> gm.Grammar | None:
    return _hint(select.sources[-1].relation.indexes)


@scope.memoised(1024)
def _hint(indexes: frozenset[str] | None) -> gm.Grammar | None:
    if not indexes:
        return None if indexes is None else rule("not-indexed")
    return rule("not-indexed") | rule("indexed-by") + names.one_of(indexes)


def after_source(select: Select) -> gm.Grammar:
    if resolve.clashes(select):
        return rule("using")
    options = ["", "join"]
    if select.joining.unconstrained:
        options += ["on", "using"] if _mergeable(select) else ["on"]
    # With a RIGHT or FULL join anywhere, SQLite wants every merged column to be unambiguous.
    column_names = resolve.column_names(select.sources)
    if not column_names.ambiguous & column_names.merged:
        options.append("right-join")
    if not any(source.relation.has_hidden for source in select.sources):
        if not column_names.ambiguous:
            options += ["natural-join", "natural-right-join"]
        elif not select.joining.right:
            options.append("natural-join")
    return either(*options)


def _mergeable(select: Select) -> frozenset[str]:
    left, last = resolve.column_names(select.sources[:-1]), select.sources[-1]
    common = (left.columns & last.relation.names) - last.merged
    return common - left.ambiguous if select.joining.right else common


def using_column(select: Select) -> gm.Grammar:
    return scope.update(names.one_of(_mergeable(select)), actions.merge_column)


def after_using_column(select: Select) -> gm.Grammar:
    if resolve.clashes(select):
        return rule("using-more")
    return either("using-more", "using-end") if _mergeable(select) else rule("using-end")
