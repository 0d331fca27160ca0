"""EBNF text to rules. Names are only recorded here; `lowering` looks them up."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from gramask import _core
from gramask._util import compile_budget
from gramask.errors import GrammarError, LimitError, locate
from gramask.syntax import expression
from gramask.syntax.ebnf.macros import MACROS, Arguments, Closed, Value
from gramask.syntax.expression import Expression, Name, Repeat, Words
from gramask.syntax.regex import charsets
from gramask.syntax.source import MAX_COUNT, count, placed
from gramask.syntax.token_sets import TOKEN_SET, read_token_set
from gramask.syntax.token_stream import COUNTS, TokenStream

_NAME = r"[\w-]+ (?: \.[\w-]+ ){0,16}"
_HEAD = rf"{_NAME} (?: \[ [^\]\n]* \] )? \s* ::="
_TOKEN = re.compile(
    rf"""
    (?: \s+ | \#[^\r\n]* )*
    (?: (?P<text> " [^"\\]* (?: \\. [^"\\]* )* " )
    | (?P<set> \[ [^\]\\]* (?: \\. [^\]\\]* )* \] )
    | (?P<head> {_HEAD} )
    | (?P<name> {_NAME} )
    | (?P<counts> [*+?] | {COUNTS} )
    | (?P<token> !? (?: {TOKEN_SET} | < [^>\s]+ > ) )
    | (?P<end> \Z )
    | (?P<mark> \(= | ::= | . ) )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = r"\\(?:x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_ESCAPES = re.compile(_ESCAPE, re.DOTALL)
_SHORTHAND = r"\\[dDwWsS]"
_CLASS_ITEM = re.compile(
    rf"({_SHORTHAND})|({_ESCAPE}|.)(?:-(?!{_SHORTHAND})({_ESCAPE}|.))?", re.DOTALL
)
_CONTROLS = dict(zip("0abtnvfre", "\0\a\b\t\n\v\f\r\x1b", strict=True))
_OPTION = re.compile(r'\s*(\w+)\s*(?:=\s*("[^"]*"|[^,\s]+)\s*)?(?:,|$)')
_BOUND = r"\s*(?:([0-9]+|[^\W\d][\w-]*)\s*)?"
_NAMED_COUNTS = re.compile(rf"\{{{_BOUND}(?:(,){_BOUND})?\}}")
HINTS = {
    '"': "this literal is never closed; add a quote",
    "[": "this class is never closed; add ]",
    "'": "literals take double quotes",
    "{": "expected counts such as {2}, {2,} or {2,5}",
    ")": "this ) closes no group; remove it",
    "<": "expected a token such as <think> or <[42]>; put plain text in double quotes",
}


@dataclass(frozen=True, slots=True)
class Counted(Expression):
    """A repetition in a template, with a parameter for at least one of its bounds."""

    item: Expression
    at_least: int | Name
    at_most: int | Name | None


@dataclass(slots=True)
class Rule:
    name: Name
    body: Expression
    options: dict[str, int]  # lazy, max_chars and max_tokens

    @property
    def regular_options(self) -> list[str]:
        """Those that need a regular body."""
        return [key for key in self.options if key != "max_tokens"]


@dataclass(slots=True)
class Rules:
    source: str
    by_name: dict[str, Rule]
    uses: list[Name]

    def undefined(self) -> list[Name]:
        """Every use of a name that no rule defines."""
        return [name for name in self.uses if name.text not in self.by_name]


def parse(source: str, *, named_counts: bool = False) -> Rules:
    parser = Parser(source, named_counts)
    try:
        return parser.rules()
    except GrammarError as error:
        if parser.first_multiline is None or isinstance(error, LimitError):
            raise
        # llama.cpp lets a literal span lines, but one that precedes an error is its likely cause.
        raise parser.error(HINTS[source[parser.first_multiline]], parser.first_multiline) from None


class Parser(TokenStream):
    """The `.lang` parser extends this."""

    def __init__(self, source: str, named_counts: bool = False) -> None:
        super().__init__(source, _TOKEN)
        self.named_counts = named_counts
        self.uses: list[Name] = []
        self.first_multiline: int | None = None  # the offset of a literal or class that spans lines

    @cached_property
    def defined(self) -> set[str]:
        compile_budget.spend(self.source.count("::="))
        heads = re.findall(rf"^[ \t]*({_HEAD})", self.source, re.VERBOSE | re.MULTILINE)
        return {_split_head(head)[0] for head in heads}

    def rules(self) -> Rules:
        rules: dict[str, Rule] = {}
        while self.kind != "end":
            if self.kind != "head":
                if self.token in HINTS and rules:
                    raise self.error(HINTS[self.token])
                raise self.unexpected("a literal, class, name or group" if rules else "name ::=")
            text, options = _split_head(self.token)
            if text in rules:
                line = locate(self.source, rules[text].name.offset)[0]
                raise self.error(
                    f"rule {text!r} is already defined on line {line}; join them with |"
                )
            name = Name(text, self.offset)
            settings = self.options(options, self.offset + len(text) + 1)
            self.take()
            rules[text] = Rule(name, self.choice(), settings)
            if self.token == "(=":  # XGrammar's lookahead assertion is a hint for its own cache
                self.group()
        return Rules(self.source, rules, self.uses)

    def options(self, text: str, base: int) -> dict[str, int]:
        compile_budget.spend(len(text))
        options, index = {}, 0
        while index < len(text):
            match = _OPTION.match(text, index)
            if not match:
                raise self.error("expected an option such as lazy or max_chars=9", base + index)
            key, value, offset, index = match[1], match[2], base + match.start(1), match.end()
            if key in ("max_chars", "max_tokens"):
                if not re.fullmatch("[0-9]+", value or ""):
                    raise self.error(f"{key} needs a whole number, as in {key}=9", offset)
                options[key] = min(count(value), MAX_COUNT)
            elif key == "lazy" and value is None:
                options[key] = True
            elif not key.startswith(("capture", "stop_capture")):  # these never change a mask
                raise self.error(
                    f"the option {match[0].strip(' ,')} is not supported; remove it", offset
                )
        return options

    def choice(self) -> Expression:
        options, items = [], []
        while True:
            if (item := self.atom()) is not None:
                while self.kind == "counts" or (self.token == "{" and self.named_counts):
                    item = self.counted(item) if self.token == "{" else Repeat(item, *self.counts())
                items.append(item)
                continue
            options.append(expression.sequence(items))
            if not self.skip("|"):
                return expression.choice(options)
            items = []

    def counted(self, item: Expression) -> Counted:
        match = _NAMED_COUNTS.match(self.source, self.offset)
        if not match or not (match[1] or match[3]):
            raise self.error("expected counts such as {2,5}, {n}, {1,n} or {least,most}")
        self.seek(match.end())

        def bound(group: int) -> int | Name | None:
            text = match[group]
            if text is None:
                return None
            return count(text) if text[0] in "0123456789" else Name(text, match.start(group))

        return Counted(item, bound(1) or 0, bound(3 if match[2] else 1))

    def group(self) -> Expression:
        offset = self.open()
        body = self.choice()
        if self.token in HINTS and self.token != ")":
            raise self.error(HINTS[self.token])
        self.close(offset)
        return body

    def atom(self) -> Expression | None:
        if self.kind == "text":
            return Words((self.text(),))
        if self.kind == "name":
            if self.token in MACROS and self.token not in self.defined:
                return self.macro()
            return self.name()
        if self.kind == "set":
            return Closed(_core.chars(self.ranges()))
        if self.kind == "token":
            return Closed(self.whole_token())
        if self.token == "(":
            return self.group()
        return Closed(_core.ANY_CHAR) if self.skip(".") else None

    def name(self) -> Name:
        text = self.token
        if "." in text and text not in self.defined and text.partition(".")[0] in self.defined:
            text = text.partition(".")[0]  # GBNF's wildcard, not a part of XGrammar's name
        self.uses.append(Name(text, self.offset))
        self.seek(self.offset + len(text))
        return self.uses[-1]

    def delimited(self) -> tuple[int, str]:
        """Takes a literal or a class; returns what it holds, and where that starts."""
        if self.first_multiline is None and "\n" in self.token:
            self.first_multiline = self.offset
        return self.offset + 1, self.take()[1:-1]

    def text(self) -> str:
        base, text = self.delimited()
        if "\\" in text:
            compile_budget.spend(text.count("\\"))
            text = _ESCAPES.sub(lambda match: self.character(match[0], base + match.start()), text)
        return text if text.isascii() else self.whole_characters(text, base - 1)

    def ranges(self) -> charsets.Ranges:
        base, text = self.delimited()
        negated = text.startswith("^")
        compile_budget.spend(len(text))
        ranges: list[tuple[int, int]] = []
        for match in _CLASS_ITEM.finditer(text, negated):
            if match[1]:
                ranges += charsets.shorthand(match[1][1], False, True)
                continue
            first = self.character(match[2], base + match.start())
            last = self.character(match[3], base + match.start(3)) if match[3] else first
            if last < first:
                raise self.error("this range runs backwards; swap its ends", base + match.start())
            ranges.append((ord(first), ord(last)))
        return charsets.negate(charsets.union(ranges)) if negated else tuple(ranges)

    def character(self, spelling: str, offset: int) -> str:
        if len(spelling) > 2:
            code = int(spelling[2:], 16)
            if code > charsets.MAX_CODE_POINT:
                raise self.error("this is past the last code point, U+10FFFF", offset)
            return chr(code)
        letter = spelling[-1]
        if len(spelling) == 1 or not letter.isalnum():
            return letter
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if letter in "dDwWsS":
            raise self.error(f"a literal has no {spelling}; write the class [{spelling}]", offset)
        if letter in "xuU":
            raise self.error("expected \\xHH, \\uHHHH or \\UHHHHHHHH in hex digits", offset)
        raise self.error(f"unknown escape {spelling}; write \\\\ for a backslash", offset)

    def whole_token(self) -> _core.Node:
        offset, written = self.offset, self.take()
        spelling = self.whole_characters(written.removeprefix("!"), offset)
        with placed(self.source, offset):
            return read_token_set(spelling, written.startswith("!"))

    def macro(self) -> Expression:
        offset, name = self.offset, self.take()
        if self.token != "(":
            raise self.unexpected(f"( and the arguments of {name}")
        arguments = Arguments(offset)
        for key, value in self.listed(self.argument):
            if key is None:
                arguments.positional.append(value)
            else:
                arguments.named[key] = value
        with placed(self.source, offset, f"{name}: "):
            result = MACROS[name](arguments)
            arguments.finish()
        return result

    def argument(self) -> tuple[str | None, Value]:
        if self.kind == "name":
            offset, key = self.offset, self.take()
            if self.skip("="):
                return key, self.value()
            self.seek(offset)
        return None, self.value()

    def value(self) -> Value:
        if self.kind == "text":
            return self.text()
        if self.token == "(":
            return tuple(self.listed(self.value))
        if self.kind != "name":
            raise self.unexpected("a string, number, boolean, rule or tuple")
        if self.token in ("true", "false"):
            return self.take() == "true"
        if re.fullmatch("-?[0-9]+", self.token):
            return (-1 if self.token[0] == "-" else 1) * count(self.take().lstrip("-"))
        return self.name()


def _split_head(head: str) -> tuple[str, str]:
    name, _, options = head.removesuffix("::=").rstrip().removesuffix("]").partition("[")
    return name, options
