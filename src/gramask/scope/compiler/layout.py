"""`@indent` and `@margin`, for one width of indentation or for any."""

from __future__ import annotations

from functools import partial
from itertools import chain

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.scope import tree
from gramask.scope.environment import Environment
from gramask.scope.tree import Rules
from gramask.syntax import indentation
from gramask.syntax.expression import Choice, Expression, Name, Repeat
from gramask.syntax.indentation import Margins

_MARGINS = "gramask.margins"
_MAX_LINES = 16


def indented(block: Node) -> Node:
    return _core.sequence([_core.update(_indent, ""), block, _core.update(_dedent, "")])


@memoised(16)
def margin(level: str | None) -> Node:
    """`level` is the text of one level, or None if each block chooses its own."""
    if level is None:
        return _core.slot(_chosen_margin, indentation.ANY_MARGIN)
    return _core.slot(partial(_fixed_margin, level), _core.repeat(level))


def current_margin(env: Environment) -> str:
    """With `%indent any`, the white space before the last line of the innermost block."""
    return indentation.last_chosen(_margins(env))


def most_lines(rules: Rules, start: Expression) -> int:
    """How many margins the shortest text of one alternative or repeated part can hold."""
    parts = list(tree.walk(start, *rules.values()))
    if not any(isinstance(part, tree.Margin) for part in parts):
        return 0
    fewest = dict.fromkeys(map(id, parts), _MAX_LINES)
    is_falling = True
    while is_falling:
        compile_budget.spend(len(parts))
        is_falling = False
        for part in reversed(parts):
            within = [rules[part.text]] if isinstance(part, Name) else tree.children(part)
            counts = [fewest[id(each)] for each in within]
            count = min(counts) if isinstance(part, Choice) else sum(counts)
            count *= part.at_least if isinstance(part, Repeat) else 1
            if (count := count + isinstance(part, tree.Margin)) < fewest[id(part)]:
                fewest[id(part)], is_falling = count, True
    options = (tree.children(part) for part in parts if isinstance(part, Choice | Repeat))
    return max((fewest[id(each)] for each in chain(*options)), default=0)


def reserve(level: str | None, lines: int, env: Environment) -> str:
    """For token budgets: the margins to which one more token may commit the text."""
    deeper = current_margin(env) + " " if level is None else level * (len(_margins(env)) + 1)
    return f"\n{deeper}." * lines


def _margins(env: Environment) -> Margins:
    found: Margins = env.noted(_MARGINS, ())
    return found


def _indent(env: Environment, _: str) -> Environment:
    return env.note(_MARGINS, indentation.indented(_margins(env)))


def _dedent(env: Environment, _: str) -> Environment:
    return env.note(_MARGINS, indentation.dedented(_margins(env)) or None)


def _fixed_margin(level: str, env: Environment) -> Node:
    return _core.literal(level * len(_margins(env)))


def _chosen_margin(env: Environment) -> Node:
    allowed = indentation.allowed_margin(margins := _margins(env))
    return _core.update(_choose, allowed) if margins[-1:] == (None,) else allowed


def _choose(env: Environment, text: str) -> Environment:
    return env.note(_MARGINS, indentation.with_margin(_margins(env), text))
