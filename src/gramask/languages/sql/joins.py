"""The policies of FROM: which tables, aliases and joins may follow, and when it may end."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import gramask as gm
from gramask import scope
from gramask.languages.combinators import choice_or_none
from gramask.languages.sql import actions, calls, new_names, resolve, syntax
from gramask.languages.sql.catalog import ORDINALITY, Catalog, Relation
from gramask.languages.sql.database import TableFunction
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.parts import either, has_rule, rule
from gramask.languages.sql.state import PLAIN, Select
from gramask.languages.sql.visibility import column_names
from gramask.scope import Action

_UNALIASED = scope.effect(actions.add_source)


def table(select: Select) -> gm.Grammar | None:
    catalog, barred = select.catalog, resolve.barred(select)
    own = resolve.own_relation(select)
    is_free = not (barred or select.refused or own or select.joining.kind == "natural")
    if is_free and not _has_repeats(catalog):
        return _any_table(catalog)
    fits = partial(resolve.fits, select, barred_columns=barred)
    recursive = select.compound.cte if own is not None and fits(own) else None
    return _tables(catalog, fits, recursive)


@scope.memoised(256)
def _has_repeats(catalog: Catalog) -> bool:
    return any(relation.repeated for relation in catalog.tables.values())


@scope.memoised(256)
def _any_table(catalog: Catalog) -> gm.Grammar | None:
    return _tables(catalog, lambda _: True, None)


def _tables(
    catalog: Catalog, fits: Callable[[Relation], bool], own: str | None
) -> gm.Grammar | None:
    dialect, one_of = catalog.dialect, catalog.dialect.tables.one_of
    by_schema: dict[str, list[str]] = {}
    for (schema, name), relation in catalog.qualified_tables.items():
        if fits(relation):
            by_schema.setdefault(schema, []).append(name)
    plain = [name for name, relation in catalog.tables.items() if fits(relation)]
    plain += [] if own is None else [own]
    named = [one_of([schema]) + "." + one_of(names) for schema, names in by_schema.items()]
    named += [one_of(plain)] if plain else []
    functions = [
        _table_function(dialect, function)
        for function, relation in catalog.table_functions.items()
        if dialect.has_column_lists or fits(relation)
    ]
    picked = scope.update(gm.choice(named), actions.pick_table) if named else None
    return choice_or_none([picked, *functions])


def table_function(select: Select) -> gm.Grammar | None:
    """Only for a dialect with column lists, where any function fits."""
    return choice_or_none(
        _table_function(select.dialect, f) for f in select.catalog.table_functions
    )


@scope.memoised(1024)
def _table_function(dialect: Dialect, function: TableFunction) -> gm.Grammar:
    return gm.sequence(
        syntax.keyword(dialect, function.name),
        scope.effect(partial(actions.pick_function, function)),
        calls.arguments(dialect, function.min_arguments, function.max_arguments, (), PLAIN),
        either(dialect, "", "ordinality") if has_rule(dialect, "ordinality") else "",
    )


def naming(select: Select) -> gm.Grammar:
    """An alias is any new name but those few that the query has already given a meaning."""
    dialect, barred = select.dialect, resolve.barred(select)
    name, relation, _ = actions.pending_of(select)
    qualifiers = frozenset(qualifier for qualifier, _ in select.uses if qualifier is not None)
    known = qualifiers.union(source.name for source in select.sources if source.name is not None)
    tables = select.catalog.table_names if select.joining.is_table else None
    ends_in_word = select.joining.is_table or relation.columns[-1:] == (ORDINALITY,)
    gap = rule(dialect, "W" if ends_in_word else "w")
    options: list[gm.Grammar] = []

    def offer(action: Action, candidates: frozenset[str], is_fit: Callable[[str], bool]) -> None:
        refused = frozenset(each for each in candidates if not is_fit(each))
        options.append(gap + _aliases(dialect, tables, action, qualifiers - refused, refused))

    def may_alias(alias: str) -> bool:
        aliased = relation.aliased(alias)
        return resolve.can_be_named(select, aliased, alias) and resolve.fits(
            select, aliased, barred
        )

    def may_rename(alias: str) -> bool:
        needed = resolve.needed_of(select, alias)
        is_possible = len(needed) <= len(relation.columns) and not needed & barred
        return is_possible and not resolve.is_taken(select, alias)

    is_fit = resolve.fits(select, relation, barred)
    if is_fit or (relation.is_named_by_alias and barred.isdisjoint(relation.columns[1:])):
        offer(
            actions.add_aliased, known | barred if relation.is_named_by_alias else known, may_alias
        )
    if is_fit and (
        resolve.can_be_named(select, relation, name) if name else not dialect.needs_subquery_alias
    ):
        options.append(_UNALIASED)
    if dialect.has_column_lists and not select.joining.is_table:
        offer(actions.begin_column_list, known, may_rename)
        options[-1] += rule(dialect, "column-list")
    return gm.choice(options)


@scope.memoised(1024)
def _aliases(
    dialect: Dialect,
    tables: frozenset[str] | None,
    action: Action,
    awaited: frozenset[str],
    refused: frozenset[str],
) -> gm.Grammar:
    """`tables` is None for a subquery or a function, which has no table's name to follow."""

    def declared(*kinds: gm.Grammar) -> gm.Grammar:
        new = new_names.but(kinds, dialect.tables, refused)
        known = dialect.tables.one_of(awaited, is_alias=True) if awaited else None
        return scope.update(new | known if known else new, action)

    announced = rule(dialect, "as") + declared(new_names.announced(dialect))
    if tables is None:
        return announced | declared(new_names.subquery_alias(dialect))
    return announced | declared(*new_names.table_aliases(dialect, tables))


