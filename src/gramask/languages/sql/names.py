"""How SQLite spells and compares names. Everywhere else a name is unquoted and folded."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.scope import memoised

# SQLite reads its other keywords as names wherever the keyword would make no sense.
_RESERVED = frozenset(
    re.findall(
        r"\w+",
        """add all alter and as autoincrement between case cast check collate commit constraint
        create current_date current_time current_timestamp default deferrable delete distinct drop
        else escape except exists foreign from group having in index insert intersect into is isnull
        join limit not nothing notnull null on or order primary raise recursive references returning
        select set table then to transaction union unique update using values when where window
        with""",
    )
)
# These can name a table or a column, but after an expression or a table they continue the query.
_CONTINUING = frozenset(
    re.findall(
        r"\w+",
        "cross filter full glob indexed inner left like match natural outer over regexp right",
    )
)
_FRAMING = frozenset({"groups", "partition", "range", "rows"})

CLOSERS = {'"': '"', "`": "`", "[": "]"}
QUOTED_STRING = r'"(?:[^"\x00]|"")*"'
_FIRST, _LATER = "[A-Za-z_\x80-\ufefe\uff00-\U0010ffff]", "[A-Za-z0-9_$\x80-\U0010ffff]"
# Wide ranges that hold most scripts' letters; exact classes would make each cold mask slower.
_LETTERS = r"A-Za-z\xc0-\u07ff\u1000-\u1fff\u3040-\ud7ff"
_BARE = re.compile(f"{_FIRST}{_LATER}*")
_NAME = rf'{_FIRST}{_LATER}*|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]'
_COLUMN = re.compile(
    rf"[( \t\r\n]*(?:({_NAME})\.)?({_NAME})(?:[) \t\r\n]|(?i:collate)[ \t\r\n]+(?:{_NAME}))*"
)
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """SQLite ignores the case of ASCII letters alone."""
    return name.lower() if name.isascii() else name.translate(_LOWER)


def is_bare(name: str, *, is_alias: bool = False) -> bool:
    """Whether it needs no quotes."""
    is_keyword = name in _RESERVED or (is_alias and name in _CONTINUING)
    return not is_keyword and _BARE.fullmatch(name) is not None


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def written(name: str, *, is_alias: bool = False) -> str:
    """Its plainest spelling."""
    return name if is_bare(name, is_alias=is_alias) else quote(name)


def unquote(text: str) -> str:
    """The name that a spelling stands for."""
    mark = text[0]
    if mark == "[":
        return fold(text[1:-1])
    return fold(text[1:-1].replace(mark * 2, mark) if mark in "\"`'" else text)


def unquote_unclosed(text: str) -> str:
    """The same for a spelling that lacks its closing quote."""
    return unquote(text + CLOSERS.get(text[0], ""))


@memoised(4096)
def column_in(expression: str) -> tuple[str | None, str] | None:
    """The qualifier and name, if the expression is one column, in brackets or collated or not."""
    match = _COLUMN.fullmatch(expression)
    if match is None or fold(match[2]) in _RESERVED:
        return None
    return match[1] and unquote(match[1]), unquote(match[2])


def split_qualified(text: str) -> tuple[str | None, str]:
    parts = column_in(text)
    assert parts is not None
    return parts


@built_once
def _either_case(letter: str) -> gm.Grammar:
    return gm.choice([letter, letter.upper()])


def any_case(text: str) -> gm.Grammar:
    return gm.sequence(*(_either_case(c) if "a" <= c <= "z" else c for c in text))


@memoised(16384)
def spelled(name: str, *, is_alias: bool = False) -> gm.Grammar:
    """Every spelling of a name."""
    plain = any_case(name)
    options = [plain] if is_bare(name, is_alias=is_alias) else []
    for mark in '"`':
        inside = any_case(name.replace(mark, mark * 2)) if mark in name else plain
        options.append(gm.sequence(mark, inside, mark))
    if "]" not in name:
        options.append(gm.sequence("[", plain, "]"))
    return gm.choice(options)


@memoised(4096)
def one_of(names: frozenset[str]) -> gm.Grammar:
    return gm.choice(map(spelled, sorted(names)))


def none_of(names: Iterable[str]) -> str:
    """A pattern for the place after which the rest of the text is none of these."""
    escaped = (re.sub(r"[^a-z0-9_]", lambda c: rf"\u{{{ord(c[0]):x}}}", name) for name in names)
    return f"(?ia)(?!(?:{'|'.join(sorted(escaped))})$)"


@built_once
def new_bare(
    max_length: int, *, window: bool = False, checked: bool = False, unmarked: bool = False
) -> gm.Grammar:
    """Any unquoted name that the output may declare.

    SQLite takes all that is not ASCII for a letter, but then tokens such as `…,` would each declare
    a name, at the price of a call. So would `_,`, which matters where the name is `checked`. An
    `unmarked` alias has no AS; a model that may not write WHERE yet must not begin one with it.
    """
    keywords = _RESERVED | _CONTINUING | (_FRAMING if window else frozenset())
    ending = "(?![^]*_$)" if checked else ""
    start = "(?!FROM|WHERE|GROUP|ORDER|HAVING|LIMIT|JOIN|ON|UNION)" if unmarked else ""
    return gm.regex(
        f"{start}{none_of(keywords)}{ending}[_{_LETTERS}][_0-9{_LETTERS}]{{0,{max_length - 1}}}"
    )


@built_once
def new_unclosed(opener: str, max_length: int) -> gm.Grammar:
    """Any quoted name that the output may declare, up to its closing quote.

    It holds a letter or a digit. Otherwise tokens such as `","` would each declare a name.
    """
    closer = CLOSERS.get(opener, opener)
    doubled = "" if opener == "[" else f"|{closer * 2}"
    character = rf"(?:[^\x00-\x1f\{closer}]{doubled})"
    return gm.regex(rf"\{opener}(?=[^]*[0-9{_LETTERS}\u0800-\u0fff]){character}{{1,{max_length}}}")


@built_once
def new_name(max_length: int, *, unmarked: bool = False) -> gm.Grammar:
    quoted = (new_unclosed(opener, max_length) + closer for opener, closer in CLOSERS.items())
    return gm.choice([new_bare(max_length, unmarked=unmarked), *quoted])


def any_name() -> gm.Grammar:
    """Whatever could name a table, a column or a function."""
    bare = gm.regex(f"{none_of(_RESERVED)}{_FIRST}{_LATER}{{0,127}}")
    return bare | new_name(128)


def is_ordinary(name: str, max_length: int) -> bool:
    """Whether `new_name(longest)` is sure to have every spelling of it."""
    is_word = name.isascii() and name.isidentifier() and name.strip("_") != ""
    return is_word and len(name) <= max_length and name not in _CONTINUING
