"""Fills the holes of the syntax with the policies and the actions."""

from __future__ import annotations

from functools import partial
from typing import get_args

import gramask as gm
from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.sql import (
    actions,
    calls,
    clauses,
    columns,
    completions,
    joins,
    references,
    resolve,
    syntax,
)
from gramask.languages.sql.dialect import Dialect, JoinKind
from gramask.languages.sql.parts import RULES
from gramask.languages.sql.state import FAMILIES, LEVELS, WINDOWED
from gramask.scope import Action, Policy

# How the slots' texts can begin.
_NAME = syntax.LIKE_A_NAME
_SPACED = r"[-/# \t\r\n][^]*"
_LATER = r"(?:[-/# \t\r\n,][^]*)?"
_IN_LIST = r"[-/# \t\r\n,)][^]*"
_TEXT = "[^]+"

_SLOTS: dict[str, tuple[Policy, str]] = {
    "cte-name": (clauses.cte_name, _NAME),
    "results": (clauses.results, r"[-/# \t\r\n(*][^]*"),
    "odd-column": (columns.odd_column, _NAME),
    "qualifier": (columns.qualifier, _NAME),
    "first-row": (clauses.first_row, _TEXT),
    "later-rows": (clauses.later_rows, _LATER),
    "after-results": (clauses.after_results, f"(?:{_SPACED}|(?i:from)[-/#( \\t\\r\\n][^]*)?"),
    "after-from": (clauses.after_from, f"(?:{_SPACED})?"),
    "after-arm": (clauses.after_arm, f"(?:{_SPACED})?"),
    "after-window": (clauses.after_window, _LATER),
    "after-bracketed-arm": (clauses.after_bracketed_arm, f"(?:{_SPACED})?"),
    "group-position": (clauses.group_position, f"[0-9]+|{_NAME}"),
    "output-key": (clauses.output_key, f"[0-9]+|{_NAME}"),
    "order-position": (clauses.order_position, f"[0-9]+|{_NAME}"),
    "compound-key": (clauses.compound_key, _TEXT),
    "first-arm-key": (clauses.first_arm_key, f"[0-9]+|{_NAME}"),
    "table": (joins.table, _NAME),
    "table-function": (joins.table_function, _NAME),
    "naming": (joins.naming, f"(?:{_SPACED}|{_NAME})?"),
    "hint": (joins.hint, _SPACED),
    "after-source": (joins.after_source, _LATER),
    "using-column": (joins.using_column, _NAME),
    "using-next": (joins.after_using_column, _IN_LIST),
    "listed-column": (joins.listed_column, _NAME),
    "listed-next": (joins.after_listed_column, _IN_LIST),
    "user-type": (references.user_type, _NAME),
    "matching": (references.matching, "(?i)glob|regexp|match"),
    "collation": (references.collation, _NAME),
    "quoted-string": (references.quoted_string, '"[^]*'),
    "listed-table": (references.listed_table, _SPACED),
    "window-name": (references.window_name, _NAME),
    "named-window": (references.named_window, _SPACED),
    **{f"column{level}": (partial(columns.column, level), _NAME) for level in LEVELS},
    **{f"call{level}": (partial(calls.call, level), _NAME) for level in LEVELS},
}

_COMPLETIONS: dict[str, Policy] = {
    "after-results": completions.after_results,
    "after-source": completions.after_source,
    "using-column": completions.using_column,
    "after-arm": completions.after_arm,
    "after-window": completions.after_window,
}

_UPDATES: dict[str, Action] = {
    "cte-column": actions.declare_column,
    "value": actions.add_value,
    "result-expression": actions.add_result,
    "bracketed-result": actions.add_result,
    "result-name": actions.name_result,
    "bare-result-name": actions.name_result,
    "excluded-column": actions.exclude_column,
    "replaced-column": actions.replace_column,
    "distinct-alias": actions.add_distinct_key,
    "group-expression": actions.add_group_key,
    "defined-window": actions.define_window,
    "forward-window": actions.use_window,
    "union-word": actions.next_arm,
    "union-all-word": actions.next_arm,
    "other-word": actions.next_arm,
}

_EFFECTS: dict[str, actions.Effect] = {
    "select": actions.enter("select"),
    "from": actions.enter("from"),
    "lateral": actions.enter("lateral"),
    "on": actions.enter("on"),
    "where": actions.enter("where"),
    "group": actions.enter_group,
    "having": actions.enter("having"),
    "qualify": actions.enter("qualify"),
    "window": actions.enter("window"),
    "order": actions.enter("order"),
    "limit": actions.enter("limit"),
    "open-any": actions.open_query(None),
    **{f"open-{width}": actions.open_query(width) for width in (1, *syntax.ROW_WIDTHS)},
    "close": actions.close_query,
    "close-cte": actions.close_cte,
    "close-derived": actions.close_derived,
    "close-from": resolve.with_from_closed,
    "star": actions.add_star,
    "windowed": actions.mark(WINDOWED),
    "recursive": actions.allow_recursion,
    "open-arm": actions.open_arm,
    "close-arm": actions.close_arm,
    "ordinality": actions.add_ordinality,
    "renamed": actions.add_renamed,
    **{kind: actions.begin_join(kind) for kind in get_args(JoinKind)},
    "open-join": actions.open_join,
    "close-join": actions.close_join,
    "hide-left": actions.hide_left,
    "right": actions.join_right,
    "constrained": actions.end_constraint,
}


@built_once
def statement(dialect: Dialect) -> gm.Grammar:
    """One query, given a `Select` as the environment."""
    slots = {
        name: scope.slot(policy, gm.regex(like), completion=_COMPLETIONS.get(name))
        for name, (policy, like) in _SLOTS.items()
    }
    for level in LEVELS:
        slots[f"lead{level}"] = columns.lead_slot(level, frozenset())
        for family in FAMILIES:
            slots[f"lead-{family}{level}"] = columns.lead_slot(
                level, frozenset(FAMILIES) - {family}
            )
    effects = {name: scope.effect(action) for name, action in _EFFECTS.items()}
    rules = syntax.build(dialect, {**slots, **_UPDATES}, effects) | slots
    return RULES.setdefault(dialect, rules)["statement"]
