"""`@indent` and `@margin`, for one width of indentation or for any."""

from __future__ import annotations

from functools import partial

from gramask import _core
from gramask._core import Node
from gramask._util.tenancy import memoised
from gramask.scope.environment import Environment
from gramask.syntax import indentation
from gramask.syntax.indentation import Margins

_MARGINS = "margins"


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
    return next((each for each in reversed(_margins(env)) if each is not None), "")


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
