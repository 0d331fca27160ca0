"""How JSON spells the characters of a string."""

from __future__ import annotations

from collections.abc import Iterable

from gramask._core import Node, Quoting, chars, choice, describe, repeat, sequence, words
from gramask._util.compile_budget import built_once
from gramask._util.tenancy import memoised
from gramask.syntax.regex import full_match

_FORBIDDEN = '"\\' + "".join(map(chr, range(0x20)))
_SHORT = dict(zip('"\\/bfnrt', '"\\/\b\f\n\r\t', strict=True))

ESCAPE_LETTERS = "".join(_SHORT) + "u"


@memoised(16)
def quoting(letters: str, minimal: bool) -> Quoting:
    """JSON's escapes, of which only those with one of `letters` after the backslash are offered."""
    return Quoting(
        closer='"',
        escape="\\",
        forbidden=_FORBIDDEN,
        short={letter: char for letter, char in _SHORT.items() if letter in letters},
        hex_marker="u" if "u" in letters else "",
        minimal=minimal,
    )


def unspellable(letters: str) -> list[str]:
    """The characters that need an escape which is not among `letters`."""
    spelled = _FORBIDDEN if "u" in letters else [_SHORT[letter] for letter in letters]
    return [char for char in _FORBIDDEN if char not in spelled]


def escaped(text: Node) -> Node:
    """Every spelling of a piece of a string, for where `quoted` cannot take the whole.

    The piece has no intersection or complement, and treats all characters outside ASCII alike.
    """
    kind, parts, arguments = describe(text)
    parts = [escaped(part) for part in parts]
    if kind == "chars":
        (ranges,) = arguments
        codes = (code for first, last in ranges for code in range(first, min(last, 0x7F) + 1))
        spellings = _ascii("".join(map(chr, codes)))
        return choice([spellings, _non_ascii()]) if ranges[-1][1] > 0x7F else spellings
    if kind in ("literal", "words"):
        texts = arguments if kind == "literal" else arguments[0]
        return choice([sequence([_ascii(char) for char in word]) for word in texts])
    if kind == "repeat":
        return repeat(parts[0], *arguments)
    assert kind in ("choice", "sequence", "empty"), kind
    return choice(parts) if kind == "choice" else sequence(parts)


def _one_of(characters: Iterable[str]) -> Node:
    return chars([(ord(char), ord(char)) for char in characters])


@memoised(256)
def _ascii(characters: str) -> Node:
    short = _one_of(letter for letter, char in _SHORT.items() if char in characters)
    digits = words([f"{ord(char):02{case}}" for char in characters for case in "xX"])
    escape = sequence(["\\", choice([short, sequence(["u00", digits])])])
    return choice([_one_of(char for char in characters if char not in _FORBIDDEN), escape])


@built_once
def _non_ascii() -> Node:
    single = "00[89a-fA-F]H|0[1-9a-fA-F]HH|[1-9a-cefA-CEF]HHH|[dD][0-7]HH"
    pair = r"[dD][89abAB]HH\\u[dD][c-fC-F]HH"
    return full_match(rf"[^\x00-\x7f]|\\u(?:{single}|{pair})".replace("H", "[0-9a-fA-F]"))
