"""How each part of a query changes the environment."""

from __future__ import annotations

from collections.abc import Callable

from gramask.languages.sql import resolve, results
from gramask.languages.sql.catalog import ORDINALITY, Relation, derived, with_table
from gramask.languages.sql.database import TableFunction, TypeFamily
from gramask.languages.sql.dialect import Clause, JoinKind, column_in, split_table
from gramask.languages.sql.names import fold
from gramask.languages.sql.state import (
    AGGREGATE,
    Compound,
    FromItem,
    Joining,
    ResultColumn,
    Select,
)
from gramask.languages.sql.visibility import column_names

Effect = Callable[[Select], Select]


def enter(clause: Clause) -> Effect:
    return lambda select: select._replace(clause=clause)


def enter_group(select: Select) -> Select:
    return select._replace(clause="group", grouped=True)


def add_group_key(select: Select, text: str) -> Select:
    column = column_in(select.dialect, text) if select.dialect.has_narrow_having else None
    return select._replace(group_keys=select.group_keys | {column}) if column else select


def open_query(width: int | None) -> Effect:
    return lambda select: Select(select.catalog, select, Compound(width))


def close_query(select: Select) -> Select:
    assert select.outer is not None
    return select.outer


def open_arm(select: Select) -> Select:
    return Select(select.catalog, select._replace(clause="arm"), Compound(select.compound.width))


def close_arm(select: Select) -> Select:
    outer = close_query(select)
    compound = outer.compound._replace(columns=outer.compound.columns or _columns(select))
    return outer._replace(clause="where", compound=compound)


def next_arm(select: Select, operator: str) -> Select:
    columns = _columns(select)
    keys, texts = results.sort_keys(select)
    is_union, is_all = fold(operator).startswith("union"), fold(operator).endswith("all")
    compound = select.compound._replace(
        width=select.compound.width or len(columns),
        operator="other-arm" if not is_union else "union-all" if is_all else "union",
        columns=columns,
        keys=keys,
        texts=texts,
        recursive=False,
    )
    return Select(select.catalog, select.outer, compound)


def _columns(select: Select) -> tuple[str, ...]:
    return select.compound.columns or results.result_names(select)


# Common table expressions


def allow_recursion(select: Select) -> Select:
    return select._replace(is_recursive=True)


def open_cte(select: Select, text: str) -> Select:
    name = select.dialect.tables.unquote(text)
    compound = Compound(cte=name, may_recurse=select.may_recurse)
    catalog = with_table(select.catalog, name, None) if select.may_recurse else select.catalog
    return Select(catalog, select._replace(clause="with", ctes=select.ctes | {name}), compound)


def declare_column(select: Select, text: str) -> Select:
    declared = (*select.compound.declared, select.dialect.columns.unquote(text))
    return select._replace(
        compound=select.compound._replace(declared=declared, width=len(declared))
    )


def close_cte(select: Select) -> Select:
    outer, name = close_query(select), select.compound.cte
    assert name is not None  # its name opened it
    relation = derived(select.dialect, select.compound.declared or _columns(select))
    return outer._replace(catalog=with_table(outer.catalog, name, relation))


# Expressions and results


def use_column(level: int, refused: frozenset[TypeFamily], select: Select, text: str) -> Select:
    reference = _split(select, text)
    sees_aliases = select.clause == "select" and "select" in select.dialect.alias_clauses
    if sees_aliases and reference[0] is None and level & AGGREGATE:
        aliases = {r.alias for r in select.results if r.text is not None and not r.level & ~level}
        if reference[1] in aliases:  # which a column of that name would replace
            return select._replace(unambiguous=select.unambiguous | {reference[1]})
    return resolve.with_use(select, reference, refused, level)


def _split(select: Select, text: str) -> tuple[str | None, str]:
    parts = column_in(select.dialect, text)
    assert parts is not None
    return parts


def qualify(select: Select, text: str) -> Select:
    return select._replace(qualifier=select.dialect.tables.unquote(text))


def use_string(select: Select, text: str) -> Select:
    return resolve.with_string(select, select.dialect.columns.unquote(text))


def mark(level: int) -> Effect:
    def marked(select: Select) -> Select:
        return select._replace(level=select.level | level) if select.clause == "select" else select

    return marked


def add_result(select: Select, text: str) -> Select:
    return select._replace(
        results=(*select.results, ResultColumn(text, None, select.level)), level=0
    )


def add_value(select: Select, text: str) -> Select:
    """The columns of VALUES are numbered. SQLite keeps the name of an outer query's column."""
    stem, first = select.dialect.values_column
    column = column_in(select.dialect, text) if select.dialect.has_loose_scopes else None
    name = column[1] if column else f"{stem}{first + len(select.results)}"
    value = ResultColumn(select.dialect.columns.quote(name))
    return select._replace(results=(*select.results, value))


def name_result(select: Select, text: str) -> Select:
    *earlier, last = select.results
    alias = select.dialect.columns.unquote(text)
    uses = select.uses - (select.distinct_keys & {(None, alias)})
    return select._replace(results=(*earlier, last._replace(alias=alias)), uses=uses)


