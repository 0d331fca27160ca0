"""The actions by which a text defines types: `@define`, `@array`, `@members` and `@parameters`.

Until its definition ends, a name has a type variable for a type. Where the finished type mentions
that variable it is recursive.
"""

from __future__ import annotations

from gramask.scope.compiler.state import DEFERRED
from gramask.scope.environment import Environment, Symbol, seed_of
from gramask.scope.frames import Frame, current_type, frame, with_current_type, with_frame
from gramask.scope.seeded_types import type_of
from gramask.scope.types import PLAIN, Signature, Type, TypeVariable, recursive, with_type


def begin(form: str, env: Environment, _: str) -> Environment:
    return with_frame(env, Frame(PLAIN, form, env.depth, (), frame(env)))


def collected(env: Environment, symbol: Symbol) -> tuple[Environment, Symbol]:
    """Γ with a new symbol in the frame that collects it, and the symbol to declare."""
    top = frame(env)
    if top.form == "path" or top.depth != env.depth:
        return env, symbol
    if top.form == "define" and symbol.type is None:
        symbol = with_type(symbol, _unfinished(symbol))
    return with_frame(env, top._replace(symbols=(*top.symbols, symbol))), symbol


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
        if symbol.type == (variable := _unfinished(symbol)):
            new = with_type(symbol, recursive(top.type, variable))
        if symbol in deferred:
            env = env.note(DEFERRED, tuple(new if each == symbol else each for each in deferred))
        elif env.get(symbol.name, symbol.sort) == symbol:
            env = env.declare(new)
        finished.append(new)
    outer = frame(env)
    if outer.form in ("members", "parameters") and outer.depth == top.depth:
        env = with_frame(env, outer._replace(symbols=(*outer.symbols, *finished)))
    return env


def end_array(env: Environment, _: str) -> Environment:
    return with_current_type(env, Type(element=current_type(env)))


def end_members(env: Environment, _: str) -> Environment:
    env, symbols, owner = _ended(env)
    return with_current_type(env, owner.replace(members=[*owner.members(), *symbols]))


def end_parameters(env: Environment, _: str) -> Environment:
    env, symbols, result = _ended(env)
    return with_current_type(env, Type(signature=Signature(tuple(symbols), result)))


def _ended(env: Environment) -> tuple[Environment, list[Symbol], Type]:
    top = frame(env)
    env = with_frame(env, top.outer)
    symbols = [with_type(each, type_of(each, seed_of(env))) for each in top.symbols]
    return env, symbols, current_type(env)


def _unfinished(symbol: Symbol) -> TypeVariable:
    return TypeVariable(f"{symbol.sort} {symbol.name}")
