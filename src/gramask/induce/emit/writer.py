"""Writes rules as a `.lang` file."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Mapping, Sequence

from gramask.induce.corpus import Corpus
from gramask.induce.generalize import literals
from gramask.induce.generalize.patterns import (
    EMPTY,
    NOTHING,
    FixedText,
    Subrule,
    Verbatim,
    escaped,
    quoted,
)
from gramask.induce.parse.structure import Breaks
from gramask.induce.parse.tree import Role
from gramask.scope.tree import Wrapped
from gramask.syntax import expression
from gramask.syntax.expression import Choice, Expression, Repeat

_WIDTH = 100
_SHORT = 24  # a named part no longer than this is written in place
_MARKS = {(0, 1): "?", (0, None): "*", (1, None): "+"}
_POLICY_HELP = """\
# Each rule that refers to names is a region. Its strictness level may be changed below: open (any
# identifier), declared (any name in scope), sorted (of the sorts in its @ref), pinned("a", "b")."""


def write(
    corpus: Corpus, rules: Mapping[str, Expression], remarks: Mapping[str, Sequence[str]]
) -> str:
    """`remarks` are comments for the rules of those names, and for "" at the top."""
    bodies = _RulePrinter(rules).bodies()
    lines = ["%gramask 1", *_comments(remarks.get("", ()))]
    lines += _directives(corpus)
    if regions := [name for name, body in bodies.items() if "@ref(" in _outside_quotes(body)]:
        lines += ["", _POLICY_HELP, *(f"%policy {name} sorted" for name in regions)]
    lines.append("")
    for name, alternatives in bodies.items():
        if name in remarks:
            lines += ["", *_comments(remarks[name])]
        elif lines[-2:-1] and lines[-2].startswith("# "):
            lines += [""] * (not name.endswith("-block"))
        lines.append(_rule(name, alternatives))
    if seed := corpus.listed.seed():
        entries = (json.dumps({k: v}, ensure_ascii=False)[1:-1] for k, v in seed.items())
        lines += ["", "%seed {", ",\n".join(f"  {entry}" for entry in entries), "}"]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _comments(remarks: Sequence[str]) -> list[str]:
    return [f"# {escaped(remark, '')}".replace("\\\\", "\\") for remark in remarks]


def _outside_quotes(alternatives: list[list[str]]) -> str:
    return " ".join(x for words in alternatives for x in words if x.lstrip("(")[:1] not in '"/')


def _directives(corpus: Corpus) -> list[str]:
    lines = []
    declared = list(corpus.scoping.declared_at)
    if declared:
        lines.append(f"%names {literals.identifier(declared, corpus.lexer.hyphens)}")
        used = {place.token.text for place in corpus.places if place.token.role is not Role.LITERAL}
        keywords = {statement.head for statement in corpus.statements if statement.head}
        keywords = {x for x in keywords - used if not corpus.is_varied}
        for line in textwrap.wrap(" ".join(map(quoted, sorted(keywords))), _WIDTH - 10):
            lines.append(f"%reserved {line}")
    elif corpus.lexer.commands:
        # For the strictness level "open".
        lines.append("%names /-{0,2}[A-Za-z0-9_][A-Za-z0-9_:.-]{0,64}/")
    if corpus.structure.breaks is Breaks.INDENT:
        lines.append(f"%indent {quoted(corpus.structure.indent)}")
    return lines


def _rule(name: str, alternatives: list[list[str]]) -> str:
    """One line if it fits; else a line for each alternative, unless those are single words."""
    flat = [word for at, words in enumerate(alternatives) for word in (["|"] * bool(at) + words)]
    is_short = len(name) + sum(len(word) + 1 for word in flat) + 4 <= _WIDTH
    if is_short or all(len(words) == 1 for words in alternatives):
        return _filled([name, "::=", *flat])
    first, *others = alternatives
    return "\n".join([_filled([name, "::=", *first]), *(_filled(["  |", *x]) for x in others)])


def _filled(words: list[str]) -> str:
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + 1 + len(word) > _WIDTH - 2 * (word != "|") and not lines[-1].endswith(
            ("::=", "  |")
        ):
            lines.append("   ")
        lines[-1] += f" {word}"
    return "\n".join(lines)


class _RulePrinter:
    """Spells the rules that the root reaches, each as alternatives of words."""

    def __init__(self, rules: Mapping[str, Expression]) -> None:
        self.rules = dict(rules)
        self.names: dict[Expression, str] = {}
        self.reached = dict.fromkeys(["root"])

    def bodies(self) -> dict[str, list[list[str]]]:
        done: dict[str, list[list[str]]] = {}
        while pending := [name for name in self.reached if name not in done]:
            for name in pending:
                body = self.rules[name]
                body = body.item if isinstance(body, Subrule) else body
                parts = body.items if isinstance(body, Choice) and body.items else [body]
                done[name] = [self._words(part) for part in parts]
        return {name: done[name] for name in self.rules if name in done}

    def _words(self, pattern: Expression, binds: int = 0) -> list[str]:
        """`binds` is 1 within a sequence and 2 before a repeat's mark."""
        if pattern in (EMPTY, NOTHING):
            return ['""' if pattern == EMPTY else r"/[^\s\S]/"]
        if isinstance(pattern, FixedText):
            return [quoted(pattern.text)]
        if isinstance(pattern, Verbatim):
            if pattern.text in self.rules:
                self.reached[pattern.text] = None
            return [pattern.text]
        if isinstance(pattern, Subrule):
            return self._named(pattern, binds)
        if isinstance(pattern, Wrapped):
            return _around(f"@{pattern.form}(", self._words(pattern.item), ")")
        if isinstance(pattern, Repeat):
            words = _around(
                "", self._words(pattern.item, 2), _MARKS[pattern.at_least, pattern.at_most]
            )
            return _around("(", words, ")") if binds > 1 else words
        if isinstance(pattern, Choice):
            words = [word for part in pattern.items for word in ("|", *self._words(part))][1:]
            return _around("(", words, ")") if binds else words
        assert isinstance(pattern, expression.Sequence)
        words = [word for part in pattern.items for word in self._words(part, 1)]
        return _around("(", words, ")") if binds > 1 else words

    def _named(self, pattern: Subrule, binds: int) -> list[str]:
        if pattern.item not in self.names:
            words = self._words(pattern.item)
            if sum(len(word) + 1 for word in words) <= _SHORT and not words[0].startswith("/"):
                return self._words(pattern.item, binds)
            number, name = 1, pattern.hint
            while name in self.rules:
                number += 1
                name = f"{pattern.hint}{number}"
            self.names[pattern.item], self.rules[name] = name, pattern.item
            self.reached[name] = None
        return [self.names[pattern.item]]


def _around(before: str, words: list[str], after: str) -> list[str]:
    words = [before + words[0], *words[1:]]
    return [*words[:-1], words[-1] + after]
