"""How each part of a query changes the environment. A declaration that is refused gives None."""

from __future__ import annotations

from collections.abc import Callable

from gramask.languages.sql import names, resolve
from gramask.languages.sql.catalog import Relation, derived, with_table
from gramask.languages.sql.state import Clause, Compound, FromItem, Joining, ResultColumn, Select

Effect = Callable[[Select], Select]
_ALIAS_CHARACTERS_PER_SOURCE = 6


def enter(clause: Clause) -> Effect:
    return lambda select: select._replace(clause=clause)


def enter_group(select: Select) -> Select:
    return select._replace(clause="group", grouped=True)


def open_query(width: int | None) -> Effect:
    return lambda select: Select(select.catalog, select, Compound(width))


def close_query(select: Select) -> Select:
    assert select.outer is not None
    return select.outer


def next_arm(select: Select, operator: str) -> Select:
    columns = _columns(select)
    keys, texts = resolve.sort_keys(select)
    compound = select.compound._replace(
        width=select.compound.width or len(columns),
        operator=" ".join(operator.lower().split()),
        columns=columns,
        keys=keys,
        texts=texts,
        recursive=False,
    )
    return Select(select.catalog, select.outer, compound)


def _columns(select: Select) -> tuple[str, ...]:
    return select.compound.columns or resolve.result_names(select)


# Common table expressions


def open_cte(select: Select, text: str) -> Select | None:
    name = names.unquote_unclosed(text)
    # Every CTE of a WITH is visible to the earlier ones, whose names it must not change.
    if select.clause == "with" and name in select.catalog.tables:
        return None
    outer = select._replace(clause="with")
    return Select(with_table(select.catalog, name, None), outer, Compound(cte=name))


def declare_column(select: Select, text: str) -> Select:
    declared = (*select.compound.declared, names.unquote(text))
    return select._replace(
        compound=select.compound._replace(declared=declared, width=len(declared))
    )


def close_cte(select: Select) -> Select:
    outer, name = close_query(select), select.compound.cte
    assert name is not None  # its name opened it
    relation = derived(select.compound.declared or _columns(select))
    return outer._replace(catalog=with_table(outer.catalog, name, relation))


# Expressions and results


def use_column(select: Select, text: str) -> Select:
    return resolve.with_use(select, (select.qualifier, names.unquote(text)))


def use_qualified(select: Select, text: str) -> Select:
    return resolve.with_use(select, names.split_qualified(text))


def qualify(select: Select, text: str) -> Select:
    return select._replace(qualifier=names.unquote(text))


def use_string(select: Select, text: str) -> Select:
    return resolve.with_string(select, names.unquote(text))


def mark(level: int) -> Effect:
    def marked(select: Select) -> Select:
        return select._replace(level=select.level | level) if select.clause == "select" else select

    return marked


def add_result(select: Select, text: str) -> Select:
    return select._replace(
        results=(*select.results, ResultColumn(text, None, select.level)), level=0
    )


def add_value(select: Select, text: str) -> Select:
    """SQLite numbers the columns of VALUES, but for those that are a column of an outer query."""
    column = names.column_in(text)
    name = column[1] if column else f"column{len(select.results) + 1}"
    return select._replace(results=(*select.results, ResultColumn(names.quote(name))))


def name_result(select: Select, text: str) -> Select:
    *earlier, last = select.results
    return select._replace(results=(*earlier, last._replace(alias=names.unquote(text))))


def add_star(select: Select) -> Select:
    qualifier = select.qualifier
    uses = select.uses if qualifier is None else select.uses | {(qualifier, None)}
    results = (*select.results, ResultColumn(None, qualifier))
    return select._replace(results=results, uses=uses, qualifier=None)


def use_window(select: Select, text: str) -> Select:
    return select._replace(used_windows=select.used_windows | {names.fold(text)})


def define_window(select: Select, text: str) -> Select:
    return select._replace(windows=(*select.windows, names.fold(text)))


# FROM


def _pending(select: Select, name: str | None, relation: Relation) -> Select:
    return select._replace(joining=select.joining._replace(pending=FromItem(name, relation)))


def pick_table(select: Select, text: str) -> Select:
    schema, name = names.split_qualified(text)
    if schema is not None:
        return _pending(select, name, select.catalog.qualified_tables[schema, name])
    if name in select.catalog.tables:
        return _pending(select, name, select.catalog.tables[name])
    own = resolve.own_relation(select)
    assert own is not None
    return _pending(select._replace(compound=select.compound._replace(recursive=True)), name, own)


def pick_function(select: Select, text: str) -> Select:
    """Its arguments see the sources so far, as ON does."""
    name = names.unquote(text)
    return _pending(select._replace(clause="on"), name, select.catalog.table_functions[name])


def close_derived(select: Select) -> Select:
    return _pending(close_query(select), None, derived(_columns(select)))


def add_source(select: Select) -> Select:
    """The pending source joins under its own name."""
    assert select.joining.pending is not None
    return with_source(select, select.joining.pending.name, select.joining.pending.relation)


def add_aliased(select: Select, text: str) -> Select | None:
    assert select.joining.pending is not None
    name, relation = names.unquote_unclosed(text), select.joining.pending.relation
    return (
        with_source(select, name, relation)
        if resolve.can_be_named(select, relation, name)
        else None
    )


def add_referenced(select: Select, text: str) -> Select:
    assert select.joining.pending is not None
    return with_source(select, names.unquote(text), select.joining.pending.relation)


def with_source(select: Select, name: str | None, relation: Relation) -> Select:
    _, natural, _, right, unneeded = select.joining
    merged = (
        resolve.column_names(select.sources).columns & relation.names if natural else frozenset()
    )
    unresolved = resolve.unresolved(select)
    if unresolved and not any(
        q == name if q is not None else c in relation.names for q, c in unresolved
    ):
        # A long alias that nothing uses is the mark of an output that has lost its way.
        is_aliased = select.joining.pending is not None and name != select.joining.pending.name
        unneeded += 1 + (len(name or "") // _ALIAS_CHARACTERS_PER_SOURCE if is_aliased else 0)
    joining = Joining(None, False, bool(select.sources) and not natural, right, unneeded)
    sources = (*select.sources, FromItem(name, relation, merged))
    return select._replace(clause="from", sources=sources, joining=joining)


def join_naturally(select: Select) -> Select:
    return select._replace(joining=select.joining._replace(natural=True))


def join_right(select: Select) -> Select:
    return select._replace(joining=select.joining._replace(right=True))


def end_constraint(select: Select) -> Select:
    return select._replace(clause="from", joining=select.joining._replace(unconstrained=False))


def merge_column(select: Select, text: str) -> Select:
    *earlier, last = select.sources
    last = last._replace(merged=last.merged | {names.unquote(text)})
    return select._replace(sources=(*earlier, last))
