"""The `regex` format: ECMA-262 patterns.

Groups nest, so the format is a recursive grammar. The algebra needs a regular node, and gets a
subset with a fixed depth. What takes memory to check, such as a back-reference, is in neither.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from string import ascii_letters
from typing import NamedTuple

from gramask._core import (
    EMPTY,
    NOTHING,
    OPTIONAL,
    Node,
    choice,
    literal,
    members,
    ref,
    repeat,
    rules,
    sequence,
)
from gramask._util.compile_budget import built_once
from gramask.syntax.regex import full_match

_MAX_GROUP_DEPTH = 12
_HEX = "[0-9A-Fa-f]"
_PROPERTY = (
    "L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfson]?|Letter|Number|Alphabetic"
)
_ESCAPE = (
    rf"\\(?:[dDsSwWfnrtv]|x{_HEX}{{2}}|u{_HEX}{{4}}|[ -/:-@\[-`{{-~]|[pP]\{{(?:{_PROPERTY})\}})"
)


class _Pieces(NamedTuple):
    """The regular parts of the syntax."""

    atom: Node
    quantifier: Node
    mark: Node
    opening: Node
    look: Node
    closing: Node

    def pattern(self, inner: Node) -> Node:
        """A pattern whose groups hold `inner`."""
        group = sequence([self.opening, inner, self.closing])
        repeated = sequence([choice([self.atom, group]), self.quantifier])
        return repeat(choice([self.mark, repeated, sequence([self.look, inner, self.closing])]))


def _hex_ranges(letter: str, width: int) -> list[str]:
    """Ranges of hex escapes, whose order shows in the first digit that is not 0 in both."""
    digits = [f"{value:x}{value:X}" for value in range(16)]
    ranges = []
    for zeros in range(width):
        start, rest = rf"\\{letter}{'0' * zeros}", f"{_HEX}{{{width - zeros - 1}}}"
        for value in range(15):
            above = "".join(digits[value + 1 :])
            ranges.append(f"{start}[{digits[value]}]{rest}-{start}[{above}]{rest}")
    return ranges


def _character_class() -> str:
    ends = [re.escape(chr(code)) for code in range(0x20, 0x7F) if chr(code) not in "\\]^-"]
    ranges = [f"{low}-[{''.join(ends[i:])}]" for i, low in enumerate(ends)]
    ranges += _hex_ranges("x", 2) + _hex_ranges("u", 4)
    member = rf"{_ESCAPE}|(?:{'|'.join(ranges)})-?|[^\\\]^-]"
    return rf"\[\^?(?:-|{member})(?:\^|{member})*-?\]"


def _quantifier() -> str:
    ascending = "|".join(rf"{d},(?:[{d}-9]|[1-9]\d{{1,3}})" for d in range(10))
    ascending += "".join(rf"|{d}0,[{d}-9]\d|{d}\d,[{d + 1}-9]\d" for d in range(1, 9))
    count = rf"\d{{1,4}},?|{ascending}|[1-9]\d,[1-9]\d{{2,3}}"
    return rf"(?:(?:[*+?]|\{{(?:{count})\}})\??)?"


@built_once
def _pieces() -> _Pieces:
    return _Pieces(
        atom=full_match(rf"[^\\^$*+?()\[\]{{}}|]|{_ESCAPE}|{_character_class()}"),
        quantifier=full_match(_quantifier()),
        mark=full_match(r"[\^$|]|\\[bB]"),
        opening=full_match(r"\((?:\?:)?"),
        look=full_match(r"\(\?<?[=!]"),
        closing=full_match(r"\)"),
    )


@built_once
def shallow_patterns() -> Node:
    """The regular subset."""
    pattern = NOTHING
    for _ in range(_MAX_GROUP_DEPTH + 1):
        pattern = _pieces().pattern(pattern)
    return pattern


@built_once
def nested_patterns(spell: Callable[[Node], Node]) -> Node:
    """Patterns of any depth, with each regular piece passed through `spell`."""
    pieces = _Pieces(*map(spell, _pieces()))
    (plain,) = rules([pieces.pattern(ref(0))])

    # Names must differ, which is sure of outermost groups with different initials.
    opening = spell(full_match(r"\(\?<"))
    after = sequence([spell(full_match(r"\w*>")), plain, pieces.closing, pieces.quantifier])
    named = [sequence([spell(literal(initial)), after]) for initial in ascii_letters]
    groups = members(named, [OPTIONAL] * len(named), sequence([plain, opening]), 0, 1)
    return sequence([plain, choice([EMPTY, sequence([opening, groups, plain])])])
