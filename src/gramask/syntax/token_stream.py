"""The cursor under the recursive-descent parsers of EBNF and Lark."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from gramask import limits
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.source import SHORT_REPEATS, count, count_fault

COUNTS = r"\{ \s* (?: [0-9]+ (?: \s* , (?: \s* (?: [0-9]+ | -1 ) )? )? | , \s* [0-9]+ ) \s* \}"

_UNITS_PER_TOKEN = 5
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_T = TypeVar("_T")


class TokenStream:
    """One token of lookahead. Its `kind` is the name of the group of `pattern` that matched.

    `pattern` skips blanks, and has a group `end` and a last group that matches any character.
    """

    def __init__(self, source: str, pattern: re.Pattern[str], offset: int = 0) -> None:
        self.source = source
        self.pattern = pattern
        self.depth = 0
        self.max_depth = limits.current().nesting
        self.seek(offset)

    def seek(self, offset: int) -> None:
        compile_budget.spend(_UNITS_PER_TOKEN)
        match = self.pattern.match(self.source, offset)
        assert match and match.lastgroup
        self.kind = match.lastgroup
        self.token = match[self.kind]
        self.offset, self.end = match.span(self.kind)

    def take(self) -> str:
        token = self.token
        self.seek(self.end)
        return token

    def skip(self, token: str) -> bool:
        found = self.token == token
        if found:
            self.take()
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.unexpected(repr(token))

    def error(self, message: str, offset: int | None = None) -> GrammarError:
        offset = self.offset if offset is None else offset
        return GrammarError(message, source=self.source, offset=offset)

    def unexpected(self, wanted: str) -> GrammarError:
        found = {"end": "the end", "newline": "the end of the line"}.get(self.kind)
        return self.error(f"expected {wanted}, not {found or repr(self.token[:40])}")

    def open(self) -> int:
        """Steps over an opening bracket. Returns its offset, for `close`."""
        if self.depth == self.max_depth:
            raise limits.exceeded("nesting", "this group", source=self.source, offset=self.offset)
        self.depth += 1
        offset = self.offset
        self.take()
        return offset

    def close(self, offset: int) -> None:
        opener = self.source[offset]
        if self.kind in ("end", "newline", "head"):
            raise self.error(f"this {opener} is never closed; add {_CLOSERS[opener]}", offset)
        self.expect(_CLOSERS[opener])
        self.depth -= 1

    def listed(self, item: Callable[[], _T]) -> list[_T]:
        """The items between brackets, with commas between them and perhaps one after."""
        offset = self.open()
        items = []
        while self.token != _CLOSERS[self.source[offset]]:
            items.append(item())
            if not self.skip(","):
                break
        self.close(offset)
        return items

    def counts(self) -> tuple[int, int | None]:
        """Takes `*`, `+`, `?` or a match of `COUNTS`."""
        offset, token = self.offset, self.take()
        if token in SHORT_REPEATS:
            return SHORT_REPEATS[token]
        low, comma, high = "".join(token[1:-1].split()).partition(",")
        return self.bounds(low, high if comma else low, offset)

    def bounds(self, low: str, high: str, offset: int) -> tuple[int, int | None]:
        at_least, at_most = count(low), None if high in ("", "-1") else count(high)
        if fault := count_fault(at_least, at_most):
            raise self.error(fault, offset)
        return at_least, at_most

    def whole_characters(self, text: str, offset: int) -> str:
        """The text of a literal, with its surrogate pairs joined."""
        try:
            return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        except UnicodeDecodeError:
            message = "half a surrogate pair is no character; add the other half"
            raise self.error(message, offset) from None
