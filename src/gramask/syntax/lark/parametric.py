"""llguidance's parametric rules, which carry a 64-bit value: `rest::set_bit(0) %if bit_clear(0)`.

Such a rule is a template whose argument is a number. It is lowered once for each value in use.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from gramask._util import compile_budget
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence
from gramask.syntax.lark.definitions import Instance, Number
from gramask.syntax.token_stream import TokenStream

_BITS = 64
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

Function: TypeAlias = Callable[[int], int]  # of the parameter; a condition gives a bool


@dataclass(frozen=True, slots=True)
class Applied(Expression):
    """A parametric rule, with a function of its caller's parameter."""

    rule: Name
    function: Function


@dataclass(frozen=True, slots=True)
class Guarded(Expression):
    item: Expression
    condition: Function


class _Field(NamedTuple):
    """Some bits of the parameter."""

    shift: int
    ones: int

    def of(self, value: int) -> int:
        return value >> self.shift & self.ones


def specialised(item: Expression, value: int) -> Expression:
    """A rule's body for one value of its parameter."""
    compile_budget.spend(2)
    match item:
        case Applied(rule, function):
            return Instance(rule, (Number(function(value)),))
        case Guarded(part, condition):
            return specialised(part, value) if condition(value) else Choice(())
        case Sequence(items) | Choice(items):
            return replace(item, items=tuple(specialised(part, value) for part in items))
        case Instance(_, arguments):
            return replace(item, arguments=tuple(specialised(a, value) for a in arguments))
        case Repeat(part):
            return replace(item, item=specialised(part, value))
    return item


class FunctionReader:
    def __init__(self, stream: TokenStream) -> None:
        self.stream = stream

    def function(self) -> Function:
        """Takes what follows `::`, unless that is a number."""
        stream = self.stream
        if stream.skip("_"):
            return lambda value: value
        names = ("set_bit", "clear_bit", "bit_and", "bit_or", "incr", "decr")
        if stream.token not in names:
            raise stream.unexpected(f"a number, _ or one of {', '.join(names)}")
        name = stream.take()
        stream.expect("(")
        result: Function
        if name in ("incr", "decr"):
            field = self.field()
            last, step = (field.ones, 1) if name == "incr" else (0, -1)
            result = lambda v: v if field.of(v) == last else v + (step << field.shift)  # noqa: E731
        else:
            bits = self.number() if name.startswith("bit") else 1 << self.number(_BITS - 1)
            bits = ~bits if name == "clear_bit" else bits
            result = bits.__or__ if name in ("set_bit", "bit_or") else bits.__and__
        stream.expect(")")
        return result

    def condition(self) -> Function:
        """Takes what follows `%if`."""
        stream = self.stream
        offset, name = stream.offset, stream.take()
        if name == "true" and stream.token != "(":
            return lambda _: True
        if name in ("true", "and", "or", "not"):
            if stream.token != "(":
                raise stream.unexpected("'('")
            parts = stream.listed(self.condition)
            if len(parts) != (wanted := {"true": 0, "not": 1}.get(name, 2)):
                raise stream.error(f"{name} takes {wanted} conditions, not {len(parts)}", offset)
            return _combined(name, parts)
        is_test = name in ("bit_set", "bit_clear", "is_ones", "is_zeros")
        if not is_test and name.removeprefix("bit_count_") not in _COMPARISONS:
            message = "expected a condition such as bit_clear(0), is_ones([0:3]) or lt(_, 9)"
            raise stream.error(message, offset)
        stream.expect("(")
        is_bit = name in ("bit_set", "bit_clear")
        field = _Field(self.number(_BITS - 1), 1) if is_bit else self.field()
        if is_test:
            compare, other = operator.eq, field.ones if name in ("bit_set", "is_ones") else 0
        else:
            stream.expect(",")
            compare, other = getattr(operator, name[-2:]), self.number()
        stream.expect(")")
        measure = int.bit_count if name.startswith("bit_count_") else int
        return lambda value: compare(measure(field.of(value)), other)

    def field(self) -> _Field:
        stream = self.stream
        if stream.skip("_"):
            return _Field(0, (1 << _BITS) - 1)
        offset = stream.offset
        stream.expect("[")
        first = self.number(_BITS - 1)
        stream.expect(":")
        width = self.number(_BITS) - first
        stream.expect("]")
        if width < 1:
            raise stream.error("this range holds no bit; its end is not a part of it", offset)
        return _Field(first, (1 << width) - 1)

    def number(self, at_most: int = (1 << _BITS) - 1) -> int:
        stream, value = self.stream, -1
        if stream.kind == "number" and len(stream.token) < 2 * _BITS:
            value = int(stream.token, 16 if "x" in stream.token else 10)
        if not 0 <= value <= at_most:
            raise stream.unexpected(f"a number from 0 to {at_most}")
        stream.take()
        return value


def _combined(name: str, parts: list[Function]) -> Function:
    def holds(value: int) -> bool:
        compile_budget.spend(2)
        results = (part(value) for part in parts)
        return any(results) if name == "or" else all(results) != (name == "not")

    return holds
