"""The hooks for operands, members, calls and comprehensions."""

from __future__ import annotations

import re
from collections.abc import Collection

from gramask._util.tenancy import memoised
from gramask.languages.python import frames, scopes
from gramask.languages.python.frames import UNKNOWN, item, popped, pushed
from gramask.languages.python.library import Library
from gramask.languages.python.library.modules import Module
from gramask.languages.python.library.values import Form
from gramask.languages.python.state import (
    ANY_NAME,
    NO_NAMES,
    NONE,
    Argument,
    Binding,
    Call,
    Frame,
    Kind,
    Part,
    Program,
    Sort,
    State,
    Use,
    Value,
    guard,
    name_guard,
    offer,
    outwards,
    state_of,
    update,
    with_name,
)
from gramask.scope import AnyName, Environment, Hooks
from gramask.scope.types import ANY, Type

# Members that the statements look for: those that test the platform, or reach all attributes.
PLATFORM_TESTS = frozenset(
    ["TYPE_CHECKING", "platform", "os.name", "version_info", "implementation", "find_spec"]
)
DYNAMIC = frozenset(["__dict__", "__setattr__"])
_TELLING = PLATFORM_TESTS | DYNAMIC
# Functions after which their first argument may have other members than its type shows.
_NARROWS = re.compile(r"_*(is|assert_?[iI]s).*|type|callable|vars|setattr")
_NAMES_ATTRIBUTE = ("hasattr", "getattr", "setattr")
_COMPUTED = "*"  # among the stored attributes, one whose name the text does not show
_SECOND_IS_NAME = re.compile(r""".*?,\s*["'](\w+)["']\s*(,.*)?""", re.DOTALL)
_TAKE_NO_GENERATOR = ("print", "len", "str", "repr", "int", "float", "range", "isinstance")
_SEALED = frozenset(
    f"builtins.{name}" for name in ["str", "bytes", "int", "float", "list", "tuple", "dict", "set"]
)
_PLAIN_PARTS = frozenset([Kind.GROUP, Kind.CALL, Kind.SUBSCRIPT, Kind.FIELD, Kind.WALRUS])
_INNER_SCOPES = (Kind.COMPREHENSION, Kind.LAMBDA)


