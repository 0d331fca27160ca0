"""Operations on classes, as Rust writes them: `[a-z&&[^x]]`, `[\\w--\\d]` and `[a-g~~b-h]`.

To Python and JavaScript, the operators are members and classes do not nest. So a class is read in
Rust's way only if it clearly holds an operation: one whose sides share a character, or whose right
side is a class or an escape for one.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from gramask import limits
from gramask._util import compile_budget
from gramask.syntax.regex.charsets import Ranges, intersect, negate, union
from gramask.syntax.regex.escapes import CLASS_ITEM, Fault, read_class

OPERATOR = re.compile(r"&&|--|~~")

_SET = re.compile(r"\[|\\[dDwWsSpP]")
_OPERATIONS: dict[str, Callable[[Ranges, Ranges], Ranges]] = {
    "&&": intersect,
    "--": lambda left, right: intersect(left, negate(right)),
    "~~": lambda left, right: intersect(union(left + right), negate(intersect(left, right))),
}


@dataclass(slots=True)
class _Class:
    """An operand is the union of inner classes and of runs of members, which are spans of text."""

    negated: bool
    operands: list[list[_Class | slice]]
    operators: list[re.Match[str]]
    end: int = 0


def read_operations(text: str, start: int, flags: str) -> tuple[Ranges, int] | None:
    """The set and the end of the class that opens at `start`, if it holds an operation."""
    reader = _Reader(text, start, flags)
    parsed = reader.parse(start, 0)
    if parsed is None or not reader.has_operator:
        return None
    ranges = reader.evaluate(parsed)
    return (ranges, parsed.end) if reader.is_clear else None


class _Reader:
    def __init__(self, text: str, start: int, flags: str) -> None:
        self.text, self.start, self.flags = text, start, flags
        self.has_operator = self.is_clear = False

    def parse(self, start: int, depth: int) -> _Class | None:
        """None if the class is never closed, or too deep to be meant as one."""
        text = self.text
        result = _Class(text.startswith("[^", start), [[]], [])
        first = at = start + 1 + result.negated
        while depth < limits.current().nesting and (member := CLASS_ITEM.match(text, at)):
            compile_budget.spend(2)
            parts, operator = result.operands[-1], OPERATOR.match(text, at)
            if member[0] == "]" and at > first:
                result.end = at + 1
                return result
            if operator and parts and not text.startswith("]", operator.end()):
                self.has_operator = True
                result.operators.append(operator)
                result.operands.append([])
                at = operator.end()
            elif member[0] == "[":
                if (inner := self.parse(at, depth + 1)) is None:
                    break
                parts.append(inner)
                at = inner.end
            else:
                run = parts.pop() if parts and isinstance(parts[-1], slice) else None
                parts.append(slice(run.start if isinstance(run, slice) else at, member.end()))
                at = member.end()
        return None

    def evaluate(self, item: _Class | slice) -> Ranges:
        if isinstance(item, slice):
            return self.members(item)
        result, *others = (
            union(span for part in parts for span in self.evaluate(part)) for parts in item.operands
        )
        for operator, right in zip(item.operators, others, strict=True):
            self.is_clear |= bool(_SET.match(self.text, operator.end()) or intersect(result, right))
            result = _OPERATIONS[operator[0]](result, right)
        return negate(result) if item.negated else result

    def members(self, run: slice) -> Ranges:
        opener = "[\\" if self.text[run.start] == "^" else "["
        try:
            return read_class(f"{opener}{self.text[run]}]", self.flags)
        except Fault as fault:
            raise Fault(str(fault), run.start - self.start + fault.offset - len(opener)) from None
