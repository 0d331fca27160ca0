"""Tells a token budget how to resolve forward references, which its own search cannot guess.

Each completion is a text that its slot allows anyway, and then the environment that it leads to.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, resolve
from gramask.languages.sql.catalog import Relation, derived
from gramask.languages.sql.dialect import Reference
from gramask.languages.sql.names import Naming
from gramask.languages.sql.parts import rule
from gramask.languages.sql.state import Select


def after_results(select: Select) -> gm.Grammar | None:
    if not resolve.needs_from(select):
        return None
    text, select = _source(select._replace(clause="from"), resolve.unresolved(select))
    return _joins(f" FROM {text}", select) + rule(select.dialect, "after-from")


def after_source(select: Select) -> gm.Grammar:
    return _joins("", select)


def using_column(select: Select) -> gm.Grammar | None:
    clashes = resolve.clashes(select)
    if not clashes:
        return None
    return scope.update(select.dialect.columns.written(min(clashes)), actions.merge_column)


def after_arm(select: Select) -> gm.Grammar | None:
    return _windows(" WINDOW ", select)


def after_window(select: Select) -> gm.Grammar | None:
    return _windows(", ", select)


def reserve(select: Select) -> str:
    """One token can make a source unfit, or begin a list as wide as a query."""
    groups: dict[str | None, list[str]] = defaultdict(list)
    for each in _with_outer(select):
        for qualifier, column in each.uses:
            groups[qualifier].append(f", NULL AS {column}")
    pending = select.joining.pending
    is_listed = pending and select.dialect.has_column_lists and not select.joining.is_table
    width = len(pending.relation.columns) if pending and is_listed else select.compound.width or 0
    lists = sorted("".join(sorted(group)) for group in groups.values())
    return max(lists, key=len, default="") + ",AA" * width


def _with_outer(select: Select | None) -> Iterator[Select]:
    while select is not None:
        yield select
        select = select.outer


def _leading_to(text: str, after: Select) -> gm.Grammar:
    return text + scope.effect(lambda _: after)


def _joins(text: str, select: Select) -> gm.Grammar:
    """Ends the join under way, and adds sources until FROM or its open bracket may end."""
    naming = select.dialect.columns
    while True:
        if clashes := sorted(resolve.clashes(select)):
            text += f" USING ({','.join(map(naming.written, clashes))})"
            for column in clashes:
                select = actions.merge_column(select, naming.quote(column))
        elif select.joining.kind in select.dialect.needs_constraint:
            text += " ON 1=1"
        unresolved = [] if select.joining.enclosing else resolve.unresolved(select)
        if not unresolved and not resolve.needs_join(select):
            return _leading_to(text, actions.end_constraint(select))
        source, select = _source(actions.begin_join("inner")(select), unresolved)
        text += f" JOIN {source}"


def _source(select: Select, unresolved: list[Reference]) -> tuple[str, Select]:
    """A table that has all the columns that one qualifier wants, or else a subquery of NULLs."""
    dialect, barred = select.dialect, resolve.barred(select)
    qualifier = max((q for q, _ in unresolved if q is not None), default=None)
    wanted = {column for q, column in unresolved if q == qualifier and column is not None}
    for name, relation in select.catalog.tables.items():
        alias = name if qualifier is None else qualifier
        if (
            wanted <= relation.names
            and resolve.can_be_named(select, relation, alias)
            and resolve.fits(select, relation, barred)
        ):
            text = dialect.tables.written(name) + ("" if alias == name else _alias(select, alias))
            return text, actions.with_source(select, alias, relation)
    if qualifier is None and dialect.needs_subquery_alias:
        qualifier = next(f"s{n}" for n in count() if not resolve.is_taken(select, f"s{n}"))
    columns = sorted(wanted | resolve.needed_of(select, qualifier))
    listed = [f"NULL AS {_declared(dialect.columns, column)}" for column in columns]
    relation = derived(dialect, columns) if columns else Relation(("",), frozenset())
    text = f"(SELECT {', '.join(listed) or 'NULL'})"
    text += "" if qualifier is None else _alias(select, qualifier)
    return text, actions.with_source(select, qualifier, relation)


def _declared(naming: Naming, name: str) -> str:
    """A new name needs quotes in more cases than one that the database has."""
    is_plain = name.isascii() and name.isidentifier()
    return naming.written(name, is_alias=True) if is_plain else naming.quote(name)


def _alias(select: Select, name: str) -> str:
    return " " + select.dialect.tables.written(name, is_alias=True)


def _windows(opening: str, select: Select) -> gm.Grammar | None:
    missing = sorted(select.used_windows.difference(select.windows))
    if not missing:
        return None
    defined = select._replace(clause="window", windows=(*select.windows, *missing))
    text = opening + ", ".join(f"{name} AS ()" for name in missing)
    return _leading_to(text, defined) + rule(select.dialect, "after-window")