class ExpressionHooks(Hooks):
    def bind(self, state: State, name: str, binding: Binding) -> State:
        """Every binding in a module, a class or a function comes here, except a parameter's."""
        return state._replace(scope=scopes.bound(state.scope, name, binding))

    def result(self, state: State, call: Call) -> Type:
        """The type of a finished call."""
        signature = call.callee.type.signature()
        return signature.result if signature else ANY

    # Operands

    def name(self, env: Environment, text: str) -> Environment:
        return with_name(env, text, scopes.value_of)

    @offer
    def visible(self, state: State) -> Collection[str] | AnyName:
        if scopes.is_deferred(state.frame):
            return ANY_NAME
        if state.program.is_open or scopes.may_owe(state.scope):
            return AnyName(hidden_names(state).difference(*_inner_variables(state.frame)))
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

    # Members

    @update
    def attribute(self, state: State, name: str) -> State:
        frame, program = state.frame, state.program
        owner = frame.value or UNKNOWN
        path = f"{owner.path}.{name}" if owner.path else ""
        uses, own = frames.reading(frame.uses, owner.targets), ANY
        if name in _TELLING or path in _TELLING:
            uses |= {(Use.MEMBER, name if name in _TELLING else path)}
        if owner.type is not ANY and owner.type is not NONE:
            if name in ("__class__", "__dict__"):
                state = narrowed(state, owner)
            elif name in _added(program, owner.type) or path in state.scope.narrowed:
                pass
            elif name in owner.type.names():
                own = scopes.type_of_member(owner.type, name)
            elif not owner.type.is_open() and _COMPUTED not in _added(program, owner.type):
                uses |= {(Use.DOUBTED, owner.root)}
        value = Value(own, path, owner.root, frozenset([path or f".{name}"]), owner.type)
        return state.with_frame(Frame(value, frame.is_compound, uses, frame.part, frame.outer))

    @offer
    def members(self, state: State) -> Collection[str] | AnyName:
        return _members(state)

    @offer
    def members_in_element(self, state: State) -> Collection[str] | AnyName:
        owner = state.frame.value or UNKNOWN
        is_open = owner.type is ANY or _may_be_hidden(owner, state.frame)
        return ANY_NAME if is_open else _members(state)

    @offer
    def settable(self, state: State) -> Collection[str] | AnyName:
        """In `x = library.name` the name is taken to be read, though another `=` could follow."""
        owner = (state.frame.value or UNKNOWN).type
        if owner is ANY:
            return ANY_NAME
        *_, statement = outwards(state.frame)
        earlier = statement.part.assigned
        is_target = not earlier or "." in earlier[-1][0] or owner.name in state.program.defined
        return ANY_NAME if is_target and not _is_sealed(state.program, owner) else _members(state)

    # Calls

    @update
    def open_call(self, state: State) -> State:
        return pushed(state, Part(Kind.CALL, state.frame.value or UNKNOWN))

    @update
    def keyword(self, state: State) -> State:
        frame = state.frame
        name, callee, uses = (frame.value or UNKNOWN).path, frame.part.subject, frame.uses
        if (known := _keywords(callee.type)) is not None and name not in known:
            uses |= {(Use.DOUBTED, callee.root)}
        return state.with_frame(
            Frame(None, False, uses, frame.part._replace(keyword=name), frame.outer)
        )

    @name_guard
    def is_keyword(self, state: State, name: str) -> bool:
        return _is_keyword(state.frame, name, _keywords(state.frame.part.subject.type))

    @name_guard
    def is_keyword_in_element(self, state: State, name: str) -> bool:
        return _is_keyword(state.frame, name, _keywords_in_element(state.frame))

    @offer
    def keywords(self, state: State) -> Collection[str] | AnyName:
        return _keywords_left(state.frame, _keywords(state.frame.part.subject.type))

    @offer
    def keywords_in_element(self, state: State) -> Collection[str] | AnyName:
        return _keywords_left(state.frame, _keywords_in_element(state.frame))

    @update
    def close_call(self, state: State, text: str) -> State:
        frame = state.frame
        callee = frame.part.subject
        call = Call(callee, arguments(frame), text[:-1])
        if call.arguments and callee.path:
            state = _after_test(state, call)
        own = self.result(state, call)
        value = (
            UNKNOWN
            if own is ANY and callee.type is ANY
            else Value(own, "", callee.root, NO_NAMES, callee.type)
        )
        return popped(state, value, _uses(frame))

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
            return popped(state, UNKNOWN, _uses(frame))
        if frame.value and not frame.part.has_comma:
            return popped(state, frame.value, frame.uses)
        return _display(state, "tuple")

    @update
    def close_list(self, state: State) -> State:
        return _display(state, "list")

    @update
    def close_set(self, state: State) -> State:
        return popped(state, literal(state, "set"), _uses(state.frame))

    @update
    def close_dict(self, state: State) -> State:
        return popped(state, literal(state, "dict"), _uses(state.frame))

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
        return popped(state, value, _uses(frame))

    @update
    def open_field(self, state: State) -> State:
        return pushed(state, Part(Kind.FIELD))

    @update
    def close_field(self, state: State) -> State:
        return popped(state, None, _uses(state.frame))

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
        state = popped(state, Value(own), _uses(frame) | {(Use.ASSIGNED, name)})
        if any(each.part.kind is Kind.LAMBDA for each in outwards(frame)):
            return state.with_frame(_bound_in_lambda(state.frame, name))
        return self.bind(state, name, Binding(Sort.VARIABLE, own))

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
        uses, clauses = _uses(frame), frame.outer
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


def literal(state: State, kind: str) -> Value:
    return Value(_literal_type(state.program.library, kind))


@memoised(64)
def _literal_type(library: Library, kind: str) -> Type:
    return library.literal(kind)


def arguments(frame: Frame) -> tuple[Argument, ...]:
    part = frame.part
    if frame.value is None and not frame.is_compound:
        return part.arguments
    return (*part.arguments, Argument(part.keyword, item(frame)))


def narrowed(state: State, value: Value) -> State:
    """With the type of a variable or an attribute forgotten, for the rest of the scope."""
    if not value.path or value.type is ANY or isinstance(value.type, Module):
        return state
    return state.with_scope(narrowed=state.scope.narrowed | {value.path})


