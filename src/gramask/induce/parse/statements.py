"""Reads a text as the loosest grammar does: statements of tokens, bracketed groups and blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from gramask.errors import UsageError, locate
from gramask.induce.parse.lexicon import CLOSERS, Lexicon

_MAX_DEPTH = 100
DIRECTIVE = "#"  # where semicolons end statements, one that begins with this ends with its line


class UnreadableError(Exception):
    def __init__(self, text: str, offset: int, reason: str) -> None:
        line, column, _ = locate(text, offset)
        super().__init__(f"line {line}, column {column}: {reason}")


@dataclass(eq=False)
class Item:
    kind: str  # "word", "number", "string", "mark", "group" or "block"
    text: str  # of a group or block, its opener; an indented block has none
    start: int
    gap: str  # the white space and comments before it
    starts_line: bool = False
    items: list[Item] = field(default_factory=list)  # of a group
    inner_gap: str = ""  # before a group's closer
    statements: list[Statement] = field(default_factory=list)  # of a block


@dataclass(eq=False)
class Statement:
    items: list[Item]
    is_ended: bool = True  # not so if it lacks its semicolon


def read_statements(text: str, lexicon: Lexicon) -> list[Statement]:
    items = _nested(text, lexicon)
    if lexicon.layout == "semicolons":
        return _by_semicolons(_with_blocks(items, lexicon), lexicon)
    lines = _by_lines(_with_blocks(items, lexicon))
    return _by_margins(text, lines) if lexicon.layout == "indentation" else lines


def every_row(statements: list[Statement]) -> Iterator[list[Statement]]:
    """These, and then those of each block within them."""

    def within(items: list[Item]) -> Iterator[list[Statement]]:
        for item in items:
            yield from every_row(item.statements) if item.statements else within(item.items)

    yield statements
    for statement in statements:
        yield from within(statement.items)


@cache
def _scanner(lexicon: Lexicon) -> re.Pattern[str]:
    blank = "|".join(lexicon.blanks)
    unglued = r"(?!(?<=\S)#)" * ("#" in lexicon.comments)  # `a#b` has no comment
    return re.compile(
        rf"(?P<gap>(?:{blank}|{unglued}(?P<line>{lexicon.line_break}))*)"
        rf"(?:(?P<string>{'|'.join(map(lexicon.string, lexicon.quotes)) or '(?!)'})"
        rf"|(?P<word>{lexicon.word})|(?P<number>{lexicon.number})"
        rf"|(?P<mark>{lexicon.operator}|{lexicon.single_mark})|(?P<other>.)|\Z)"
    )


def _nested(text: str, lexicon: Lexicon) -> list[Item]:
    stack = [Item("group", "", 0, "")]
    for match in _scanner(lexicon).finditer(text + "\n"):
        kind = match.lastgroup
        if kind is None or kind == "gap":
            break
        item = Item(kind, match[kind], match.start(kind), match["gap"], match["line"] is not None)
        if kind != "other":
            stack[-1].items.append(item)
        elif item.text in lexicon.openers:
            item.kind = "group"
            stack[-1].items.append(item)
            stack.append(item)
            if len(stack) > _MAX_DEPTH:
                raise UsageError(f"brackets are nested more than {_MAX_DEPTH} deep")
        elif item.text == CLOSERS.get(stack[-1].text):
            stack.pop().inner_gap = item.gap
        else:
            raise UnreadableError(text, item.start, f"{item.text!r} has no partner")
    if len(stack) > 1:
        raise UnreadableError(text, stack[-1].start, f"{stack[-1].text!r} is not closed")
    return stack[0].items


def _with_blocks(items: list[Item], lexicon: Lexicon) -> list[Item]:
    """Braces are a block if they hold statements, and otherwise stay a group."""
    for item in items:
        inner = _with_blocks(item.items, lexicon)
        if item.kind != "group" or item.text != "{":
            continue
        if lexicon.layout == "semicolons":
            if not inner or any(x.text == ";" or ends_statement(x, lexicon) for x in inner):
                item.kind, item.items, item.statements = "block", [], _by_semicolons(inner, lexicon)
        elif lexicon.layout == "braces" and (
            inner[0].starts_line if inner else "\n" in item.inner_gap
        ):
            item.kind, item.items, item.statements = "block", [], _by_lines(inner)
    return items


def ends_statement(item: Item, lexicon: Lexicon) -> bool:
    """Where semicolons end the others."""
    return item.kind == "block" or (item.text == "{" and lexicon.braces_end)


def _by_semicolons(items: list[Item], lexicon: Lexicon) -> list[Statement]:
    found, open_items = [], list[Item]()
    for item in items:
        if open_items and open_items[0].text == DIRECTIVE and item.starts_line:
            found.append(Statement(open_items))
            open_items = []
        is_directive = bool(open_items) and open_items[0].text == DIRECTIVE
        if item.text != ";" or is_directive:
            open_items.append(item)
        if open_items and not is_directive and (item.text == ";" or ends_statement(item, lexicon)):
            found.append(Statement(open_items))
            open_items = []
    if open_items:
        found.append(Statement(open_items, open_items[0].text == DIRECTIVE))
    return found


def _by_lines(items: list[Item]) -> list[Statement]:
    found: list[Statement] = []
    for item in items:
        if item.starts_line or not found:
            found.append(Statement([]))
        found[-1].items.append(item)
    return found


def _by_margins(text: str, lines: list[Statement]) -> list[Statement]:
    """Makes the lines that stand deeper than a line its block."""
    stack: list[tuple[str, list[Statement]]] = [("", [])]
    for line in lines:
        first = line.items[0]
        margin = first.gap.rpartition("\n")[2]
        outer, siblings = stack[-1]
        if margin != outer and margin.startswith(outer) and siblings:
            block = Item("block", "", first.start, "")
            siblings[-1].items.append(block)
            stack.append((margin, block.statements))
            if len(stack) > _MAX_DEPTH:
                raise UsageError(f"blocks are nested more than {_MAX_DEPTH} deep")
        while stack and stack[-1][0] != margin:
            stack.pop()
        if not stack:
            raise UnreadableError(text, first.start, "no block has this indentation")
        stack[-1][1].append(line)
    return stack[0][1]
