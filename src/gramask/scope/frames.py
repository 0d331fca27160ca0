"""The paths, definitions and calls that are under way, as two stacks among the notes of Γ."""

from __future__ import annotations

from typing import NamedTuple

from gramask.scope.environment import Environment, Symbol
from gramask.scope.types import ANY, PLAIN, Signature, Type

_FRAMES, _CALLS = "gramask.frames", "gramask.calls"


class Frame:
    """Immutable. It keeps its hash, which each change of Γ asks for."""

    __slots__ = ("_hash", "_key", "depth", "form", "outer", "symbols", "type")

    def __init__(
        self,
        type_: Type = PLAIN,
        form: str = "path",  # or define, members or parameters
        depth: int = -1,  # of the scope whose declarations it collects
        symbols: tuple[Symbol, ...] = (),
        outer: Frame | None = None,
    ) -> None:
        self._key = type_, form, depth, symbols, outer
        self.type, self.form, self.depth, self.symbols, self.outer = self._key
        self._hash = hash(self._key)

    def plus(self, *symbols: Symbol) -> Frame:
        return Frame(self.type, self.form, self.depth, self.symbols + symbols, self.outer)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self._hash == other._hash and self._key == other._key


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
    return env.note(_FRAMES, new if new and (new.outer or new != _OUTERMOST) else None)


def current_type(env: Environment) -> Type:
    """That of the innermost path or definition, as far as it has been read."""
    return frame(env).type


def with_current_type(env: Environment, new: Type) -> Environment:
    top = frame(env)
    if new is top.type:
        return env
    return with_frame(env, Frame(new, top.form, top.depth, top.symbols, top.outer))


def current_call(env: Environment) -> Call:
    """The signature of the innermost `@call`, and the keywords that it has been `given`."""
    found: Call = env.noted(_CALLS, _NO_CALL)
    return found


def with_signature(env: Environment, signature: Signature) -> Environment:
    """With this signature for the innermost `@call`, as once its type arguments are known."""
    return with_call(env, current_call(env)._replace(signature=signature))


def with_call(env: Environment, new: Call | None) -> Environment:
    return env.note(_CALLS, None if new is _NO_CALL else new)
