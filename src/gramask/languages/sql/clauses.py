"""The policies that shape a query: how many results it has, and which clauses may follow."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import gramask as gm
from gramask import scope
from gramask.languages.combinators import choice_or_none
from gramask.languages.sql import actions, new_names, resolve
from gramask.languages.sql.dialect import Dialect, Reference
from gramask.languages.sql.parts import either, rule
from gramask.languages.sql.results import names_of, once_each, result_names, sort_keys
from gramask.languages.sql.state import AGGREGATE, WINDOWED, Select
from gramask.languages.sql.visibility import column_names


def cte_name(select: Select) -> gm.Grammar:
    """Where a CTE is visible to the earlier ones, it must not change what their names mean."""
    taken = frozenset(select.catalog.tables) if select.ctes and select.may_recurse else select.ctes
    new = new_names.but([new_names.announced(select.dialect)], select.dialect.tables, taken)
    return scope.update(new, actions.open_cte)


def results(select: Select) -> gm.Grammar:
    width = select.compound.width
    return rule(select.dialect, "any-results") if width is None else _results(select.dialect, width)


@scope.memoised(256)
def _results(dialect: Dialect, width: int) -> gm.Grammar:
    """A star is written before its width is known, so it stands for any number of columns."""
    first, comma = rule(dialect, "first-result"), rule(dialect, "comma")
    result, star = comma + rule(dialect, "result"), comma + rule(dialect, "star")
    later = gm.repeat(result | star, 0, width - 1)
    options = [first + _times(result, width - 1), rule(dialect, "first-star") + later]
    if width > 1:
        options.append(gm.sequence(first, gm.repeat(result, 0, width - 2), star, later))
    return gm.choice(options)


def _times(part: gm.Grammar, count: int) -> gm.Grammar:
    return gm.repeat(part, count, count)


def first_row(select: Select) -> gm.Grammar:
    width, value = select.compound.width, rule(select.dialect, "value")
    later = rule(select.dialect, "comma") + value
    return value + (gm.repeat(later) if width is None else _times(later, width - 1))


def later_rows(select: Select) -> gm.Grammar:
    comma, value, space = (rule(select.dialect, name) for name in ("comma", "expression0", "w"))
    others = _times(comma + value, len(select.results) - 1)
    return gm.repeat(gm.sequence(comma, "(", space, value, others, space, ")"))


def after_results(select: Select) -> gm.Grammar:
    dialect, (text, alias, _, excluded) = select.dialect, select.results[-1]
    ends_in_mark = not excluded if text is None else alias is None and text.endswith(")")
    clause = either(dialect, "from", *["bare-from"] * ends_in_mark)
    if resolve.needs_from(select):
        return clause
    return clause | rule(dialect, "no-table") + rule(dialect, _clauses(select))


def after_from(select: Select) -> gm.Grammar | None:
    return None if resolve.unresolved(select) else rule(select.dialect, _clauses(select))


def _clauses(select: Select) -> str:
    if select.compound.recursive:
        return "recursive-clauses"
    return "aggregate-clauses" if select.is_aggregate else "clauses"


def after_arm(select: Select) -> gm.Grammar:
    if select.used_windows:
        return rule(select.dialect, "windows")
    return either(select.dialect, "windows", *_endings(select))


def after_window(select: Select) -> gm.Grammar:
    if not select.used_windows.issubset(select.windows):
        return rule(select.dialect, "more-windows")
    return either(select.dialect, "more-windows", *_endings(select))


def after_bracketed_arm(select: Select) -> gm.Grammar:
    return either(select.dialect, *_endings(select))


def _endings(select: Select) -> tuple[str, ...]:
    compound = select.compound
    if compound.recursive:
        return "", compound.operator, "compound-order", "limit"
    level = WINDOWED | AGGREGATE if select.is_aggregate else WINDOWED
    order = "compound-order" if compound.columns else f"order{level}"
    return "", "union", "union-all", "other-arm", order, "limit"


def group_position(select: Select) -> gm.Grammar | None:
    """A result's number, or its alias if that is seen only as a whole term."""
    columns = [(name, result) for result in select.results for name in names_of(select, result)]
    numbers = [str(at) for at, (_, result) in enumerate(columns, 1) if not result.level]
    names = once_each(result_names(select)).intersection(n for n, r in columns if not r.level)
    if select.dialect.has_narrow_having:  # MySQL prefers a result to an ambiguous column
        names &= column_names(select.sources).ambiguous
    elif "group" in select.dialect.alias_clauses:
        names = frozenset()
    else:
        names -= column_names(select.sources).columns
    return choice_or_none([*numbers, _one_of(select, names)])


def order_position(select: Select) -> gm.Grammar | None:
    """As a whole term, a result's name comes before an ambiguous column."""
    names: Collection[str] = once_each(result_names(select))
    if select.dialect.has_loose_scopes:  # SQLite looks only at aliases and at the stars' columns
        named = tuple(r for r in select.results if r.text is None or r.alias is not None)
        names = set(result_names(select._replace(results=named))) - {""}
    return choice_or_none([_positions(len(result_names(select))), _one_of(select, names)])


def output_key(select: Select) -> gm.Grammar | None:
    columns = select.compound.columns
    return choice_or_none([_positions(len(columns)), _one_of(select, once_each(columns))])


def _one_of(select: Select, names: Collection[str]) -> gm.Grammar | None:
    return select.dialect.columns.one_of(names) if names else None


@scope.memoised(256)
def _positions(width: int) -> gm.Grammar:
    return gm.choice(map(str, range(1, width + 1)))


def compound_key(select: Select) -> gm.Grammar:
    keys, texts = sort_keys(select)
    return gm.choice([_keys(select, keys), *sorted(texts)])


def first_arm_key(select: Select) -> gm.Grammar:
    """With COLLATE, SQLite sorts the compound as a subquery, which has the first arm's names."""
    keys = sort_keys(select)[0]
    return _keys(select, keys & {(None, name) for name in select.compound.columns})


def _keys(select: Select, keys: Iterable[Reference]) -> gm.Grammar:
    options, one_of = [_positions(len(select.compound.columns))], select.dialect.columns.one_of
    for qualifier, column in keys:
        assert column is not None
        name = one_of([column])
        options.append(name if qualifier is None else one_of([qualifier]) + "." + name)
    return gm.choice(options)
