"""The steps of a path, as they run: which may be taken from the current type, and where they lead.

A path's steps form a finite automaton. A step is offered only if the automaton can go on from it
to an end, which is a search of its product with the types.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gramask._util.tenancy import memoised
from gramask.scope import frames
from gramask.scope.compiler.definitions import type_so_far
from gramask.scope.compiler.selection import Selection
from gramask.scope.environment import Environment, Symbol, seed_of
from gramask.scope.frames import Call, Frame, current_call, current_type, with_current_type
from gramask.scope.hooks import AnyName
from gramask.scope.seeded_types import type_of
from gramask.scope.spelling import NameSpelling
from gramask.scope.types import ANY, PLAIN, Signature, Type

# Types made on demand may have no end. Past so many, the path is taken to have one.
_MAX_SEARCHED = 2000
_ANY_NAME = AnyName()


@dataclass(eq=False)
class State:
    """A place in a path. It is free if the path can end from there whatever the type is."""

    is_free: bool = False
    # A step (member, element, call, or "" for none), the sorts of a member, and the next place.
    moves: list[tuple[str, tuple[str, ...], State]] = field(default_factory=list)
    keywords: int = 0  # how many its call must give


def can_end(state: State, start: Type) -> bool:
    return state.is_free or _search(state, start)


@memoised(8192)
def _search(state: State, start: Type) -> bool:
    reached = [(state, start)]
    seen = set(reached)
    for place, owner in reached:
        for step, sorts, after in place.moves:
            for onward in _types_after(step, sorts, place.keywords, owner):
                if after.is_free or len(seen) > _MAX_SEARCHED:
                    return True
                if (after, onward) not in seen:
                    seen.add((after, onward))
                    reached.append((after, onward))
    return False


def _types_after(step: str, sorts: tuple[str, ...], keywords: int, owner: Type) -> Iterator[Type]:
    if step == "member":
        yield from [ANY] * owner.is_open()
        yield from (_own_type(owner.member(name)) for name in owner.names(sorts))
    elif step == "call":
        if (call := owner.signature()) and (call.is_open or len(call.parameters) >= keywords):
            yield call.result
    elif onward := owner.element() if step == "element" else owner:
        yield onward


def _own_type(symbol: Symbol | None) -> Type:
    return ANY if symbol is None else symbol.type if isinstance(symbol.type, Type) else PLAIN


def can_go_on(state: State, env: Environment) -> bool:
    return can_end(state, current_type(env))


def can_follow(after: State, env: Environment, symbol: Symbol) -> bool:
    return can_end(after, type_so_far(env, symbol))


def begin_path(env: Environment, _: str) -> Environment:
    top = frames.frame(env)
    return frames.with_frame(env, Frame(top.type, outer=top))


def end_path(env: Environment, _: str) -> Environment:
    return frames.with_frame(env, frames.frame(env).outer)


def take_name(
    spelling: NameSpelling, sorts: tuple[str, ...], env: Environment, text: str
) -> Environment:
    symbol = env.find(spelling.read(text), sorts)
    return with_current_type(env, type_so_far(env, symbol) if symbol else ANY)


def global_names(sorts: tuple[str, ...], after: State) -> Callable[[Environment], frozenset[str]]:
    selection = Selection(lambda env, each: each.fits(sorts) and can_follow(after, env, each))
    return lambda env: selection.names(env.outermost())


def take_global(
    spelling: NameSpelling, sorts: tuple[str, ...], env: Environment, text: str
) -> Environment:
    symbol = env.outermost().find(spelling.read(text), sorts)
    return with_current_type(env, type_so_far(env, symbol) if symbol else ANY)


def members(sorts: tuple[str, ...], after: State, env: Environment) -> frozenset[str] | AnyName:
    return _members(sorts, after, current_type(env))


@memoised(4096)
def _members(sorts: tuple[str, ...], after: State, owner: Type) -> frozenset[str] | AnyName:
    if owner.is_open() and after.is_free:
        return _ANY_NAME
    names = frozenset(owner.names(sorts))
    if after.is_free:
        return names
    useful = frozenset(name for name in names if can_end(after, _own_type(owner.member(name))))
    return AnyName(names - useful) if owner.is_open() else useful


def take_member(spelling: NameSpelling, env: Environment, text: str) -> Environment:
    owner, name, namespaces = current_type(env), spelling.read(text), seed_of(env).namespaces
    if namespaces.ignore_case:
        name = namespaces.respelled(name, owner.names())
    return with_current_type(env, _own_type(owner.member(name)))


def take_element(env: Environment, _: str) -> Environment:
    return with_current_type(env, current_type(env).element() or ANY)


def begin_call(env: Environment, _: str) -> Environment:
    signature = current_type(env).signature() or Signature((), ANY, True)
    return frames.with_call(env, Call(signature, outer=current_call(env)))


def end_call(env: Environment, _: str) -> Environment:
    call = current_call(env)
    return with_current_type(frames.with_call(env, call.outer), call.signature.result)


def keywords(env: Environment) -> frozenset[str] | AnyName:
    signature, given, _ = current_call(env)
    if signature.is_open:
        return AnyName(given)
    return frozenset(each.name for each in signature.parameters) - given


def take_keyword(spelling: NameSpelling, is_step: bool, env: Environment, text: str) -> Environment:
    """Only inside a path of its own does a keyword's type become the current one."""
    call = current_call(env)
    parameters = {each.name: each for each in call.signature.parameters}
    name = seed_of(env).namespaces.respelled(spelling.read(text), parameters)
    env, found = (
        frames.with_call(env, call._replace(given=call.given | {name})),
        parameters.get(name),
    )
    if not is_step:
        return env
    return with_current_type(env, type_of(found, seed_of(env)) if found else ANY)
