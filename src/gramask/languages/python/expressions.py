"""The hooks for operands, operators and brackets."""

from __future__ import annotations

from collections.abc import Collection

from gramask._util.tenancy import memoised
from gramask.languages.python import frames, scopes
from gramask.languages.python.frames import UNKNOWN, item, popped, pushed
from gramask.languages.python.library import Library
from gramask.languages.python.library.values import Form
from gramask.languages.python.state import (
    ANY_NAME,
    NO_NAMES,
    NONE,
    Argument,
    Binding,
    Frame,
    Kind,
    Part,
    State,
    Use,
    Value,
    offer,
    outwards,
    update,
    with_name,
)
from gramask.scope import AnyName, Environment, Hooks
from gramask.scope.types import ANY, Type

_INNER_SCOPES = (Kind.COMPREHENSION, Kind.LAMBDA)


class ExpressionHooks(Hooks):
    def bind(self, state: State, name: str, binding: Binding) -> State:
        """Every binding in a module, a class or a function comes here, except a parameter's."""
        return state._replace(scope=scopes.bound(state.scope, name, binding))

    # Operands

    def name(self, env: Environment, text: str) -> Environment:
        return with_name(env, text, scopes.value_of)

    @offer
    def visible(self, state: State) -> Collection[str] | AnyName:
        if scopes.is_deferred(state.frame):
            return ANY_NAME
        if state.program.is_open or scopes.may_owe(state.scope):
            return AnyName(hidden_names(state).difference(*inner_variables(state.frame)))
        return scopes.visible_names(state)

    @update
    def constant(self, state: State) -> State:
        return state.with_value(UNKNOWN)

    @update
    def none(self, state: State) -> State:
        return state.with_value(Value(NONE))

    @update
    def integer(self, state: State) -> State:
        return state.with_value(literal(state, "int"))

    @update
    def real(self, state: State) -> State:
        return state.with_value(literal(state, "float"))

    @update
    def text(self, state: State) -> State:
        return state.with_value(literal(state, "str"))

    @update
    def data(self, state: State) -> State:
        return state.with_value(literal(state, "bytes"))

    # Operators

    @update
    def operator(self, state: State) -> State:
        return state.with_frame(frames.operand_read(state.frame, True))

    @update
    def branch(self, state: State) -> State:
        frame = frames.operand_read(state.frame, True)
        return state.with_frame(frame._replace(uses=frame.uses | {scopes.BRANCHES}))

    @update
    def either(self, state: State) -> State:
        """In an annotation, the sides of `|` are kept as arguments."""
        frame = state.frame
        if frame.part.kind not in (Kind.ANNOTATION, Kind.LAZY):
            return state.with_frame(frames.operand_read(frame, True))
        sides = (*frame.part.arguments, Argument(None, item(frame)))
        return state.with_frame(frames.operand_read(frame, False)).with_part(arguments=sides)

    @update
    def comma(self, state: State) -> State:
        frame = state.frame
        part, uses = frame.part, frame.uses
        if part.kind is Kind.CALL:
            uses, part = (
                frames.all_uses(frame),
                part._replace(arguments=arguments(frame), keyword=None),
            )
        elif not part.has_comma or (frame.value and frame.value.targets):
            part = part._replace(has_comma=True, targets=frames.targets(frame))
        return state.with_frame(Frame(None, False, uses, part, frame.outer))

    # Brackets

    @update
    def open_group(self, state: State) -> State:
        return pushed(state, Part(Kind.GROUP))

    @update
    def close_group(self, state: State) -> State:
        frame = state.frame
        if frame.part.kind is Kind.COMPREHENSION or (
            frame.is_compound and not frame.part.has_comma
        ):
            return popped(state, UNKNOWN, handed_on(frame))
        if frame.value and not frame.part.has_comma:
            return popped(state, frame.value, frame.uses)
        return _display(state, "tuple")

    @update
    def close_list(self, state: State) -> State:
        return _display(state, "list")

    @update
    def close_set(self, state: State) -> State:
        return popped(state, literal(state, "set"), handed_on(state.frame))

    @update
    def close_dict(self, state: State) -> State:
        return popped(state, literal(state, "dict"), handed_on(state.frame))

    @update
    def open_subscript(self, state: State) -> State:
        return pushed(state, Part(Kind.SUBSCRIPT, state.frame.value or UNKNOWN))

    @update
    def close_subscript(self, state: State) -> State:
        """Only in an annotation is the type known: `list[int]` is a list."""
        frame, value = state.frame, UNKNOWN
        if any(each.part.kind in (Kind.ANNOTATION, Kind.LAZY) for each in outwards(frame)):
            generic = frame.part.subject.type
            if generic.name == "typing.Optional":
                value = Value(frames.whole(frame).type)
            else:
                value = Value(generic if isinstance(generic, Form) else generic.element() or ANY)
        return popped(state, value, handed_on(frame))

    @update
    def open_field(self, state: State) -> State:
        return pushed(state, Part(Kind.FIELD))

    @update
    def close_field(self, state: State) -> State:
        return popped(state, None, handed_on(state.frame))


def literal(state: State, kind: str) -> Value:
    return Value(literal_type(state.program.library, kind))


@memoised(64)
def literal_type(library: Library, kind: str) -> Type:
    return library.literal(kind)


def arguments(frame: Frame) -> tuple[Argument, ...]:
    part = frame.part
    if frame.value is None and not frame.is_compound:
        return part.arguments
    return (*part.arguments, Argument(part.keyword, item(frame)))


def hidden_names(state: State) -> frozenset[str]:
    """Outer names that this assignment makes local, so that its value cannot read them."""
    scope = state.scope
    if scope.kind is not Kind.FUNCTION:
        return NO_NAMES
    *_, statement = outwards(state.frame)
    new = (path for path, _ in statement.part.assigned if not scope.names.get(path))
    hidden = frozenset(path for path in new if "." not in path and scopes.exists(state, path))
    is_certain = hidden and not state.program.is_open and not scopes.in_block(scope, Kind.LOOP)
    return hidden if is_certain else NO_NAMES


def inner_variables(frame: Frame) -> list[frozenset[str]]:
    return [each.part.bound for each in scopes.binders(frame) if each.part.kind in _INNER_SCOPES]


def handed_on(frame: Frame) -> frames.Uses:
    """Those that a closing bracket hands on."""
    uses = frames.all_uses(frame)
    if frame.part.kind is Kind.COMPREHENSION:
        return frames.without(uses, frame.part.bound, Use.INNER)
    return uses


def _display(state: State, kind: str) -> State:
    frame, own = state.frame, literal(state, kind).type
    if frame.part.kind is Kind.COMPREHENSION:
        return popped(state, Value(own), handed_on(frame))
    return popped(state, Value(own, targets=frames.targets(frame)), frame.uses)
