"""The paths, definitions and calls that are under way, as two stacks among the notes of Γ."""

from __future__ import annotations

from typing import NamedTuple

from gramask.scope.environment import Environment, Symbol
from gramask.scope.types import ANY, PLAIN, Signature, Type

_FRAMES, _CALLS = "frames", "calls"


class Frame(NamedTuple):
    type: Type = PLAIN
    form: str = "path"  # or define, members or parameters
    depth: int = -1  # of the scope whose declarations it collects
    symbols: tuple[Symbol, ...] = ()
    outer: Frame | None = None


class Call(NamedTuple):
    signature: Signature
    given: frozenset[str] = frozenset()  # the keywords so far
    outer: Call | None = None


_OUTERMOST = Frame()
_NO_CALL = Call(Signature(result=ANY))


def frame(env: Environment) -> Frame:
    found: Frame = env.noted(_FRAMES, _OUTERMOST)
    return found


def with_frame(env: Environment, new: Frame | None) -> Environment:
    return env.note(_FRAMES, None if new == _OUTERMOST else new)


def current_type(env: Environment) -> Type:
    """That of the innermost path or definition, as far as it has been read."""
    return frame(env).type


def with_current_type(env: Environment, new: Type) -> Environment:
    return with_frame(env, Frame(new, *frame(env)[1:]))


def current_call(env: Environment) -> Call:
    """The signature of the innermost `@call`, and the keywords that it has been `given`."""
    found: Call = env.noted(_CALLS, _NO_CALL)
    return found


def with_call(env: Environment, new: Call | None) -> Environment:
    return env.note(_CALLS, None if new is _NO_CALL else new)
