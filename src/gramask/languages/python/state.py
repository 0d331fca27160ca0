"""What the hooks know of the text so far. It is immutable, and is kept as one note of Γ."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from enum import IntEnum, auto
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from gramask._util import compile_budget
from gramask.errors import LimitError
from gramask.languages.python.library import Library
from gramask.scope import AnyName, Environment, table
from gramask.scope.types import ANY, Type

_H = TypeVar("_H")
NOTE = "python"
_NAME = "python name"
_MAX_DEPTH = 250
NONE = Type("None", is_open=True, key="None")  # a variable that holds it is waiting for a value
ANY_NAME = AnyName()
NO_NAMES: frozenset[str] = frozenset()


class Sort(IntEnum):
    """How a name was bound, which says how far its type can be trusted."""

    VARIABLE = auto()
    ANNOTATED = auto()
    DEFINED = auto()  # by `import`, `def` or `class`
    TYPE_PARAMETER = auto()
    UNBOUND = auto()  # local, but deleted or only annotated
    GLOBAL = auto()
    NONLOCAL = auto()


class Binding(NamedTuple):
    sort: Sort
    type: Type = ANY


class Bindings:
    """A persistent map from names. The hash is kept, since Γ is hashed after every update."""

    __slots__ = ("_hash", "_table")

    def __init__(self, entries: table.Table | None = None, total: int = 0) -> None:
        self._table, self._hash = entries or {}, total

    def get(self, name: str) -> Binding | None:
        entry = table.get(self._table, name)
        return entry[1] if entry else None

    def put(self, name: str, binding: Binding) -> Bindings:
        old, new = table.get(self._table, name), (name, binding)
        if old == new:
            return self
        total = self._hash ^ hash(new) ^ (hash(old) if old else 0)
        return Bindings(table.put(self._table, name, new), total)

    def __iter__(self) -> Iterator[tuple[str, Binding]]:
        return table.values(self._table)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bindings) and self._table == other._table


class Kind(IntEnum):
    # Scopes
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    # Blocks
    BRANCH = auto()
    LOOP = auto()
    TRY = auto()
    HANDLER = auto()
    # Parts of a statement
    STATEMENT = auto()
    GROUP = auto()  # brackets that may turn out to hold a comprehension
    CALL = auto()
    SUBSCRIPT = auto()
    FIELD = auto()
    PATTERN = auto()
    WALRUS = auto()
    ANNOTATION = auto()
    LAZY = auto()  # a type that is evaluated later or never
    PARAMETERS = auto()  # of a lambda
    LAMBDA = auto()
    COMPREHENSION = auto()
    ITERABLE = auto()
    FIRST_ITERABLE = auto()  # which is evaluated outside its comprehension


class Use(IntEnum):
    """What a statement does with a name. It is looked up when the statement ends."""

    READ = auto()
    INNER = auto()  # read in a comprehension, which does not see a class's names
    LATER = auto()  # read in a lambda
    LAZY = auto()  # read in an annotation that is not evaluated
    ASSIGNED = auto()  # by `:=`
    DOUBTED = auto()  # its type lacks a member or keyword, so it must be another variable
    MEMBER = auto()  # a member or a dotted name that tells something, such as `platform`


class Value(NamedTuple):
    """The operand that was read last."""

    type: Type = ANY
    path: str = ""  # its text, if it is a name or a chain of attributes
    root: str = ""  # the variable that its type rests on, which a comprehension could hide
    targets: frozenset[str] = NO_NAMES  # paths that are read, unless an `=` comes to bind them
    source: Type = ANY  # what was called to give it, or has it as a member


class Argument(NamedTuple):
    keyword: str | None
    value: Value


class Call(NamedTuple):
    callee: Value
    arguments: tuple[Argument, ...]
    text: str  # all between the brackets


class Header(NamedTuple):
    """Of a function, a class, a lambda or a type alias."""

    name: str = ""
    decorators: tuple[Type, ...] = ()
    is_async: bool = False
    type_parameters: frozenset[str] = NO_NAMES
    parameters: tuple[tuple[str, Type], ...] = ()
    keywords: tuple[str, ...] = ()
    is_open: bool = False  # it has `**kwargs`, or members that its text does not show
    result: Type = ANY
    bases: tuple[Type, ...] = ()


class Part(NamedTuple):
    """What changes seldom in a frame."""

    kind: Kind
    subject: Value = Value()  # what is called, indexed or assigned by `:=`
    has_comma: bool = False
    has_clause: bool = False  # of a comprehension
    in_targets: bool = False  # between its `for` and `in`
    targets: frozenset[str] = NO_NAMES  # of the items before the last comma
    arguments: tuple[Argument, ...] = ()
    keyword: str | None = None  # of the argument under way
    bound: frozenset[str] = NO_NAMES  # the variables of a comprehension, a lambda or a pattern
    assigned: tuple[tuple[str, bool], ...] = ()  # paths, and whether each gets the whole value
    declared: Type | None = None  # the type of the annotated target, or of the one after `as`
    header: Header = Header()


class Frame(NamedTuple):
    """A statement, or a pair of brackets or the like within it."""

    value: Value | None
    is_compound: bool  # the item under way has an operator, so its type is not that of `value`
    uses: frozenset[tuple[Use, str]]
    part: Part
    outer: Frame | None


class Block(NamedTuple):
    """A compound statement that is no scope."""

    kind: Kind
    outer: Block | None
    is_guarded: bool = False  # it may not run on this machine, so it may import anything
    bound: frozenset[str] = NO_NAMES  # directly in the clause under way
    # Of a `try`:
    read_before: frozenset[str] = NO_NAMES
    owed_before: frozenset[str] = NO_NAMES
    owed: frozenset[str] = NO_NAMES  # by its body, unless it catches `NameError`
    lacks_module: bool = False  # so it must catch `ImportError`
    catches_groups: bool = False
    in_group_handler: bool = False
    caught: str = ""  # the name that ends with the handler under way


class Scope(NamedTuple):
    kind: Kind
    outer: Scope | None = None
    header: Header = Header()
    names: Bindings = Bindings()
    block: Block | None = None
    # Names that were read and are not local. Those in the loop under way may still become so.
    read: frozenset[str] = NO_NAMES
    looped: frozenset[str] = NO_NAMES
    # Names that were read and exist nowhere yet, by what reads them.
    owed: frozenset[str] = NO_NAMES  # its own statements
    awaited: frozenset[str] = NO_NAMES  # functions inside it
    postponed: frozenset[str] = NO_NAMES  # its annotations
    captured: frozenset[str] = NO_NAMES  # `nonlocal` statements inside it
    narrowed: frozenset[str] = NO_NAMES  # paths whose type a test has put in question
    attributes: tuple[str, ...] = ()  # of a class: its annotated names, in order
    stored: frozenset[str] = NO_NAMES  # of a class: the attributes that its methods set
    yields: bool = False
    returns: bool = False  # a value


class Program(NamedTuple):
    library: Library
    builtins: frozenset[str]
    is_limited: bool = False  # the importable modules were listed
    is_context: bool = False  # the text is the caller's, and is not checked
    is_open: bool = False  # a star import has bound names that are not known
    postpones_annotations: bool = False
    is_empty: bool = True
    is_preamble: bool = True  # there is only a docstring and future statements
    stored: frozenset[str] = NO_NAMES  # attributes that were set on, or tested in, some object
    patched: frozenset[tuple[Type, str]] = frozenset()  # the same, for modules
    subclasses: frozenset[tuple[Type, Type]] = frozenset()  # its own classes, after each ancestor
    defined: frozenset[str] = NO_NAMES  # the names of its own classes and functions
    probes: frozenset[str] = NO_NAMES  # variables that hold a test of the platform


class State(NamedTuple):
    frame: Frame
    scope: Scope
    program: Program
    extra: Hashable = None  # for a subclass of the hooks

    def with_frame(self, frame: Frame) -> State:
        return State(frame, *self[1:])

    def with_value(self, value: Value | None) -> State:
        return State(Frame(value, *self.frame[1:]), *self[1:])

    def with_part(self, **changes: Any) -> State:
        return self.with_frame(self.frame._replace(part=self.frame.part._replace(**changes)))

    def with_header(self, **changes: Any) -> State:
        return self.with_part(header=self.frame.part.header._replace(**changes))

    def with_scope(self, **changes: Any) -> State:
        return State(self.frame, self.scope._replace(**changes), *self[2:])

    def with_block(self, **changes: Any) -> State:
        assert self.scope.block
        return self.with_scope(block=self.scope.block._replace(**changes))

    def with_program(self, **changes: Any) -> State:
        return self._replace(program=self.program._replace(**changes))


NEW_STATEMENT = Frame(None, False, frozenset(), Part(Kind.STATEMENT), None)
_Link = TypeVar("_Link", Frame, Block, Scope)


def check_depth(link: _Link | None) -> None:
    """States are compared and hashed by recursion. Python's own bound on brackets is 200."""
    depth = 0
    while link:
        link, depth = link.outer, depth + 1
    if depth > _MAX_DEPTH:
        message = f"the Python text is nested more than {_MAX_DEPTH} deep; flatten it"
        raise LimitError(message, limit="nesting")


