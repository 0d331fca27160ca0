"""The policies of an expression's other names: operators, collations, types, strings, windows."""

from __future__ import annotations

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, names, syntax, visibility
from gramask.languages.sql.database import Function
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.parts import rule
from gramask.languages.sql.state import Select


def matching(select: Select) -> gm.Grammar:
    return _operators(select.dialect, select.catalog.functions)


@scope.memoised(64)
def _operators(dialect: Dialect, functions: frozenset[Function]) -> gm.Grammar:
    """Each calls the function of its name, and SQLite itself has no `regexp`."""
    defined = {function.name for function in functions} & {"regexp", "match"}
    return gm.choice(syntax.keyword(dialect, word) for word in sorted({"glob", *defined}))


def collation(select: Select) -> gm.Grammar:
    return select.dialect.columns.one_of(select.catalog.collations)


def user_type(select: Select) -> gm.Grammar | None:
    types = select.catalog.types
    return select.dialect.columns.one_of(types) if types else None


def quoted_string(select: Select) -> gm.Grammar | None:
    if not select.catalog.double_quoted_strings:
        return None
    unsafe = frozenset(map(select.dialect.columns.quote, visibility.unsafe_strings(select)))
    return _string_but(unsafe, visibility.is_open(select))


@scope.memoised(512)
def _string_but(unsafe: frozenset[str], is_recorded: bool) -> gm.Grammar:
    string = gm.regex(names.none_of(unsafe) + syntax.QUOTED_STRING)
    return scope.update(string, actions.use_string) if is_recorded else string


def listed_table(select: Select) -> gm.Grammar | None:
    narrow = [name for name, table in select.catalog.tables.items() if len(table.columns) == 1]
    return rule(select.dialect, "W") + select.dialect.tables.one_of(narrow) if narrow else None


def window_name(select: Select) -> gm.Grammar | None:
    """SQLite compares windows' names with their quotes, so they have none here."""
    if select.clause == "select":
        return rule(select.dialect, "forward-window")
    defined = select.windows[:-1] if select.clause == "window" else select.windows
    return gm.choice(map(names.any_case, defined)) if defined else None


def named_window(select: Select) -> gm.Grammar | None:
    name = window_name(select)
    return name and rule(select.dialect, "W") + name