def with_attribute(state: State, owner: Type, name: str) -> State:
    """Now that the text has set this attribute, or has tested for it."""
    program = state.program
    if isinstance(owner, Module):
        return state.with_program(patched=program.patched | {(owner, name)})
    return state if name in program.stored else state.with_program(stored=program.stored | {name})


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


def _inner_variables(frame: Frame) -> list[frozenset[str]]:
    return [each.part.bound for each in scopes.binders(frame) if each.part.kind in _INNER_SCOPES]


def _uses(frame: Frame) -> frames.Uses:
    """Those that a closing bracket hands on."""
    uses = frames.all_uses(frame)
    if frame.part.kind is Kind.COMPREHENSION:
        return frames.without(uses, frame.part.bound, Use.INNER)
    return uses


def _display(state: State, kind: str) -> State:
    frame, own = state.frame, literal(state, kind).type
    if frame.part.kind is Kind.COMPREHENSION:
        return popped(state, Value(own), _uses(frame))
    return popped(state, Value(own, targets=frames.targets(frame)), frame.uses)


def _unbound_in_element(state: State) -> set[str]:
    """The names that only another `for` of this comprehension could bind."""
    frame = state.frame
    assert frame.outer
    uses = _uses(frame)
    names = {name for use, name in uses if use is Use.DOUBTED and name}
    if not scopes.is_deferred(frame):
        read = {name for use, name in uses if use is Use.INNER}
        read = read.difference(*_inner_variables(frame))
        read = read.difference(*(each.part.header.type_parameters for each in outwards(frame)))
        if scopes.may_owe(state.scope):
            names |= read & hidden_names(state)
        else:
            names |= {name for name in read if not scopes.exists(state, name, False)}
    return {name for name in names if (Use.ASSIGNED, name) not in uses}


def _may_be_hidden(value: Value, frame: Frame | None) -> bool:
    """Whether a comprehension that is yet to show itself could give the value another type."""
    return bool(value.root) and any(
        each.part.kind is Kind.GROUP
        or (
            each.part.kind is Kind.CALL
            and each.part.subject.path not in _TAKE_NO_GENERATOR
            and not each.part.arguments
        )
        for each in outwards(frame)
    )


def _is_sealed(program: Program, owner: Type) -> bool:
    """Instances of the classes of literals take no new attributes."""
    return owner.name in _SEALED and owner == _literal_type(program.library, owner.name[9:])


def _added(program: Program, owner: Type) -> frozenset[str]:
    if isinstance(owner, Module):
        return frozenset(name for module, name in program.patched if module == owner)
    return NO_NAMES if _is_sealed(program, owner) else program.stored


def _members(state: State) -> Collection[str] | AnyName:
    owner = (state.frame.value or UNKNOWN).type
    if owner.is_open() or _COMPUTED in (added := _added(state.program, owner)):
        return ANY_NAME
    return added.union(owner.names()) if added else owner.names()


@memoised(4096)
def _keywords(callee: Type) -> frozenset[str] | None:
    """None if it takes any."""
    signature = callee.signature()
    if signature is None or signature.is_open:
        return None
    return frozenset(each.name for each in signature.parameters)


def _keywords_in_element(frame: Frame) -> frozenset[str] | None:
    callee = frame.part.subject
    return None if _may_be_hidden(callee, frame.outer) else _keywords(callee.type)


def _keywords_left(frame: Frame, known: frozenset[str] | None) -> Collection[str] | AnyName:
    """`is_keyword` bars a repeat where any name is offered, so that all such calls share masks."""
    return (
        ANY_NAME
        if known is None
        else known.difference(each.keyword for each in frame.part.arguments)
    )


def _is_keyword(frame: Frame, name: str, known: frozenset[str] | None) -> bool:
    if known is not None and name not in known:
        return False
    return all(each.keyword != name for each in frame.part.arguments)


def _after_test(state: State, call: Call) -> State:
    function, first = call.callee.path.rpartition(".")[2], call.arguments[0].value
    if function in _NAMES_ATTRIBUTE and (match := _SECOND_IS_NAME.fullmatch(call.text)):
        return with_attribute(state, first.type, match[1])
    if function == "setattr" and first.path not in ("self", "cls"):  # those open their own class
        return with_attribute(state, first.type, _COMPUTED)
    return (
        narrowed(state, first) if first.type is not ANY and _NARROWS.fullmatch(function) else state
    )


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
