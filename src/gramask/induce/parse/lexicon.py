"""What the examples show of a language's words, comments, strings, brackets and lines.

Every pattern here means the same to Python's `re` and in a `.lang` file, so the lexer and the
written grammar split a text in the same way.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What may stand before a name inside a string, the longest first.
SIGILS = ("${", "#{", "$(", "$")

LINE_COMMENTS = ("//", "#", "--", ";", "%", "!")
_BLOCK_COMMENTS = (("/*", "*/"), ("(*", "*)"), ("{-", "-}"), ("--[[", "]]"), ("<!--", "-->"))
_SHELL_OPERATORS = ";&|<>$`"
_GROUP_AT_END = re.compile(r"\{\s*[^\s{};][^{};]*\}[ \t]*(?:\n\s*\w|\s*\Z)")
_MOST = 0.85  # of the examples: a convention that fewer keep is not one


def escaped(text: str) -> str:
    """A pattern for the text."""
    return re.sub(r"[][\\/^$.|?*+(){}]", r"\\\g<0>", text)


@dataclass(frozen=True)
class Lexicon:
    comments: tuple[str, ...] = ()
    block_comments: tuple[tuple[str, str], ...] = ()
    quotes: tuple[str, ...] = ()
    long_strings: bool = False  # whether a string may hold a line break
    openers: tuple[str, ...] = ()
    has_dashes: bool = False  # in words, as in `--dry-run`
    is_ascii: bool = True
    layout: str = "lines"  # or "semicolons", "braces" (lines, in braces) or "indentation"
    closes_in_line: bool = False  # whether a line may go on to close braces that it did not open
    braces_end: bool = False  # whether any braces end a statement, as a block does
    barred: str = ""  # characters that no mark has

    @cached_property
    def letter(self) -> str:
        """The inside of a class of what a word may begin with."""
        return "A-Za-z_" + r"\u00c0-\uffff" * (not self.is_ascii) + r"\-" * self.has_dashes

    @cached_property
    def word(self) -> str:
        return f"[{self.letter}][0-9{self.letter}]*"

    @cached_property
    def number(self) -> str:
        return rf"[0-9](?:[0-9{self.letter}]|\.[0-9])*"

    @cached_property
    def line_comment(self) -> str:
        """Without its line break. It is empty if there are no such comments."""
        if not self.comments:
            return ""
        longer = [a for a, _ in self.block_comments if a.startswith(self.comments)]
        barred = "".join(f"(?!{escaped(opener)})" for opener in longer)
        return rf"{barred}(?:{'|'.join(map(escaped, self.comments))})[^\n]*"

    @cached_property
    def blanks(self) -> list[str]:
        """The patterns of what may part two tokens of one line."""
        comment_lines = rf"(?:[ \t]*{self.line_comment}\n)*" if self.comments else ""
        return [r"[ \t]", rf"\\[ \t]*\n{comment_lines}"] + [
            rf"{escaped(a)}(?:(?!{escaped(b)})[\s\S])*{escaped(b)}" for a, b in self.block_comments
        ]

    @cached_property
    def line_break(self) -> str:
        return rf"(?:{self.line_comment})?\n" if self.comments else r"\n"

    @cached_property
    def operator(self) -> str:
        """A run of these characters is one mark."""
        characters = r"=<>!&|+*\/:%^~?." + r"\-" * (not self.has_dashes)
        openers = [*self.comments, *(opener for opener, _ in self.block_comments)]
        barred = "".join(f"(?!{escaped(x)})" for x in openers if re.match(f"[{characters}]", x))
        return f"(?:{barred}{self._unbarred}[{characters}])+"

    @cached_property
    def comment_starts(self) -> str:
        """The characters that begin a comment and are operators by themselves."""
        openers = [*self.comments, *(opener for opener, _ in self.block_comments)]
        firsts = {x[0] for x in openers if x[1:] and re.fullmatch(self.operator, x[0])}
        return "".join(sorted(firsts))

    @cached_property
    def _unbarred(self) -> str:
        return f"(?![{self.barred}])" if self.barred else ""

    @cached_property
    def assignment(self) -> str:
        """The marks that count as `=`, such as that of `a=-1`."""
        return rf"=(?:(?=[-+*&!.\/]){self.operator})?"

    @cached_property
    def single_mark(self) -> str:
        """Any other character that begins no token, or one that a backslash escapes."""
        taken = [*self.openers, *map(CLOSERS.__getitem__, self.openers), *self.quotes]
        others = escaped("".join(dict.fromkeys(text[0] for text in taken)))
        return rf"{self._unbarred}[^ \t\n0-9{self.letter}=<>!&|+*\/:%^~?.\-\\{others}]|\\[^\n]"

    def string_character(self, quote: str) -> str:
        if len(quote) > 1:
            return rf"(?:(?!{quote})[^\\]|\\[\s\S])"
        line_feed = r"\n" * (not self.long_strings and quote != "`")
        return rf"(?:[^{quote}\\{line_feed}]|\\[\s\S])"

    def string(self, quote: str) -> str:
        return f"{quote}{self.string_character(quote)}*{quote}"

    def code(self, text: str) -> str:
        """The text without its comments, and with a zero for each string."""
        parts = [r"(\\[^\n])", f"({'|'.join(map(self.string, self.quotes)) or '(?!)'})"]
        parts += self.blanks[1:] + [self.line_comment] * bool(self.comments)
        return re.sub("|".join(parts), lambda m: "0" if m[1] or m[2] else " ", text)


def guess_lexicon(
    texts: Sequence[str], comments: Sequence[str] | None, has_dashes: bool
) -> Lexicon:
    """`comments` are the markers of line comments, if they are known."""
    whole = "\n".join(texts)
    blocks = tuple(
        (a, b)
        for a, b in _BLOCK_COMMENTS
        if re.search(rf"(?s)(?<!\S){escaped(a)}[\s*].*?[\s*]{escaped(b)}", whole)
    )
    lexicon = Lexicon(block_comments=blocks, quotes=('"',))
    lexicon = replace(lexicon, comments=tuple(comments or ()))
    if comments is None:
        lexicon = _with_comments(lexicon, whole)
    lexicon = _with_quotes(lexicon, texts)
    if has_dashes:  # a shell would do more than run such a command line
        unused = "".join(x for x in _SHELL_OPERATORS if x not in whole)
        quotes = tuple(quote for quote in lexicon.quotes if quote not in unused)
        lexicon = replace(lexicon, quotes=quotes, barred=unused)
    codes = [lexicon.code(text) for text in texts]
    code = "\n".join(codes)
    hyphens = len(re.findall("[a-z]{2}-[a-z]{2}", code))
    has_dashes |= "$" not in code and hyphens > len(texts) + 2 * len(re.findall(r"\w - \w", code))
    openers = tuple(x for x in CLOSERS if _most([_pairs(each, x) for each in codes]))
    return replace(
        lexicon,
        openers=openers,
        has_dashes=has_dashes,
        is_ascii=not re.search("[\u00c0-\uffff]", code),
        layout=(layout := _layout(codes, openers)),
        braces_end=layout == "semicolons" and any(map(_GROUP_AT_END.search, codes)),
        closes_in_line=bool(re.search(r"(?m)^[ \t]*[^\s{}][^{\n]*\}|\}[ \t]*\}", code)),
    )


def _most(votes: Sequence[bool]) -> bool:
    return len(votes) - sum(votes) <= max((1 - _MOST) * len(votes), len(votes) > 3)


def _with_comments(lexicon: Lexicon, text: str) -> Lexicon:
    """A marker begins comments if it mostly stands before a space, and starts a line or prose."""
    for marker in LINE_COMMENTS:
        code, mark = lexicon.code(text), escaped(marker)
        every = re.findall(rf"(?<!\S){mark}", code)
        alone = re.findall(rf"(?m)^[ \t]*{mark}{escaped(marker[-1])}*(?: |$)", code)
        prose = re.findall(rf"\S +{mark} [A-Za-z]+ [a-z]+(?: [a-z]+|$)", code, re.MULTILINE)
        trails = marker in ("//", "#") and 2 * len(prose) > len(every)
        has_text = re.search(rf"(?m)^[ \t]*{mark}{escaped(marker[-1])}* +\w", code)
        if (has_text or trails) and 3 * (len(alone) + len(prose)) > len(every):
            lexicon = replace(lexicon, comments=(*lexicon.comments, marker))
    if "//" in lexicon.comments and not lexicon.block_comments and "/*" not in text:
        return replace(lexicon, block_comments=_BLOCK_COMMENTS[:1])
    return lexicon


def _with_quotes(lexicon: Lexicon, texts: Sequence[str]) -> Lexicon:
    """A character is a quote unless the examples leave it unpaired."""
    long = [quote for quote in ('"""', "'''") if any(quote in text for text in texts)]
    for short in (['"', "'", "`"], ['"', "'"], ['"', "`"], ['"'], []):
        options = []
        for long_strings in (False, True):
            found = replace(lexicon, quotes=(*long, *short), long_strings=long_strings)
            unpaired = sum(any(quote in found.code(text) for quote in short) for text in texts)
            glued = sum(len(re.findall(r"\w0", found.code(re.sub(r"\d", "1", x)))) for x in texts)
            if not ("'" in short and glued > len(texts) and long_strings):  # or an apostrophe
                options.append((unpaired, found))
        unpaired, found = min(options, key=lambda option: option[0])
        if unpaired <= len(texts) // 20:
            break
    return found


