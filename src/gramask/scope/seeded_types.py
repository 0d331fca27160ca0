"""The type of a symbol, also where a seed gives it as plain data.

There, `type`, `element` and `result` name other seeded symbols, which is how data can be cyclic.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gramask.errors import GrammarError
from gramask.scope.environment import Seed, Symbol
from gramask.scope.types import PLAIN, Signature, Type, with_type

_STRUCTURE = frozenset(["element", "parameters", "result"])


def type_of(symbol: Symbol, seed: Seed) -> Type:
    if isinstance(own := symbol.type, Type):
        return own
    seen = set()
    while symbol not in seen:  # names of types may go round in a circle
        seen.add(symbol)
        if isinstance(symbol.type, Type):
            return symbol.type
        if symbol.members or not _STRUCTURE.isdisjoint(symbol.attributes):
            return _described(symbol, seed)
        symbol = _named(symbol.type, seed) or symbol
    return PLAIN


def require_parameters(symbol: Symbol) -> None:
    given = symbol.get("parameters") or ()
    names = given if isinstance(given, Mapping) else _listed(given)
    if not all(isinstance(name, str) and name for name in names):
        raise GrammarError(f"the parameters of {symbol.name!r} must be names, not {given!r}")


def _named(name: Any, seed: Seed) -> Symbol | None:
    return seed.by_key.get(seed.namespaces.key(name, "type")) if isinstance(name, str) else None


def _described(symbol: Symbol, seed: Seed) -> Type:
    def named(name: Any) -> Type:
        found = _named(name, seed)
        return type_of(found, seed) if found else PLAIN

    def members() -> list[Symbol]:
        return [with_type(each, type_of(each, seed)) for each in symbol.members.symbols()]

    def signature() -> Signature | None:
        if "parameters" not in symbol.attributes and "result" not in symbol.attributes:
            return None
        given = symbol.get("parameters") or ()
        types = given if isinstance(given, Mapping) else dict.fromkeys(_listed(given))
        parameters = tuple(Symbol(name, type=named(own)) for name, own in types.items())
        return Signature(parameters, named(symbol.get("result")))

    def element() -> Type | None:
        return named(symbol.get("element")) if "element" in symbol.attributes else None

    return Type(symbol.name, members, signature=signature, element=element, key=(symbol, seed))


def _listed(names: Any) -> tuple[Any, ...]:
    return names if isinstance(names, tuple) else (names,)
