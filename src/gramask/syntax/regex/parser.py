"""Pattern text to tree, in one loop over tokens.

Flags are a string of letters: Python's `aimsux`; `PYTHON`, with which only a line feed ends a line;
and `CLASS_OPERATIONS`.
"""

from __future__ import annotations

import re
from itertools import product

from gramask import limits
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.regex import charsets, tree
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.class_operations import OPERATOR, read_operations
from gramask.syntax.regex.escapes import (
    ESCAPE,
    POSIX_CLASS,
    Fault,
    folded,
    read_class,
    read_escape,
)
from gramask.syntax.regex.tree import Chars, Text, Tree
from gramask.syntax.source import SHORT_REPEATS, count, count_fault

FLAGS = "aimsux"
PYTHON = "P"
CLASS_OPERATIONS = "C"

_MAX_LOOKBEHIND = 64
_LONG_LOOKBEHIND = f"a lookbehind may spell out at most {_MAX_LOOKBEHIND} characters; shorten it"
# A `]` that opens a class is a member, as in Python, if another closes it. Else the class is
# ECMA-262's `[]` or `[^]`.
_TOKEN = re.compile(
    rf"""
    (?P<text> [^\\\[().|^$*+?{{\#\s\ud800-\udfff]+ (?![*+?{{\#\s]|\(\?\#) )
    | (?P<set> \[ \^? (?: \] (?=(?:[^\[\]\\]|\\.)*\]) )? (?: {POSIX_CLASS} | [^\]\\] | \\. )* \] )
    | (?P<repeat> (?: [*+?] | \{{ (?: [0-9]+ (?:,[0-9]*)? | ,[0-9]+ ) \}} ) [?+]? )
    | (?P<escape> {ESCAPE} )
    | (?P<comment> \(\?\# [^)]* \) )
    | (?P<flags> \(\? (?=[a-z-]) [a-z]* (?:-[a-z]+)? [:)] )
    | (?P<open> \( (?: \? (?: [:=!] | <[=!] | P?<[\w$]+> | '\w+' ) | (?!\?) ) )
    | (?P<other> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_BACK_REFERENCE = "back-references cannot be enforced; spell out the alternatives"
_REFUSED_GROUPS = {
    "(?P=": _BACK_REFERENCE,
    "(?>": "atomic groups are not supported; use (?:...)",
    "(?(": "conditional groups are not supported; spell out the alternatives",
    "(?#": "this comment is never closed; add )",
    **dict.fromkeys(
        ["(?R", "(?&", "(?P>", *(f"(?{digit}" for digit in range(10))],
        "recursive patterns are not supported; write an EBNF grammar",
    ),
}


def parse(text: str, flags: str = "", source: str | None = None, base: int = 0) -> Tree:
    """The tree of a pattern. Errors point into `source`, if the pattern stands there at `base`."""
    compile_budget.spend(10 + len(text) // 2)
    parser = _RegexParser(text, flags)
    try:
        return parser.run()
    except _TooDeep:
        source, offset = source or text, base + parser.start
        raise limits.exceeded("nesting", "this group", source=source, offset=offset) from None
    except Fault as fault:
        offset = base + parser.start + fault.offset
        raise GrammarError(str(fault), source=source or text, offset=offset) from None


def literal(text: str, flags: str) -> Tree:
    """The tree of plain text, in any case if the flags say so."""
    if "i" not in flags:
        return Text(text)
    compile_budget.spend(3 * len(text))
    return tree.sequence([_character(ord(char), flags) for char in text])


class _TooDeep(Exception):
    pass


class _RegexParser:
    def __init__(self, text: str, flags: str) -> None:
        self.text = text
        self.flags = flags
        self.start = 0
        self.options: list[Tree] = []
        self.items: list[Tree] = []
        # For each open group: its opener and offset, and the state around it.
        self.groups: list[tuple[str, int, str, list[Tree], list[Tree]]] = []

    def run(self) -> Tree:
        text, end, previous = self.text, 0, None
        may_operate = CLASS_OPERATIONS in self.flags and OPERATOR.search(text)
        while match := _TOKEN.match(text, end):
            compile_budget.spend(3)
            kind, token = match.lastgroup, match.group()
            self.start, end = match.span()
            if kind == "text":
                self.items.append(literal(token, self.flags))
            elif kind == "set":
                operated = may_operate and read_operations(text, self.start, self.flags)
                ranges, end = operated or (read_class(token, self.flags), end)
                self.items.append(Chars(ranges))
            elif kind == "repeat":
                self.repeat(token, previous)
            elif kind == "escape":
                self.items.append(self.escape(token))
            elif kind == "open":
                self.open(token)
            elif kind == "flags":
                self.set_flags(token)
            elif kind == "comment":
                continue
            elif "x" in self.flags and (token == "#" or token in " \t\n\r\f\v"):
                if token == "#":
                    end = text.find("\n", end) + 1 or len(text)
                continue
            else:
                self.other(token)
            previous = kind
        if self.groups:
            self.start = self.groups[-1][1]
            raise Fault("this group is never closed; add ), or write \\( for the character")
        return self.finish()

    def finish(self) -> Tree:
        self.options.append(tree.sequence(self.items))
        return tree.choice(self.options)

    def other(self, token: str) -> None:
        flags = self.flags
        if token == "^":
            self.items.append(tree.not_after(_in_line(flags)) if "m" in flags else tree.START)
        elif token == "$":
            self.items.append(tree.not_before(_in_line(flags)) if "m" in flags else tree.END)
        elif token == ")":
            self.close()
        elif token == "|":
            self.options.append(tree.sequence(self.items))
            self.items = []
        elif token == ".":
            self.items.append(Chars(charsets.ANY if "s" in flags else _in_line(flags)))
        elif token == "[":
            raise Fault("this class is never closed; add ], or write \\[ for the character")
        elif token == "\\":
            raise Fault("the pattern ends in a backslash; write \\\\ for the character")
        elif token == "(":
            for opener, reason in _REFUSED_GROUPS.items():
                if self.text.startswith(opener, self.start):
                    raise Fault(reason)
            raise Fault("unknown kind of group; use (?:...), a named group, a lookaround or flags")
        else:
            self.items.append(_character(ord(token), flags))

    def escape(self, token: str) -> Tree:
        letter = token[1]
        if letter in "bB":
            word = charsets.shorthand("w", "u" in self.flags, False)
            return tree.boundary(word, letter == "B")
        if letter in "AZz":
            return tree.START if letter == "A" else tree.END
        is_named = letter in "kg" and self.text.startswith(("<", "{"), self.start + 2)
        if is_named or (letter in "123456789" and len(token) < 4):
            raise Fault(_BACK_REFERENCE)
        if letter in "GKQRX":  # other dialects give these a meaning, so a guess could be wrong
            raise Fault(f"{token} is not supported; write {letter} alone for the letter")
        value = read_escape(token, self.flags)
        return _character(value, self.flags) if isinstance(value, int) else Chars(value)

    def repeat(self, token: str, previous: str | None) -> None:
        if not self.items or previous == "flags":
            raise Fault(f"nothing to repeat; write \\{token[0]} for the character")
        if previous == "repeat":
            raise Fault("a repetition cannot be repeated directly; put the first in (?:...)")
        suffix = token[-1] if len(token) > 1 else ""
        if suffix == "+":
            raise Fault("possessive quantifiers are not supported; drop the last +")
        at_least, at_most = SHORT_REPEATS.get(token[0]) or _bounds(token.strip("{}?"))
        self.items[-1] = tree.repeat(self.items[-1], at_least, at_most, suffix == "?")

    def set_flags(self, token: str) -> None:
        added, _, removed = token[2:-1].partition("-")
        for letter in added + removed:
            if letter not in FLAGS:
                raise Fault(f"unknown flag {letter!r}; the flags are {', '.join(FLAGS)}")
        if token[-1] == ":":
            self.open(token)
        self.flags = changed_flags(self.flags, added, removed)

    def open(self, opener: str) -> None:
        if len(self.groups) == limits.current().nesting:
            raise _TooDeep
        self.groups.append((opener, self.start, self.flags, self.options, self.items))
        self.options, self.items = [], []

    def close(self) -> None:
        if not self.groups:
            raise Fault("this ) closes no group; write \\) for the character")
        body = self.finish()
        opener, self.start, self.flags, self.options, self.items = self.groups.pop()
        if opener in ("(?=", "(?!"):
            body = tree.ahead(body, opener == "(?!")
        elif opener in ("(?<=", "(?<!"):
            body = _behind(body, opener == "(?<!")
        self.items.append(body)


def changed_flags(flags: str, added: str, removed: str = "") -> str:
    """`a` and `u` are the two settings of one switch."""
    kept = set(flags) - set("au") if "a" in added or "u" in added else set(flags)
    return "".join(sorted(kept.union(added).difference(removed)))


def _in_line(flags: str) -> Ranges:
    return charsets.NOT_NEWLINE if PYTHON in flags else charsets.NOT_LINE_END


def _character(code: int, flags: str) -> Tree:
    if "i" in flags or 0xD800 <= code <= 0xDFFF:
        return Chars(folded(((code, code),), flags))
    return Text(chr(code))


def _bounds(counts: str) -> tuple[int, int | None]:
    low, comma, high = counts.partition(",")
    at_least = count(low)
    at_most = count(high) if high else None if comma else at_least
    if fault := count_fault(at_least, at_most):
        raise Fault(fault)
    return at_least, at_most


def _behind(body: Tree, negated: bool) -> Tree:
    options = body.items if isinstance(body, tree.Choice) else [body]
    rows = tuple(row for option in options if option is not tree.START for row in _rows(option))
    behind = tree.Behind(rows, negated)
    if tree.START not in options:
        return behind
    if negated:
        return tree.sequence([behind, tree.Behind(((charsets.ANY,),), False)])
    return tree.choice([behind, tree.START])


def _rows(body: Tree) -> list[tuple[Ranges, ...]]:
    """The body of a lookbehind as alternatives, each a fixed number of characters."""
    rows: list[tuple[Ranges, ...]]
    if isinstance(body, Text):
        rows = [tuple(((code, code),) for code in map(ord, body.text))]
    elif isinstance(body, Chars):
        rows = [(body.ranges,)]
    elif isinstance(body, tree.Choice):
        rows = [row for item in body.items for row in _rows(item)]
    elif isinstance(body, tree.Sequence):
        rows = [()]
        for item in body.items:
            rows = _short([left + right for left, right in product(rows, _rows(item))])
    elif isinstance(body, tree.Repeat) and body.at_most is not None:
        if body.at_most > _MAX_LOOKBEHIND:
            raise Fault(_LONG_LOOKBEHIND)
        step, rows = _rows(body.item), []
        power: list[tuple[Ranges, ...]] = [()]
        for times in range(body.at_most + 1):
            if times:
                power = _short([left + right for left, right in product(power, step)])
            if times >= body.at_least:
                rows += power
    else:
        raise Fault("a lookbehind must have a bounded length, and hold no anchor or lookaround")
    return _short(rows)


def _short(rows: list[tuple[Ranges, ...]]) -> list[tuple[Ranges, ...]]:
    compile_budget.spend(3 + len(rows))
    if sum(len(row) or 1 for row in rows) > _MAX_LOOKBEHIND:
        raise Fault(_LONG_LOOKBEHIND)
    return rows