def outwards(link: _Link | None) -> Iterator[_Link]:
    while link:
        yield link
        link = link.outer


class _Name:
    """A name that was just read. It is looked up only when a hook needs more than its text.

    A mask tries several endings of the name under way, and most of them only meet a test.
    """

    __slots__ = ("look_up", "state", "text")

    def __init__(self, text: str, look_up: Callable[[State, str], Value]) -> None:
        self.text, self.look_up = text, look_up
        self.state: State | None = None

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Name) and self.text == other.text


def with_name(env: Environment, text: str, look_up: Callable[[State, str], Value]) -> Environment:
    return env.note(_NAME, _Name(text, look_up))


def state_of(env: Environment) -> State:
    state: State = env.noted(NOTE)
    name: _Name | None = env.noted(_NAME)
    if name is None:
        return state
    if name.state is None:
        name.state = state.with_value(name.look_up(state, name.text))
    return name.state


def _cost(state: State) -> int:
    """Of an update, which may copy any of these collections or paths, and hashes the tuples."""
    scope, program = state.scope, state.program
    size = sum(map(len, (scope.read, scope.looped, scope.owed, scope.awaited, scope.postponed)))
    size += sum(map(len, (scope.narrowed, scope.attributes, program.stored, program.defined)))
    size += len(program.subclasses) + len(program.probes) + len(program.patched)
    for each in outwards(scope):
        size += 20 + sum(20 + len(block.bound) for block in outwards(each.block))
    for frame in outwards(state.frame):
        part, header = frame.part, frame.part.header
        size += len(frame.uses) + len(part.targets) + len(part.bound) + len(header.type_parameters)
        tuples = part.arguments, part.assigned, header.parameters, header.decorators
        size += 20 + 10 * sum(map(len, tuples))
        size += len(part.subject.path) + (len(frame.value.path) if frame.value else 0)
    return 10 + size // 10


