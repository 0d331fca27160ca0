"""How words are spelled in a POSIX shell, without its operators and substitutions.

Bash also expands braces, patterns and `!`. A `!` stands only where it starts no history expansion.
Braces and patterns that can give several words stand only where any number of words will do. A
tilde is free, since it gives one path.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import gramask as gm

BARE, SINGLE, DOUBLE = QUOTES = ("", "'", '"')

_CONTROL = r"\x00-\x08\x0a-\x1f\x7f"
_SPECIAL = {BARE: " \t|&;<>()$`\\\"'", SINGLE: "'", DOUBLE: '$`\\"'}
_SAFE = re.compile(r"[\w@%+=:,./-]+")


def _class(characters: str) -> str:
    return "".join(f"\\x{ord(character):02x}" for character in characters)


def one_of(characters: str, quote: str) -> str:
    """A regex for any one of these ASCII characters, as it is written within this quoting."""
    plain = [f"[{_class(c)}]" for c in characters if c not in _SPECIAL[quote]]
    escaped = {BARE: characters, SINGLE: "", DOUBLE: set(characters) & set(_SPECIAL[DOUBLE])}
    forms = plain + [rf"\\{_class(c)}" for c in sorted(escaped[quote])]
    if quote == SINGLE and "'" in characters:
        forms.append(r"'\\''")
    return f"(?:{'|'.join(forms)})"


def none_of(characters: str, quote: str, *, patterns: bool = True) -> str:
    """A regex for any other character, or for a few that the shell leaves alone only together.

    A lone backslash in double quotes is left to the caller. Without `patterns`, a bare `*`, `?` or
    `[` needs a backslash.
    """
    expanded = {BARE: "!{}" if patterns else "!{}*?[", SINGLE: "", DOUBLE: "!"}[quote]
    barred = characters + _SPECIAL[quote]
    forms = [f"[^{_CONTROL}{_class(barred + expanded)}]"]
    if quote != SINGLE and "!" not in characters:
        forms += [f"!{follower}" for follower in "= " if follower not in barred]
    if quote == BARE:
        forms.append(rf"\\[^{_CONTROL}{_class(characters)}]")
        # Braces in pairs, with no comma or `..` inside, are plain text whatever is around them.
        inner = f"[^{_CONTROL}{_class(barred + expanded + ',.')}]"
        forms.append(rf"\{{(?:\.?{inner})*\}}")
    elif quote == DOUBLE:
        forms += [rf"\\{_class(c)}" for c in _SPECIAL[DOUBLE] if c not in characters]
    return f"(?:{'|'.join(forms)})"


_QUOTED = (
    rf"""'(?:{none_of("", SINGLE)}|\n)*'"""
    rf"""|"(?:{none_of("", DOUBLE)}|\\?\n|\\[^{_CONTROL}])*[$!]?\""""
)
_LIST = r"\{(?:[\w./*-]*(?:,[\w./*-]*)+|\d{1,3}\.\.\d{1,3})\}"
_PATTERN = rf"(?:(?:{none_of('', BARE)}|{_QUOTED})+!?|!)"
# The query of a URL is a pattern too, but only for files in a folder that is named like a scheme.
_WORD = rf"(?:(?:{none_of('', BARE, patterns=False)}|{_QUOTED})+!?|!|[a-z]+://{_PATTERN})"
_WORDS = rf"(?:(?:{none_of('', BARE)}|{_QUOTED}|{_LIST})+!?|!)"
_NO_TEXT = r"""(?:''|"(?:\\\n)*")*"""
# What the program sees first, once the shell has removed quotes and backslashes.
_OPENING = rf"""{_NO_TEXT}(?:'|"(?:\\\n)*)?\\?"""
# What may expand to an option: a list with an item that begins with no letter, or a pattern that
# takes in a file named `-f`, as one without an extension or a folder does.
_WILD_LIST = rf"(?={_LIST})(?!\{{[\w.][^,}}]*(?:,[\w.][^,}}]*)*\}})"
_WILD_PATTERN = r"[*?](?![\w*?-]*[./])|\[(?!\w[\w-]*\])"
_WILD_START = f"{_NO_TEXT}(?:{_WILD_LIST}|{_WILD_PATTERN})"

SPACE = gm.regex(r" {1,8}(?:\\\n[ \t]{0,48})?|\\\n[ \t]{1,48}")
# A plural is for places that take any number of words: the shell may expand it to several.
ANY_WORD = gm.regex(rf"(?!#){_WORD}")
ANY_WORDS = gm.regex(rf"(?!#){_WORDS}")
# These cannot be taken for an option. Only a value may be a negative number.
OPERAND = gm.regex(rf"-|(?!#|{_OPENING}-){_WORD}")
OPERANDS = gm.regex(rf"-|(?!#|{_OPENING}-|{_WILD_START}){_WORDS}")
NEGATIVE_NUMBER = r"-(?:[0-9]+|[0-9]*\.[0-9]+)"  # as argparse knows one
_NEGATIVE = "|".join(quote + NEGATIVE_NUMBER + quote for quote in QUOTES)
VALUE = gm.regex(rf"-|{_NEGATIVE}|(?!#|{_OPENING}-(?! )){_WORD}")
# For a program with no `--name=value`, which has no other way to take a value such as `-00:10`.
UNJOINED_VALUE = gm.regex(rf"-|(?!#|{_OPENING}-(?![\d ]|\.\d)){_WORD}")
# Were it empty, the option before it would take the next word.
AFTER_LETTER = gm.regex(rf"(?!#|{_NO_TEXT}$){_WORD}")
REST_OF_QUOTE = {
    SINGLE: gm.regex(f"{none_of('', SINGLE)}*'"),
    DOUBLE: gm.regex(f'{none_of("", DOUBLE)}*!?"'),
}


def spelled(text: str, quote: str) -> str:
    """The text as it is written within this quoting, so that the shell changes nothing in it."""
    if quote == SINGLE:
        return text.replace("'", "'\\''")
    if quote == DOUBLE:
        escaped = re.sub(r'[$`\\"]', r"\\\g<0>", text)
        return re.sub("!(?![ =])", r'"\\!"', escaped)
    if _SAFE.fullmatch(text):
        return text
    return (
        re.sub(r"[^\w@%+=:,./-]", lambda c: "'\n'" if c[0] == "\n" else f"\\{c[0]}", text) or "''"
    )


def words(texts: Iterable[str]) -> gm.Grammar:
    """Any one of these words: bare, or in quotes of either kind."""
    quoted = (quote + spelled(text, quote) + quote for text in texts for quote in QUOTES)
    # Before the closing quote, a `!` needs no escape.
    return gm.choice(re.sub(r'"\\!""\Z', '!"', word) for word in quoted)


def quotable(word: gm.Grammar) -> gm.Grammar:
    """A word that holds nothing special to the shell: bare, or in quotes of either kind."""
    return gm.choice(quote + word + quote for quote in QUOTES)
