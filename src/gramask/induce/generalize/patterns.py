"""What the inductor adds to the rule tree, and the constructors that keep its bodies simple."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gramask.scope.tree import Wrapped
from gramask.syntax.expression import Choice, Expression, Repeat, Sequence


@dataclass(frozen=True)
class FixedText(Expression):
    text: str


@dataclass(frozen=True)
class Verbatim(Expression):
    """Written into the file as it is: a regex, an `@` form or the name of a shared rule."""

    text: str
    declares: bool = False
    is_inner: bool = False  # what it declares ends with the statement
    is_block: bool = False


@dataclass(frozen=True)
class Subrule(Expression):
    """A part that gets a rule of its own if it is long."""

    hint: str
    item: Expression


EMPTY = Sequence(())
NOTHING = Choice(())


def sequence(*parts: Expression) -> Expression:
    flat: list[Expression] = []
    for part in parts:
        if part == NOTHING:
            return NOTHING
        for each in part.items if isinstance(part, Sequence) else (part,):
            if isinstance(each, FixedText) and flat and isinstance(flat[-1], FixedText):
                flat[-1] = FixedText(flat[-1].text + each.text)
            else:
                flat.append(each)
    return flat[0] if len(flat) == 1 else Sequence(tuple(flat))


def choice(parts: Iterable[Expression]) -> Expression:
    flat = dict.fromkeys(x for p in parts for x in (p.items if isinstance(p, Choice) else (p,)))
    kept = tuple(part for part in flat if part != EMPTY)
    if EMPTY in flat:
        return optional(choice(kept))
    return kept[0] if len(kept) == 1 else Choice(kept)


def words(texts: Iterable[str]) -> Expression:
    return choice(map(FixedText, sorted(set(texts))))


def optional(part: Expression) -> Expression:
    if part in (EMPTY, NOTHING):
        return EMPTY
    if isinstance(part, Repeat):
        return Repeat(part.item, 0, part.at_most)
    return Repeat(part, 0, 1)


def plus(part: Expression) -> Expression:
    if part in (EMPTY, NOTHING):
        return part
    if isinstance(part, Repeat):
        return Repeat(part.item, part.at_least, None)
    return Repeat(part, 1, None)


def star(part: Expression) -> Expression:
    return optional(plus(part))


def wrap(form: str, part: Expression) -> Expression:
    return part if part in (EMPTY, NOTHING) else Wrapped(form, part)


def named(hint: str, part: Expression) -> Expression:
    return (
        part
        if part in (EMPTY, NOTHING) or isinstance(part, Subrule | FixedText)
        else Subrule(hint, part)
    )


def verbatims(pattern: Expression) -> Iterator[Verbatim]:
    if isinstance(pattern, Verbatim):
        yield pattern
    elif isinstance(pattern, Sequence | Choice):
        for part in pattern.items:
            yield from verbatims(part)
    elif isinstance(pattern, Repeat | Wrapped | Subrule):
        yield from verbatims(pattern.item)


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
