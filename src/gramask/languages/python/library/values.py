"""The types of Python's values: what the kinds have in common, unions and functions."""

from __future__ import annotations

import types
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, NamedTuple

from gramask.languages.python.library.lazy import lazy
from gramask.scope.environment import Symbol
from gramask.scope.types import ANY, Signature, Type

_OF_FUNCTIONS = frozenset(
    [*dir(types.FunctionType), *dir(types.MethodType), *dir(types.BuiltinFunctionType)]
) | {"__wrapped__", "__objclass__", "__isabstractmethod__"}
ANY_CALL = Signature((), ANY, True)


class Value(Type):
    """A type whose members are found one by one. They have no sorts."""

    def __init__(self, name: str, *key: Hashable) -> None:
        super().__init__(name, element=ANY, key=(type(self).__name__, name, *key))

    def attribute(self, name: str) -> Type | None:
        raise NotImplementedError

    @lazy(None)
    def member(self, name: str) -> Symbol | None:
        found = self.attribute(name)
        return Symbol(name, type=found) if found else None


def attribute_of(owner: Type, name: str) -> Type | None:
    if isinstance(owner, Value):
        return owner.attribute(name)
    symbol = owner.member(name)
    return (symbol.type or ANY) if symbol else None


def result_of(callee: Type) -> Type:
    return (callee.signature() or ANY_CALL).result


class Form(Type):
    """Anything may follow it, but an annotation or a decorator knows it by name.

    A type alias is a form that `denotes` the type of its instances.
    """

    def __init__(self, name: str, key: Hashable = None, denotes: Callable[[], Type] | None = None):
        # `lru_cache(64)` decorates as `lru_cache` does.
        call = Signature((), ANY if denotes else self, True)
        super().__init__(name, signature=call, element=ANY, is_open=True, key=(Form, name, key))
        self._denotes = denotes

    @lazy(ANY)
    def denotes(self) -> Type:
        return self._denotes() if self._denotes else ANY


class Union(Value):
    """Allows what any of its options does. Overloads are a union of functions."""

    def __init__(self, options: tuple[Type, ...]) -> None:
        super().__init__(" | ".join(sorted({each.name for each in options})), frozenset(options))
        self.options = options

    @lazy(frozenset())
    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        return frozenset().union(*(each.names() for each in self.options))

    def attribute(self, name: str) -> Type | None:
        found = [attribute_of(each, name) for each in self.options]
        if not any(found):
            return None
        is_unknown = any(not f and o.is_open() for f, o in zip(found, self.options, strict=True))
        return ANY if is_unknown else union(filter(None, found))

    @lazy(ANY_CALL)
    def signature(self) -> Signature | None:
        calls = [call for each in self.options if (call := each.signature())]
        if not calls:
            return None
        names = (parameter.name for call in calls for parameter in call.parameters)
        result = union(call.result for call in calls)
        return signature(names, result, any(call.is_open for call in calls))

    @lazy(True)
    def is_open(self) -> bool:
        return any(each.is_open() for each in self.options)


def options_of(value: Type) -> tuple[Type, ...]:
    return value.options if isinstance(value, Union) else (value,)


def union(values: Iterable[Type]) -> Type:
    """The type of a value that has one of these. Nothing is known of the union of none."""
    options = tuple(dict.fromkeys(option for each in values for option in options_of(each)))
    if not options or ANY in options:
        return ANY
    return options[0] if len(options) == 1 else Union(options)


def signature(keywords: Iterable[str], result: Type, is_open: bool) -> Signature:
    return Signature(tuple(map(Symbol, dict.fromkeys(keywords))), result, is_open)


class Definition(NamedTuple):
    """What a `def` and its decorators say."""

    keywords: tuple[str, ...]
    takes_any_keyword: bool
    first: str | None  # the parameter that takes `self`
    result: Callable[[Type], Type] | None  # from the type of `self`
    kind: str = "method"  # or the decorator: "classmethod", "staticmethod" or "property"
    attributes: frozenset[str] | None = frozenset()  # beyond any function's; None if unknown


class Function(Value):
    """It is bound if it has a `receiver`. A variable that a class annotates is a property."""

    def __init__(
        self,
        name: str,
        key: tuple[Hashable, ...],
        definition: Definition,
        receiver: Type | None = None,
    ) -> None:
        plain = definition._replace(result=None)
        super().__init__(name, key, plain, definition.result is None, receiver)
        self.origin, self.definition, self._receiver = key, definition, receiver

    def changed(self, **changes: Any) -> Function:
        return Function(self.name, self.origin, self.definition._replace(**changes))

    def bound(self, receiver: Type) -> Function:
        return Function(self.name, self.origin, self.definition, receiver)

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        own = self.definition.attributes
        return _OF_FUNCTIONS | own if own else _OF_FUNCTIONS

    def attribute(self, name: str) -> Type | None:
        return ANY if name in self.names() else None

    @lazy(ANY_CALL)
    def signature(self) -> Signature:
        keywords, takes_any_keyword, first, result, *_ = self.definition
        kept = (name for name in keywords if name != first or not self._receiver)
        return signature(kept, result(self._receiver or ANY) if result else ANY, takes_any_keyword)

    def is_open(self) -> bool:
        return self.definition.attributes is None or self.definition.kind == "property"
