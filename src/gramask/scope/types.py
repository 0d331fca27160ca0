"""Types: what may follow a name. A type has members, a call signature and an element type."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from gramask.errors import GrammarError
from gramask.scope.environment import Environment, Symbol

_T = TypeVar("_T")
Lazy: TypeAlias = _T | Callable[[], _T]
Members: TypeAlias = "Iterable[Symbol | str] | Mapping[str, Type] | Environment"


class Type:
    """Immutable. `members` are symbols, or map names to types. An open type has every member.

    A part that is given as a function is asked for when it is first needed, so types can be cyclic.
    Types are equal if their keys are. Without a key, one that is given whole is equal by content,
    and any other only to itself. A subclass may override the methods, and should then give a key.
    """

    def __init__(
        self,
        name: str = "",
        members: Lazy[Members] = (),
        *,
        signature: Lazy[Signature | None] = None,
        element: Lazy[Type | None] = None,
        is_open: bool = False,
        key: Hashable = None,
    ) -> None:
        self.name, self._is_open = name, is_open
        self._members = members if callable(members) else _by_name(members)
        self._signature, self._element = signature, element
        self._variables: frozenset[Type] = frozenset()  # known only of one that is equal by content
        is_whole = type(self) is Type and not any(map(callable, (members, signature, element)))
        if key is None and is_whole:
            symbols = frozenset(self._table().values())
            key = name, symbols, signature, element, is_open
            parts = [element, *(symbol.type for symbol in symbols)]
            if call := self.signature():
                parts += [call.result, *(symbol.type for symbol in call.parameters)]
            self._variables = self._variables.union(
                *(part._variables for part in parts if isinstance(part, Type))
            )
        self.key: Hashable = object() if key is None else key
        self._hash = hash(self.key)

    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        """Those of the members that have one of these sorts, or of all."""
        table = self._table()
        return [name for name, symbol in table.items() if symbol.fits(sorts)] if sorts else table

    def member(self, name: str) -> Symbol | None:
        return self._table().get(name)

    def members(self) -> list[Symbol]:
        return [symbol for name in self.names() if (symbol := self.member(name))]

    def signature(self) -> Signature | None:
        """None if it cannot be called."""
        if callable(find := self._signature):
            self._signature = find = find()
        return find

    def element(self) -> Type | None:
        """None if it cannot be indexed."""
        if callable(find := self._element):
            self._element = find = find()
        return find

    def is_open(self) -> bool:
        return self._is_open

    def replace(self, **changes: Any) -> Type:
        """A copy with another name, members, signature, element or openness."""
        parts: dict[str, Any] = {
            "name": self.name,
            "members": self.members(),
            "signature": self.signature(),
            "element": self.element(),
            "is_open": self.is_open(),
        }
        return Type(**parts | changes)

    def substitute(self, given: Mapping[Type, Type]) -> Type:
        """With these types in place of `TypeVariable`s. A lazy type is not looked into."""
        if self._variables.isdisjoint(given):
            return self
        if self in given:
            return given[self]

        def inside(symbol: Symbol) -> Symbol:
            own = symbol.type
            return with_type(symbol, own.substitute(given)) if isinstance(own, Type) else symbol

        call, element = self.signature(), self.element()
        if call:
            parameters = tuple(map(inside, call.parameters))
            call = Signature(parameters, call.result.substitute(given), call.is_open)
        members = map(inside, self.members())
        return self.replace(
            members=members, signature=call, element=element and element.substitute(given)
        )

    def _table(self) -> dict[str, Symbol]:
        if callable(table := self._members):
            self._members = table = _by_name(table())
        return table

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Type) and self._hash == other._hash and self.key == other.key
        )

    def __repr__(self) -> str:
        return f"Type({self.name!r})"


def _by_name(members: Members) -> dict[str, Symbol]:
    if isinstance(members, Environment):
        members = members.symbols()
    elif isinstance(members, Mapping):
        members = [Symbol(name, type=own) for name, own in members.items()]
    elif isinstance(members, str) or not isinstance(members, Iterable):
        raise GrammarError(f"members must be symbols, or map names to types, not {members!r}")
    symbols = (each if isinstance(each, Symbol) else Symbol(each) for each in members)
    return {symbol.name: symbol for symbol in symbols}


PLAIN = Type()


class Signature(NamedTuple):
    """`parameters` are those that a keyword can name. An open signature takes any keyword."""

    parameters: tuple[Symbol, ...] = ()
    result: Type = PLAIN
    is_open: bool = False


class TypeVariable(Type):
    """Stands for a type that `substitute` gives later. Until then, it is like `ANY` or `PLAIN`."""

    def __init__(self, name: str, *, is_open: bool = True) -> None:
        like, key = ANY if is_open else PLAIN, (TypeVariable, name, is_open)
        super().__init__(
            name, signature=like.signature, element=like.element, is_open=is_open, key=key
        )
        self._variables = frozenset([self])


ANY: Type = Type(
    "any", signature=lambda: Signature((), ANY, True), element=lambda: ANY, is_open=True
)


def recursive(body: Type, variable: TypeVariable) -> Type:
    """`body`, in which `variable` stands for the result itself."""
    if variable not in body._variables or body == variable:
        return body

    def unfolded() -> Type:
        return body.substitute({variable: whole})

    whole = Type(
        body.name,
        lambda: unfolded().members(),
        signature=lambda: unfolded().signature(),
        element=lambda: unfolded().element(),
        is_open=body.is_open(),
        key=(body, variable),
    )
    return whole


def with_type(symbol: Symbol, own: Type) -> Symbol:
    if symbol.type is own:
        return symbol
    attributes = {**symbol.attributes, "type": own}
    return Symbol(symbol.name, symbol.sorts, symbol.members, **attributes)
