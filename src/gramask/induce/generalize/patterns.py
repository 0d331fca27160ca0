"""The right-hand sides of the rules that are written out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Source:
    """Text of the format itself: a regex, an `@` form or the name of a shared rule."""

    text: str
    declares: bool = False
    is_inner: bool = False  # what it declares ends with the statement
    is_block: bool = False


@dataclass(frozen=True)
class Sequence:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True)
class Repeat:
    part: Pattern
    mark: str  # ?, * or +


@dataclass(frozen=True)
class Wrap:
    form: str  # scope, defer or indent
    part: Pattern


@dataclass(frozen=True)
class Named:
    """A part that gets a rule of its own if it is long."""

    hint: str
    part: Pattern


Pattern: TypeAlias = Text | Source | Sequence | Choice | Repeat | Wrap | Named

EMPTY = Sequence(())
NOTHING = Choice(())


def sequence(*parts: Pattern) -> Pattern:
    flat: list[Pattern] = []
    for part in parts:
        if part == NOTHING:
            return NOTHING
        for each in part.parts if isinstance(part, Sequence) else (part,):
            if isinstance(each, Text) and flat and isinstance(flat[-1], Text):
                flat[-1] = Text(flat[-1].text + each.text)
            else:
                flat.append(each)
    return flat[0] if len(flat) == 1 else Sequence(tuple(flat))


def choice(parts: Iterable[Pattern]) -> Pattern:
    flat = dict.fromkeys(x for p in parts for x in (p.parts if isinstance(p, Choice) else (p,)))
    kept = tuple(part for part in flat if part != EMPTY)
    if EMPTY in flat:
        return optional(choice(kept))
    return kept[0] if len(kept) == 1 else Choice(kept)


def words(texts: Iterable[str]) -> Pattern:
    return choice(map(Text, sorted(set(texts))))


def optional(part: Pattern) -> Pattern:
    if part in (EMPTY, NOTHING):
        return EMPTY
    if isinstance(part, Repeat):
        return Repeat(part.part, "*") if part.mark == "+" else part
    return Repeat(part, "?")


def plus(part: Pattern) -> Pattern:
    if part in (EMPTY, NOTHING):
        return part
    if isinstance(part, Repeat):
        return Repeat(part.part, "*") if part.mark == "?" else part
    return Repeat(part, "+")


def star(part: Pattern) -> Pattern:
    return optional(plus(part))


def wrap(form: str, part: Pattern) -> Pattern:
    return part if part in (EMPTY, NOTHING) else Wrap(form, part)


def named(hint: str, part: Pattern) -> Pattern:
    return part if part in (EMPTY, NOTHING) or isinstance(part, Named | Text) else Named(hint, part)


def sources(pattern: Pattern) -> Iterator[Source]:
    if isinstance(pattern, Source):
        yield pattern
    elif isinstance(pattern, Sequence | Choice):
        for part in pattern.parts:
            yield from sources(part)
    elif not isinstance(pattern, Text):
        yield from sources(pattern.part)


def escaped(text: str, special: str) -> str:
    """`text` for use within quotes, a regex or a class, whose `special` characters it escapes."""
    short = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}
    return "".join(
        short.get(c) or (f"\\{c}" if c in special else c if c.isprintable() else f"\\U{ord(c):08X}")
        for c in text
    )


def quoted(text: str) -> str:
    return '"' + escaped(text, '"') + '"'


def regex_literal(text: str) -> str:
    return escaped(text, "/.^$*+?()[]{}|-&~#")
