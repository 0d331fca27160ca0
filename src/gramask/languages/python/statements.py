"""The hooks for simple statements: assignments, declarations and jumps."""

from __future__ import annotations

from gramask.languages.python import expressions, frames, scopes
from gramask.languages.python.comprehensions import ComprehensionHooks
from gramask.languages.python.frames import UNKNOWN
from gramask.languages.python.members import DYNAMIC, PLATFORM_TESTS, with_attribute
from gramask.languages.python.state import (
    NEW_STATEMENT,
    NO_NAMES,
    NONE,
    Binding,
    Kind,
    Scope,
    Sort,
    State,
    Use,
    guard,
    name_guard,
    outwards,
    update,
)
from gramask.scope.types import ANY, Type

_SETS_ANY = DYNAMIC | {"setattr", "vars", "locals"}
_NO_YIELD = (Kind.COMPREHENSION, Kind.ANNOTATION, Kind.LAZY)


class StatementHooks(ComprehensionHooks):
    def finished(self, state: State) -> State:
        """After a statement or a header: what it read is looked up, and then its targets bound."""
        frame = state.frame
        if frame is NEW_STATEMENT and not state.program.is_preamble:
            return state
        uses, part = frames.all_uses(frame), frame.part
        if uses:
            state = state._replace(scope=scopes.after_uses(state, uses))
            if any(name in _SETS_ANY for _, name in uses):
                state = state._replace(scope=_with_open_class(state.scope))
        if state.program.is_preamble:
            state = _after_preamble(state)
        if part.assigned:
            # A flag that is set after an optional import tells whether that succeeded.
            is_flag = any(b.lacks_module or b.is_guarded for b in outwards(state.scope.block))
            state = self._assigned(state, is_flag or tests_platform(state, uses))
        return state.with_frame(NEW_STATEMENT)

    def _assigned(self, state: State, is_probe: bool) -> State:
        frame, declared = state.frame, state.frame.part.declared
        own = frames.whole(frame).type
        if frame.part.has_comma:
            own = expressions.literal(state, "tuple").type
        for path, is_whole in frame.part.assigned:
            if "." in path:
                continue
            binding = Binding(Sort.VARIABLE, own if is_whole else ANY)
            if declared:
                if state.scope.kind is Kind.CLASS:
                    state = state.with_scope(attributes=(*state.scope.attributes, path))
                if frame.value is None and not frame.is_compound and not frame.part.has_comma:
                    state = _reserved(state, path)
                    continue
                if declared is not ANY and own in (ANY, NONE, declared):
                    binding = Binding(Sort.ANNOTATED, declared)
            state = self.bind(state, path, binding)
            if is_probe:
                state = state.with_program(probes=state.program.probes | {path})
        return state

    @update
    def end_statement(self, state: State) -> State:
        return self.finished(state)

    # Assignments

    @name_guard
    def may_bind(self, state: State, name: str) -> bool:
        if state.frame.outer:
            for frame in outwards(state.frame):
                if frame.part.kind is Kind.COMPREHENSION:
                    return self._may_iterate(state.with_frame(frame), name)
        return scopes.may_be_local(state.scope, name)

    def _may_iterate(self, state: State, name: str) -> bool:
        """A clause cannot read the variable of a later one."""
        frame = state.frame
        if (Use.ASSIGNED, name) in frame.uses:
            return False
        is_read = (Use.READ, name) in frame.uses and name not in frame.part.bound
        return not is_read or name in self.unbound_in_element(state)

    @name_guard
    def may_annotate(self, state: State, name: str) -> bool:
        own = state.scope.names.get(name)
        return scopes.may_be_local(state.scope, name) and not (own and own.sort > Sort.UNBOUND)

    @name_guard
    def may_update(self, state: State, name: str) -> bool:
        return state.scope.kind is not Kind.FUNCTION or _is_own(state.scope, name)

    @guard
    def may_delete(self, state: State) -> bool:
        name = last_name(state)
        is_new = name not in state.frame.part.targets
        is_unknown = state.program.is_open or scopes.in_block(state.scope, Kind.TRY)
        return is_new and (_is_own(state.scope, name) or (is_unknown and not state.scope.outer))

    @guard
    def hides(self, state: State) -> bool:
        return bool(expressions.hidden_names(state)) and not state.program.is_context

    @guard
    def hides_nothing(self, state: State) -> bool:
        return not expressions.hidden_names(state)

    @update
    def assign(self, state: State) -> State:
        return assigning(state)

    @update
    def augment(self, state: State) -> State:
        uses = frames.all_uses(state.frame)
        state = assigning(state)
        return state.with_frame(state.frame._replace(is_compound=True, uses=uses))

    @update
    def annotate(self, state: State) -> State:
        return state.with_part(declared=frames.item(state.frame).type).with_value(None)

    @update
    def delete(self, state: State) -> State:
        """A name stays if the statement may not run."""
        names = frames.targets(state.frame)
        state = self.finished(state)
        for name in () if state.scope.block else names:
            own = state.scope.names.get(name)
            if own and own.sort < Sort.UNBOUND:
                state = state.with_scope(names=state.scope.names.put(name, Binding(Sort.UNBOUND)))
        return state

    # Declarations

    @guard
    def may_declare(self, state: State) -> bool:
        return _may_declare(state, Sort.GLOBAL)

    @guard
    def may_be_nonlocal(self, state: State) -> bool:
        return any(each.kind is Kind.FUNCTION for each in outwards(state.scope.outer))

    @guard
    def may_declare_nonlocal(self, state: State) -> bool:
        own = _enclosing(state.scope, name := last_name(state))
        if own and own.sort in (Sort.GLOBAL, Sort.TYPE_PARAMETER):
            return False
        around = next(each for each in outwards(state.scope.outer) if each.kind is Kind.FUNCTION)
        return _may_declare(state, Sort.NONLOCAL) and bool(own or scopes.may_be_local(around, name))

    @update
    def declare_global(self, state: State) -> State:
        name, state = last_name(state), state.with_value(None)
        if state.scope.outer is None:
            return state
        return state.with_scope(names=state.scope.names.put(name, Binding(Sort.GLOBAL)))

    @update
    def declare_nonlocal(self, state: State) -> State:
        name, scope = last_name(state), state.scope
        if scope.outer and not _enclosing(scope, name):
            scope = scope._replace(outer=_capturing(scope.outer, name))
        names = scope.names.put(name, Binding(Sort.NONLOCAL))
        return state.with_value(None)._replace(scope=scope._replace(names=names))

    # Jumps

    @guard
    def may_break(self, state: State) -> bool:
        for block in outwards(state.scope.block):
            if block.kind is Kind.LOOP or block.in_group_handler:
                return block.kind is Kind.LOOP
        return False

    @guard
    def may_return(self, state: State) -> bool:
        is_barred = any(block.in_group_handler for block in outwards(state.scope.block))
        return state.scope.kind is Kind.FUNCTION and not is_barred

    @guard
    def may_return_value(self, state: State) -> bool:
        return not (state.scope.yields and state.scope.header.is_async)

    @update
    def returns(self, state: State) -> State:
        return state.with_scope(returns=True) if state.scope.header.is_async else state

    @guard
    def may_yield(self, state: State) -> bool:
        for frame in scopes.binders(state.frame):
            if frame.part.kind in _NO_YIELD or frame.part.header.type_parameters:
                return False
            if frame.part.kind is Kind.LAMBDA:
                return True
        return state.scope.kind is Kind.FUNCTION and not state.scope.returns

    @guard
    def may_delegate(self, state: State) -> bool:
        return not state.scope.header.is_async or _in_lambda(state)

    @update
    def yields(self, state: State) -> State:
        state = state.with_frame(frames.operand_read(state.frame, True))
        is_own = state.scope.header.is_async and not _in_lambda(state)
        return state.with_scope(yields=True) if is_own else state

    @guard
    def may_await(self, state: State) -> bool:
        return state.scope.header.is_async and not any(
            each.part.kind in (Kind.LAMBDA, Kind.ANNOTATION, Kind.LAZY)
            or each.part.header.type_parameters
            for each in outwards(state.frame)
        )


