"""How many lines a grammar with indentation can make due at once, for a token budget's reserve."""

from __future__ import annotations

from gramask._util import compile_budget
from gramask.syntax.expression import Choice, Expression, Repeat, Sequence
from gramask.syntax.lark.symbols import Bodies, Call, solve

_MANY = 256


def most_lines_due(bodies: Bodies, newline: Expression) -> int:
    """The most newlines in the shortest text of any part of a rule."""
    found: dict[int, int] = {}
    most = 0

    def fewest(item: Expression) -> int:
        nonlocal most
        compile_budget.spend(1)
        if isinstance(item, Call):
            count = found.get(item.rule, _MANY)
        elif isinstance(item, Sequence):
            count = sum(map(fewest, item.items))
        elif isinstance(item, Choice):
            count = min(map(fewest, item.items))
        elif isinstance(item, Repeat):
            count = fewest(item.item) * item.at_least
        else:
            count = int(item is newline)
        count = min(count, _MANY)
        most = max(most, count)
        return count

    solve(bodies, found, lambda rule: fewest(bodies[rule]))
    most = 0  # it has seen counts that were not final
    for body in bodies:
        fewest(body)
    return most
