"""The hooks for what binds names inside an expression: comprehensions and `:=`."""

from __future__ import annotations

from gramask.languages.python import frames, scopes
from gramask.languages.python.calls import CallHooks
from gramask.languages.python.expressions import handed_on, hidden_names, inner_variables
from gramask.languages.python.frames import UNKNOWN, item, popped, pushed
from gramask.languages.python.state import (
    NO_NAMES,
    Binding,
    Frame,
    Kind,
    Part,
    Sort,
    State,
    Use,
    Value,
    guard,
    name_guard,
    outwards,
    state_of,
    update,
)
from gramask.scope import Environment

_PLAIN_PARTS = frozenset([Kind.GROUP, Kind.CALL, Kind.SUBSCRIPT, Kind.FIELD, Kind.WALRUS])


class ComprehensionHooks(CallHooks):
    # Comprehensions

    @update
    def next_for(self, state: State) -> State:
        frame = state.frame
        uses = frames.all_uses(frame)
        if frame.part.kind is not Kind.COMPREHENSION:
            uses = frames.without(uses, NO_NAMES, Use.INNER)  # so that `READ` tells of a clause
        part = frame.part._replace(kind=Kind.COMPREHENSION, targets=NO_NAMES, in_targets=True)
        return state.with_frame(Frame(None, False, uses, part, frame.outer))

    @update
    def open_iterable(self, state: State) -> State:
        names = frozenset(path for path in frames.targets(state.frame) if "." not in path)
        is_first = not state.frame.part.has_clause
        state = state.with_value(None).with_part(targets=NO_NAMES, in_targets=False)
        return pushed(
            state, Part(Kind.FIRST_ITERABLE if is_first else Kind.ITERABLE, Value(targets=names))
        )

    @update
    def close_iterable(self, state: State) -> State:
        frame = state.frame
        uses, clauses = handed_on(frame), frame.outer
        assert clauses and clauses.outer
        part = clauses.part._replace(
            bound=clauses.part.bound | frame.part.subject.targets, has_clause=True
        )
        if frame.part.kind is Kind.ITERABLE:
            return state.with_frame(Frame(None, True, clauses.uses | uses, part, clauses.outer))
        outer = clauses.outer._replace(uses=clauses.outer.uses | uses)
        return state.with_frame(Frame(None, True, clauses.uses, part, outer))

    def unbound_in_element(self, state: State) -> set[str]:
        return _unbound_in_element(state)

    @guard
    def binds_element(self, state: State) -> bool:
        return not self.unbound_in_element(state)

    @update
    def settle(self, state: State) -> State:
        """A token budget writes `last_clause` without running its hooks."""
        names = self.unbound_in_element(state)
        return state.with_part(bound=state.frame.part.bound | names) if names else state

    def last_clause(self, env: Environment) -> str | None:
        names = sorted(self.unbound_in_element(state_of(env)))
        return f" for {','.join(names)} in ()" if names else None

    # Assignment expressions

    @guard
    def may_have_walrus(self, state: State) -> bool:
        return _may_assign(state, "", False)

    @name_guard
    def may_assign(self, state: State, name: str) -> bool:
        return _may_assign(state, name, False)

    @name_guard
    def may_assign_in_element(self, state: State, name: str) -> bool:
        return _may_assign(state, name, True)

    @update
    def open_walrus(self, state: State) -> State:
        return pushed(state.with_value(None), Part(Kind.WALRUS, state.frame.value or UNKNOWN))

    @update
    def close_walrus(self, state: State) -> State:
        frame = state.frame
        name, own = frame.part.subject.path, item(frame).type
        state = popped(state, Value(own), handed_on(frame) | {(Use.ASSIGNED, name)})
        if any(each.part.kind is Kind.LAMBDA for each in outwards(frame)):
            return state.with_frame(_bound_in_lambda(state.frame, name))
        return self.bind(state, name, Binding(Sort.VARIABLE, own))


def _unbound_in_element(state: State) -> set[str]:
    """The names that only another `for` of this comprehension could bind."""
    frame = state.frame
    assert frame.outer
    uses = handed_on(frame)
    names = {name for use, name in uses if use is Use.DOUBTED and name}
    if not scopes.is_deferred(frame):
        read = {name for use, name in uses if use is Use.INNER}
        read = read.difference(*inner_variables(frame))
        read = read.difference(*(each.part.header.type_parameters for each in outwards(frame)))
        if scopes.may_owe(state.scope):
            names |= read & hidden_names(state)
        else:
            names |= {name for name in read if not scopes.exists(state, name, False)}
    return {name for name in names if (Use.ASSIGNED, name) not in uses}


def _may_assign(state: State, name: str, is_element: bool) -> bool:
    frame = state.frame
    while frame.outer and frame.part.kind in _PLAIN_PARTS:
        frame = frame.outer
    if frame.outer or frame.part.header.type_parameters:
        parts = [each.part for each in outwards(frame)]
        if any(part.kind in (Kind.ITERABLE, Kind.FIRST_ITERABLE) for part in parts):
            return False
        for part in parts:
            if part.kind is Kind.LAMBDA:
                return True
            if part.kind is Kind.LAZY or part.header.type_parameters:
                return False
            if part.kind is Kind.COMPREHENSION:
                is_element = True
                if name in part.bound or part.in_targets:
                    return False
    is_barred = is_element and state.scope.kind is Kind.CLASS
    return not is_barred and scopes.may_be_local(state.scope, name)


def _bound_in_lambda(frame: Frame, name: str) -> Frame:
    if frame.part.kind is Kind.LAMBDA:
        return frame._replace(part=frame.part._replace(bound=frame.part.bound | {name}))
    assert frame.outer
    return frame._replace(outer=_bound_in_lambda(frame.outer, name))
