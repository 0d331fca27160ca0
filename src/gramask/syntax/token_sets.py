"""Whole tokens, as EBNF and Lark both write them: `<think>`, `<[1-5,9]>`, `<[^7]>` and `<[*]>`."""

from __future__ import annotations

import re

from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax import dispatch
from gramask.syntax.source import count

TOKEN_SET = r"< \[ [^\]\n]* \] >"

_RANGE = re.compile(r"\s*([0-9]+)\s*(?:-\s*([0-9]+)\s*)?")
_MAX_TOKEN_IDS = 1 << 21


def read_token_set(written: str, negate: bool = False) -> Node:
    if not written.startswith("<["):
        return dispatch.token_set([written], negate=negate)
    listed = written[2:].removesuffix("]>").strip()
    if listed == "*":
        return dispatch.token_set([], negate=not negate)
    ids: set[int] = set()
    for part in listed.removeprefix("^").removesuffix(",").split(","):
        match = _RANGE.fullmatch(part)
        span = range(count(match[1]), count(match[2] or match[1]) + 1) if match else range(0)
        if not span or span.stop > _MAX_TOKEN_IDS:
            raise GrammarError(
                f"expected token ids below {_MAX_TOKEN_IDS}, as in <[7]> or <[1-5,9]>"
            )
        compile_budget.spend(3 + len(span) // 4)
        ids.update(span)
    return dispatch.token_set(ids, negate=listed.startswith("^") != negate)
