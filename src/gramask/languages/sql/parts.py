"""The rules of each dialect's scoped grammar, which its policies answer with."""

from __future__ import annotations

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.languages.sql.dialect import Dialect

RULES: dict[Dialect, dict[str, gm.Grammar]] = {}  # filled by `wiring`, before any policy can run


def rule(dialect: Dialect, name: str) -> gm.Grammar:
    return RULES[dialect][name]


def has_rule(dialect: Dialect, name: str) -> bool:
    return name in RULES[dialect]


@built_once
def either(dialect: Dialect, *names: str) -> gm.Grammar:
    """A choice of rules, in which "" is the empty text."""
    return gm.choice(rule(dialect, name) if name else "" for name in names)
