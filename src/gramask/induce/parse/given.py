"""Reads a Lark or GBNF grammar into one tree, in which each use of a name is a node of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NoReturn

import regex

import gramask as gm
from gramask import _core
from gramask.errors import GrammarError, UsageError
from gramask.induce.parse.lexicon import escaped
from gramask.syntax import ebnf
from gramask.syntax.ebnf.macros import Closed
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence, Words
from gramask.syntax.lark import definitions as lark
from gramask.syntax.lark.parser import parse as parse_lark
from gramask.syntax.source import clean

# A small rule, such as `type: NAME`, is copied to each use, where its names may have other roles.
_MAX_COPIED = 4
_NAMES, _NOT_NAMES = ("zqzqzq", "Zqzqzq", "ZQZQZQ"), ("", "1", "zq zq", "ZQ ZQ", "zq;", "zq=")


@dataclass(eq=False)
class Node:
    # A "literal", a "pattern" or a "name" has its text or regex. A "gap" is ignored text. A "rule"
    # calls the rule `text`, and a "copy" holds its body. Others: "sequence", "choice", "repeat".
    kind: str
    text: str = ""
    items: list[Node] = field(default_factory=list)
    counts: tuple[int, int | None] = (0, None)

    def walk(self) -> Iterator[Node]:
        yield self
        for item in self.items:
            yield from item.walk()


@dataclass
class Syntax:
    rules: dict[str, Node]  # the first is the start
    ignored: list[str]  # as patterns

    def nodes(self) -> Iterator[Node]:
        return (node for body in self.rules.values() for node in body.walk())

    def keywords(self) -> set[str]:
        patterns = {node.text for node in self.nodes() if node.kind == "name"}
        texts = {node.text for node in self.nodes() if node.kind == "literal"}
        return {text for text in texts if len(text) > 1 and any(matches(x, text) for x in patterns)}


def matches(pattern: str, text: str) -> bool:
    return regex.fullmatch(pattern, text) is not None


def read_syntax(text: str) -> Syntax:
    source = clean(text, "the syntax")
    if re.search(r"(?m)^\s*[\w-]+\s*::=", source):
        gm.ebnf(source)  # which names any mistake
        rules = ebnf.parse(source).by_name
        for rule in rules.values():
            if rule.options:
                _refuse(source, rule.name)
        return _Reader(source, rules, None).syntax("root")
    gm.lark(source)
    found = parse_lark(source, gm.json_schema)
    for each in found.by_name.values():
        if each.is_lexeme or each.is_parametric or each.max_tokens is not None:
            _refuse(source, each.name)
    return _Reader(source, found.by_name, [x for x, _ in found.ignored]).syntax("start")


def _refuse(source: str, part: Expression) -> NoReturn:
    message = "a `.lang` file cannot say this; use plain rules and terminals, or give no syntax"
    raise GrammarError(message, source=source, offset=getattr(part, "offset", 0))


class _Reader:
    def __init__(
        self, source: str, given: Mapping[str, Any], ignored: list[Expression] | None
    ) -> None:
        """Only Lark has `ignored` text, and terminals."""
        self.source, self.given = source, given
        self.bodies: dict[str, Expression] = {name: each.body for name, each in given.items()}
        self.is_lark, self.ignored = ignored is not None, ignored or []
        self.rules: dict[str, Node] = {}
        self.reached, self.is_name = cache(self._reached), cache(self._is_name)

    def syntax(self, start: str) -> Syntax:
        pending = [start]
        for name in pending:  # which grows
            self.rules[name] = body = self.node(self.bodies[name], self.has_gaps(name), {})
            called = dict.fromkeys(node.text for node in body.walk() if node.kind == "rule")
            pending += [each for each in called if each not in pending]
        found = Syntax(self.rules, [self.pattern(each) for each in self.ignored])
        if not any(node.kind == "name" for node in found.nodes()):
            raise UsageError("the syntax has no rule or terminal for names; give names their own")
        return found

    def has_gaps(self, name: str) -> bool:
        return bool(self.ignored) and not lark.is_terminal(name)

    def _reached(self, name: str) -> frozenset[str]:
        found: set[str] = set()
        pending = [self.bodies[name]]
        while pending:
            for part in _parts(pending.pop()):
                if isinstance(part, Name) and part.text in self.bodies.keys() - found:
                    found.add(part.text)
                    pending.append(self.bodies[part.text])
        return frozenset(found)

    def _is_name(self, name: str) -> bool:
        """Whether it is the innermost rule that spells any word, and little else."""
        inner = self.reached(name)
        if any(x in self.reached(x) for x in inner) or any(map(self.is_name, inner)):
            return False
        is_plain = not self.is_lark or lark.is_terminal(name)
        is_plain |= isinstance(self.bodies[name], lark.Pattern)
        return is_plain and _spells_names(self.pattern(self.bodies[name]))

    def is_copied(self, name: str) -> bool:
        names = {x for x in (name, *self.reached(name)) if self.is_name(x)}
        own = {x for x in (name, *self.reached(name)) if self.reached(x) & names} - names
        if name not in own or any(x in self.reached(x) for x in own):
            return False
        parts = (part for x in own for part in _parts(self.bodies[x]))
        return sum(isinstance(x, Name) and x.text in own | names for x in parts) <= _MAX_COPIED

    def node(self, part: Expression, has_gaps: bool, bound: Mapping[str, Expression]) -> Node:
        if isinstance(part, Name) and part.text in bound:
            return self.node(bound[part.text], has_gaps, {})
        if isinstance(part, Name):
            return self.call(part)
        name = part.template.text if isinstance(part, lark.Instance) else ""
        if isinstance(part, lark.Instance) and name not in self.reached(name):
            arguments = (bound.get(getattr(x, "text", ""), x) for x in part.arguments)
            inner = dict(zip(self.given[name].parameters, arguments, strict=True))
            return Node("copy", name, [self.node(self.bodies[name], has_gaps, inner)])
        if isinstance(part, Words):
            options = [Node("literal", text) for text in part.texts]
            return options[0] if len(options) == 1 else Node("choice", items=options)
        if isinstance(part, Choice):
            return Node("choice", items=[self.node(x, has_gaps, bound) for x in part.items])
        if isinstance(part, Sequence):
            items = [self.node(item, has_gaps, bound) for item in part.items]
            spaced = [x for item in items for x in [Node("gap")] * has_gaps + [item]]
            return Node("sequence", items=spaced[has_gaps:])
        if isinstance(part, Repeat):
            counts, item = (part.at_least, part.at_most), self.node(part.item, has_gaps, bound)
            # With gaps, a second item is the gap between two rounds.
            gaps = [Node("gap")] * (has_gaps and counts[1] != 1)
            return Node("repeat", items=[item, *gaps], counts=counts)
        pattern = self.pattern(part)
        return Node("name" if _spells_names(pattern) else "pattern", pattern)

    def call(self, part: Name) -> Node:
        name = part.text
        if name not in self.bodies:
            _refuse(self.source, part)
        body = self.bodies[name]
        if self.is_name(name):
            return Node("name", self.pattern(body))
        if self.is_copied(name):
            return Node("copy", name, [self.node(body, self.has_gaps(name), {})])
        if self.is_lark and lark.is_terminal(name):
            if not isinstance(body, Words):
                return Node("copy", name, [Node("pattern", self.pattern(body))])
            inner = self.node(body, False, {})
            return Node("copy", name, [inner]) if inner.items else inner
        return Node("rule", name)

    def pattern(self, part: Expression) -> str:
        if isinstance(part, Name) and part.text in self.bodies:
            return self.pattern(self.bodies[part.text])
        if isinstance(part, Words):
            return _any_of(list(map(_plain, part.texts)))
        if isinstance(part, Choice):
            return _any_of(list(map(self.pattern, part.items)))
        if isinstance(part, Sequence):
            return "".join(map(self.pattern, part.items))
        if isinstance(part, Repeat):
            return f"(?:{self.pattern(part.item)}){counts_text((part.at_least, part.at_most))}"
        if isinstance(part, lark.Range):
            return _class([(ord(part.first), ord(part.last))])
        if isinstance(part, lark.Pattern):
            text = _plain(part.text) if part.is_literal else part.text
            text = re.sub(r"(\\.)|/|\n", lambda m: m[1] or _plain(m[0]), text)
            flags = part.flags + "u" * bool(re.search(r"(?i)\\[wdb]", text))  # as Lark has them
            return f"(?{flags}:{text})" if flags or "|" in text else text
        if isinstance(part, Closed) and (described := _core.describe(part.node))[0] == "chars":
            return _class(described[2][0])
        _refuse(self.source, part)


def counts_text(counts: tuple[int, int | None]) -> str:
    short = {(0, None): "*", (1, None): "+", (0, 1): "?"}
    return short.get(counts, f"{{{counts[0]},{'' if counts[1] is None else counts[1]}}}")


def _parts(part: Expression) -> Iterator[Expression]:
    yield part
    if isinstance(part, lark.Instance):
        yield part.template
    inner = [part.item] if isinstance(part, Repeat) else getattr(part, "items", None)
    for item in inner or getattr(part, "arguments", ()):
        yield from _parts(item)


def _spells_names(pattern: str) -> bool:
    is_loose = any(matches(pattern, text) for text in _NOT_NAMES)
    return not is_loose and any(matches(pattern, text) for text in _NAMES)


def _any_of(patterns: list[str]) -> str:
    """The longest literal first, as Python takes the first alternative that matches."""
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(sorted(patterns, key=len)[::-1])})"


def _plain(text: str) -> str:
    return re.sub("[\0-\x1f]", lambda m: _character(ord(m[0])), escaped(text))


def _character(code: int) -> str:
    if chr(code) in "\n\t":
        return repr(chr(code))[1:-1]
    if 0x20 <= code < 0x7F:
        return "\\" * (chr(code) in "\\]^-[/&~") + chr(code)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _class(ranges: list[tuple[int, int]]) -> str:
    spans = (_character(a) if a == b else f"{_character(a)}-{_character(b)}" for a, b in ranges)
    return f"[{''.join(spans)}]"
