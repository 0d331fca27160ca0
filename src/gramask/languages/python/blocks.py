"""The hooks for branches, loops, `try`, `with` and `match`, and for what an end requires."""

from __future__ import annotations

from gramask.languages.python import frames, scopes
from gramask.languages.python.library.modules import Module
from gramask.languages.python.state import (
    NO_NAMES,
    Binding,
    Block,
    Kind,
    Scope,
    Sort,
    State,
    Use,
    Value,
    check_depth,
    guard,
    outwards,
    state_of,
    update,
)
from gramask.languages.python.statements import StatementHooks, assigning, last_name, tests_platform
from gramask.scope import Environment, current_margin
from gramask.scope.types import ANY

_IMPORT_ERRORS = frozenset(["ImportError", "ModuleNotFoundError"])
_CATCH_IMPORTS = _IMPORT_ERRORS | {"Exception", "BaseException"}
_HANDLER = " (ImportError,NameError):0\n"


class BlockHooks(StatementHooks):
    def entered(self, state: State, kind: Kind, is_guarded: bool = False) -> State:
        """Every block that is no scope begins here, after its header."""
        state = self.finished(state)
        if state.program.is_preamble:
            state = state.with_program(is_preamble=False)
        check_depth(state.scope.block)
        return state.with_scope(block=Block(kind, state.scope.block, is_guarded))

    def left(self, state: State) -> State:
        """Every compound statement ends here. The hook may run for a block that then goes on."""
        scope = _after_handler(state.scope)
        assert scope.block
        block, outer = scope.block, scope.block.outer
        scope = scope._replace(block=outer)
        if block.owed:
            owed = (name for name in block.owed if not scopes.exists(state, name))
            is_looped = scopes.in_block(scope, Kind.LOOP)
            scope = scope._replace(owed=scope.owed.union(owed if is_looped else block.owed))
        if block.kind is Kind.LOOP and scope.looped and not scopes.in_block(scope, Kind.LOOP):
            scope = scope._replace(read=scope.read | scope.looped, looped=NO_NAMES)
        return state._replace(scope=lacking_module(scope) if block.lacks_module else scope)

    @update
    def leave(self, state: State) -> State:
        return self.left(state)

    # Branches and loops

    @update
    def enter_branch(self, state: State) -> State:
        return self.entered(state, Kind.BRANCH, _is_guard(state))

    @update
    def next_clause(self, state: State) -> State:
        is_guard, state = _is_guard(state), self.finished(state)
        state = state._replace(scope=_after_handler(state.scope))
        assert state.scope.block
        is_guarded = is_guard or state.scope.block.is_guarded
        return state.with_block(is_guarded=is_guarded, bound=NO_NAMES, in_group_handler=False)

    @update
    def enter_loop(self, state: State) -> State:
        targets = frozenset(path for path, _ in state.frame.part.assigned)
        return self.entered(state, Kind.LOOP).with_block(bound=targets)

    # `with`

    @update
    def name_result(self, state: State) -> State:
        """After `as`. The uses are kept, since they may tell what the block is for."""
        frame = state.frame
        method = scopes.type_of_member(frames.whole(frame).type, "__enter__").signature()
        uses = frames.all_uses(frame)
        state = self.finished(state)
        told = frozenset((Use.MEMBER, name) for _, name in uses)
        return state.with_frame(state.frame._replace(uses=told)).with_part(
            declared=method.result if method else ANY
        )

    @update
    def end_item(self, state: State) -> State:
        return self._item_ended(state)

    @update
    def enter_with(self, state: State) -> State:
        state = self._item_ended(state)
        suppresses = any(name in _IMPORT_ERRORS for _, name in state.frame.uses)
        return self.entered(state, Kind.BRANCH, suppresses)

    def _item_ended(self, state: State) -> State:
        frame = state.frame
        told = frozenset((Use.MEMBER, name) for _, name in frames.all_uses(frame))
        if own := frame.part.declared:
            state = assigning(state).with_part(declared=None).with_value(Value(own))
        state = self.finished(state)
        return state.with_frame(state.frame._replace(uses=told))

    # `try`

    @update
    def enter_try(self, state: State) -> State:
        scope = state.scope
        return self.entered(state, Kind.TRY).with_block(
            read_before=scope.read, owed_before=scope.owed
        )

    @update
    def catch_groups(self, state: State) -> State:
        return _after_body(state).with_block(catches_groups=True)

    @update
    def begin_handler(self, state: State) -> State:
        return _after_body(state)

    @update
    def catch(self, state: State) -> State:
        names = {name for _, name in frames.all_uses(state.frame)}
        caught = last_name(state) if state.frame.part.declared else ""
        state = self.finished(state.with_value(None) if caught else state)
        state = _caught(state, bool(names & _CATCH_IMPORTS), "NameError" in names)
        if names & _IMPORT_ERRORS:
            state = state.with_block(is_guarded=True)
        if not caught:
            return state
        own = state.scope.names.get(caught)
        is_new = own is None or own.sort is Sort.UNBOUND
        return self.bind(state, caught, scopes.UNKNOWN).with_block(caught=caught if is_new else "")

    @guard
    def may_catch_all(self, state: State) -> bool:
        """No handler can follow this one, and it excuses no unknown name."""
        return not _needs_handler(_caught(_after_body(state), True, False).scope)

    @update
    def catch_all(self, state: State) -> State:
        return _caught(_after_body(state), True, False).with_block(is_guarded=True)

    @update
    def enter_finally(self, state: State) -> State:
        return _after_body(state)

    @guard
    def needs_no_handler(self, state: State) -> bool:
        return not _needs_handler(_after_body(state).scope)

    def handler(self, env: Environment) -> str | None:
        scope = state_of(env).scope
        if not scope.block or not _needs_handler(scope):
            return None
        return f"{current_margin(env)}except{'*' * scope.block.catches_groups}{_HANDLER}"

    @update
    def handle(self, state: State) -> State:
        """A token budget writes `handler` without running its hooks."""
        return _caught(state, True, True) if _needs_handler(state.scope) else state

    # `match`

    @update
    def enter_match(self, state: State) -> State:
        """A pattern may narrow the subject, or any of its items."""
        paths = frames.targets(state.frame) - {""}
        is_guard = _is_guard(state)
        state = self.entered(state, Kind.BRANCH, is_guard)
        kept = (p for p in paths if not isinstance(scopes.value_of(state, p).type, Module))
        return state.with_scope(narrowed=state.scope.narrowed.union(kept))

    # Ends

    @guard
    def may_leave(self, state: State) -> bool:
        return not self._due(state)

    def definitions(self, env: Environment) -> str | None:
        names = self._due(state_of(env))
        return f"{current_margin(env)}{_assignment(names)}\n" if names else None

    def inline_definitions(self, env: Environment) -> str | None:
        names = self._due(state_of(env))
        return f";{_assignment(names)}" if names else None

    @update
    def pay(self, state: State) -> State:
        """A token budget writes the definitions without running their hooks."""
        for name in self._due(state):
            state = self.bind(state, name, scopes.UNKNOWN)
        return state

    def _due(self, state: State) -> frozenset[str]:
        """The names that the loop or the function under way must bind, or nothing can."""
        block = state.scope.block
        if block and may_owe_outside(state.scope):
            return NO_NAMES
        if not block and not state.scope.captured:
            return NO_NAMES
        scope = self.finished(state).scope
        return scope.owed if block else scope.captured

    @guard
    def may_end(self, state: State) -> bool:
        if not state.frame.part.assigned and _has_debts(state.scope):
            return False
        return not _has_debts(self.finished(state).scope)

    def last_definitions(self, env: Environment) -> str | None:
        """Only if the module can pay all the debts; the others have completions of their own."""
        names: set[str] = set()
        is_later = False
        for scope in reversed(list(outwards(self.finished(state_of(env)).scope))):
            is_later |= scope.kind is Kind.FUNCTION
            blocks = list(outwards(scope.block))
            owed = scope.owed.union(*(block.owed for block in blocks))
            if scope.captured or (owed and not is_later) or any(b.lacks_module for b in blocks):
                return None
            names |= owed | scope.awaited | scope.postponed
        return f"\n{_assignment(frozenset(names))}" if names else None

    def reserve(self, env: Environment) -> str:
        return f"\n{current_margin(env)}except*{_HANDLER}"


