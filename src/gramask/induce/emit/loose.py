"""The loose rule: any tokens, with paired brackets, in which each word has the role of its place.

It is an automaton whose state is what is still undecided about the roles of the next words. A role
may depend on the token after the word, so reading a word in a role also promises which tokens may
follow. Tokens are as long as they can be, and a keyword is never read as a name. So each text has
one parse, and a ghost at a held place finds no other way through.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, TypeAlias

from gramask.induce.bind import words
from gramask.induce.bind.binding import Binding, Policy, Role
from gramask.induce.bind.words import EDGE, SHAPES, Symbol
from gramask.induce.emit.automaton import Edge, write_automaton
from gramask.induce.emit.file import literal, other_than
from gramask.induce.emit.tokens import Tokens
from gramask.induce.parse.lexicon import CLOSERS, Lexicon
from gramask.induce.parse.statements import DIRECTIVE

SECTION = (
    "The loose rule, for statements of any other shape. Each of its rules reads one token and "
    "names what comes next, so that the tokens around a word decide whether it is held."
)
_WORD, _OPERATOR = Symbol("word"), Symbol("operator")

_Next: TypeAlias = tuple[Symbol, bool]  # a token, and whether white space precedes it
# What the last token but one still decides: in its frame, and in a group that opens next.
_Memory: TypeAlias = tuple[Policy, Policy]


class Layout(NamedTuple):
    """What every example keeps to."""

    has_directives: bool
    block_mark: str | None  # what ends just those lines that an indented block follows


@dataclass(frozen=True)
class _Frame:
    """The top level of a statement, or the inside of a group."""

    base: Policy  # as it stands in the statement
    policy: Policy
    bracket: str = ""
    end: str = ""  # the terminator
    breaks_lines: bool = True
    has_block: bool | None = None  # if that has been guessed
    block_is_scope: bool = False
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class _State:
    frame: _Frame
    policies: tuple[Policy, ...]  # for a word without a gap before it, and with one
    onward: tuple[_Memory, _Memory]  # for the state after the next token, or after a group
    owned: Policy  # for the inside of a group
    sigil: Symbol  # what the inside of braces would follow
    last: str  # "edge", "word" or "operator", if the next token must mind that
    may_end: bool
    may_indent: bool
    opens_scope: bool = False
    promised: frozenset[_Next] | None = None
    name: str = field(default="", compare=False)


def tested_texts(binding: Binding) -> set[str]:
    """The keywords and marks that some role or scope depends on."""
    found = {key[1] for key in binding.scopes.listed if isinstance(key, tuple)}
    for feature, value, _ in binding.policy.tests():
        if isinstance(value, tuple):
            found.add(value[0])
        elif feature in words.TEXT_FEATURES:
            found.add(value)
        elif feature == "adjoins":
            found.update(words.SEPARATORS)
        elif feature == "is_accessed":
            found.update(words.ACCESSORS)
    return {text for text in found if isinstance(text, str)}


class LooseRule:
    def __init__(
        self, tokens: Tokens, layout: Layout, barred: set[str], only: set[str] | None
    ) -> None:
        """It begins with no `barred` word, and with `only` those words if any are given."""
        self._barred, self._only = barred, only
        self.tokens, self.names, self.layout = tokens, tokens.names, layout
        self.lexicon: Lexicon = tokens.lexicon
        self.binding = tokens.names.binding
        self.is_semicolons = self.lexicon.layout == "semicolons"
        self.symbols = dict(self._symbols())
        self.following = [(EDGE, False), *((x, gap) for x in self.symbols for gap in (False, True))]
        texts = (symbol.text for symbol in self.symbols if symbol.text)
        self.operators = {text for text in texts if re.fullmatch(self.lexicon.operator, text)}
        self.shapes = [x for x in SHAPES if x != "option" or self.lexicon.has_dashes]
        self.state, self.memory = cache(self._state), cache(self._memory)
        self.roles = cache(self._roles)

    def write(self, end: str) -> list[str]:
        """The names of the rules for a statement with this terminator."""
        is_guessed = any(test.feature == "has_block" for test in self.binding.policy.tests())
        starts = [
            self._start(self._statement(None, has_block, end), EDGE)
            for has_block in ((False, True) if is_guessed else (None,))
        ]
        rules = self.names.rules
        return list(write_automaton(starts, self._edges, lambda x: x.name, rules, SECTION).values())

    def _symbols(self) -> Iterator[tuple[Symbol, str]]:
        """Each kind of token, with what reads it."""
        lexicon, tokens = self.lexicon, self.tokens
        texts = tested_texts(self.binding) | {self.layout.block_mark or ""}
        texts |= {";"} if self.is_semicolons else set()
        texts |= (
            {DIRECTIVE} if self.layout.has_directives or DIRECTIVE in lexicon.comments else set()
        )
        pattern = f"{lexicon.operator}|{lexicon.single_mark}"
        marks = sorted(text for text in texts if re.fullmatch(pattern, text))
        yield _WORD, ""
        yield from ((Symbol("word", text), literal(text)) for text in sorted(self.names.keywords))
        yield Symbol("number"), tokens.number()
        if lexicon.quotes:
            yield Symbol("string"), tokens.string()
        for text in marks:
            rule = tokens.pattern("equals", lexicon.assignment) if text == "=" else literal(text)
            yield Symbol("mark", text), rule
        runs = [text for text in marks if re.fullmatch(lexicon.operator, text)]
        operator = f"(?!{lexicon.assignment}$)" * ("=" in marks) + lexicon.operator
        yield _OPERATOR, tokens.pattern("operator", other_than(runs, operator))
        singles = {*marks, *(x for x in lexicon.comments if len(x) == 1)} - {*runs}
        yield Symbol("mark"), tokens.pattern("mark", other_than(singles, lexicon.single_mark))
        yield from ((Symbol("group", opener), "") for opener in lexicon.openers)
        if "{" in lexicon.openers and lexicon.layout in ("semicolons", "braces"):
            yield Symbol("block", "{"), ""

    def _statement(self, head: str | None, has_block: bool | None, end: str) -> _Frame:
        base = self.binding.policy.given(
            {"maker": None} | words.frame_features(head, bool(has_block))
        )
        policy = base.given(words.group_features("", EDGE, EDGE))
        is_directive = self.layout.has_directives and head == DIRECTIVE
        return _Frame(
            base,
            policy,
            end=self.tokens.line_end() if is_directive else end,
            breaks_lines=self.is_semicolons and not is_directive,
            has_block=has_block,
            block_is_scope=self.binding.scopes.has(("block", head)),
            name="-".join(
                filter(
                    None,
                    [
                        "directive" if is_directive else head and _name(head),
                        "header" if has_block else "",
                    ],
                )
            ),
        )

    def _memory(self, frame: _Frame, earlier: Symbol) -> _Memory:
        left = frame.policy.given(words.earlier_features(earlier))
        return left, frame.base.given({"before_owner": earlier.text})

    def _start(self, frame: _Frame, before: Symbol) -> _State:
        state = self.state(frame, before, False, self.memory(frame, EDGE))
        name = f"{frame.name}-start" if frame.bracket else f"loose-{frame.name or 'statement'}"
        return replace(state, last="edge", may_end=False, may_indent=False, name=name)

    def _state(self, frame: _Frame, before: Symbol, is_spaced: bool, memory: _Memory) -> _State:
        """The state after a token. `memory` is of the token before that."""
        last = self._run_of(before)
        before, (left, owned) = _as_seen(before), memory
        owner = words.group_features("", before, EDGE)
        owned = owned.given({key: owner[key] for key in ("owner", "owner_kind")})
        is_top, mark = not frame.bracket, self.layout.block_mark
        indents = is_top and self.lexicon.layout == "indentation"
        needs_block = frame.has_block or (indents and mark is not None and before.text == mark)
        onward = self.memory(frame, before)
        return _State(
            frame,
            tuple(
                left.given(words.before_features(before, is_spaced, gap)) for gap in (False, True)
            ),
            (onward, memory if before.kind == "group" else onward),
            owned,
            words.start_of_group("{", before),
            last,
            not needs_block,
            indents and frame.has_block is not False and mark in (None, before.text),
            name=f"{frame.name}-after-{_name(before.text or before.kind)}",
        )

    def _edges(self, state: _State) -> Iterator[Edge[_State]]:
        frame = state.frame
        if state.promised is None or (EDGE, False) in state.promised:
            if state.may_end:
                yield Edge("", f'{self.tokens.gap(True)}? ";"' if frame.end == ";" else frame.end)
            if state.may_indent:
                yield Edge("", self.tokens.block(frame.block_is_scope))
        for symbol, has_gap in self.following[1:]:
            is_promised = state.promised is None or (symbol, has_gap) in state.promised
            if is_promised and self._may_follow(state, symbol, has_gap):
                gap = self.tokens.gap(frame.breaks_lines) if has_gap else ""
                yield from (x._replace(gap=gap) for x in self._reading(state, symbol, has_gap))

    def _may_follow(self, state: _State, symbol: Symbol, has_gap: bool) -> bool:
        frame, is_start = state.frame, state.last == "edge"
        is_barred = symbol.text in self._barred
        is_barred |= self._only is not None and symbol.text not in self._only
        if is_start and (has_gap or (is_barred and not frame.bracket)):
            return False
        if symbol.text in self.lexicon.comments and (has_gap or is_start):
            return False
        if not has_gap and state.last and state.last == self._run_of(symbol):
            return False
        if self.is_semicolons and frame.bracket == "{" and symbol.text in ("{", ";"):
            return symbol.kind == "group"  # with the others, such braces would be a block
        if self.is_semicolons and symbol.text == ";":
            return bool(frame.bracket) or not frame.breaks_lines
        return symbol.kind != "block" or bool(frame.bracket) or frame.has_block is not False

    def _run_of(self, symbol: Symbol) -> str:
        """Two tokens of the same run need a gap between them, or they would be one."""
        if symbol == _OPERATOR or symbol.text in self.operators:
            return "operator"
        return "word" if symbol.kind in ("word", "number") else ""

    def _reading(self, state: _State, symbol: Symbol, has_gap: bool) -> Iterator[Edge[_State]]:
        frame, (memory, group_memory) = state.frame, state.onward
        is_first = state.last == "edge" and not frame.bracket
        if is_first and symbol.kind in ("word", "mark") and symbol.text:
            frame = self._statement(symbol.text, frame.has_block, frame.end)
            memory = self.memory(frame, EDGE)
        if symbol.kind == "group":
            closer = Symbol("group", CLOSERS[symbol.text or ""])
            yield self._group(
                state, symbol.text or "", self.state(frame, closer, has_gap, group_memory)
            )
        elif symbol.kind == "block":
            is_scope = (
                self.binding.scopes.has(("block", None)) if frame.bracket else frame.block_is_scope
            )
            ends = self.is_semicolons and not frame.bracket and frame.breaks_lines
            after = self.state(
                replace(frame, has_block=None), Symbol("group", "}"), has_gap, group_memory
            )
            yield Edge("", self.tokens.block(is_scope), None if ends else after)
        elif symbol == _WORD:
            yield from self._words(state, has_gap, is_first)
        else:
            after = self.state(frame, symbol, has_gap, memory)
            if is_first and self.binding.scopes.has(("parameters", symbol.text)) and symbol.text:
                after = replace(after, opens_scope=True)
            yield Edge("", self.symbols[symbol], after)

    def _group(self, state: _State, opener: str, after: _State) -> Edge[_State]:
        base, name = state.frame.base, "inner"
        inner = _Frame(base, state.owned.given({"bracket": opener}), opener, name=name)
        start = self._start(inner, state.sigil if opener == "{" else EDGE)
        gap = first_gap = self.tokens.gap(True)
        if opener == "{" and self.lexicon.layout == "braces":
            first_gap = self.tokens.gap(False)
        is_optional = opener != "{" or not self.is_semicolons
        inside = f"({{}} {gap}?)?" if is_optional else f"{{}} {gap}?"
        token = f"{literal(opener)} {first_gap}? {inside} {literal(CLOSERS[opener])}"
        return Edge("", token, after, start, "scope" if state.opens_scope and opener == "(" else "")

    def _words(self, state: _State, has_gap: bool, is_first: bool) -> Iterator[Edge[_State]]:
        after = self.state(state.frame, _WORD, has_gap, state.onward[0])
        by_roles = self.roles(state.policies[has_gap])
        for roles, promised in by_roles.items():
            declares = roles[0].kind == "declare"
            opens = (
                declares
                and not state.frame.bracket
                and self.binding.scopes.has(("parameters", None))
            )
            target = replace(
                after, opens_scope=opens, promised=promised if len(by_roles) > 1 else None
            )
            rule = self.names.of_shapes(dict(zip(self.shapes, roles, strict=True)), is_first)
            yield Edge("", rule, target, form="defer" if roles[0].is_deferred else "")

    def _roles(self, policy: Policy) -> dict[tuple[Role, ...], frozenset[_Next]]:
        """The roles of a word's shapes, and the tokens after the word that lead to them."""
        found: dict[tuple[Role, ...], set[_Next]] = {}
        for symbol, has_gap in self.following:
            place = words.after_features(_as_seen(symbol), has_gap)
            roles = tuple(policy.at(place | {"shape": shape}) for shape in self.shapes)
            found.setdefault(roles, set()).add((symbol, has_gap))
        return {roles: frozenset(each) for roles, each in found.items()}


def _as_seen(symbol: Symbol) -> Symbol:
    """Places do not tell operators from other marks."""
    return Symbol("mark") if symbol == _OPERATOR else symbol


def _name(text: str) -> str:
    if re.match(r"\w", text):
        return text
    return "-".join(unicodedata.name(x, "mark").lower().removesuffix(" sign") for x in text)
