"""Tells a name that does not exist from a fault of syntax, and finds the names that do."""

from __future__ import annotations

import string
from dataclasses import dataclass
from difflib import get_close_matches

from gramask.cli.mismatch import Mismatch, find_mismatch
from gramask.errors import locate
from gramask.grammar import Grammar
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.runtime.matcher import Matcher

_IDENTIFIER = frozenset([*(string.ascii_letters + string.digits + "_").encode(), *range(128, 256)])
_SHELL_NAME = _IDENTIFIER | frozenset(b"-./")
_ANY_NAME = frozenset((string.ascii_lowercase + string.digits).encode())
_MAX_STEPS = 20_000
_MAX_NAME_BYTES = 64
_MAX_LISTED = 8


@dataclass(frozen=True)
class UndefinedName:
    text: str
    offset: int
    name: str
    names: list[str]  # that can stand there; perhaps not all

    def __str__(self) -> str:
        line, column, excerpt = locate(self.text, self.offset)
        close = get_close_matches(self.name, self.names, 3, 0.7)
        hint = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
        if not close and 0 < len(self.names) <= _MAX_LISTED:
            hint = f"; these do: {', '.join(map(repr, self.names))}"
        return f"line {line}, column {column}: {self.name!r} does not exist here{hint}\n{excerpt}"


def find_undefined_name(
    grammar: Grammar, unchecked: Grammar, mismatch: Mismatch, in_shell: bool
) -> UndefinedName | None:
    """The name in which the text fails, if it would pass there with open names."""
    letters = _SHELL_NAME if in_shell else _IDENTIFIER
    text, start, end = mismatch.text, mismatch.offset, mismatch.offset
    while start and text[start - 1].encode()[0] in letters:
        start -= 1
    while end < len(text) and text[end].encode()[0] in letters:
        end += 1
    # A filter's unknown key passes for a value, until its "=".
    is_key = in_shell and text.startswith("=", end) and not text.startswith("-", start)
    before = text[: mismatch.offset]
    if end == len(before) and not is_key and _can_end(byte_matcher(grammar, before), letters):
        return None
    other = find_mismatch(unchecked, text)
    if start == end or (other is not None and other.offset < min(end + 1, len(text))):
        return None
    name, matcher = text[start:end], byte_matcher(grammar, text[:start])
    if text.endswith("=", 0, start) and next_bytes(matcher) == list(b"="):
        return None  # only `==` could go on, so the fault is in what stands before
    names = [] if is_key else _names(matcher, letters, name)
    return UndefinedName(text, start, name, names)


def _can_end(matcher: Matcher, letters: frozenset[int]) -> bool:
    return matcher.is_complete or not letters.issuperset(next_bytes(matcher))


def _names(matcher: Matcher, letters: frozenset[int], like: str) -> list[str]:
    """Depth first, and along `like` first, so that near names are found within the bound."""
    wanted, found = like.encode(), []
    pending = [(b"", matcher)]
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        name, here = pending.pop()
        allowed = set(next_bytes(here))
        if name.strip(b"-./") and _can_end(here, letters):
            found.append(name.decode(errors="replace"))
        if len(name) == _MAX_NAME_BYTES or (name and allowed >= _ANY_NAME) or name.isdigit():
            continue
        # Where case is ignored, one spelling will do.
        onward = [b for b in allowed & letters if not (65 <= b <= 90 and b + 32 in allowed)]
        for byte in sorted(onward, key=lambda b: (wanted.startswith(name + bytes([b])), -b)):
            fork = here.fork()
            fork.accept(byte)
            pending.append((name + bytes([byte]), fork))
    return sorted(name for name in found if not name.isdigit())
