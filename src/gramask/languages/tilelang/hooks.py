"""What TileLang adds to Python's hooks: names that must exist at once, blocks and shapes."""

from __future__ import annotations

from collections.abc import Collection
from importlib import resources
from typing import Any, NamedTuple

from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.languages.python import expressions, frames, scopes
from gramask.languages.python.hooks import PythonHooks
from gramask.languages.python.state import (
    ANY_NAME,
    Argument,
    Binding,
    Bindings,
    Kind,
    Sort,
    State,
    Use,
    Value,
    guard,
    offer,
    outwards,
    state_of,
    update,
)
from gramask.languages.tilelang import shapes
from gramask.languages.tilelang.library import LANGUAGE
from gramask.languages.tilelang.values import Buffer, Known, measured, type_of_name
from gramask.scope import AnyName, Environment, Symbol
from gramask.scope.types import ANY, Type

_TRUE, _FALSE = Value(Known(True)), Value(Known(False))
_CHECKED = {f"{LANGUAGE}.{name}": name for name in shapes.PARAMETERS}


class _Extra(NamedTuple):
    has_function: bool = False
    # For each open block, the names from before it if it is one of TileLang's.
    before: tuple[Bindings | None, ...] = ()
    header: Bindings | None = None  # the same, for a block that is about to begin


class TileLangHooks(PythonHooks):
    rules = resources.files(__package__).joinpath("tilelang.lang")

    def start(self, env: Environment, context: Any) -> Environment:
        return _showing_buffers(super().start(env, context._replace(extra=_Extra())).enter())

    # Names

    @offer
    def visible(self, state: State) -> Collection[str] | AnyName:
        return ANY_NAME if state.program.is_open else _visible(state)

    def unbound_in_element(self, state: State) -> set[str]:
        read = {name for use, name in frames.all_uses(state.frame) if use <= Use.LATER}
        unknown = () if state.program.is_open else read - _visible(state)
        return super().unbound_in_element(state).union(unknown)

    def settable(self, env: Environment) -> object:
        """`T.name` at the start of a line is no new attribute."""
        owner = (state_of(env).frame.value or frames.UNKNOWN).type
        return self.members(env) if _is_tilelang(owner) else super().settable(env)

    @guard
    def may_introduce(self, state: State) -> bool:
        """Not in an index, or in an argument of one of TileLang's functions."""
        frame = state.frame
        while frame.outer and frame.part.kind is Kind.GROUP:
            frame = frame.outer
        callee = frame.part.subject.type
        return frame.part.kind is not Kind.SUBSCRIPT and not _is_tilelang(callee)

    def may_end(self, env: Environment) -> object:
        return _extra(state_of(env)).has_function and super().may_end(env)

    def last_definitions(self, env: Environment) -> str | None:
        text = super().last_definitions(env)
        return text if _extra(state_of(env)).has_function else f"{text or ''}\ndef _():0"

    def import_all(self, env: Environment) -> Environment:
        """Another module may pass `T` on, or have unknown names, and `T` is still TileLang's."""
        known = {name: type_of_name(state_of(env), name) for name in ("T", "tilelang")}
        return _with_modules(self, super().import_all(env), known)

    # Blocks

    def entered(self, state: State, kind: Kind, is_guarded: bool = False) -> State:
        before = _extra(state).before
        if kind is Kind.LOOP and _is_traced(state):
            state = _with_extra(state, header=state.scope.names)
        state = _with_extra(state, before=(*before, _extra(state).header), header=None)
        return super().entered(state, kind, is_guarded)

    def name_result(self, env: Environment) -> Environment:
        return super().name_result(_in_with(self, env))

    def enter_with(self, env: Environment) -> Environment:
        return super().enter_with(_in_with(self, env))

    def left(self, state: State) -> State:
        """The names that one of TileLang's own blocks has bound end with it."""
        if not state.scope.block:
            return super().left(state)
        *outer, before = _extra(state).before
        state = _with_extra(super().left(state), before=tuple(outer))
        names = state.scope.names
        for name, _ in state.scope.names if before else ():
            old = before and before.get(name)
            if not old or old.sort is Sort.UNBOUND:
                names = names.put(name, Binding(Sort.UNBOUND))
        return state.with_scope(names=names)

    # Buffers and sizes

    @update
    def measure(self, state: State, text: str) -> State:
        own, frame = measured(state, text), state.frame
        if own is None or (frame.part.kind is not Kind.STATEMENT and not isinstance(own, Buffer)):
            return state
        uses, part = frames.all_uses(frame), frame.part._replace(has_comma=False)
        frame = frame._replace(value=Value(own), is_compound=False, uses=uses, part=part)
        return state.with_frame(frame)

    def annotate(self, env: Environment) -> Environment:
        return _annotated(self, super().annotate(env))

    def enter_function(self, env: Environment) -> Environment:
        return _showing_buffers(_with_sizes(self, super().enter_function(env)))

    def end_statement(self, env: Environment) -> Environment:
        return _showing_buffers(super().end_statement(env))

    def leave(self, env: Environment) -> Environment:
        return _showing_buffers(super().leave(env))

    # `T.copy` and `T.gemm`

    @update
    def true(self, state: State) -> State:
        return state.with_value(_TRUE)

    @update
    def false(self, state: State) -> State:
        return state.with_value(_FALSE)

    @guard
    def may_be_true(self, state: State) -> bool:
        return _choices(state.with_value(_TRUE)) != []

    @guard
    def may_be_false(self, state: State) -> bool:
        return _choices(state.with_value(_FALSE)) != []

    @guard
    def arguments_fit(self, state: State) -> bool:
        return _choices(state) != []

    @guard
    def call_fits(self, state: State) -> bool:
        return () in _choices(state)

    def fitting_end(self, env: Environment) -> str | None:
        """A buffer that does not fit becomes a region, and the flags that it needs are added."""
        state, text = state_of(env), ""
        if not _choices(state):
            state, text = state.with_value(frames.UNKNOWN), "[0]"
        flags = ",".join(f"{flag}=True" for flag in min(_choices(state), key=len, default=()))
        return text + "," * bool(flags and state.frame.value) + flags or None


