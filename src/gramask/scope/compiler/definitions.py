"""The actions by which a text defines types: `@define`, `@array`, `@members` and `@parameters`.

Until its definition ends, a name has a type variable for a type. Where the finished type mentions
that variable it is recursive.
"""

from __future__ import annotations

from gramask.scope.compiler.state import DEFERRED
from gramask.scope.environment import Environment, Symbol, local_symbols, seed_of
from gramask.scope.frames import Frame, current_type, frame, with_current_type, with_frame
from gramask.scope.seeded_types import type_of
from gramask.scope.types import PLAIN, Signature, Type, TypeVariable, recursive, with_type


def begin(form: str, env: Environment, _: str) -> Environment:
    return with_frame(env, Frame(PLAIN, form, env.depth, (), frame(env)))


def collected(env: Environment, symbol: Symbol) -> tuple[Environment, Symbol]:
    """Γ with a new symbol in the frame that collects it, and the symbol to declare."""
    top = frame(env)
    if top.form in ("path", "members") or top.depth != env.depth:
        return env, symbol
    if top.form == "define" and symbol.type is None:
        symbol = with_type(symbol, TypeVariable(_unfinished(symbol)))
    return with_frame(env, top.plus(symbol)), symbol


def type_so_far(env: Environment, symbol: Symbol) -> Type:
    """A function's own body knows its signature."""
    found = type_of(symbol, seed_of(env))
    each: Frame | None = frame(env) if isinstance(found, TypeVariable) else None
    while each and not (symbol in each.symbols and each.type.signature()):
        each = each.outer
    return each.type if each else found


def end_definition(env: Environment, _: str) -> Environment:
    top = frame(env)
    env, finished = with_frame(env, top.outer), []
    for symbol in top.symbols:
        new, deferred = symbol, env.noted(DEFERRED, ())
        if isinstance(own := symbol.type, TypeVariable) and own.name == _unfinished(symbol):
            new = with_type(symbol, recursive(top.type, own))
        if symbol in deferred:
            env = env.note(DEFERRED, tuple(new if each == symbol else each for each in deferred))
        elif env.get(symbol.name, symbol.sort) == symbol:
            env = env.declare(new)
        finished.append(new)
    outer = frame(env)
    if outer.form == "parameters" and outer.depth == top.depth:
        env = with_frame(env, outer.plus(*finished))
    return env


def end_array(env: Environment, _: str) -> Environment:
    return with_current_type(env, Type(element=current_type(env)))


def end_members(env: Environment, _: str) -> Environment:
    """The members are all that the scope holds, including what hooks have declared there."""
    symbols = [_typed(each, env) for each in local_symbols(env)]
    env = with_frame(env, frame(env).outer)
    owner = current_type(env)
    return with_current_type(env, owner.replace(members=[*owner.members(), *symbols]))


def end_parameters(env: Environment, _: str) -> Environment:
    top = frame(env)
    env = with_frame(env, top.outer)
    symbols = tuple(_typed(each, env) for each in top.symbols)
    return with_current_type(env, Type(signature=Signature(symbols, current_type(env))))


def _typed(symbol: Symbol, env: Environment) -> Symbol:
    return with_type(symbol, type_of(symbol, seed_of(env)))


def _unfinished(symbol: Symbol) -> str:
    """The name of the variable that stands for its type."""
    return f"{symbol.sort} {symbol.name}"
