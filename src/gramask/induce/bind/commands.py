"""Finds statements that name a command, a filter or the like, and then its options."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from gramask.induce.bind.listed import OWNER, Listed
from gramask.induce.parse.tree import (
    Group,
    Item,
    Role,
    Row,
    Statement,
    Token,
    TokenKind,
    blocks_of,
    first_token,
    is_symbol,
    is_word,
    tokens,
)

_SEPARATORS = (":", ",")  # between the settings of one command


def _start(statement: Statement) -> int | None:
    """Where its first word stands, unless an accessor or a call follows that."""
    items = statement.items
    at = next((at for at, item in enumerate(items) if not isinstance(item, Group)), None)
    if at is None or not is_word(items[at]):
        return None
    after = items[at + 1 : at + 3]
    if after and isinstance(after[0], Group) and after[0].opener.text in "(<":
        return None
    return None if any(isinstance(x, Token) and x.is_accessed for x in after) else at


def _token(items: list[Item], at: int) -> Token | None:
    item = items[at] if at < len(items) else None
    return item if isinstance(item, Token) else None


def mark_commands(found: Sequence[Statement], listed: Listed, unlisted: bool) -> list[str]:
    """Marks commands and options, and returns those that `listed` lacked and now has.

    If `unlisted`, every statement is a command, whatever the list says.
    """
    starts = [(each.items, at) for each in found if (at := _start(each)) is not None]
    heads = [token.text for items, at in starts if (token := _token(items, at))]
    owners = {name for name, node in listed.members.items() if node.sort == OWNER}
    takes_all = unlisted or 2 * sum(head in owners for head in heads) > len(found)
    takes_all |= 4 * sum(_has_settings(items[at + 1 : at + 4]) for items, at in starts) > len(found)
    seconds: dict[str, list[Token | None]] = defaultdict(list)
    for head, (items, at) in zip(heads, starts, strict=True):
        seconds[head].append(_token(items, at + 1))
    branching = {head for head, each in seconds.items() if _are_subcommands(each)}
    added: dict[str, None] = {}
    for head, (items, at) in zip(heads, starts, strict=True):
        if not takes_all and head not in owners:
            continue
        node = listed
        path: list[str] = []
        for index in range(at, len(items)):
            token = _token(items, index)
            if token is None or token.kind not in (TokenKind.WORD, TokenKind.OPTION):
                continue
            member = node.members.get(token.text)
            may_branch = (
                index == at + len(path) and token.kind is TokenKind.WORD and token.gap != ""
            )
            is_listed = member is not None and member.sort == OWNER
            is_learned = index == at + 1 and head in branching
            if index == at or (may_branch and (is_listed or is_learned)):
                token.role, token.is_subcommand = Role.COMMAND, index > at
            elif token.kind is TokenKind.OPTION or _is_key(items, index):
                token.role, token.is_key = Role.OPTION, is_symbol(_token(items, index + 1), "=")
            else:
                continue
            if member is None:
                added[" ".join([*path, token.text])] = None
            member = node.member(token.text)
            if token.role is Role.COMMAND:
                member.sort, node = OWNER, member
                path.append(token.text)
            token.sort = member.sort
    return list(added)


def _are_subcommands(words: list[Token | None]) -> bool:
    texts = [word.text for word in words if word and word.kind is TokenKind.WORD and word.gap]
    return len(texts) >= 0.8 * len(words) and len(set(texts)) < len(texts)


def _is_key(items: list[Item], index: int) -> bool:
    if not is_symbol(_token(items, index + 1), "="):
        return False
    before, command = items[index - 1], _token(items, index - 2)
    follows_command = command is not None and command.role is Role.COMMAND
    if is_symbol(before, *_SEPARATORS) or (follows_command and is_symbol(before, "=")):
        return True
    first = next(x for x, item in enumerate(items) if isinstance(item, Token) and is_word(item))
    return not is_symbol(_token(items, first + 1), "=") and first_token(items[index]).gap != ""


def _has_settings(items: list[Item]) -> bool:
    """Whether these begin as the `=key=` of `name=key=value` does."""
    is_glued = len(items) == 3 and not any(first_token(item).gap for item in items)
    return is_glued and is_symbol(items[0], "=") and is_word(items[1]) and is_symbol(items[2], "=")


def sides(statement: Statement) -> tuple[Row, Row, Row]:
    """A command with its settings, between the groups that lead it and those that end it."""
    items = statement.items
    commands = (at for at, x in enumerate(items) if first_token(x).role is Role.COMMAND)
    at, end = next(commands, 0), len(items)
    while end > at + 1 and is_symbol(first_token(items[end - 1]), "["):
        end -= 1
    return items[:at], items[at:end], items[end:]


def mark_outputs(statement: Statement) -> None:
    """A bare word in brackets after a command names its result, even if nothing uses that."""
    _, (first, *_), after = sides(statement)
    for group in after if first_token(first).role is Role.COMMAND else ():
        if isinstance(group, Group) and len(group.items) == 1 and is_word(group.items[0]):
            first_token(group.items[0]).role = Role.DECLARATION


def merge_settings(statement: Statement, text: str) -> None:
    """In `name=key=a+b:c`, makes one token of each value."""
    items = statement.items
    at = _start(statement)
    if at is None or first_token(items[at]).role is not Role.COMMAND:
        return
    if not is_symbol(_token(items, at + 1), "=") or first_token(items[at + 1]).gap:
        return
    end = len(items) - len(sides(statement)[2]) - len(blocks_of(statement))
    merged = items[: at + 2]
    is_open = False
    for item in items[at + 2 : end]:
        first, *_ = found = list(tokens([item]))
        last = first_token(merged[-1])
        if is_symbol(item, *_SEPARATORS) or first.is_key or last.is_key:
            merged.append(item)
            is_open = False
        elif is_open:
            last.text = text[last.start : found[-1].end]
        else:
            value = text[first.start : found[-1].end]
            merged.append(Token(TokenKind.TEXT, value, first.start, first.gap, first.example))
            is_open = True
    statement.items = merged + items[end:]
