"""The hooks for functions, lambdas, classes, type aliases and annotations."""

from __future__ import annotations

from gramask.languages.python import expressions, frames, scopes
from gramask.languages.python.frames import UNKNOWN, item, popped, pushed
from gramask.languages.python.patterns import PatternHooks
from gramask.languages.python.state import (
    NONE,
    Binding,
    Bindings,
    Header,
    Kind,
    Part,
    Scope,
    Sort,
    State,
    Use,
    Value,
    check_depth,
    name_guard,
    update,
)
from gramask.languages.python.statements import last_name
from gramask.scope.types import ANY, Type

_IN_CLASSES = ("__module__", "__qualname__")
_DATACLASS = "dataclasses.dataclass"


class DefinitionHooks(PatternHooks):
    def left(self, state: State) -> State:
        scope = state.scope
        if scope.block:
            return super().left(state)
        state = state._replace(scope=scopes.outside(scope))
        if scope.kind is Kind.FUNCTION:
            return state
        decorators = tuple(each for each in scope.header.decorators if each.name != _DATACLASS)
        own = _class(state, scope, decorators != scope.header.decorators)
        if bases := scope.header.bases:
            known = state.program.subclasses
            ancestors = {*bases, *(base for base, each in known if each in bases)}
            state = state.with_program(subclasses=known | {(base, own) for base in ancestors})
        return self._defined(state, scope.header._replace(decorators=decorators), own)

    def _defined(self, state: State, header: Header, own: Type) -> State:
        for decorator in reversed(header.decorators):
            own = state.program.library.decorated(decorator, own)
        if header.name not in state.program.defined:
            state = state.with_program(defined=state.program.defined | {header.name})
        return self.bind(state, header.name, Binding(Sort.DEFINED, own))

    # Headers

    @update
    def decorate(self, state: State) -> State:
        """A decorator with arguments is known by what it calls."""
        value, earlier = item(state.frame), state.frame.part.header.decorators
        is_call = not value.targets and value.source is not ANY
        own = value.source if is_call else value.type
        return self._ended(state).with_header(decorators=(*earlier, own))

    @update
    def define_async(self, state: State) -> State:
        return state.with_header(is_async=True)

    @update
    def define(self, state: State) -> State:
        return state.with_header(name=last_name(state)).with_value(None)

    @name_guard
    def is_new_type_parameter(self, state: State, name: str) -> bool:
        return name not in state.frame.part.header.type_parameters

    @update
    def type_parameter(self, state: State) -> State:
        names = state.frame.part.header.type_parameters | {last_name(state)}
        return state.with_header(type_parameters=names).with_value(None)

    @update
    def end_alias(self, state: State) -> State:
        name = state.frame.part.header.name
        return self.bind(self.finished(state), name, scopes.UNKNOWN)

    def _ended(self, state: State) -> State:
        check_depth(state.scope)
        state = self.finished(state)
        return state.with_program(is_preamble=False) if state.program.is_preamble else state

    # Annotations

    @update
    def open_annotation(self, state: State) -> State:
        """Those of a function's variables are never evaluated."""
        is_local = state.scope.kind is Kind.FUNCTION and not state.frame.part.header.name
        is_lazy = is_local or state.program.postpones_annotations
        return pushed(state, Part(Kind.LAZY if is_lazy else Kind.ANNOTATION))

    @update
    def open_lazy(self, state: State) -> State:
        return pushed(state, Part(Kind.LAZY))

    @update
    def close_annotation(self, state: State) -> State:
        frame, library = state.frame, state.program.library
        uses = frames.all_uses(frame)
        if frame.part.kind is Kind.LAZY:
            uses = frozenset((Use.LAZY if use < Use.LAZY else use, name) for use, name in uses)
        sides = [each.value.type for each in expressions.arguments(frame)]
        sides += [each for base, each in state.program.subclasses if base in sides]
        own = library.union(library.instance(each) for each in sides if each is not NONE)
        return popped(state, Value(own), uses)

    # Parameters

    @name_guard
    def is_new_parameter(self, state: State, name: str) -> bool:
        return name not in dict(state.frame.part.header.parameters)

    @update
    def parameter(self, state: State) -> State:
        header, name = state.frame.part.header, last_name(state)
        parameters, keywords = (*header.parameters, (name, ANY)), (*header.keywords, name)
        return state.with_header(parameters=parameters, keywords=keywords).with_value(None)

    @update
    def annotate_parameter(self, state: State) -> State:
        return _with_last_parameter(state, item(state.frame).type)

    @update
    def end_default(self, state: State) -> State:
        return state.with_frame(frames.operand_read(state.frame, False))

    @update
    def end_positional(self, state: State) -> State:
        return state.with_header(keywords=())

    @update
    def take_positional(self, state: State) -> State:
        state = _with_last_parameter(state, expressions.literal(state, "tuple").type)
        return state.with_header(keywords=state.frame.part.header.keywords[:-1])

    @update
    def take_keywords(self, state: State) -> State:
        state = _with_last_parameter(state, expressions.literal(state, "dict").type)
        return state.with_header(keywords=state.frame.part.header.keywords[:-1], is_open=True)

    @update
    def annotate_result(self, state: State) -> State:
        return state.with_header(result=item(state.frame).type).with_value(None)

    # Bodies

    @update
    def enter_function(self, state: State) -> State:
        header = state.frame.part.header
        result = ANY if header.is_async else header.result
        own = state.program.library.function(
            header.name, header.keywords, is_open=header.is_open, result=result
        )
        state = self._defined(self._ended(state), header, own)
        names = _type_parameters(header)
        for name, declared in header.parameters:
            names = names.put(
                name, scopes.UNKNOWN if declared is ANY else Binding(Sort.ANNOTATED, declared)
            )
        narrowed = state.scope.narrowed.difference(name for name, _ in header.parameters)
        inner = Scope(
            Kind.FUNCTION, state.scope, Header(is_async=header.is_async), names, narrowed=narrowed
        )
        return state._replace(scope=inner)

    @update
    def inherit(self, state: State) -> State:
        """A metaclass or a keyword may make anything of the class."""
        given = expressions.arguments(state.frame)
        bases = tuple(each.value.type for each in given if each.keyword is None)
        state = popped(state, None, frames.all_uses(state.frame))
        return state.with_header(bases=bases, is_open=len(bases) < len(given))

    @update
    def enter_class(self, state: State) -> State:
        header, state = state.frame.part.header, self._ended(state)
        if state.scope.names.get(header.name):
            state = self.bind(state, header.name, scopes.UNKNOWN)  # its methods see the new one
        names = _type_parameters(header)
        for name in _IN_CLASSES:
            names = names.put(name, scopes.UNKNOWN)
        outer = scopes.promised(state.scope, header.name)
        return state._replace(
            scope=Scope(Kind.CLASS, outer, header, names, narrowed=outer.narrowed)
        )

    @update
    def open_lambda(self, state: State) -> State:
        return pushed(state, Part(Kind.PARAMETERS))

    @update
    def enter_lambda(self, state: State) -> State:
        names = frozenset(name for name, _ in state.frame.part.header.parameters)
        return pushed(
            popped(state, None, frames.all_uses(state.frame)), Part(Kind.LAMBDA, bound=names)
        )

    @update
    def close_lambda(self, state: State) -> State:
        frame = state.frame
        return popped(
            state, UNKNOWN, frames.without(frames.all_uses(frame), frame.part.bound, Use.LATER)
        )


def _with_last_parameter(state: State, own: Type) -> State:
    *earlier, (name, _) = state.frame.part.header.parameters
    return state.with_header(parameters=(*earlier, (name, own))).with_value(None)


def _type_parameters(header: Header) -> Bindings:
    names = Bindings()
    for name in header.type_parameters:
        names = names.put(name, Binding(Sort.TYPE_PARAMETER))
    return names


def _class(state: State, scope: Scope, is_dataclass: bool) -> Type:
    """Only methods and inner classes have types, since an instance may hide any other member."""
    header, library = scope.header, state.program.library
    members = {name: own if sort is Sort.DEFINED else ANY for name, (sort, own) in scope.names}
    members |= dict.fromkeys(scope.stored, ANY)
    prefix = "_" + header.name.lstrip("_")
    members |= {prefix + name: ANY for name in members if name[:2] == "__" != name[-2:]}
    if is_dataclass and "__init__" not in members:
        # The fields that it inherits are not told from the other members of its bases.
        inherited = (name for base in header.bases for name in base.names() if name[:2] != "__")
        fields = (*scope.attributes, *sorted(inherited))
        members["__init__"] = library.function("__init__", fields)
    return library.derive(header.name, header.bases, members, is_open=header.is_open)
