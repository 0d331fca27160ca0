"""The loose rule: any tokens, with paired brackets, in which each word has the role of its place.

It is an automaton whose state is what is still undecided about the roles of the next words. A role
may depend on the token after the word, so reading a word in a role also promises which tokens may
follow. Tokens are as long as they can be, and a keyword is never read as a name. So each text has
one parse, and a ghost at a held place finds no other way through.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product

from gramask.induce.bind import words
from gramask.induce.bind.binding import Policy, Role
from gramask.induce.bind.words import EDGE, SHAPES, Symbol
from gramask.induce.emit.automaton import Edge, write_automaton
from gramask.induce.emit.file import FRAME, in_frame, literal
from gramask.induce.emit.frames import BRACKETS, Frame, Frames, Layout, name_of
from gramask.induce.emit.tokens import WORD, Tokens
from gramask.induce.parse.lexicon import CLOSERS

POSITIONS = (
    "What a word may be in each position of a loose statement. To open or hold a position, edit "
    f"its rule. A {FRAME} is the top of a statement or the inside of some brackets."
)
_TWO_BACK = "earlier", "before_owner"
SECTION = (
    "The loose rule, for statements of any other shape. Each of its rules reads one token and "
    "names what comes next, so that the tokens around a word decide its position."
)


@dataclass(frozen=True)
class _State:
    before: Symbol
    earlier: Symbol  # the token before that, if any role depends on it
    policies: tuple[Policy, ...]  # for a word without a gap before it, and with one
    is_start: bool = False
    is_header: bool = False  # whether a parenthesis next opens one
    opens_scope: bool = False
    promised: frozenset[Symbol] | None = None
    end: str | None = None  # at the start of a statement, its terminator
    name: str = field(default="", compare=False)


class LooseRule:
    def __init__(self, tokens: Tokens, layout: Layout) -> None:
        self.tokens, self.names, self.layout = tokens, tokens.names, layout
        self.lexicon, self.scopes = tokens.lexicon, tokens.names.binding.scopes
        self.symbols = dict(tokens.symbols(layout.block_mark))
        self.frames = Frames(tokens, layout, list(self.symbols))
        self.policy, self.part = self.frames.policy, partial(self.frames.part, SECTION)
        self.remembered = {x.value for x in self.policy.tests if x.feature in _TWO_BACK}
        self.tells_suffixes = any(test.feature == "is_suffix" for test in self.policy.tests)
        self.state, self.cells = cache(self._state), cache(self._cells)

    def write(self) -> list[str]:
        """The name of the rule for a statement with each of the layout's terminators."""
        rules, ends = self.names.rules, self.layout.ends
        starts = {self._start(EDGE, end): rules.new_name("loose-statement") for end in ends}
        befores = dict.fromkeys(words.start_of_group("{", x) for x in (EDGE, *self.symbols))
        self.starts = {before: rules.new_name("start") for before in befores}
        starts |= {self._start(x): f"{name}-{FRAME}" for x, name in self.starts.items()}
        for name, options in write_automaton(starts, self._edges, lambda x: x.name, rules).items():
            rules.add(SECTION, name, options)
        return list(starts.values())[: len(ends)]

    def _start(self, before: Symbol, end: str | None = None) -> _State:
        state = self.state(before, False, EDGE, False)
        return replace(state, is_start=True, end=end, name="at-start")

    def _state(self, before: Symbol, is_spaced: bool, earlier: Symbol, is_first: bool) -> _State:
        """The state after two tokens."""
        policy = self.policy.given({"earlier": earlier.text, "is_second": is_first})
        own = (policy.given(words.before_features(before, is_spaced, x)) for x in (False, True))
        name = before.text if before.text and before.kind != "group" else before.kind
        return _State(before, earlier, tuple(own), name=f"after-{name_of(name)}")

    def _edges(self, state: _State) -> Iterator[Edge[_State]]:
        # `///` is a comment, and not a slash before one.
        frames, (kind, text) = self.frames, state.before
        is_cut = kind == "operator" and text is not None
        is_cut &= (text or "")[-1:] in self.lexicon.comment_starts
        gap = self.part("gap", lambda frame: self.tokens.gap(frame.breaks_lines, is_cut))
        if not state.is_start and not is_cut and EDGE in (state.promised or [EDGE]):
            is_marked = text is not None and text == self.layout.block_mark
            yield Edge(self.part("block-or-" * is_marked + "end", partial(self._end, is_marked)))
        for symbol, has_gap in product(self.symbols, (False, True)):
            if not self._may_follow(state, symbol, has_gap):
                continue
            for edge in filter(lambda x: x.token, self._reading(state, symbol, has_gap)):
                if state.end is not None:  # the first token is read at the top, and is the head
                    head = symbol.text if symbol.kind not in ("group", "block") else None
                    top, own = (frames.names[frames.top(x, state.end)] for x in (None, head))
                    edge = edge._replace(token=in_frame(edge.token, top), frame=own)
                yield edge._replace(gap=gap * has_gap)

    def _end(self, is_marked: bool, frame: Frame) -> str:
        is_possible = is_marked or self.layout.block_mark is None
        if frame.is_top and self.lexicon.layout == "indentation" and is_possible:
            return self.tokens.block(frame.block_is_scope) + "?" * (not is_marked)
        return frame.end

    def _may_follow(self, state: _State, symbol: Symbol, has_gap: bool) -> bool:
        if state.end is not None and not self.layout.may_begin(symbol.text):
            return False
        if symbol.text in self.lexicon.comments:  # which is a mark only in `a#b` and `${#a}`
            is_glued = not has_gap and state.before != EDGE
            if symbol.text != "#" or not is_glued:
                return False
        if state.is_start:
            return not has_gap
        is_joined = not has_gap and self._run_of(state.before) == (self._run_of(symbol) or None)
        return not is_joined and symbol in (state.promised or [symbol])

    def _run_of(self, symbol: Symbol) -> str:
        """Two tokens of the same run need a gap between them, or they would be one."""
        if symbol.kind == "operator" or re.fullmatch(self.lexicon.operator, symbol.text or ""):
            return "operator"
        return "word" if symbol.kind in ("word", "number") else ""

    def _reading(self, state: _State, symbol: Symbol, has_gap: bool) -> Iterator[Edge[_State]]:
        before = state.before if state.before.text in self.remembered else EDGE
        if symbol.kind in ("group", "block"):
            if before == EDGE and self.tells_suffixes and state.before.kind in words.OPERANDS:
                before = WORD
            earlier = state.earlier if state.before.kind == "group" else before
            after = self.state(Symbol("group", CLOSERS[symbol.text or ""]), False, earlier, False)
            yield from self._brackets(state, symbol, after)
            return
        is_first = state.end is not None and symbol.kind == "word"
        after = self.state(symbol, has_gap and symbol.kind == "operator", before, is_first)
        policy, head = state.policies[has_gap], symbol.text if is_first else None
        if symbol.kind == "word":
            is_header = policy.position({"after": "("}) == "function"
            opens_scope = bool(head or is_header) and self.scopes.has(("parameters", head))
            after = replace(after, is_header=is_header, opens_scope=opens_scope)
        if symbol == WORD:
            for rule, name, form, promised in self.cells(policy, is_first, state.name):
                yield Edge(rule, replace(after, promised=promised, name=f"after-{name}"), form)
        elif symbol.text == ";" and self.lexicon.layout == "semicolons":
            rule = self.part("semicolon", lambda x: '";"' * (x.may_hold_blocks and not x.is_ended))
            yield Edge(rule, after)
        else:
            yield Edge(self.symbols[symbol], after)

    def _brackets(self, state: _State, symbol: Symbol, after: _State) -> Iterator[Edge[_State]]:
        """A group or a block. Where semicolons end statements, a block does so too."""
        opener, is_block = symbol.text or "", symbol.kind == "block"
        may_end = is_block or (opener == "{" and self.lexicon.braces_end)
        place = words.group_features(opener, state.before, state.earlier, state.is_header)

        def body(is_last: bool, frame: Frame) -> str:
            if is_last != (may_end and frame.is_ended) or (may_end and not frame.may_hold_blocks):
                return ""
            if is_block:
                return self.tokens.block(frame.block_is_scope)
            inner = self.frames.inner(place | {"head": frame.head})
            return self._group(inner, opener, words.start_of_group(opener, state.before))

        wish = "block" if is_block else BRACKETS[opener]
        yield Edge(self.part(f"last-{wish}", partial(body, True)))
        rule = self.part(f"inner-{wish}", partial(body, False))
        yield Edge(rule, after, "scope" * (state.opens_scope and opener == "("))

    def _group(self, frame: Frame, opener: str, before: Symbol) -> str:
        name, gap = self.frames.names[frame], self.tokens.gap(True)
        first_gap = self.tokens.gap(opener != "{" or self.lexicon.layout != "braces")
        inside = f"{self.starts[before]}-{name} {gap}?"
        inside = f"({inside})?" if frame.may_hold_blocks else inside
        body = f"{literal(opener)} {first_gap}? {inside} {literal(CLOSERS[opener])}"
        wish = re.sub(r"^in-|parens|brackets|braces", "", name)
        return self.names.rules.shared(SECTION, f"{wish}-{BRACKETS[opener]}", [body])

    def _cells(
        self, policy: Policy, is_first: bool, state: str
    ) -> list[tuple[str, str, str, frozenset[Symbol]]]:
        """The rule, name and form of each position, and the next tokens that lead to it."""
        shapes = [x for x in SHAPES if x != "option" or self.lexicon.has_dashes]
        places = list(self.frames.places.values())
        cells: dict[tuple[str, tuple[tuple[Role, ...], ...]], set[Symbol]] = {}
        for symbol in (EDGE, *self.symbols):
            own = policy.given(words.features("after", symbol))
            framed = (own.given(places[0] if is_first else place) for place in places)
            roles = tuple(tuple(each.at({"shape": x}) for x in shapes) for each in framed)
            cells.setdefault((own.position({}), roles), set()).add(symbol)
        found: list[tuple[str, str, str, frozenset[Symbol]]] = []
        for (position, roles), promised in sorted(cells.items(), key=lambda x: -len(x[1])):
            by_shape = (dict(zip(shapes, each, strict=True)) for each in roles)
            names = [self.names.of_shapes(each, is_first) for each in by_shape]
            wish = "first-" * is_first + position
            if any(position == other[1] for other in found):
                kind, text = min(promised, key=str)
                wish += f"-before-{name_of(text or kind.replace('edge', 'end'))}"
            rule = self.frames.varied(POSITIONS, [wish, f"{wish}-{state}"], names)
            form = "defer" * (is_first and roles[0][0].is_deferred)
            found.append((rule, position, form, frozenset(promised)))
        return found
