"""Symbols that open and close, such as brackets: how each rule changes their depth."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.expression import Choice, Expression, Repeat, Sequence
from gramask.syntax.lark.symbols import Bodies, Call, solve

_MAX_CLOSED = 16  # a rule that closes more than this does so by recursion, without bound


class Balance(NamedTuple):
    change: int  # of the depth, which is the same for every text
    closed: int  # the most of its callers' openers that a text closes


class _UnpairedError(Exception):
    pass


def balances(
    bodies: Bodies, steps: Mapping[Expression, int], unpaired: Callable[[int], GrammarError]
) -> dict[int, Balance]:
    """Of each rule that matches a text. `steps` has 1 for an opener and -1 for a closer.

    Raises `unpaired(rule)` unless the depth is known throughout, and every text's symbols pair up.
    """
    found: dict[int, Balance] = {}

    def balance(item: Expression) -> Balance | None:
        compile_budget.spend(1)
        if isinstance(item, Call):
            return found.get(item.rule)
        if isinstance(item, Sequence):
            change = closed = 0
            for part in map(balance, item.items):
                if part is None:
                    return None
                change, closed = change + part.change, max(closed, part.closed - change)
            return Balance(change, closed)
        if isinstance(item, Choice):
            return _either(list(map(balance, item.items)))
        if isinstance(item, Repeat):
            once = balance(item.item)
            return None if once is None and item.at_least else _either([once, Balance(0, 0)])
        step = steps.get(item, 0)
        return Balance(step, max(-step, 0))

    def of_rule(rule: int) -> Balance | None:
        try:
            result = balance(bodies[rule])
        except _UnpairedError:
            raise unpaired(rule) from None
        if result is not None and result.closed > _MAX_CLOSED:
            raise unpaired(rule)
        return result

    solve(bodies, found, of_rule)
    if found[0] != Balance(0, 0):
        raise unpaired(0)
    return found


def _either(options: list[Balance | None]) -> Balance | None:
    known = [option for option in options if option is not None]
    if len({option.change for option in known}) > 1:
        raise _UnpairedError
    return max(known, default=None)