def listed_column(select: Select) -> gm.Grammar:
    naming, renamed = select.dialect.columns, select.joining.renamed
    needed = resolve.needed_of(select, actions.pending_of(select).name).difference(renamed)
    options = [naming.one_of(needed)] if needed else []
    if len(needed) < _unlisted(select):
        taken = resolve.barred(select).union(renamed)
        options.append(new_names.but([new_names.announced(select.dialect)], naming, taken))
    return scope.update(gm.choice(options), actions.rename_column)


def after_listed_column(select: Select) -> gm.Grammar:
    return rule(select.dialect, "listed-more" if _unlisted(select) else "listed-end")


def _unlisted(select: Select) -> int:
    return len(actions.pending_of(select).relation.columns) - len(select.joining.renamed)


def hint(select: Select) -> gm.Grammar | None:
    return _hint(select.dialect, select.sources[-1].relation.indexes)


@scope.memoised(1024)
def _hint(dialect: Dialect, indexes: frozenset[str] | None) -> gm.Grammar | None:
    if not indexes:
        return None if indexes is None else rule(dialect, "not-indexed")
    indexed = rule(dialect, "indexed-by") + dialect.columns.one_of(indexes)
    return rule(dialect, "not-indexed") | indexed


def after_source(select: Select) -> gm.Grammar:
    dialect, kind = select.dialect, select.joining.kind
    if resolve.clashes(select):
        return rule(dialect, "using")
    options: list[str] = []
    if kind in dialect.takes_constraint:
        options += (
            ["on", "using"] if _mergeable(select) and not select.joining.is_bracketed else ["on"]
        )
    if kind in dialect.needs_constraint:
        return either(dialect, *options)
    options += ["join"] if resolve.needs_join(select) else ["", "join"]
    if resolve.may_cut_off(select):
        options.append("comma-join")
    # With a RIGHT or FULL join anywhere, SQLite wants every merged column to be unambiguous.
    joined = select.sources[select.joining.first :]
    _, ambiguous, _, merged = column_names(joined)
    if not (dialect.has_loose_scopes and ambiguous & merged):
        options.append("right-join")
    if not any(source.relation.has_hidden for source in joined):
        if not ambiguous:
            options += ["natural-join", "natural-right-join"]
        elif dialect.has_loose_scopes and not select.joining.right:
            options.append("natural-join")
    return either(dialect, *options)


def _mergeable(select: Select) -> frozenset[str]:
    left, last = column_names(select.sources[select.joining.first : -1]), select.sources[-1]
    common = (left.columns & last.relation.names) - last.merged
    is_lenient = select.dialect.has_loose_scopes and not select.joining.right
    return common if is_lenient else common - left.ambiguous


def using_column(select: Select) -> gm.Grammar:
    return scope.update(select.dialect.columns.one_of(_mergeable(select)), actions.merge_column)


def after_using_column(select: Select) -> gm.Grammar:
    if resolve.clashes(select):
        return rule(select.dialect, "using-more")
    return either(select.dialect, *["using-more"] * bool(_mergeable(select)), "using-end")
