"""Python's rules for names: where one is looked up, where it is bound, and who owes it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from gramask._util.tenancy import memoised
from gramask.languages.python.state import (
    NO_NAMES,
    NONE,
    Binding,
    Bindings,
    Frame,
    Kind,
    Program,
    Scope,
    Sort,
    State,
    Use,
    Value,
    outwards,
)
from gramask.scope.types import ANY, Type

UNKNOWN = Binding(Sort.VARIABLE)
BRANCHES = (Use.MEMBER, "and")  # the statement has an operand that may not be evaluated
_ELSEWHERE = (Sort.GLOBAL, Sort.NONLOCAL)
_DEFERRED = (Kind.LAMBDA, Kind.LAZY)


def find(scope: Scope, name: str, sees_class: bool = True) -> tuple[Binding, Scope] | None:
    """The binding of a name in the text, and the scope that has it. It may be `UNBOUND`."""
    place: Scope | None = scope
    is_global = False
    while place:
        binding = place.names.get(name)
        if place.kind is Kind.CLASS:
            if binding and (binding.sort is Sort.TYPE_PARAMETER or (sees_class and place is scope)):
                if binding.sort < Sort.UNBOUND:
                    return binding, place
                is_global = binding.sort is Sort.GLOBAL
            elif place is not scope and name == "__class__":
                return UNKNOWN, place
        elif binding and not (is_global and place.outer):
            if binding.sort is Sort.GLOBAL:
                is_global = True
            elif binding.sort is Sort.NONLOCAL:
                return UNKNOWN, place
            elif binding.sort is not Sort.UNBOUND or (place is scope and place.outer):
                return binding, place
            elif place.outer:
                return UNKNOWN, place  # an inner function may bind it
        place = place.outer
    return None


def exists(state: State, name: str, sees_class: bool = True) -> bool:
    if found := find(state.scope, name, sees_class):
        return found[0].sort is not Sort.UNBOUND
    return state.program.is_open or name in builtin_names(state.program)


def builtin_names(program: Program) -> Collection[str]:
    return program.builtins


def binders(frame: Frame) -> Iterator[Frame]:
    """The frames whose variables can be seen from this one."""
    skips = False
    for each in outwards(frame):
        if not skips:
            yield each
        skips = each.part.kind is Kind.FIRST_ITERABLE


def value_of(state: State, name: str) -> Value:
    """A name as an operand, with a type where that is certain."""
    targets, scope = frozenset([name]), state.scope
    is_later = is_inner = branches = False
    for frame in binders(state.frame):
        kind = frame.part.kind
        if kind is Kind.COMPREHENSION or kind is Kind.LAMBDA:
            if name in frame.part.bound:
                return Value(ANY, name, "", targets)
            is_inner, is_later = True, is_later or kind is Kind.LAMBDA
        branches = branches or BRANCHES in frame.uses
    root = name
    if name in scope.narrowed:
        own = ANY
    elif found := find(scope, name, not is_inner):
        (sort, own), home = found
        if sort is Sort.DEFINED:
            root = ""
        elif sort is Sort.VARIABLE and own is not ANY:
            is_own = home is scope and not is_later
            own = own if is_own and _is_current(scope, name, branches or is_inner) else ANY
    elif not state.program.is_open and name in builtin_names(state.program):
        own = type_of_member(state.program.library.builtins(), name)
    else:
        own = ANY
    return Value(ANY if own is NONE else own, name, root, targets)


def type_of_member(owner: Type, name: str) -> Type:
    symbol = owner.member(name)
    own: Type = symbol.get("type", ANY) if symbol else ANY
    return own


def _is_current(scope: Scope, name: str, branches: bool) -> bool:
    """False if the place may be passed over at first, and reached once a loop has bound it anew."""
    for block in outwards(scope.block):
        if name in block.bound:
            break
        if block.kind is Kind.LOOP and branches:
            return False
        branches = True
    return True


def in_block(scope: Scope, *kinds: Kind) -> bool:
    block = scope.block
    while block and block.kind not in kinds:
        block = block.outer
    return block is not None


def may_owe(scope: Scope) -> bool:
    """Whether a statement here may read a name that the text has not bound so far."""
    if scope.kind is Kind.FUNCTION or in_block(scope, Kind.LOOP, Kind.TRY):
        return True
    return scope.outer is not None and may_owe(scope.outer)


def is_deferred(frame: Frame) -> bool:
    return frame.part.kind in _DEFERRED or (frame.outer is not None and is_deferred(frame.outer))


def visible_names(state: State) -> frozenset[str]:
    """Those that exist, outside all functions."""
    inner: set[str] = set()
    sees_class, scope = True, state.scope
    for frame in binders(state.frame):
        inner |= frame.part.header.type_parameters
        if frame.part.kind is Kind.COMPREHENSION:
            inner |= frame.part.bound
            sees_class = False
    while scope.outer:
        inner |= _bound_names(scope.names) if sees_class else scope.header.type_parameters
        sees_class, scope = False, scope.outer
    names = _bound_names(scope.names, state.program.builtins)
    return names | inner if inner else names


@memoised(64)
def _bound_names(names: Bindings, others: frozenset[str] = NO_NAMES) -> frozenset[str]:
    return others.union(name for name, each in names if each.sort < Sort.UNBOUND)


def may_be_local(scope: Scope, name: str) -> bool:
    """A function cannot bind a name that it has read before, outside a loop around both."""
    return scope.kind is not Kind.FUNCTION or name not in scope.read or bool(scope.names.get(name))


def after_uses(state: State, uses: Iterable[tuple[Use, str]]) -> Scope:
    """The scope once a statement has read these names."""
    scope, given = state.scope, state.frame.part.header.type_parameters
    for use, name in uses:
        if use > Use.LAZY or name in given or name in scope.captured:
            continue
        sees_class = use is Use.READ or use is Use.LAZY
        own = scope.names.get(name)
        if own and own.sort < Sort.UNBOUND and (sees_class or scope.kind is not Kind.CLASS):
            continue
        if use <= Use.INNER and (not own or own.sort in _ELSEWHERE) and name not in scope.read:
            if own or not in_block(scope, Kind.LOOP):
                scope = scope._replace(read=scope.read | {name})
            elif name not in scope.looped:
                scope = scope._replace(looped=scope.looped | {name})
        if exists(state, name, sees_class) or (use > Use.INNER and is_under_way(scope, name)):
            continue
        if use is Use.LATER:
            scope = scope._replace(awaited=scope.awaited | {name})
        elif use is Use.LAZY:
            scope = scope._replace(postponed=scope.postponed | {name})
        elif not is_under_way(_function_around(scope), name):
            scope = scope._replace(owed=scope.owed | {name})
    return scope


def _function_around(scope: Scope) -> Scope | None:
    return next((each for each in outwards(scope) if each.kind is Kind.FUNCTION), None)


def is_under_way(scope: Scope | None, name: str) -> bool:
    """Whether it names a class around this scope that will be visible here once it is complete."""
    return any(
        each.kind is Kind.CLASS
        and each.header.name == name
        and each.outer is not None
        and each.outer.kind is not Kind.CLASS
        for each in outwards(scope)
    )


def bound(scope: Scope, name: str, new: Binding) -> Scope:
    """The scope after it binds a name. One that has had two types has none from then on."""
    old = scope.names.get(name)
    if old and old.sort in _ELSEWHERE and scope.outer:
        outer = _bound_outside(scope.outer, name, old.sort is Sort.GLOBAL, new)
        return _paid(scope._replace(outer=outer, read=scope.read | {name}), name, True)
    if old and old.sort <= Sort.DEFINED and old.type is not NONE:
        new = old if new.type is NONE else new if old.type == new.type else UNKNOWN
    block = scope.block
    if block and new.type is not ANY and name not in block.bound:
        block = block._replace(bound=block.bound | {name})
    scope = scope._replace(names=scope.names.put(name, new), block=block)
    if name in scope.looped:
        scope = scope._replace(looped=scope.looped - {name})
    return _paid(scope, name, False)


def _bound_outside(scope: Scope, name: str, is_global: bool, new: Binding) -> Scope:
    own = scope.names.get(name)
    is_own = scope.kind is Kind.FUNCTION and own and own.sort not in _ELSEWHERE
    if scope.outer is None:
        new = new if new.sort is Sort.DEFINED else UNKNOWN
        return bound(scope, name, new) if is_global else scope
    if is_own and not is_global:
        return bound(scope, name, UNKNOWN)
    outer = _bound_outside(scope.outer, name, is_global, new)
    return (
        _paid(scope._replace(outer=outer), name, True) if is_global else scope._replace(outer=outer)
    )


def _paid(scope: Scope, name: str, is_outside: bool) -> Scope:
    """Without the debts that binding this name pays, in the scope itself or outside it."""
    if name in scope.postponed:
        scope = scope._replace(postponed=scope.postponed - {name})
    if name in scope.owed and (is_outside or in_block(scope, Kind.LOOP)):
        scope = scope._replace(owed=scope.owed - {name})
    if name in scope.awaited and (is_outside or scope.kind is not Kind.CLASS):
        scope = scope._replace(awaited=scope.awaited - {name})
    if name in scope.captured and not is_outside and scope.kind is Kind.FUNCTION:
        scope = scope._replace(captured=scope.captured - {name})
    return scope


def promised(scope: Scope, name: str) -> Scope:
    """Without the debts that a class of this name will pay when its body ends."""
    own = scope.names.get(name)
    if own and own.sort in _ELSEWHERE:
        return bound(scope, name, UNKNOWN)
    return _paid(scope, name, False)


def outside(scope: Scope) -> Scope:
    """The scope around a function or a class, which takes over its debts."""
    outer = scope.outer
    assert outer
    owed, awaited = scope.owed, scope.awaited | scope.postponed
    if scope.kind is Kind.FUNCTION:
        owed, awaited = NO_NAMES, awaited | owed
    if not (owed or awaited or scope.captured):
        return outer
    return outer._replace(
        owed=outer.owed | owed,
        awaited=outer.awaited | awaited,
        captured=outer.captured | scope.captured,
    )
