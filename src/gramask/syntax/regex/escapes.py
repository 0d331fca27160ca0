"""The characters of a pattern: escapes and bracketed classes."""

from __future__ import annotations

import re
import unicodedata

from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.syntax.regex import charsets
from gramask.syntax.regex.charsets import Ranges

ESCAPE = r"""\\(?:
    [pPN]\{[^}]*\} | [pP][A-Z] | [ux]\{[0-9a-fA-F]+\}
    | u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
    | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8} | x[0-9a-fA-F]{2} | c[A-Za-z] | [0-7]{1,3} | .
)"""
POSIX_CLASS = r"\[:\^?[a-z]+:\]"

CLASS_ITEM = re.compile(f"{ESCAPE}|{POSIX_CLASS}|.", re.VERBOSE | re.DOTALL)
_CONTROLS = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_INCOMPLETE = {
    "x": "two hex digits",
    "u": "four hex digits",
    "U": "eight hex digits",
    "c": "a letter",
    "p": "a property in braces",
    "P": "a property in braces",
    "N": "a character's name in braces",
}


class Fault(Exception):
    """A mistake `offset` characters into a token; the parser knows where the token is."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def read_escape(escape: str, flags: str) -> int | Ranges:
    """The code point or the set that a match of `ESCAPE` stands for."""
    letter, tail = escape[1], escape[2:]
    if letter in "dDwWsS":
        return charsets.shorthand(letter, "u" in flags, "a" in flags)
    if letter in "01234567":
        return int(escape[1:], 8)
    if letter not in _INCOMPLETE:
        return _CONTROLS.get(letter, ord(letter))
    if not tail:
        raise Fault(f"\\{letter} must be followed by {_INCOMPLETE[letter]}")
    if letter == "c":
        return ord(tail) % 32
    argument = tail.strip("{}")
    if letter in "pP":
        return _property(argument, letter == "P", flags)
    if letter == "N":
        try:
            return ord(unicodedata.lookup(argument))
        except (KeyError, TypeError, UnicodeError):
            raise Fault(f"no single character is named {argument!r}") from None
    if "\\" in tail:
        return 0x10000 + ((int(tail[:4], 16) & 0x3FF) << 10) + (int(tail[6:], 16) & 0x3FF)
    code = int(argument, 16)
    if code > charsets.MAX_CODE_POINT:
        raise Fault("this is past the last code point, U+10FFFF")
    return code


@memoised(1024)
def read_class(token: str, flags: str) -> Ranges:
    """The set of a whole `[...]`. A dash next to a set such as `\\w` is a plain dash."""
    compile_budget.spend(2 * len(token))
    negated = token[1] == "^"
    matches = list(CLASS_ITEM.finditer(token, 1 + negated, len(token) - 1))
    values = [_class_item(match, flags) for match in matches]
    spelled: list[tuple[int, int]] = []
    sets: list[tuple[int, int]] = []
    index = 0
    while index < len(values):
        first = values[index]
        is_span = index + 2 < len(values) and matches[index + 1].group() == "-"
        last = values[index + 2] if is_span else first
        if isinstance(first, int) and isinstance(last, int):
            if last < first:
                raise Fault("this range runs backwards; swap its ends", matches[index].start())
            spelled.append((first, last))
        else:
            for value in values[index : index + (3 if is_span else 1)]:
                if isinstance(value, int):
                    spelled.append((value, value))
                else:
                    compile_budget.spend(len(value) // 8)
                    sets += value
        index += 3 if is_span else 1
    ranges = charsets.union([*folded(charsets.union(spelled), flags), *sets])
    return charsets.negate(ranges) if negated else ranges


def folded(ranges: Ranges, flags: str) -> Ranges:
    return charsets.fold_case(ranges, "a" in flags) if "i" in flags else ranges


def _class_item(match: re.Match[str], flags: str) -> int | Ranges:
    item = match.group()
    if len(item) == 1:
        return ord(item)
    if item[0] == "[":
        ranges = charsets.POSIX.get(item.strip("[:^]"))
        if ranges is None:
            raise Fault(f"unknown class {item}; use {', '.join(charsets.POSIX)}", match.start())
        ranges = folded(ranges, flags)
        return charsets.negate(ranges) if item[2] == "^" else ranges
    try:
        return read_escape(item, flags)
    except Fault as fault:
        raise Fault(str(fault), match.start()) from None


def _property(name: str, negated: bool, flags: str) -> Ranges:
    ranges = charsets.unicode_property(name.removeprefix("^"))
    if ranges is None:
        raise Fault(f"unknown Unicode property {name!r}; name a category (Lu) or a script (Greek)")
    ranges = folded(ranges, flags)
    return charsets.negate(ranges) if negated != name.startswith("^") else ranges
