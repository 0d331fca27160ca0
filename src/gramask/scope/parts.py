"""The parts of a `Language`'s rules. Each function here is one `@` form of the `.lang` format.

`a + b` is a sequence and `a | b` a choice. A string is literal text, and a `Grammar` may stand
wherever a part does.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from gramask import _core
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.scope import nodes, tree
from gramask.scope.environment import Environment, Sorts, frozen, sort_names
from gramask.scope.spelling import pattern
from gramask.scope.tree import Held, Hook, Static
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name
from gramask.syntax.source import count_fault

__all__ = [
    "MARGIN",
    "NAME",
    "NEWLINE",
    "Held",
    "Part",
    "array",
    "assign",
    "call",
    "choice",
    "declare",
    "defer",
    "define",
    "do",
    "element",
    "embed",
    "forward",
    "fresh",
    "global_",
    "indent",
    "keyword",
    "member",
    "members",
    "offer",
    "parameters",
    "path",
    "ref",
    "repeat",
    "rule",
    "scope",
    "sequence",
    "settle",
    "type_",
    "unique",
    "when",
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

MARGIN = Part(tree.Margin())
NAME = Part(tree.NewName())
NEWLINE = Part(expression.Sequence((Static(_core.literal("\n")), MARGIN.expression)))


def expression_of(item: Item) -> Expression:
    if isinstance(item, Part):
        if item.offset and isinstance(
            item.expression, Name | tree.Leaf | tree.Wrapped | tree.Hooked
        ):
            return replace(item.expression, offset=item.offset)
        return item.expression
    if isinstance(item, str):
        return Static(_core.literal(item))
    if not isinstance(item, Grammar):
        raise GrammarError(f"expected a part, a Grammar or a string, not {type(item).__name__}")
    if item.node.is_scoped:
        return tree.Nested(_core.call(item.node))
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
    """Any name, which it declares. `details` are `names`, `but`, `members` and attributes."""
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


def forward(
    sort: str,
    /,
    *,
    names: Grammar | str | None = None,
    region: str | None = None,
    completion: Sequence[str] | None = None,
) -> Part:
    """A visible name of this sort, or a new one that a later declaration must spell.

    A token budget may declare it by writing it between the two texts of `completion`.
    """
    if not isinstance(sort, str):
        raise GrammarError("a forward reference needs exactly one sort")
    _require_words(region=region)
    match completion:
        case None:
            texts = None
        case [str(before), str(after)]:
            texts = before, after
        case _:
            raise GrammarError("a completion lists the text before the name and the text after it")
    return Part(tree.Forward(sort, None if names is None else pattern(names), region, texts))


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


def when(test: Hook, /, *, completion: Hook | None = None, late: bool = False) -> Part:
    """The empty text, if `test(Γ)`. A token budget may write `completion(Γ)` in its place.

    A `late` test is not also made before the text that leads up to it.
    """
    _require_functions(test, *filter(None, [completion]))
    return Part(tree.Guard(test, completion, late))


def do(action: Callable[..., Environment], /, *items: Item) -> Part:
    """The items, after which Γ is `action(Γ, their text)`. With no item, it is `action(Γ)`."""
    _require_functions(action, takes=("env", "text") if items else ("env",))

    def update(env: Environment, text: str) -> Environment:
        if not isinstance(new := action(env, text) if items else action(env), Environment):
            name = getattr(action, "__name__", action)
            raise GrammarError(f"the hook {name} must give an Environment, not {new!r}")
        return new

    return Part(tree.Update(sequence(*items).expression, update, may_declare=True))


def offer(find: Hook, /, *items: Item, late: bool = False) -> Part:
    """One of the names that `find(Γ)` gives. With items, one of its texts, which they match."""
    _require_functions(find)
    if items and late:
        raise GrammarError("only an offer of names can be late")
    return Part(
        tree.OfferedText(sequence(*items).expression, find) if items else tree.Offer(find, late)
    )


def embed(find: Hook, /) -> Part:
    """The grammar that `find(Γ)` gives, even where names are open."""
    return Part(tree.Nested(nodes.slot(find).node))


def path(*items: Item) -> Part:
    """The items, whose steps begin at the current type. After them it is current again."""
    return _wrapped("path", items)


def type_(*items: Item) -> Part:
    """Like `path`, but the type at which the steps end stays the current one."""
    return _wrapped("type", items)


def member(sort: Sorts = None, /) -> Part:
    """A member of the current type. Its type becomes the current one."""
    return Part(tree.Step("member", sort_names(sort)))


def global_(sort: Sorts = None, /) -> Part:
    """A name of the outermost scope, even a hidden one. Its type becomes the current one."""
    return Part(tree.Step("global", sort_names(sort)))


def keyword() -> Part:
    """A parameter of the innermost `call` that has not been given yet."""
    return Part(tree.Step("keyword"))


def element(*items: Item) -> Part:
    """The items, if the current type has an element type. That becomes the current one."""
    return _wrapped("element", items)


def call(*items: Item) -> Part:
    """The items, if the current type has a signature. Its result becomes the current one."""
    return _wrapped("call", items)


def define(*items: Item) -> Part:
    """The items, whose declarations take the type that is current after the last."""
    return _wrapped("define", items)


def array(*items: Item) -> Part:
    """The items, after which the current type is an array of what it was."""
    return _wrapped("array", items)


def members(*items: Item) -> Part:
    """The items in a scope, whose declarations become members of the current type."""
    return _wrapped("members", items)


def parameters(*items: Item) -> Part:
    """The items, whose declarations become the parameters of a function with the current result."""
    return _wrapped("parameters", items)


def _require_functions(*hooks: object, takes: tuple[str, ...] = ("env",)) -> None:
    for hook in hooks:
        if not callable(hook):
            raise GrammarError(f"a hook must be a function, not {hook!r}")
        try:
            with suppress(ValueError):  # a built-in function may not say what it takes
                inspect.signature(hook, follow_wrapped=False).bind(*takes)
        except TypeError as error:
            name, wanted = getattr(hook, "__name__", hook), " and ".join(takes)
            raise GrammarError(f"the hook {name} is given {wanted} here: {error}") from None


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
    but = details.pop("but") if callable(details.get("but")) else None
    values, register = _values(details, None)
    spelled = None if names is None else pattern(names)
    return Part(tree.Declaration(mode, sort, values, register, spelled, but))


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
