"""The rules of the scoped grammar, which its policies answer with. They are built once."""

from __future__ import annotations

import gramask as gm
from gramask._util.compile_budget import built_once

RULES: dict[str, gm.Grammar] = {}  # filled by `wiring`, before any policy can run


def rule(name: str) -> gm.Grammar:
    return RULES[name]


@built_once
def either(*names: str) -> gm.Grammar:
    """A choice of rules, in which "" is the empty text."""
    return gm.choice(RULES[name] if name else "" for name in names)