def add_distinct_key(select: Select, text: str) -> Select:
    key = frozenset([(None, select.dialect.columns.unquote(text))]) - select.uses
    return select._replace(uses=select.uses | key, distinct_keys=select.distinct_keys | key)


def add_star(select: Select) -> Select:
    qualifier = select.qualifier
    uses = select.uses if qualifier is None else select.uses | {(qualifier, None)}
    starred = (*select.results, ResultColumn(None, qualifier))
    return select._replace(results=starred, uses=uses, qualifier=None)


def replace_column(select: Select, text: str) -> Select:
    reference = select.results[-1].alias, select.dialect.columns.unquote(text)
    return resolve.with_use(select._replace(starred=select.starred | {reference}), reference)


def exclude_column(select: Select, text: str) -> Select:
    *earlier, star = select.results
    star = star._replace(excluded=star.excluded | {select.dialect.columns.unquote(text)})
    return replace_column(select._replace(results=(*earlier, star)), text)


def use_window(select: Select, text: str) -> Select:
    return select._replace(used_windows=select.used_windows | {fold(text)})


def define_window(select: Select, text: str) -> Select:
    return select._replace(windows=(*select.windows, fold(text)))


# FROM


def _pending(select: Select, name: str | None, relation: Relation, is_table: bool) -> Select:
    joining = select.joining._replace(pending=FromItem(name, relation), is_table=is_table)
    return select._replace(joining=joining)


def pick_table(select: Select, text: str) -> Select:
    schema, name = split_table(select.dialect, text)
    if schema is not None:
        return _pending(select, name, select.catalog.qualified_tables[schema, name], True)
    if name in select.catalog.tables:
        return _pending(select, name, select.catalog.tables[name], True)
    own = resolve.own_relation(select)
    assert own is not None
    recursive = select._replace(compound=select.compound._replace(recursive=True))
    return _pending(recursive, name, own, True)


def pick_function(function: TableFunction, select: Select) -> Select:
    """Its arguments see the sources so far."""
    clause: Clause = "on" if select.dialect.has_loose_scopes else "lateral"
    relation = select.catalog.table_functions[function]
    return _pending(select._replace(clause=clause), function.name, relation, False)


def add_ordinality(select: Select) -> Select:
    name, relation, _ = pending_of(select)
    numbered = relation._replace(
        columns=(*relation.columns, ORDINALITY), names=relation.names | {ORDINALITY}
    )
    return _pending(select, name, numbered, False)


def close_derived(select: Select) -> Select:
    return _pending(close_query(select), None, derived(select.dialect, _columns(select)), False)


def pending_of(select: Select) -> FromItem:
    assert select.joining.pending is not None
    return select.joining.pending


def add_source(select: Select) -> Select:
    """The pending source joins under its own name."""
    return with_source(select, pending_of(select).name, pending_of(select).relation)


def add_aliased(select: Select, text: str) -> Select:
    name = select.dialect.tables.unquote(text)
    return with_source(select, name, pending_of(select).relation.aliased(name))


def begin_column_list(select: Select, text: str) -> Select:
    name = select.dialect.tables.unquote(text)
    return _pending(select, name, pending_of(select).relation, False)


def rename_column(select: Select, text: str) -> Select:
    renamed = (*select.joining.renamed, select.dialect.columns.unquote(text))
    return select._replace(joining=select.joining._replace(renamed=renamed))


def add_renamed(select: Select) -> Select:
    relation = derived(select.dialect, select.joining.renamed)
    return with_source(select, pending_of(select).name, relation)


def with_source(select: Select, name: str | None, relation: Relation) -> Select:
    joining = select.joining._replace(
        pending=None, is_table=False, renamed=(), is_bracketed=False, hides_left=False
    )
    merged: frozenset[str] = frozenset()
    if joining.kind == "natural":
        merged = column_names(select.sources[joining.first :]).columns & relation.names
    sources = (*select.sources, FromItem(name, relation, merged))
    return select._replace(clause="from", sources=sources, joining=joining)


def begin_join(kind: JoinKind) -> Effect:
    def begun(select: Select) -> Select:
        is_cut = kind == "comma" and kind not in select.dialect.takes_constraint
        first = len(select.sources) if is_cut else select.joining.first
        return select._replace(joining=select.joining._replace(kind=kind, first=first))

    return begun


def open_join(select: Select) -> Select:
    return select._replace(joining=Joining(first=len(select.sources), enclosing=select.joining))


def close_join(select: Select) -> Select:
    inner = select.joining
    assert inner.enclosing is not None
    joining = inner.enclosing._replace(right=inner.right, is_bracketed=True)
    return select._replace(clause="from", joining=joining)


def hide_left(select: Select) -> Select:
    return select._replace(joining=select.joining._replace(hides_left=True))


def join_right(select: Select) -> Select:
    return select._replace(joining=select.joining._replace(right=True))


def end_constraint(select: Select) -> Select:
    return select._replace(clause="from", joining=select.joining._replace(kind=None))


def merge_column(select: Select, text: str) -> Select:
    *earlier, last = select.sources
    last = last._replace(merged=last.merged | {select.dialect.columns.unquote(text)})
    return select._replace(sources=(*earlier, last))