def last_name(state: State) -> str:
    return (state.frame.value or UNKNOWN).path


def tests_platform(state: State, uses: frames.Uses) -> bool:
    return any(name in PLATFORM_TESTS or name in state.program.probes for _, name in uses)


def assigning(state: State) -> State:
    """Now that what was read so far is known to be a list of targets."""
    frame = state.frame
    last, paths = frame.value or UNKNOWN, sorted(frames.targets(frame))
    for path in paths:
        if "." in path:
            state = _stored(state, path, last.source if path in last.targets else ANY)
    whole = "" if frame.part.has_comma else last.path
    assigned = (*frame.part.assigned, *((path, path == whole) for path in paths))
    part = frame.part._replace(has_comma=False, targets=NO_NAMES, assigned=assigned)
    return state.with_frame(frame._replace(value=None, is_compound=False, part=part))


def _stored(state: State, path: str, owner: Type) -> State:
    start, _, name = path.rpartition(".")
    if start in ("self", "cls") and (scope := _with_stored(state.scope, name)):
        return state._replace(scope=scope)
    if start.isidentifier():
        owner = scopes.value_of(state, start).type
    return with_attribute(state, owner, name)


def _with_stored(scope: Scope, name: str) -> Scope | None:
    """With an attribute of the nearest class, if there is one."""
    if scope.kind is Kind.CLASS:
        return scope._replace(stored=scope.stored | {name})
    outer = scope.outer and _with_stored(scope.outer, name)
    return outer and scope._replace(outer=outer)


