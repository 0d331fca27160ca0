"""The policy of calls: which functions may be written, and with which arguments."""

from __future__ import annotations

import gramask as gm
from gramask import scope
from gramask.languages.combinators import choice_or_none
from gramask.languages.sql import actions, columns, syntax
from gramask.languages.sql.database import Function, TypeFamily
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.parts import has_rule, rule
from gramask.languages.sql.state import AGGREGATE, PLAIN, WINDOWED, Select

_AGGREGATED = scope.effect(actions.mark(AGGREGATE))


def call(level: int, select: Select) -> gm.Grammar | None:
    return _calls(select.dialect, select.catalog.functions, level)


@scope.memoised(64)
def _calls(dialect: Dialect, functions: frozenset[Function], level: int) -> gm.Grammar | None:
    alike: dict[Function, list[gm.Grammar]] = {}
    for function in sorted(functions, key=lambda function: function[:4]):
        signature = function._replace(name="count" * (function.name == "count"))
        is_plain = function.name.isascii() and function.name.islower()
        name = (
            syntax.keyword(dialect, function.name)
            if is_plain
            else dialect.columns.one_of([dialect.columns.key(function.name)])
        )
        alike.setdefault(signature, []).append(name)
    options = [
        gm.choice(spellings) + ending
        for signature, spellings in alike.items()
        if (ending := _after_name(dialect, signature, level)) is not None
    ]
    if level & AGGREGATE and has_rule(dialect, "special-aggregate"):
        options.append(rule(dialect, "special-aggregate") + _AGGREGATED)
    return choice_or_none(options)


@scope.memoised(1024)
def _after_name(dialect: Dialect, signature: Function, level: int) -> gm.Grammar | None:
    name, kind = signature.name, signature.kind
    filtered, options = rule(dialect, "filter"), []

    def listed(level: int, is_aggregate: bool = False) -> gm.Grammar:
        least, most = signature.min_arguments, signature.max_arguments
        if name != "count":
            return arguments(dialect, least, most, signature.refused, level, is_aggregate)
        star = rule(dialect, "star-arguments")
        return star | arguments(dialect, 1, most, (), level, is_aggregate) if most else star

    if kind == "scalar":
        return listed(level)
    if level & AGGREGATE and kind == "ordered":
        options.append(
            gm.sequence(listed(PLAIN), rule(dialect, "within-group"), _AGGREGATED, filtered)
        )
    if level & AGGREGATE and kind in ("aggregate", "group"):
        options.append(gm.sequence(listed(PLAIN, True), _AGGREGATED, filtered))
    if level & WINDOWED and kind in ("aggregate", "window"):
        inner = level & AGGREGATE
        call = listed(inner, dialect.has_window_modifiers)
        between = filtered if kind == "aggregate" else ""
        options.append(gm.sequence(call, between, rule(dialect, f"over{inner}")))
    return choice_or_none(options)


def arguments(
    dialect: Dialect,
    least: int,
    most: int,
    refused: tuple[frozenset[TypeFamily], ...],
    level: int,
    is_aggregate: bool = False,
) -> gm.Grammar:
    """With their brackets. An aggregate's may be DISTINCT, and ordered."""
    opener, closer, comma = (rule(dialect, name) for name in ("call-open", "call-close", "comma"))
    options = [opener + ")"] if least == 0 else []
    if most:
        typed = [_argument(dialect, families, level) for families in refused[:most]]
        first, *later = typed or [_argument(dialect, frozenset(), level)]
        count = 1 + len(later)
        any_argument = comma + rule(dialect, f"expression{level}")
        rest = gm.repeat(any_argument, max(least - count, 0), most - count)
        for position in reversed(range(1, count)):
            rest = gm.repeat(comma + later[position - 1] + rest, int(position < least), 1)
        listed = first + rest
        if is_aggregate:
            listed = gm.repeat(rule(dialect, "distinct"), 0, 1) + listed
            listed += rule(dialect, "argument-order")
            options += [rule(dialect, "distinct-group")] if least <= 1 else []
        options.append(gm.sequence(opener, listed, closer))
    return gm.choice(options)


def _argument(dialect: Dialect, refused: frozenset[TypeFamily], level: int) -> gm.Grammar:
    if not refused:
        return rule(dialect, f"expression{level}")
    predicate = columns.lead_slot(level, refused) | rule(dialect, f"no-column{level}")
    return predicate + gm.repeat(rule(dialect, f"logic{level}"))
