"""Splits a script into statements and tokens, as each database's own client would."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

import gramask as gm
from gramask._util.redaction import redacted
from gramask.languages.sql.names import fold

_UNITS_PER_TOKEN, _CHARACTERS_PER_UNIT = 4, 16
_POSTGRES_NAME_BYTES = 63

_ESCAPED = r"{0}[^{0}\\]*(?:(?:\\.|{0}{0})[^{0}\\]*)*{0}"
_PLAIN = "(?:{0}[^{0}]*{0})+"
_DOUBLE = '"'


def _lexer(gap: str, string: str, quoted: str, unclosed: str) -> re.Pattern[str]:
    """A word has letters, digits, `_`, `$` and all that is neither ASCII nor white space."""
    kinds = {"gap": gap, "comment": r"/\*", "string": string, "quoted": quoted}
    kinds |= {"unclosed": unclosed, "word": r"[^\s\0-#%-/:-@\[-^`{-\x7f]+", "mark": r"::|\S"}
    return re.compile("|".join(f"(?P<{kind}>{text})" for kind, text in kinds.items()), re.S)


_STANDARD = _lexer(
    r"\s+|--[^\r\n]*",
    "[Ee]" + _ESCAPED.format("'") + "|" + _PLAIN.format("'") + r"|(?P<tag>\$\w*\$).*?(?P=tag)",
    _PLAIN.format(_DOUBLE),
    r"""[Ee]?'|"|\$\w*\$""",
)
# MySQL runs what a comment holds if it begins with `/*!`, and dumps keep their views in those.
_MYSQL = _lexer(
    r"\s+|(?:--(?!\S)|#)[^\r\n]*|/\*!\d*(?![\d\\])|\*/",
    _ESCAPED.format("'"),
    _ESCAPED.format(_DOUBLE) + "|" + _PLAIN.format("`"),
    "['\"`]",
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LINE = re.compile(r"[^\r\n]*")
_END_OF_COPY = re.compile(r"[\r\n]\\\.(?![^\r\n])|\Z")
# What a dump holds beside its definitions.
_SKIPPED = frozenset(
    re.findall(
        r"\w+",
        """analyze attach begin call checkpoint comment commit delete detach do end flush grant
        insert install load lock merge optimize pragma refresh reindex release replace reset revoke
        rollback savepoint security select show start truncate unlock update vacuum with""",
    )
)


class Token(NamedTuple):
    kind: str  # "word", "quoted", "string" or "mark"
    text: str
    start: int
    key: str  # a word in lower case or a mark, and otherwise ""


class Script:
    """A text, and the work that may still be spent on it, in about microseconds."""

    def __init__(self, text: str, dialect: str, units: int) -> None:
        self.text, self.dialect, self._units = text, dialect, units
        self._lexer = _MYSQL if dialect == "mysql" else _STANDARD
        self.spend(len(text) // _CHARACTERS_PER_UNIT)

    def spend(self, units: int) -> None:
        self._units -= units
        if self._units < 0:
            raise gm.LimitError("this schema is too large to read; shrink it")

    def error(self, message: str, offset: int) -> gm.GrammarError:
        return gm.GrammarError(message, source=redacted(self.text), offset=offset)

    def statements(self) -> Iterator[Tokens]:
        """Those that may define something."""
        text, at, delimiter = self.text, 0, ";"
        tokens: list[Token] = []
        while at < len(text):
            if text.startswith(delimiter, at):
                at += len(delimiter)
                self.spend(1)
                if tokens and tokens[0].key == "copy":
                    if any(token.key == "stdin" for token in tokens):
                        at = _end(_END_OF_COPY.search(text, at))
                elif tokens and tokens[0].key not in _SKIPPED:
                    yield Tokens(self, tokens)
                tokens = []
                continue
            token, at = self._next(at, delimiter)
            if token is None or (tokens and tokens[0].key in _SKIPPED):
                continue
            if tokens or token.key not in ("\\", "delimiter"):
                tokens.append(token)
                continue
            start, at = at, _end(_LINE.match(text, at))  # a command of the client
            if token.key == "delimiter":
                delimiter = text[start:at].strip() or ";"
            elif re.match(r"(ir?|include\w*)\s", text[start:at]):
                raise self.error("a schema cannot include another file", token.start)
        if tokens and tokens[0].key not in _SKIPPED | {"copy"}:
            yield Tokens(self, tokens)

    def _next(self, at: int, delimiter: str) -> tuple[Token | None, int]:
        match = self._lexer.match(self.text, at)
        assert match is not None and match.lastgroup is not None
        kind, text = match.lastgroup, match[0]
        if kind == "gap":
            self.spend(1)
            return None, match.end()
        self.spend(_UNITS_PER_TOKEN)
        if kind == "comment":
            return None, self._after_comment(at)
        if kind == "unclosed":
            raise self.error("this quote is never closed", at)
        if kind == "word":
            text = text.partition(delimiter)[0]  # as in `END$$`
        key = text.lower() if kind in ("word", "mark") else ""
        return Token(kind, text, at, key), at + len(text)

    def _after_comment(self, start: int) -> int:
        depth = 1
        for mark in _COMMENT_MARK.finditer(self.text, start + 2):
            self.spend(1)
            depth += -1 if mark[0] == "*/" else self.dialect != "mysql"  # whose do not nest
            if depth == 0:
                return mark.end()
        raise self.error("this comment is never closed", start)


def _end(match: re.Match[str] | None) -> int:
    assert match is not None
    return match.end()


def stored_name(text: str, is_quoted: bool, dialect: str) -> str:
    """The name that a database keeps for one that was written so."""
    if dialect != "postgres":
        return text
    name = text if is_quoted else fold(text)
    return name.encode(errors="replace")[:_POSTGRES_NAME_BYTES].decode(errors="ignore")


class Tokens:
    """A statement or a part of one, which is read from left to right."""

    def __init__(self, script: Script, tokens: Sequence[Token], offset: int = 0) -> None:
        self.script, self._tokens, self._at = script, tokens, 0
        self.start = tokens[0].start if tokens else offset

    def __bool__(self) -> bool:
        return self._at < len(self._tokens)

    def __len__(self) -> int:
        return len(self._tokens) - self._at

    def __str__(self) -> str:
        """What is left, with one space for each gap."""
        pieces, end = [], None
        for token in self._tokens[self._at :]:
            pieces += [" "] * (end not in (None, token.start)) + [token.text]
            end = token.start + len(token.text)
        return "".join(pieces)

    def peek(self, ahead: int = 0) -> Token:
        if self._at + ahead < len(self._tokens):
            return self._tokens[self._at + ahead]
        last = self._tokens[-1] if self._tokens else Token("", "", self.start, "")
        return Token("", "", last.start + len(last.text), "")

    def error(self, message: str) -> gm.GrammarError:
        return self.script.error(message, self.peek().start)

    def take(self, *phrases: str) -> bool:
        """Passes the first of these phrases that comes next."""
        for phrase in phrases:
            keys = phrase.split()
            if all(self.peek(ahead).key == key for ahead, key in enumerate(keys)):
                self._at += len(keys)
                return True
        return False

    def is_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in ("word", "quoted")

    def name(self) -> str:
        kind, text, *_ = self.peek()
        if kind == "quoted":
            text = text[1:-1].replace(text[0] * 2, text[0])
        if not self.is_name() or not text or re.search("[\0\ud800-\udfff]", text):
            raise self.error("expected a name")
        self._at += 1
        return stored_name(text, kind == "quoted", self.script.dialect)

    def qualified_name(self) -> tuple[str | None, str]:
        schema, name = None, self.name()
        while self.take("."):
            schema, name = name, self.name()
        return schema, name

    def skip(self) -> None:
        """Passes one token, or brackets with all that they hold."""
        start, depth = self._at, 0
        while self:
            key = self._tokens[self._at].key
            depth += (key in ("(", "[", "{")) - (key in (")", "]", "}"))
            if depth < 0:
                raise self.error("this bracket was never opened")
            self._at += 1
            if depth == 0:
                self.script.spend(self._at - start >> 2)
                return
        if depth:
            raise self.script.error("this bracket is never closed", self._tokens[start].start)

    def until(self, *keys: str) -> Tokens:
        """Passes and returns all before the first of these that is outside brackets."""
        start = self._at
        while self and self._tokens[self._at].key not in keys:
            self.skip()
        return Tokens(self.script, self._tokens[start : self._at], self.peek().start)

    def split(self) -> list[Tokens]:
        """What is left, divided at its commas."""
        parts = [self.until(",")] if self else []
        while self.take(","):
            parts.append(self.until(","))
        return parts

    def group(self) -> list[Tokens]:
        """The items in the brackets that come next."""
        start = self._at
        if self.peek().key != "(":
            raise self.error("expected a list in brackets")
        self.skip()
        inside = self._tokens[start + 1 : self._at - 1]
        return Tokens(self.script, inside, self._tokens[start].start + 1).split()

    def copy(self) -> Tokens:
        return copy(self)

    def without_end(self, pattern: str) -> Tokens:
        """What is left, less the last few words if they match."""
        for count in range(1, min(len(self), 5)):
            if re.fullmatch(pattern, " ".join(token.key for token in self._tokens[-count:])):
                return Tokens(self.script, self._tokens[self._at : -count])
        return Tokens(self.script, self._tokens[self._at :])