def update(method: Callable[..., State]) -> Callable[..., Environment]:
    """Makes a hook for `@do` of a method from state to state, which may take the text too."""

    @wraps(method)
    def hook(self: object, env: Environment, *text: str) -> Environment:
        old = state_of(env)
        if old.program.is_context:
            compile_budget.spend(_cost(old), "shorten the context")
        new = method(self, old, *text)
        if new is old:
            return env
        return (env.note(_NAME, None) if env.noted(_NAME) else env).note(NOTE, new)

    return hook


def guard(method: Callable[[_H, State], object]) -> Callable[[_H, Environment], object]:
    """Makes a hook for `@when` of a test of the state. The caller's context passes every test."""

    @wraps(method)
    def hook(self: _H, env: Environment) -> object:
        state = state_of(env)
        return state.program.is_context or method(self, state)

    return hook


def name_guard(method: Callable[[_H, State, str], object]) -> Callable[[_H, Environment], object]:
    """The same for a test of the name that was just read, which is not yet the frame's value."""

    @wraps(method)
    def hook(self: _H, env: Environment) -> object:
        state = env.noted(NOTE)
        return state.program.is_context or method(self, state, env.noted(_NAME).text)

    return hook


def offer(method: Callable[[_H, State], object]) -> Callable[[_H, Environment], object]:
    """The same for `@offer`."""

    @wraps(method)
    def hook(self: _H, env: Environment) -> object:
        state = state_of(env)
        return ANY_NAME if state.program.is_context else method(self, state)

    return hook
