"""What makes two items alike: keys for aligning them, and shapes for judging their variety."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Phrase,
    PhraseForm,
    Repetition,
    Role,
    Token,
    TokenKind,
    first_token,
)

VALUE = "<value>"
BLOCK = "<block>"
ENOUGH = 8  # after this many examples, a hole is taken to have shown all that it takes


def key(item: Item) -> str:
    """Items with one key can share a hole."""
    if isinstance(item, Token):
        if item.role is Role.DECLARATION:
            return f"<declare {item.sort} {item.is_inner} {item.is_typed}>"
        return (
            item.text if item.role is Role.LITERAL else f"<{item.role.name} {item.is_subcommand}>"
        )
    if isinstance(item, Group):
        return f"<{item.opener.text} {item.declares}>"
    if isinstance(item, Block):
        return BLOCK
    if isinstance(item, Repetition):
        return f"<run {' '.join(item.unit)}>"
    if item.form is PhraseForm.TYPED:
        return f"<typed {first_token(item.items[-1]).sort} {first_token(item.items[-1]).is_inner}>"
    if item.form is PhraseForm.MEMBER:
        return f"<member {first_token(item).text}>"
    return VALUE


def keys(items: Iterable[Item]) -> tuple[str, ...]:
    return tuple(map(key, items))


def base_kind(base: Item) -> tuple[str, str]:
    """The class of an operand's first item."""
    token = first_token(base)
    if isinstance(base, Group):
        return "group", token.text
    if token.role is not Role.LITERAL:
        return token.role.name, token.sort
    return token.kind.name, token.text if token.kind is TokenKind.WORD else ""


def outline(phrase: Phrase) -> Hashable:
    """The outermost construction of a value."""
    if phrase.form is PhraseForm.OPERAND:
        return base_kind(phrase.items[0]), tuple(dict.fromkeys(keys(phrase.items[1:])))
    return phrase.form.name, len(phrase.items) if phrase.form is PhraseForm.CHAIN else 0


def shape(item: Item) -> Hashable:
    """All of an item but its numbers, strings, operators, members and the spelling of names."""
    if isinstance(item, Token):
        return "" if item.is_accessed or item.kind is TokenKind.SYMBOL else base_kind(item)
    if isinstance(item, Group):
        return item.opener.text, *map(shape, item.items)
    if isinstance(item, Phrase):
        return tuple(map(shape, item.items))
    return key(item)


def depth(item: Item) -> int:
    """How deep brackets and operators nest in it."""
    if not isinstance(item, Phrase | Group):
        return 0
    nests = isinstance(item, Group) or item.form is PhraseForm.CHAIN
    return nests + max(map(depth, item.items), default=0)


def is_atom(item: Item) -> bool:
    """A value of one token."""
    return isinstance(item, Phrase) and len(item.items) == 1 and isinstance(item.items[0], Token)


def novelty(items: Sequence[Phrase], view: Callable[[Phrase], Hashable]) -> float:
    """Good and Turing's estimate of the chance that another example brings something new."""
    spread: dict[Hashable, set[int]] = defaultdict(set)
    for item in items:
        spread[view(item)].add(first_token(item).example)
    lone = sum(len(examples) == 1 for examples in spread.values())
    return lone / max(sum(map(len, spread.values())), 1)


def spread(items: Iterable[Item]) -> int:
    """In how many examples the items are."""
    return len({first_token(item).example for item in items})