def may_owe_outside(scope: Scope) -> bool:
    assert scope.block
    return scopes.may_owe(scope._replace(block=scope.block.outer))


def lacking_module(scope: Scope) -> Scope:
    """With a module that is not installed imported in the body of the nearest `try`."""
    if scopes.in_block(scope, Kind.TRY):
        return scope._replace(block=_lacking(scope.block))
    return scope._replace(outer=lacking_module(scope.outer)) if scope.outer else scope


def in_try(scope: Scope) -> bool:
    """Whether a statement here runs in the body of a `try`."""
    for each in outwards(scope):
        if scopes.in_block(each, Kind.TRY):
            return True
        if each.kind is Kind.FUNCTION:
            break
    return False


def _lacking(block: Block | None) -> Block:
    assert block
    if block.kind is Kind.TRY:
        return block._replace(lacks_module=True)
    return block._replace(outer=_lacking(block.outer))


def _is_guard(state: State) -> bool:
    return tests_platform(state, frames.all_uses(state.frame))


def _after_body(state: State) -> State:
    """At a clause of a `try`. What its body owes is set apart from what the handlers will."""
    scope = _after_handler(state.scope)
    block = scope.block
    assert block
    if block.kind is Kind.TRY:
        owed = scope.owed - block.owed_before
        block = block._replace(kind=Kind.HANDLER, owed=owed, owed_before=NO_NAMES)
        scope = scope._replace(owed=scope.owed - owed)
    block = block._replace(bound=NO_NAMES, in_group_handler=False)
    return state._replace(scope=scope._replace(block=block))


def _caught(state: State, catches_imports: bool, catches_names: bool) -> State:
    block = state.scope.block
    assert block
    if catches_names:
        state = state.with_scope(read=block.read_before).with_block(owed=NO_NAMES)
    lacks_module = block.lacks_module and not catches_imports
    is_guarded = block.is_guarded or (block.lacks_module and catches_imports)
    return state.with_block(
        lacks_module=lacks_module, is_guarded=is_guarded, in_group_handler=block.catches_groups
    )


def _after_handler(scope: Scope) -> Scope:
    """Python deletes the name of an exception when its handler ends."""
    if not scope.block or not scope.block.caught:
        return scope
    names = scope.names.put(scope.block.caught, Binding(Sort.UNBOUND))
    return scope._replace(names=names, block=scope.block._replace(caught=""))


def _needs_handler(scope: Scope) -> bool:
    assert scope.block
    return (scope.block.lacks_module and not in_try(scope)) or bool(
        scope.block.owed and not scopes.may_owe(scope)
    )


def _has_debts(scope: Scope) -> bool:
    return any(
        each.owed
        or each.awaited
        or each.postponed
        or each.captured
        or any(block.owed or block.lacks_module for block in outwards(each.block))
        for each in outwards(scope)
    )


def _assignment(names: frozenset[str]) -> str:
    return "=".join([*sorted(names), "0"])