def _pairs(code: str, opener: str) -> bool:
    depth = 0
    for character in re.findall(f"[{escaped(opener + CLOSERS[opener])}]", code):
        depth += 1 if character == opener else -1
        if depth < 0:
            return False
    return depth == 0


def _layout(codes: Sequence[str], openers: Sequence[str]) -> str:
    lines = [line.rstrip() for code in codes for line in code.split("\n") if line.strip()]
    ended = sum(bool(re.search(r";[ }]*$", line)) for line in lines)
    if ended and ended >= sum(bool(re.search(r"[\w)\]]$", line)) for line in lines):
        return "semicolons"
    braces = sum(line.endswith("{") for line in lines) * ("{" in openers)
    margins = [_margins(code, openers) for code in codes]
    deeper = sum(len(b) > len(a) for each in margins for a, b in pairwise(each))
    if braces > deeper:
        return "braces"
    return "indentation" if deeper and all(map(_nests, margins)) else "lines"


def _margins(code: str, openers: Sequence[str]) -> list[str]:
    """Of the lines that begin outside brackets."""
    found, depth = [], 0
    for line in code.split("\n"):
        if line.strip() and depth <= 0:
            found.append(line[: len(line) - len(line.lstrip())])
        depth += sum(line.count(opener) - line.count(CLOSERS[opener]) for opener in openers)
    return found


def _nests(margins: Sequence[str]) -> bool:
    stack = [""]
    for margin in margins:
        if margin.startswith(stack[-1]) and margin != stack[-1]:
            stack.append(margin)
        elif margin not in stack:
            return False
        del stack[stack.index(margin) + 1 :]
    return True