def _extra(state: State) -> _Extra:
    assert isinstance(state.extra, _Extra)
    return state.extra


def _with_extra(state: State, **changes: Any) -> State:
    return state._replace(extra=_extra(state)._replace(**changes))


def _is_tilelang(own: Type) -> bool:
    return own.name.startswith(LANGUAGE)


def _seen(state: State) -> tuple[Bindings, ...]:
    """The names of the scopes that can be seen from here, innermost first."""
    own = state.scope
    return tuple(s.names for s in outwards(own) if s is own or s.kind is not Kind.CLASS)


@memoised(256)
def _existing(seen: tuple[Bindings, ...], builtins: frozenset[str]) -> frozenset[str]:
    if not seen:
        return builtins
    outer = _existing(seen[1:], builtins)
    ended = [name for name, binding in seen[0] if binding.sort is Sort.UNBOUND]
    # `global` and `nonlocal` only point to a name.
    own = (name for name, binding in seen[0] if binding.sort < Sort.UNBOUND)
    return outer.difference(ended).union(own)


def _visible(state: State) -> frozenset[str]:
    names = _existing(_seen(state), state.program.builtins)
    if hidden := expressions.hidden_names(state):
        names -= hidden
    more: set[str] = set()
    if state.scope.kind is Kind.FUNCTION:
        classes = (s.header.name for s in outwards(state.scope) if s.kind is Kind.CLASS)
        more.update(name for name in classes if scopes.is_under_way(state.scope, name))
    for frame in scopes.binders(state.frame):
        more.update(frame.part.bound, frame.part.header.type_parameters)
    return names | more if more else names


def _is_traced(state: State) -> bool:
    """Whether a header calls one of TileLang's functions, such as `T.Kernel` or `T.serial`."""
    return _is_tilelang((state.frame.value or frames.UNKNOWN).source)


@update
def _with_modules(_: object, state: State, known: dict[str, Type]) -> State:
    names = state.scope.names
    for name, own in known.items():
        names = names.put(name, Binding(Sort.DEFINED, own))
    return state.with_scope(names=names)


@update
def _in_with(_: object, state: State) -> State:
    is_first = _extra(state).header is None and _is_traced(state)
    return _with_extra(state, header=state.scope.names) if is_first else state


@update
def _annotated(_: object, state: State) -> State:
    """`X: T.Tensor[...]` on a line of its own gives a parameter its shape."""
    part, names = state.frame.part, state.scope.names
    name = part.assigned[-1][0] if part.assigned else ""
    if not isinstance(part.declared, Buffer) or not scopes.exists(state, name):
        return state
    return state.with_scope(names=names.put(name, Binding(Sort.ANNOTATED, part.declared)))


@update
def _with_sizes(_: object, state: State) -> State:
    """Each parameter that may be a size stands for itself."""
    names = state.scope.names
    for name, binding in state.scope.names:
        if binding.type is ANY or "builtins.int" in binding.type.name:
            names = names.put(name, Binding(Sort.ANNOTATED, Known(name)))
    return _with_extra(state.with_scope(names=names), has_function=True)


@memoised(256)
def _buffers(seen: tuple[Bindings, ...]) -> frozenset[Symbol]:
    if not seen:
        return frozenset()
    outer = (each for each in _buffers(seen[1:]) if not seen[0].get(each.name))
    own = ((name, binding.type) for name, binding in seen[0])
    return frozenset([*outer, *(_symbol(n, t) for n, t in own if isinstance(t, Buffer))])


@memoised(256)
def _symbol(name: str, buffer: Buffer) -> Symbol:
    return Symbol(name, "buffer", shape=buffer.shape)


def _showing_buffers(env: Environment) -> Environment:
    """With the buffers in scope as its symbols, for `matcher.environment`."""
    seen = _seen(state := state_of(env))
    if state.program.is_context:
        kinds = (binding.type for names in seen for _, binding in names)
        cost = sum(20 if isinstance(each, Buffer) else 1 for each in kinds)
        compile_budget.spend(cost, "shorten the context")
    old, new = env.noted("buffers", frozenset()), _buffers(seen)
    if old is new or old == new:
        return env
    if not old <= new:
        env, old = env.leave().enter(), frozenset()
    for symbol in new - old:
        env = env.declare(symbol)
    return env.note("buffers", new)


def _choices(state: State) -> list[tuple[str, ...]]:
    """The sets of flags that the call under way could still turn on, so that its shapes fit."""
    part = state.frame.part
    if part.kind is not Kind.CALL or part.subject.type.name not in _CHECKED:
        return [()]
    given = [_argument(state, each) for each in expressions.arguments(state.frame)]
    return shapes.choices(_CHECKED[part.subject.type.name], given)


def _argument(state: State, argument: Argument) -> tuple[str | None, shapes.Given]:
    keyword, value = argument
    if value in (_TRUE, _FALSE):
        return keyword, value == _TRUE
    own = type_of_name(state, value.path) if value.path == value.root else ANY
    return keyword, own.shape if isinstance(own, Buffer) else None
