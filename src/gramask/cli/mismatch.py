"""Where a text leaves a grammar, and what the grammar wanted there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from gramask._util.bytewise import follow
from gramask.errors import locate
from gramask.grammar import Grammar
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.runtime.matcher import Matcher

_MAX_WORDS = 12  # with more continuations than this, only their first characters are listed
_MAX_WORD_BYTES = 40
_MANY_CHARACTERS = 64
_WHITE_SPACE = frozenset(b" \t\r\n")


@dataclass(frozen=True)
class Mismatch:
    text: str
    offset: int  # in characters
    expected: list[str]

    def __str__(self) -> str:
        line, column, excerpt = locate(self.text, self.offset)
        at_end = self.offset == len(self.text)
        found = "the end of the text" if at_end else repr(self.text[self.offset])
        *others, last = self.expected or ["a special token"]
        expected = f"{', '.join(others)} or {last}" if others else last
        return f"line {line}, column {column}: found {found}, expected {expected}\n{excerpt}"


def find_mismatch(grammar: Grammar, text: str) -> Mismatch | None:
    """None if the grammar matches the whole text."""
    before, is_accepted = follow(grammar.node, text)
    if is_accepted:
        return None
    return Mismatch(text, len(before), _expected(byte_matcher(grammar, before)))


def _expected(matcher: Matcher) -> list[str]:
    allowed = next_bytes(matcher)
    ascii_bytes = [byte for byte in allowed if byte < 0x80]
    if len(ascii_bytes) > _MANY_CHARACTERS:
        barred = [byte for byte in range(0x20, 0x7F) if byte not in ascii_bytes]
        other_than = f" other than {' '.join(_ranges(barred))}" if barred else ""
        found = [f"a printable character{other_than}"]
    else:
        spaces = _WHITE_SPACE.intersection(allowed)
        spaces = spaces if len(spaces) > 1 else frozenset()
        visible = [byte for byte in allowed if byte not in spaces]
        found = _words(matcher, visible) or [
            *_ranges([byte for byte in visible if byte < 0x80]),
            *["some non-ASCII characters"] * (len(ascii_bytes) < len(allowed)),
        ]
        found += ["white space"] * bool(spaces)
    return found + ["the end of the text"] * matcher.is_complete


def _words(matcher: Matcher, firsts: list[int]) -> list[str]:
    """Each way on, as far as it is forced; nothing if there are too many to list."""
    words: list[str] = []
    pending = [bytes([byte]) for byte in firsts]
    while pending:
        if len(words) + len(pending) > _MAX_WORDS:
            return []
        start, fork = pending.pop(0), matcher.fork()
        for byte in start:
            fork.accept(byte)
        word = (start + fork.forced_bytes())[:_MAX_WORD_BYTES].decode(errors="ignore")
        if word:
            words.append(word)
        else:  # only part of a character so far
            pending += [start + bytes([byte]) for byte in next_bytes(fork)]
    if all(len(word) == 1 for word in words):
        return list(_ranges(sorted(map(ord, words))))
    return [repr(word) for word in words]


def _ranges(codes: list[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        run = [chr(code) for _, code in pairs]
        if len(run) > 3:
            yield f"{run[0]!r}-{run[-1]!r}"
        else:
            yield from map(repr, run)
