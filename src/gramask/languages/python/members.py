"""The hooks for attributes, and what the text has stored in objects."""

from __future__ import annotations

from collections.abc import Collection

from gramask.languages.python import frames, scopes
from gramask.languages.python.expressions import ExpressionHooks, literal_type
from gramask.languages.python.frames import UNKNOWN
from gramask.languages.python.library.modules import Module
from gramask.languages.python.state import (
    ANY_NAME,
    NO_NAMES,
    NONE,
    Frame,
    Kind,
    Program,
    State,
    Use,
    Value,
    offer,
    outwards,
    update,
)
from gramask.scope import AnyName
from gramask.scope.types import ANY, Type

# Members that the statements look for: those that test the platform, or reach all attributes.
PLATFORM_TESTS = frozenset(
    ["TYPE_CHECKING", "platform", "os.name", "version_info", "implementation", "find_spec"]
)
DYNAMIC = frozenset(["__dict__", "__setattr__"])
_TELLING = PLATFORM_TESTS | DYNAMIC
COMPUTED = "*"  # among the stored attributes, one whose name the text does not show
_TAKE_NO_GENERATOR = ("print", "len", "str", "repr", "int", "float", "range", "isinstance")
_SEALED = frozenset(
    f"builtins.{name}" for name in ["str", "bytes", "int", "float", "list", "tuple", "dict", "set"]
)


class MemberHooks(ExpressionHooks):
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
            elif not owner.type.is_open() and COMPUTED not in _added(program, owner.type):
                uses |= {(Use.DOUBTED, owner.root)}
        value = Value(own, path, owner.root, frozenset([path or f".{name}"]), owner.type)
        return state.with_frame(Frame(value, frame.is_compound, uses, frame.part, frame.outer))

    @offer
    def members(self, state: State) -> Collection[str] | AnyName:
        return _members(state)

    @offer
    def members_in_element(self, state: State) -> Collection[str] | AnyName:
        owner = state.frame.value or UNKNOWN
        is_open = owner.type is ANY or may_be_hidden(owner, state.frame)
        return ANY_NAME if is_open else _members(state)

    @offer
    def settable(self, state: State) -> Collection[str] | AnyName:
        """Only the text's own objects take new attributes.

        On a library's, any ghost that begins a statement would pass for one, and trap the model.
        """
        owner = (state.frame.value or UNKNOWN).type
        return ANY_NAME if owner is ANY or owner.name in state.program.defined else _members(state)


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


def may_be_hidden(value: Value, frame: Frame | None) -> bool:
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
    return owner.name in _SEALED and owner == literal_type(program.library, owner.name[9:])


def _added(program: Program, owner: Type) -> frozenset[str]:
    if isinstance(owner, Module):
        return frozenset(name for module, name in program.patched if module == owner)
    return NO_NAMES if _is_sealed(program, owner) else program.stored


def _members(state: State) -> Collection[str] | AnyName:
    owner = (state.frame.value or UNKNOWN).type
    if owner.is_open() or COMPUTED in (added := _added(state.program, owner)):
        return ANY_NAME
    return added.union(owner.names()) if added else owner.names()
