"""Splits examples into tokens, by conventions that the examples themselves show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gramask.induce.parse.tree import Token, TokenKind

_WORD = r"[^\W\d]\w*"
_NUMBER = r"\d(?:\w|\.(?!\.)|(?<=\d[eE])[+-](?=\d))*|(?<![\w)\].])\.\d\w*"
_STRING = r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|' + r"(?<!\w)'(?:[^'\\\n]|\\.)*'"
_QUOTED = r'"(?:[^"\\\n]|\\.)*"' + r"|'[^'\n]*'"
_PUNCTUATION = r"""[^\w\s()\[\]{},;"'\\]"""
_OPTION = r"--?[^\W\d][\w:.-]*"
_LINE_COMMENTS = ("#", "//", "--", ";;", "%")
_PROSE = re.compile(r"[^\W\d]{2,},? [^\W\d]+ [^\W\d]|^\W*[^\W\d]+(?: [^\W\d]+)*\W*$")


@dataclass(frozen=True)
class Lexer:
    commands: bool  # white space alone parts the words, and some begin with a dash
    hyphens: bool  # a hyphen joins two words into one
    comments: tuple[str, ...]  # what begins a comment that ends with its line
    block_comments: bool  # `/* ... */`

    @classmethod
    def of(cls, texts: Sequence[str], comments: Sequence[str] | None = None) -> Lexer:
        bare = [re.sub(_STRING, '""', text) for text in texts]
        block = any(re.search(r"(?:^|\s)/\*[\s\S]*?\*/", text) for text in bare)
        if block:
            bare = [re.sub(r"/\*[\s\S]*?\*/", " ", text) for text in bare]
        lines = [line for text in bare for line in text.splitlines() if line.strip()]
        if comments is None:
            comments = [marker for marker in _LINE_COMMENTS if _begins_comments(marker, lines)]
        for marker in comments:
            lines = [line.partition(marker)[0] for line in lines]
        lines = [line for line in lines if line.strip()]
        with_options = sum(bool(re.match(rf"\s*[\w./-]+( \S+)*? {_OPTION}", x)) for x in lines)
        with_syntax = sum(bool(re.search(r" = |[{(:]\s*$", line)) for line in lines)
        commands = with_options >= max(0.15 * len(lines), 2 * with_syntax, 1)
        return cls(commands, commands or _joins_words(lines), tuple(comments), block)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        start = r"(?<!\S)" if self.commands else ""
        comments = [rf"{start}{re.escape(marker)}.*" for marker in self.comments]
        comments += [r"/\*[\s\S]*?\*/"] * self.block_comments
        gap = "|".join([r"\s", r"\\\n", *comments])
        word = rf"{_WORD}(?:-\w+)*" if self.hyphens else _WORD
        if self.commands:
            ends = r"(?![^\s|;&])"
            kinds = {
                "OPTION": rf"(?<!\S){_OPTION}(?![^\s|;&=])",
                "SYMBOL": rf"[|;&]+|(?<=\S)=|(?<!\S)(?:--?|[{{}}]){ends}",
                "WORD": word + ends,
                "TEXT": rf"""(?:{_QUOTED}|\\.|[^\s|;&"'\\])+|\S""",
            }
        else:
            stop = "".join(rf"(?!{comment})" for comment in comments)
            kinds = {
                "WORD": word,
                "NUMBER": _NUMBER,
                "STRING": _STRING,
                "SYMBOL": rf"\\.|{_PUNCTUATION}(?:{stop}{_PUNCTUATION})*|\S",
            }
        body = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
        return re.compile(rf"(?P<gap>(?:{gap})*)(?:{body}|\Z)")

    def tokens(self, text: str, example: int) -> list[Token]:
        found = []
        for match in self._pattern.finditer(text):
            name = match.lastgroup
            if name is None or name == "gap":
                break
            gap, start = match["gap"], match.start(name)
            is_run = name == "SYMBOL" and len(match[name]) > 1 and not self.commands
            glued = text[match.end() : match.end() + 1].strip() != ""
            for piece in _pieces(match[name], glued) if is_run else [match[name]]:
                found.append(Token(TokenKind[name], piece, start, gap, example))
                gap, start = "", start + len(piece)
        return found


def _pieces(run: str, glued_to_next: bool) -> list[str]:
    """Parts the symbols of `=-1`, `=/tmp` and `>::`, which only happen to meet."""
    if run[0] == "\\" or len(run) == 1:
        return [run]
    if run[0] in "=:" and run[1] not in "=:>~":
        return [run[0], *_pieces(run[1:], glued_to_next)]
    if run[0] == ">" and run[1] in ".:&*":
        return [run[0], *_pieces(run[1:], glued_to_next)]
    if glued_to_next and run[-1] in "+-!~" and run[-2] != run[-1]:
        return [*_pieces(run[:-1], False), run[-1]]
    return [run]


def _begins_comments(marker: str, lines: list[str]) -> bool:
    leading = [line.strip() for line in lines if line.lstrip().startswith(marker)]
    rests = [line[len(marker) :] for line in leading]
    if 2 * sum(not rest[:1].isalnum() for rest in rests) > len(rests) and any(
        map(_PROSE.search, rests)
    ):
        return True
    rests = [line.partition(f" {marker} ")[2] for line in lines if f" {marker} " in line]
    needed = len(rests) if marker in ("--", "%") else len(rests) / 2
    return sum(" " in rest and bool(_PROSE.search(rest)) for rest in rests) >= max(needed, 1)


def _joins_words(lines: list[str]) -> bool:
    """Whether most of `a-b` have a part that never stands alone."""
    words = Counter(word for line in lines for word in re.findall(rf"{_WORD}(?:-{_WORD})*", line))
    compounds = [word.split("-") for word in words if "-" in word]
    joined = sum(all(part not in words for part in parts[1:]) for parts in compounds)
    spread = 20 * len(compounds) >= len(words)
    return spread and 4 * joined > 3 * len(compounds)
