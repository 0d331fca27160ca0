"""The policies that shape a query: how many results it has, and which clauses may follow."""

from __future__ import annotations

from collections.abc import Iterable

import gramask as gm
from gramask.languages.sql import actions, joins, names, resolve
from gramask.languages.sql.parts import either, rule
from gramask.languages.sql.state import AGGREGATE, WINDOWED, Reference, Select
from gramask.languages.sql.syntax import MAX_ALIAS_LENGTH, MAX_NAME_LENGTH
from gramask.scope import memoised


def cte_name(select: Select) -> gm.Grammar:
    max_length = joins.length_beyond(select.catalog.tables, MAX_NAME_LENGTH)
    return joins.declaration(actions.open_cte, max_length)


def results(select: Select) -> gm.Grammar:
    width = select.compound.width
    return rule("any-results") if width is None else _results(width)


@memoised(256)
def _results(width: int) -> gm.Grammar:
    """A star is written before its width is known, so it stands for any number of columns."""
    result, star = rule("comma") + rule("result"), rule("comma") + rule("star")
    later = gm.repeat(result | star, 0, width - 1)
    options = [rule("first-result") + _times(result, width - 1), rule("first-star") + later]
    if width > 1:
        earlier = gm.repeat(result, 0, width - 2)
        options.append(gm.sequence(rule("first-result"), earlier, star, later))
    return gm.choice(options)


def _times(part: gm.Grammar, count: int) -> gm.Grammar:
    return gm.repeat(part, count, count)


def first_row(select: Select) -> gm.Grammar:
    width, later = select.compound.width, rule("comma") + rule("value")
    return rule("value") + (gm.repeat(later) if width is None else _times(later, width - 1))


def later_rows(select: Select) -> gm.Grammar:
    comma, value, space = rule("comma"), rule("expression0"), rule("w")
    others = _times(comma + value, len(select.results) - 1)
    return gm.repeat(gm.sequence(comma, "(", space, value, others, space, ")"))


def after_results(select: Select) -> gm.Grammar:
    if resolve.unresolved(select):
        return either("from", "closing-from")
    if any(result.text is None for result in select.results):
        return rule("from")
    return either("from", _clauses(select))


def after_from(select: Select) -> gm.Grammar:
    return rule("closing-join" if resolve.unresolved(select) else _clauses(select))


def _clauses(select: Select) -> str:
    if select.compound.recursive:
        return "recursive-clauses"
    return "aggregate-clauses" if select.is_aggregate else "clauses"


def after_arm(select: Select) -> gm.Grammar:
    if select.used_windows:
        return either("windows", "closing-windows")
    return either("windows", *_endings(select))


def after_window(select: Select) -> gm.Grammar:
    if not select.used_windows.issubset(select.windows):
        return either("more-windows", "closing-more-windows")
    return either("more-windows", *_endings(select))


def _endings(select: Select) -> tuple[str, ...]:
    compound = select.compound
    if compound.recursive:
        return "", compound.operator.replace(" ", "-"), "compound-order", "limit"
    level = WINDOWED | AGGREGATE if select.is_aggregate else WINDOWED
    order = "compound-order" if compound.operator else f"order{level}"
    return "", "union", "union-all", "other-arm", order, "limit"


def group_position(select: Select) -> gm.Grammar | None:
    if any(result.text is None for result in select.results):
        is_plain = not any(result.level for result in select.results)
        return _positions(len(resolve.result_names(select))) if is_plain else None
    plain = [str(place) for place, result in enumerate(select.results, 1) if not result.level]
    return gm.choice(plain) if plain else None


def order_position(select: Select) -> gm.Grammar:
    """As a whole term, an alias or a column of a star comes before an ambiguous column."""
    positions = _positions(len(resolve.result_names(select)))
    stars = tuple(result for result in select.results if result.text is None)
    aliases = [alias for text, alias, _ in select.results if text is not None and alias is not None]
    aliases += resolve.result_names(select._replace(results=stars))
    return positions | names.one_of(frozenset(aliases)) if aliases else positions


@memoised(256)
def _positions(width: int) -> gm.Grammar:
    return gm.choice(map(str, range(1, width + 1)))


def compound_key(select: Select) -> gm.Grammar:
    keys, texts = resolve.sort_keys(select)
    return gm.choice([_keys(select, keys), *sorted(texts)])


def first_arm_key(select: Select) -> gm.Grammar:
    """With COLLATE, SQLite sorts the compound as a subquery, which has the first arm's names."""
    keys = resolve.sort_keys(select)[0]
    return _keys(select, keys & {(None, name) for name in select.compound.columns})


def _keys(select: Select, keys: Iterable[Reference]) -> gm.Grammar:
    options = [_positions(len(select.compound.columns))]
    for qualifier, column in keys:
        assert column is not None
        name = names.spelled(column)
        options.append(name if qualifier is None else names.spelled(qualifier) + "." + name)
    return gm.choice(options)


def odd_table(select: Select) -> gm.Grammar | None:
    """The tables whose names are qualifiers although they could not be aliases."""
    odd = _odd(select.catalog.table_names)
    return names.one_of(odd) if odd else None


@memoised(256)
def _odd(tables: frozenset[str]) -> frozenset[str]:
    return frozenset(name for name in tables if not names.is_ordinary(name, MAX_ALIAS_LENGTH))