def _with_open_class(scope: Scope) -> Scope:
    if scope.kind is Kind.CLASS:
        return scope._replace(header=scope.header._replace(is_open=True))
    return scope._replace(outer=_with_open_class(scope.outer)) if scope.outer else scope


def _after_preamble(state: State) -> State:
    frame, program = state.frame, state.program
    is_text = frames.whole(frame) == expressions.literal(state, "str") and not frame.part.assigned
    is_future = frame.part.subject.path == "__future__"
    return state.with_program(
        is_empty=False, is_preamble=is_future or (is_text and program.is_empty)
    )


def _reserved(state: State, name: str) -> State:
    """An annotation alone binds nothing, but makes the name local."""
    scope = state.scope
    if scope.names.get(name):
        return state
    names = scope.names.put(name, Binding(Sort.UNBOUND))
    if scope.kind is not Kind.FUNCTION:
        return state.with_scope(names=names)
    return state.with_scope(names=names, captured=scope.captured - {name})


def _is_own(scope: Scope, name: str) -> bool:
    """Whether it is bound here, or may be by the time that a loop comes back."""
    own = scope.names.get(name)
    if own and own.sort is not Sort.UNBOUND:
        return True
    return scopes.in_block(scope, Kind.LOOP) and scopes.may_be_local(scope, name)


def _may_declare(state: State, sort: Sort) -> bool:
    scope, name = state.scope, last_name(state)
    if own := scope.names.get(name):
        return own.sort is sort and name not in scope.read
    return name not in scope.read and name not in scope.looped and name not in scope.captured


def _enclosing(scope: Scope, name: str) -> Binding | None:
    functions = (each for each in outwards(scope.outer) if each.kind is Kind.FUNCTION)
    return next(filter(None, (each.names.get(name) for each in functions)), None)


def _capturing(scope: Scope, name: str) -> Scope:
    if scope.kind is Kind.FUNCTION or scope.outer is None:
        return scope._replace(captured=scope.captured | {name})
    return scope._replace(outer=_capturing(scope.outer, name))


def _in_lambda(state: State) -> bool:
    return any(each.part.kind is Kind.LAMBDA for each in outwards(state.frame))
