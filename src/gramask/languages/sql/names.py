"""How a dialect spells and compares names. Everywhere else a name is unquoted and folded."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.scope import memoised

CLOSERS = {'"': '"', "`": "`", "[": "]", "'": "'"}
_FIRST, _LATER = "[A-Za-z_\x80-\ufefe\uff00-\U0010ffff]", "[A-Za-z0-9_$\x80-\U0010ffff]"
BARE = f"{_FIRST}{_LATER}*"
ANY_SPELLING = rf'{BARE}|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]'
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """Databases ignore the case of ASCII letters alone."""
    return name.lower() if name.isascii() else name.translate(_LOWER)


@dataclass(frozen=True)
class Naming:
    """The rules for one kind of name."""

    reserved: frozenset[str]
    # These can name a table or a column, but after one they continue the query.
    continuing: frozenset[str]
    quotes: str  # the opening ones, the usual one first
    folds_bare: bool = True
    folds_quoted: bool = True

    def key(self, stored: str) -> str:
        """The form in which a name of the database is compared."""
        return fold(stored) if self.folds_quoted else stored

    def is_bare(self, name: str, *, is_alias: bool = False) -> bool:
        """Whether it needs no quotes."""
        word = fold(name)
        if word in self.reserved or (is_alias and word in self.continuing):
            return False
        keeps_case = word == name or self.folds_quoted or not self.folds_bare
        return keeps_case and re.fullmatch(BARE, name) is not None

    def quote(self, name: str) -> str:
        mark = self.quotes[0]
        return mark + name.replace(mark, mark * 2) + mark

    def written(self, name: str, *, is_alias: bool = False) -> str:
        """Its plainest spelling."""
        return name if self.is_bare(name, is_alias=is_alias) else self.quote(name)

    def unquote(self, text: str) -> str:
        """The name that a spelling stands for."""
        mark = text[0]
        if mark not in CLOSERS:
            return fold(text) if self.folds_bare else text
        return self.key(text[1:-1] if mark == "[" else text[1:-1].replace(mark * 2, mark))

    def one_of(self, names: Iterable[str], *, is_alias: bool = False) -> gm.Grammar:
        """Every spelling of these names, of which there is at least one."""
        return _one_of(self, frozenset(names), is_alias)


@built_once
def _either_case(letter: str) -> gm.Grammar:
    return gm.choice([letter, letter.upper()])


def any_case(text: str) -> gm.Grammar:
    return gm.sequence(*(_either_case(c) if "a" <= c <= "z" else c for c in text))


@memoised(16384)
def _spelled(naming: Naming, name: str, is_alias: bool) -> gm.Grammar:
    plain = any_case(name)
    options: list[gm.Grammar | str] = []
    if naming.is_bare(name, is_alias=is_alias):
        options.append(plain if naming.folds_bare else name)
    for mark in naming.quotes:
        if mark == "[" and "]" in name:
            continue
        inside = name if mark == "[" else name.replace(mark, mark * 2)
        spelling = (
            inside if not naming.folds_quoted else plain if inside == name else any_case(inside)
        )
        options.append(gm.sequence(mark, spelling, CLOSERS[mark]))
    return gm.choice(options)


@memoised(4096)
def _one_of(naming: Naming, names: frozenset[str], is_alias: bool) -> gm.Grammar:
    return gm.choice(_spelled(naming, name, is_alias) for name in sorted(names))


def none_of(names: Iterable[str]) -> str:
    """A pattern for the place after which the rest of the text is none of these, in any case."""
    escaped = (re.sub(r"[^a-z0-9_]", lambda c: rf"\u{{{ord(c[0]):x}}}", name) for name in names)
    return f"(?!(?ia:{'|'.join(sorted(escaped))})$)"
