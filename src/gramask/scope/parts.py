"""The parts of a `Language`'s rules. Each function here is one `@` form of the `.lang` format.

`a + b` is a sequence and `a | b` a choice. A string is literal text, and a plain `Grammar` may
stand wherever a part does.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from gramask import _core
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.scope import tree
from gramask.scope.environment import Environment, Sorts, frozen, sort_names
from gramask.scope.spelling import pattern
from gramask.scope.tree import Held, Static
from gramask.syntax.expression import Expression, Name
from gramask.syntax.source import count_fault

__all__ = [
    "NEWLINE",
    "Held",
    "Part",
    "assign",
    "choice",
    "declare",
    "defer",
    "forward",
    "fresh",
    "indent",
    "ref",
    "repeat",
    "rule",
    "scope",
    "sequence",
    "settle",
    "unique",
]


@dataclass(frozen=True, eq=False)
class Part:
    """A piece of a rule, as the functions of this module make it."""

    expression: Expression = tree.EMPTY
    offset: int = field(default=0, kw_only=True)  # in the language's source, if there is one

    def __add__(self, other: Item) -> Part:
        return sequence(self, other)

    def __radd__(self, other: Item) -> Part:
        return sequence(other, self)

    def __or__(self, other: Item) -> Part:
        return choice([self, other])

    def __ror__(self, other: Item) -> Part:
        return choice([other, self])


Item: TypeAlias = Part | Grammar | str

NEWLINE = Part(tree.Newline())


def expression_of(item: Item) -> Expression:
    if isinstance(item, Part):
        if item.offset and isinstance(item.expression, Name | tree.Leaf | tree.Wrapped):
            return replace(item.expression, offset=item.offset)
        return item.expression
    if isinstance(item, str):
        return Static(_core.literal(item))
    if not isinstance(item, Grammar):
        raise GrammarError(f"expected a part, a Grammar or a string, not {type(item).__name__}")
    if item.node.is_scoped:
        raise GrammarError("a Language cannot see into a slot or an update; give a plain Grammar")
    return Static(item.node if item.node.is_regular else _core.call(item.node))


def rule(name: str) -> Part:
    """The texts of the language's rule of this name."""
    return Part(Name(name, 0))


def sequence(*items: Item) -> Part:
    return Part(tree.sequence(map(expression_of, items)))


def choice(options: Iterable[Item]) -> Part:
    if isinstance(options, str):
        raise GrammarError("choice takes a list of options, not one string")
    return Part(tree.choice(map(expression_of, options)))


def repeat(item: Item, at_least: int = 0, at_most: int | None = None) -> Part:
    if fault := "a count cannot be negative" if at_least < 0 else count_fault(at_least, at_most):
        raise GrammarError(fault)
    return Part(tree.repeat(expression_of(item), at_least, at_most))


def declare(sort: str | None = None, /, **details: Any) -> Part:
    """Any name, which it declares. `details` are `names`, `members` and attributes."""
    return _declaration("declare", sort, **details)


def fresh(sort: str | None = None, /, **details: Any) -> Part:
    """Like `declare`, but not a name that the innermost scope has."""
    return _declaration("fresh", sort, **details)


def unique(sort: str | None = None, /, **details: Any) -> Part:
    """Like `declare`, but not a name that is visible."""
    return _declaration("unique", sort, **details)


def assign(sort: str | None = None, /, **details: Any) -> Part:
    """Like `declare`, but a name that is visible with this sort stays as it is."""
    return _declaration("assign", sort, **details)


def ref(
    sort: Sorts = None,
    /,
    *,
    names: Grammar | str | None = None,
    hold: str | None = None,
    of: str | None = None,
    region: str | None = None,
    **attributes: Any,
) -> Part:
    """A visible name, or a member `of` a register, with one of these sorts and these attributes."""
    _require_words(hold=hold, of=of, region=region)
    if "members" in attributes:
        raise GrammarError("a reference cannot be filtered by members; give the names an attribute")
    values, register = _values(attributes, of)
    spelled = None if names is None else pattern(names)
    return Part(
        tree.Reference(sort_names(sort), values, register, of is not None, hold, spelled, region)
    )


def forward(sort: str, /, *, names: Grammar | str | None = None, region: str | None = None) -> Part:
    """A visible name of this sort, or a new one that a later declaration must spell."""
    if not isinstance(sort, str):
        raise GrammarError("a forward reference needs exactly one sort")
    _require_words(region=region)
    return Part(tree.Forward(sort, None if names is None else pattern(names), region))


def scope(*items: Item) -> Part:
    """The items, whose declarations end with them."""
    return _wrapped("scope", items)


def defer(*items: Item) -> Part:
    """The items, whose declarations become visible after the last."""
    return _wrapped("defer", items)


def settle(*items: Item) -> Part:
    """The items, after which every forward reference must have its declaration."""
    return _wrapped("settle", items)


def indent(*items: Item) -> Part:
    """The items, in which `NEWLINE` indents one level more."""
    return _wrapped("indent", items)


def _wrapped(form: str, items: Iterable[Item]) -> Part:
    return Part(tree.wrapped(form, sequence(*items).expression))


def _declaration(
    mode: str, sort: str | None, /, names: Grammar | str | None = None, **details: Any
) -> Part:
    if sort is not None and not isinstance(sort, str):
        raise GrammarError("a declaration has one sort")
    for key in details.keys() & {"hold", "of", "region"}:
        raise GrammarError(f"{key} belongs on a reference, not on a declaration")
    if not isinstance(details.get("members"), Held | None):
        details["members"] = Environment.of(details["members"])
    values, register = _values(details, None)
    return Part(
        tree.Declaration(mode, sort, values, register, None if names is None else pattern(names))
    )


def _values(attributes: dict[str, Any], of: str | None) -> tuple[dict[str, Any], str | None]:
    """Frozen attributes, and the register that they and `of` read."""
    registers = set() if of is None else {of}
    for key, value in attributes.items():
        if key == "sort":
            raise GrammarError("the sort comes first, and has no keyword")
        if isinstance(value, Held):
            registers.add(value.register)
            if (key == "members") != (value.attribute == "members"):
                raise GrammarError("members can only be taken from a register's members")
    if len(registers) > 1:
        raise GrammarError(f"one form reads one register, not {' and '.join(sorted(registers))}")
    return {key: frozen(value) for key, value in attributes.items()}, next(iter(registers), None)


def _require_words(**words: object) -> None:
    for key, word in words.items():
        if word is not None and not isinstance(word, str):
            raise GrammarError(f"{key} must be a name, not {word!r}")
