"""The policies of expressions: which columns, functions, strings and windows may be written."""

from __future__ import annotations

import gramask as gm
from gramask import scope
from gramask.languages.sql import actions, names, resolve
from gramask.languages.sql.catalog import BOOLEANS
from gramask.languages.sql.database import Function
from gramask.languages.sql.parts import rule
from gramask.languages.sql.state import AGGREGATE, PLAIN, WINDOWED, Select

_AGGREGATED = scope.effect(actions.mark(AGGREGATE))


def column(level: int, select: Select) -> gm.Grammar | None:
    # TRUE is a column if there is one of that name.
    return _columns(resolve.visible(select, level), BOOLEANS - select.catalog.columns)


@scope.memoised(2048)
def _columns(visible: resolve.Visible, booleans: frozenset[str]) -> gm.Grammar | None:
    options = [names.any_case(word) for word in sorted(booleans)]
    if visible.plain:
        recorded = visible.recorded or visible.joining
        options.append(_used(visible.plain) if recorded else names.one_of(visible.plain))
    for qualifier, columns in visible.qualified:
        known = gm.sequence(names.spelled(qualifier), ".", names.one_of(columns))
        options.append(scope.update(known, actions.use_qualified) if visible.recorded else known)
    if visible.forward:
        options.append(gm.sequence(rule("qualifier"), ".", _used(visible.forward)))
    return gm.choice(options) if options else None


def _used(columns: frozenset[str]) -> gm.Grammar:
    return scope.update(names.one_of(columns), actions.use_column)


def call(level: int, select: Select) -> gm.Grammar | None:
    return _calls(select.catalog.functions, level)


@scope.memoised(64)
def _calls(functions: frozenset[Function], level: int) -> gm.Grammar | None:
    alike: dict[tuple[str, int, int], list[gm.Grammar]] = {}
    for name, kind, min_arguments, max_arguments, _ in sorted(functions):
        alike.setdefault((kind, min_arguments, max_arguments), []).append(names.any_case(name))
    options = [
        gm.sequence(gm.choice(spellings), ending)
        for signature, spellings in alike.items()
        if (ending := _after_name(*signature, level)) is not None
    ]
    return gm.choice(options) if options else None


@scope.memoised(1024)
def _after_name(kind: str, min_arguments: int, max_arguments: int, level: int) -> gm.Grammar | None:
    if kind == "scalar":
        return _arguments(min_arguments, max_arguments, level)
    inner, filtered, options = level & AGGREGATE, gm.repeat(rule("filter"), 0, 1), []
    if level & AGGREGATE and kind != "window":
        arguments = _arguments(min_arguments, max_arguments, PLAIN)
        if min_arguments <= 1 <= max_arguments:
            arguments |= rule("quantified")
        options.append(gm.sequence(arguments, _AGGREGATED, filtered))
    if level & WINDOWED and kind != "group":
        between = filtered if kind == "aggregate" else ""
        options.append(
            gm.sequence(
                _arguments(min_arguments, max_arguments, inner), between, rule(f"over{inner}")
            )
        )
    return gm.choice(options) if options else None


def _arguments(min_arguments: int, max_arguments: int, level: int) -> gm.Grammar:
    options = [rule("no-arguments")] if min_arguments == 0 else []
    if max_arguments:
        one, space = rule(f"expression{level}"), rule("w")
        others = gm.repeat(rule("comma") + one, max(min_arguments - 1, 0), max_arguments - 1)
        options.append(gm.sequence(space, "(", space, one, others, space, ")"))
    return gm.choice(options)


def matching(select: Select) -> gm.Grammar:
    return _operators(select.catalog.functions)


@scope.memoised(64)
def _operators(functions: frozenset[Function]) -> gm.Grammar:
    """Each calls the function of its name, and SQLite itself has no `regexp`."""
    defined = {function.name for function in functions} & {"regexp", "match"}
    return gm.choice(map(names.any_case, sorted({"glob", *defined})))


def collation(select: Select) -> gm.Grammar:
    return names.one_of(select.catalog.collations)


def quoted_string(select: Select) -> gm.Grammar | None:
    if not select.catalog.double_quoted_strings:
        return None
    return _string_but(resolve.unsafe_strings(select), resolve.is_open(select))


@scope.memoised(512)
def _string_but(unsafe: frozenset[str], recorded: bool) -> gm.Grammar:
    string = gm.regex(names.none_of(map(names.quote, unsafe)) + names.QUOTED_STRING)
    return scope.update(string, actions.use_string) if recorded else string


def listed_table(select: Select) -> gm.Grammar | None:
    narrow = frozenset(n for n, table in select.catalog.tables.items() if len(table.columns) == 1)
    return rule("W") + names.one_of(narrow) if narrow else None


def window_name(select: Select) -> gm.Grammar | None:
    """SQLite compares windows' names with their quotes, so they have none here."""
    if select.clause == "select":
        return rule("forward-window")
    defined = select.windows[:-1] if select.clause == "window" else select.windows
    return gm.choice(map(names.any_case, defined)) if defined else None


def named_window(select: Select) -> gm.Grammar | None:
    name = window_name(select)
    return name and rule("W") + name
