"""Every word of the examples with what surrounds it: the evidence for its role."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Statement,
    Token,
    TokenKind,
    is_symbol,
    is_word,
    rows,
    spelling,
    statements,
)

_ACCESSORS = (".", "::", "->")


@dataclass(eq=False, slots=True)
class Place:
    """One occurrence of a word."""

    token: Token
    row: list[Item]  # the statement or group that holds it
    index: int
    bracket: str
    left: Item | None  # a list of bare words counts as one item, with its brackets
    right: Item | None
    statement: Statement
    path: tuple[Statement | Block, ...]  # what encloses the statement, outermost first

    def at(self, offset: int) -> Item | None:
        index = self.index + offset
        return self.row[index] if 0 <= index < len(self.row) else None

    @property
    def context(self) -> tuple[str, str, str]:
        left = spelling(self.left, -1)
        if left == ")" and self.index > 1 and outline(self.at(-2)) in ("a", "<"):
            left = "()"  # a call, not a cast
        return self.bracket, left, outline(self.right)


def outline(item: Item | None) -> str:
    return "a" if is_word(item) else spelling(item)


def mark_accessors(roots: Sequence[Block]) -> None:
    """Marks the `b` of `a.b`, for each symbol that mostly stands so, with no space around it."""
    glued: dict[str, list[Token]] = {symbol: [] for symbol in _ACCESSORS}
    total: Counter[str] = Counter()
    for root in roots:
        for statement in statements(root):
            for row, _ in rows(statement.items):
                for before, (item, after) in zip(row, pairwise(row[1:]), strict=False):
                    if isinstance(item, Token) and is_symbol(item, *_ACCESSORS):
                        total[item.text] += 1
                        owned = is_word(before) or isinstance(before, Group)
                        is_glued = isinstance(after, Token) and not item.gap and not after.gap
                        if owned and is_glued and isinstance(after, Token) and is_word(after):
                            glued[item.text].append(after)
    for symbol, members in glued.items():
        if 2 * len(members) > total[symbol]:
            for token in members:
                token.is_accessed = True


def places(block: Block, path: tuple[Statement | Block, ...] = ()) -> Iterator[Place]:
    """The words that follow no accessor, in the order of the text."""
    for statement in block.statements:
        yield from _in_row(statement.items, "", None, statement, (*path, block))


def _in_row(
    row: list[Item],
    bracket: str,
    outside: tuple[Item | None, Item | None] | None,
    statement: Statement,
    path: tuple[Statement | Block, ...],
) -> Iterator[Place]:
    for index, item in enumerate(row):
        if isinstance(item, Block):
            yield from places(item, (*path, statement))
        elif isinstance(item, Group):
            is_bare = all(
                is_symbol(inner, ",") if at % 2 else is_word(inner)
                for at, inner in enumerate(item.items)
            )
            around = (_beside(row, index, -1), _beside(row, index, 1)) if is_bare else None
            yield from _in_row(item.items, item.opener.text, around, statement, path)
        elif isinstance(item, Token) and item.kind is TokenKind.WORD and not item.is_accessed:
            left, right = outside or (_before_list(row, index), _beside(row, index, 1))
            if outside is None and bracket:
                inside = f"{bracket} "  # told from a bare list, whose neighbours are the group's
                yield Place(item, row, index, inside, left, right, statement, path)
            else:
                yield Place(item, row, index, bracket, left, right, statement, path)


def _beside(row: list[Item], index: int, step: int) -> Item | None:
    """The neighbour, past further groups of the same bracket, as in `[a][b]`."""
    item = row[index]
    index += step
    while 0 <= index < len(row):
        if not isinstance(item, Group) or spelling(row[index]) != item.opener.text:
            return row[index]
        index += step
    return None


def _before_list(row: list[Item], index: int) -> Item | None:
    while index >= 2 and is_symbol(row[index - 1], ","):
        word = row[index - 2]
        if not isinstance(word, Token) or not is_word(word) or word.is_accessed:
            break
        index -= 2
    return row[index - 1] if index else None
