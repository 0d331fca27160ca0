"""Finds brackets, blocks and statements."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from gramask.errors import GrammarError
from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Statement,
    Token,
    TokenKind,
    first_token,
    is_symbol,
    is_word,
    split,
    statements,
)

MAX_DEPTH = 40
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SEPARATORS = (";", ",", "|", "&&", "||")


class Breaks(Enum):
    """What ends a statement."""

    TERMINATOR = auto()  # a semicolon or a block; line breaks mean nothing
    LINE = auto()  # a line break; blocks have braces
    INDENT = auto()  # a line break; blocks are indented


@dataclass(frozen=True)
class Structure:
    breaks: Breaks
    separators: tuple[str, ...]  # symbols that part the statements of one line
    indent: str


def bracket(found: list[Token], text: str) -> list[Item]:
    """The tokens, with groups for the brackets. Raises `GrammarError` if those do not pair."""
    stack: list[tuple[Token, list[Item]]] = []
    items: list[Item] = []
    for token in found:
        if token.kind is not TokenKind.SYMBOL or token.text not in ("(", "[", "{", "}", "]", ")"):
            items.append(token)
        elif token.text in _CLOSERS:
            stack.append((token, items))
            items = []
            if len(stack) > MAX_DEPTH:
                raise _too_deep(text, token)
        elif stack and _CLOSERS[stack[-1][0].text] == token.text:
            opener, outer = stack.pop()
            outer.append(Group(opener, _angles(items), token))
            items = outer
        else:
            raise GrammarError(f"{token.text!r} closes nothing", source=text, offset=token.start)
    if stack:
        opener = stack[-1][0]
        raise GrammarError(f"{opener.text!r} is not closed", source=text, offset=opener.start)
    return _angles(items)


def _too_deep(text: str, token: Token) -> GrammarError:
    return GrammarError(f"nested more than {MAX_DEPTH} deep", source=text, offset=token.start)


def _angles(items: list[Item]) -> list[Item]:
    """Makes groups of `<...>` that are glued to a word and hold nothing like a comparison."""
    result: list[Item] = []
    opened: list[int] = []
    for item in items:
        if isinstance(item, Token) and item.kind is TokenKind.SYMBOL:
            if item.text == "<" and not item.gap and result and is_word(result[-1]):
                opened = [*opened[-MAX_DEPTH:], len(result)]
            elif set(item.text) == {">"} and len(item.text) <= len(opened) and not item.gap:
                for offset in range(len(item.text)):
                    at = opened.pop()
                    closer = Token(TokenKind.SYMBOL, ">", item.start + offset, "", item.example)
                    result[at:] = [Group(first_token(result[at]), result[at + 1 :], closer)]
                continue
            elif item.text in (";", "&&", "||", "=", "=="):
                opened = []
        if "\n" in first_token(item).gap and not (result and is_symbol(result[-1], ",", "<")):
            opened = []
        result.append(item)
    return result


def _is_braced(item: Item) -> bool:
    return isinstance(item, Group) and item.opener.text == "{"


def _begins_line(item: Item) -> bool:
    return "\n" in first_token(item).gap.replace("\\\n", "")


def _lines(items: list[Item]) -> list[list[Item]]:
    lines: list[list[Item]] = []
    for item in items:
        if not lines or _begins_line(item):
            lines.append([])
        lines[-1].append(item)
    return lines


def _margin(line: list[Item]) -> str:
    return first_token(line[0]).gap.rpartition("\n")[2]


def structure_of(examples: Sequence[list[Item]], listed: Collection[str]) -> Structure:
    bodies, lines = list(examples), []
    for items in bodies:
        lines += _lines(items)
        bodies += [item.items for item in items if isinstance(item, Group) and _is_braced(item)]
    plain = [line for line in lines if not _is_braced(line[-1])]
    if 2 * sum(is_symbol(line[-1], ";") for line in plain) > len(plain) or any(
        is_symbol(items[-1], ";") for items in bodies[len(examples) :] if items and not plain
    ):
        return Structure(Breaks.TERMINATOR, (), "")
    steps = Counter(
        _margin(line).removeprefix(_margin(before))
        for items in examples
        for before, line in pairwise(_lines(items))
        if len(_margin(line)) > len(_margin(before))
    )
    separators: list[str] = []
    for symbol in _SEPARATORS:
        if _parts_statements(symbol, lines, listed):
            separators.append(symbol)
            lines = [piece for line in lines for piece in split(line, symbol)[0] if piece]
    braced = sum(_is_braced(line[-1]) and _begins_body(line[-1]) for line in lines)
    if steps.total() > braced:
        return Structure(Breaks.INDENT, tuple(separators), steps.most_common(1)[0][0])
    return Structure(Breaks.LINE, tuple(separators), "")


def _begins_body(item: Item) -> bool:
    return isinstance(item, Group) and bool(item.items) and _begins_line(item.items[0])


def _parts_statements(symbol: str, lines: list[list[Item]], listed: Collection[str]) -> bool:
    """Whether what follows the symbol begins as lines do."""
    parted = [pieces for line in lines if len(pieces := split(line, symbol)[0]) > 1]
    if not parted or symbol == ";":
        return bool(parted)
    heads = {_first_word(line) for line in lines} | set(listed)
    followers = [_first_word(piece) for pieces in parted for piece in pieces[1:]]
    known = sum(word != "" and word in heads for word in followers)
    if symbol != ",":
        return 2 * known > len(followers)
    are_listed = 2 * sum(_first_word(line) in listed for line in lines) > len(lines)
    if are_listed and 2 * sum(word in listed for word in followers) > len(followers):
        return True
    again = set(followers) | set(listed)
    mutual = sum(_first_word(pieces[0]) in again for pieces in parted)
    return 3 * known > len(followers) and 3 * mutual > len(parted) and 8 * len(parted) > len(lines)


def _first_word(items: list[Item]) -> str:
    return next((first_token(item).text for item in items if is_word(item)), "")


def read_block(items: list[Item], structure: Structure, text: str) -> Block:
    """A whole example as statements."""
    return _StatementParser(structure, text).block(items, None, None)


@dataclass
class _StatementParser:
    structure: Structure
    text: str

    def block(self, items: list[Item], opener: Token | None, closer: Token | None) -> Block:
        root = Block(opener, [], closer)
        if self.structure.breaks is Breaks.TERMINATOR:
            root.statements = [Statement(each) for each in self._terminated(items)]
            return root
        stack = [("", root)]
        for line in _lines(items):
            if self.structure.breaks is Breaks.INDENT:
                self._follow_margin(stack, line)
            self._add_line(stack[-1][1], line)
        return root

    def _follow_margin(self, stack: list[tuple[str, Block]], line: list[Item]) -> None:
        margin = _margin(line)
        if len(margin) > len(stack[-1][0]) and stack[-1][1].statements:
            inner = Block(None, [], None)
            stack[-1][1].statements[-1].items.append(inner)
            stack.append((margin, inner))
            if len(stack) > MAX_DEPTH:
                raise _too_deep(self.text, first_token(line[0]))
        while len(margin) < len(stack[-1][0]):
            stack.pop()

    def _add_line(self, block: Block, line: list[Item]) -> None:
        current: list[Item] = []
        for item in line:
            if isinstance(item, Token) and is_symbol(item, *self.structure.separators) and current:
                block.statements.append(Statement(current))
                block.separators.append(item)
                current = []
            elif self.structure.breaks is Breaks.LINE and self._holds_statements(item, current):
                assert isinstance(item, Group)
                if not current and block.statements:  # the brace has a line of its own
                    current = block.statements.pop().items
                current.append(self.block(item.items, item.opener, item.closer))
            else:
                current.append(item)
        if current:
            block.statements.append(Statement(current))

    def _terminated(self, items: list[Item]) -> list[list[Item]]:
        found: list[list[Item]] = [[]]
        for item, following in pairwise([*items, None]):
            assert item is not None
            ends = is_symbol(item, ";")
            if isinstance(item, Group) and self._holds_statements(item, found[-1], following):
                item = self.block(item.items, item.opener, item.closer)
                ends = not is_symbol(following, ";")
            found[-1].append(item)
            if ends:
                found.append([])
        return [each for each in found if each]

    def _holds_statements(self, item: Item, before: list[Item], after: Item | None = None) -> bool:
        if not isinstance(item, Group) or not _is_braced(item):
            return False
        if self.structure.breaks is Breaks.TERMINATOR:
            if any(is_symbol(inner, ";") for inner in item.items):
                return True
            return (not item.items or _is_braced(item.items[-1])) and not is_symbol(after, ";", ",")
        if any(is_symbol(line[-1], ",") for line in _lines(item.items)):
            return False
        is_value = bool(before) and is_symbol(before[-1], "=", ":", ",")
        has_commas = any(is_symbol(inner, ",") for inner in item.items)
        return _begins_body(item) or not (is_value or has_commas or not item.opener.gap)


def join_continuations(roots: Sequence[Block]) -> None:
    """Joins statements such as `else ...` and `end` to the one whose block they follow."""
    blocks = list(roots)
    for root in roots:
        blocks += [x for each in statements(root) for x in each.items if isinstance(x, Block)]
    uses: dict[str, list[tuple[Statement, Statement | None]]] = {}
    for block in blocks:
        for before, statement in zip([None, *block.statements], block.statements, strict=False):
            uses.setdefault(_leader(statement), []).append((statement, before))
    words: set[str] = set()
    for _ in range(2):  # the second time finds the rare middle of a chain by what follows it
        continued = {before for word in words for _, before in uses[word]}
        words = {word for word in uses if word.isalpha() and _continues(uses[word], continued)}
    # Unless it is a bare closing word, a continuation belongs to one kind of statement.
    words = {
        word
        for word in words
        if len({_leader(before) for _, before in uses[word] if before} - words) == 1
        or all(len(statement.items) == 1 for statement, _ in uses[word])
    }
    for block in blocks:
        joined: list[Statement] = []
        for statement in block.statements:
            if joined and _leader(statement) in words:
                joined[-1].items += statement.items
            else:
                joined.append(statement)
        block.statements = joined


def _leader(statement: Statement) -> str:
    return first_token(statement.items[0]).text


def _continues(
    uses: list[tuple[Statement, Statement | None]], continued: set[Statement | None]
) -> bool:
    """Whether a word always follows a block, and often enough or plainly enough to go with it."""
    if not all(before and isinstance(before.items[-1], Block) for _, before in uses):
        return False
    plain = [[x for x in each.items if not is_symbol(x, ":", ";")] for each, _ in uses]
    if any(len(items) == 2 and isinstance(items[1], Block) for items in plain):
        return True
    is_shown = len(uses) > 1 or uses[0][0] in continued
    return is_shown and all(len(x) == 1 or isinstance(x[-1], Block) for x in plain)
