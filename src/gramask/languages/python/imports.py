"""The hooks for `import` statements. The frame's subject is the module that is being named."""

from __future__ import annotations
import __future__

from collections.abc import Collection

from gramask.languages.python import scopes
from gramask.languages.python.blocks import in_try, lacking_module
from gramask.languages.python.definitions import DefinitionHooks
from gramask.languages.python.state import (
    ANY_NAME,
    Binding,
    Sort,
    State,
    Value,
    guard,
    offer,
    outwards,
    update,
)
from gramask.languages.python.statements import last_name
from gramask.scope import AnyName
from gramask.scope.types import ANY, Type

_FUTURE = "__future__"
_FEATURES = frozenset(__future__.all_feature_names) - {"barry_as_FLUFL"}


class ImportHooks(DefinitionHooks):
    # Modules

    @offer
    def modules(self, state: State) -> Collection[str] | AnyName:
        if _is_optional(state) and not state.program.is_limited:
            return ANY_NAME
        return state.program.library.top_level()

    @guard
    def may_import_from(self, state: State) -> bool:
        program = state.program
        return not program.is_limited or program.is_preamble or len(program.library.top_level()) > 1

    @offer
    def packages(self, state: State) -> Collection[str] | AnyName:
        """Those that may follow `from`."""
        program = state.program
        barred = () if program.is_preamble else [_FUTURE]
        if _is_optional(state) and not program.is_limited:
            return AnyName(barred)
        return program.library.top_level().difference(barred)

    @offer
    def submodules(self, state: State) -> Collection[str] | AnyName:
        package = state.frame.part.subject
        if not state.program.is_limited and (package.type is ANY or _is_optional(state)):
            return ANY_NAME
        names = state.program.library.submodules(package.path)
        return ANY_NAME if names is None else names

    @update
    def module(self, state: State, name: str) -> State:
        return _naming(state, name)

    @update
    def submodule(self, state: State, name: str) -> State:
        return _naming(state, f"{state.frame.part.subject.path}.{name}")

    @guard
    def may_import(self, state: State) -> bool:
        return scopes.may_be_local(state.scope, state.frame.part.subject.path.partition(".")[0])

    @update
    def bind_module(self, state: State) -> State:
        name = state.frame.part.subject.path.partition(".")[0]
        return self._imported(state, name, state.program.library.module(name) or ANY)

    @update
    def choose_module(self, state: State) -> State:
        return state.with_part(declared=state.frame.part.subject.type)

    @update
    def bind_alias(self, state: State) -> State:
        return self._imported(state, last_name(state), state.frame.part.declared or ANY)

    def _imported(self, state: State, name: str, own: Type) -> State:
        return self.bind(state.with_value(None), name, Binding(Sort.DEFINED, own))

    # Their members

    @guard
    def may_be_relative(self, state: State) -> bool:
        return not state.program.is_limited

    @update
    def relative(self, state: State) -> State:
        return state.with_part(subject=Value(ANY, "."))

    @offer
    def exported(self, state: State) -> Collection[str] | AnyName:
        module = state.frame.part.subject
        if module.path == _FUTURE:
            return _FEATURES
        if module.type.is_open() or (_is_optional(state) and not state.program.is_limited):
            return ANY_NAME
        return module.type.names()

    @update
    def take(self, state: State, name: str) -> State:
        module, own = state.frame.part.subject, ANY
        if module.path == _FUTURE:
            if name == "annotations":
                state = state.with_program(postpones_annotations=True)
        elif name in module.type.names():
            own = scopes.type_of_member(module.type, name)
        elif not module.type.is_open():
            state = _missing(state)
        return state.with_part(declared=own).with_value(Value(path=name))

    @guard
    def may_take(self, state: State) -> bool:
        return scopes.may_be_local(state.scope, last_name(state))

    @guard
    def may_import_all(self, state: State) -> bool:
        return state.scope.outer is None and state.frame.part.subject.path != _FUTURE

    @update
    def import_all(self, state: State) -> State:
        module = state.frame.part.subject
        names = None if module.type is ANY else state.program.library.star_names(module.path)
        if names is None:
            scope = state.scope
            state = state.with_program(is_open=True)
            names = scope.awaited | scope.postponed | scope.owed
        for name in sorted(names):
            state = self._imported(state, name, scopes.type_of_member(module.type, name))
        return state


def _naming(state: State, path: str) -> State:
    module = state.program.library.module(path)
    state = state.with_part(subject=Value(module or ANY, path))
    return state if module else _missing(state)


def _is_guarded(state: State) -> bool:
    return any(block.is_guarded for each in outwards(state.scope) for block in outwards(each.block))


def _is_optional(state: State) -> bool:
    """Whether the program may run although this import would fail."""
    return in_try(state.scope) or _is_guarded(state)


def _missing(state: State) -> State:
    if _is_guarded(state) or not in_try(state.scope):
        return state
    return state._replace(scope=lacking_module(state.scope))
