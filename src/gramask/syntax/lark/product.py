"""Lowering of rules whose terminals depend on their contexts.

This is the product of a grammar with a finite automaton (Bar-Hillel's construction). A part is
lowered once for each context that it can start in and each set of contexts that it must end in.
Ends with the same continuation share one set, which keeps the copies few.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence
from gramask.syntax.lark.contexts import Context, Contexts
from gramask.syntax.lark.indenter import Indenter
from gramask.syntax.lark.symbols import Bodies, Call, TokenLimit
from gramask.syntax.linker import Linker

_Ends: TypeAlias = dict[Context, None]  # an ordered set, so that equal texts give equal nodes
_Entered: TypeAlias = tuple[int, Context]  # a rule, and the context at its start


class Product:
    """`limited` has the rules with `max_tokens`, and the limit of each whose terminal lacks it."""

    def __init__(
        self,
        source: str,
        name: Name,
        bodies: Bodies,
        contexts: Contexts | Indenter,
        limited: dict[int, tuple[Name, TokenLimit | None]],
    ) -> None:
        self.source, self.name, self.bodies, self.contexts = source, name, bodies, contexts
        self.limited = limited
        self.limited_ends: dict[_Entered, frozenset[Context]] = {}
        self.linker = Linker(source)
        self.rule_ends: dict[_Entered, _Ends] = {}
        self.callers: dict[_Entered, dict[_Entered, None]] = defaultdict(dict)
        self.pending: dict[_Entered, None] = {}
        self.current: _Entered = (0, contexts.start)
        self.known_ends: dict[tuple[int, Context], _Ends] = {}
        self.nodes: dict[tuple[int, Context, frozenset[Context]], Node] = {}

    def root(self) -> Node:
        """The ends of each rule are a least fixed point, found before anything is lowered."""
        start = self.current
        self.rule_ends[start], self.pending[start] = {}, None
        while self.pending:
            self.current = rule, entry = self.pending.popitem()[0]
            self.known_ends = {}
            ends = self.rule_ends[self.current]
            if (found := self.ends(self.bodies[rule], entry)).keys() - ends.keys():
                ends |= found
                self.pending = self.callers[self.current] | self.pending
        self.known_ends = {}
        after = {end: self.contexts.ending(end) for end in self.rule_ends[start]}
        self.linker.refer(None, self.name, partial(self.before, self.bodies[0], start[1], after))
        return self.linker.resolve()[0]

    def ends(self, item: Expression, entry: Context) -> _Ends:
        """The contexts in which `item` can end."""
        compile_budget.spend(1)
        if (id(item), entry) not in self.known_ends:
            self.known_ends[id(item), entry] = self.find_ends(item, entry)
        return self.known_ends[id(item), entry]

    def ends_of_any(self, item: Expression, entries: Iterable[Context]) -> _Ends:
        return {end: None for entry in entries for end in self.ends(item, entry)}

    def find_ends(self, item: Expression, entry: Context) -> _Ends:
        ends: _Ends = {entry: None}
        if isinstance(item, Sequence):
            for part in item.items:
                ends = self.ends_of_any(part, ends)
            return ends
        if isinstance(item, Choice):
            return {end: None for option in item.items for end in self.ends(option, entry)}
        if isinstance(item, Repeat):
            for _ in range(item.at_least):
                ends, earlier = self.ends_of_any(item.item, ends), ends
                if ends == earlier:
                    break
            fresh, count = ends, item.at_least
            while fresh and count != item.at_most:
                fresh = {end: None for end in self.ends_of_any(item.item, fresh) if end not in ends}
                ends, count = ends | fresh, count + 1
            return ends
        if isinstance(item, Call):
            callee = item.rule, self.contexts.entered(item, entry)
            self.callers[callee][self.current] = None
            if callee not in self.rule_ends:
                self.rule_ends[callee], self.pending[callee] = {}, None
            return {self.contexts.returned(item, entry, e): None for e in self.rule_ends[callee]}
        return dict.fromkeys(self.contexts.exits(item, entry))

    def before(self, item: Expression, entry: Context, after: dict[Context, Node]) -> Node:
        """`item`, and then the node of `after` for the context that it ends in."""
        groups = defaultdict(list)
        for end in self.ends(item, entry):
            if not (tail := after.get(end, _core.NOTHING)).is_nothing:
                groups[tail].append(end)
        return _core.choice(
            [_core.sequence([self.node(item, entry, ends), tail]) for tail, ends in groups.items()]
        )

    def node(self, item: Expression, entry: Context, ends: Iterable[Context]) -> Node:
        """The texts of `item` that lead from one context to any of some others."""
        compile_budget.spend(3)
        wanted = frozenset(self.ends(item, entry).keys() & ends)
        key = id(item), entry, wanted
        if key not in self.nodes:
            self.nodes[key] = self.find_node(item, entry, wanted) if wanted else _core.NOTHING
        return self.nodes[key]

    def find_node(self, item: Expression, entry: Context, wanted: frozenset[Context]) -> Node:
        if isinstance(item, Sequence):
            entries: list[_Ends] = [{entry: None}]
            for part in item.items:
                entries.append(self.ends_of_any(part, entries[-1]))
            after = dict.fromkeys(wanted, _core.EMPTY)
            for part, starts in reversed(list(zip(item.items, entries, strict=False))):
                after = {start: self.before(part, start, after) for start in starts}
            return after[entry]
        if isinstance(item, Choice):
            return _core.choice([self.node(option, entry, wanted) for option in item.items])
        if isinstance(item, Repeat):
            return self.repetition(item.item, item.at_least, item.at_most, entry, wanted)
        if isinstance(item, Call):
            start = self.contexts.entered(item, entry)
            ends = self.rule_ends[item.rule, start]
            inner = frozenset(e for e in ends if self.contexts.returned(item, entry, e) in wanted)
            name, _ = self.limited.get(item.rule, (self.name, None))
            body = partial(self.rule, item.rule, start, inner)
            return self.linker.refer((item.rule, start, inner), name, body)
        return self.contexts.node(item, entry, wanted)

    def rule(self, rule: int, entry: Context, ends: frozenset[Context]) -> Node:
        node = self.node(self.bodies[rule], entry, ends)
        if rule not in self.limited or node == _core.EMPTY:
            return node
        name, limit = self.limited[rule]
        # Each copy would wait for a chance of its own to end, and so outlast the others.
        after_text = frozenset(end for end in ends if not end.bars_gap)
        if after_text and self.limited_ends.setdefault((rule, entry), after_text) != after_text:
            raise GrammarError(
                f"max_tokens cannot be enforced on {name.text!r}: a lookaround or a competing lazy "
                "rule depends on where it ends; put a literal after it that settles this",
                source=self.source,
                offset=name.offset,
            )
        return limit.on(node) if limit else node

    def repetition(
        self,
        item: Expression,
        low: int,
        high: int | None,
        entry: Context,
        wanted: frozenset[Context],
    ) -> Node:
        """A repetition, as a rule for each context and count that a round can leave."""
        stop = _core.EMPTY if entry in wanted and not low else _core.NOTHING
        if high == 0:
            return stop
        ends = self.ends(item, entry)
        if ends.keys() <= {entry}:
            loop = _core.repeat(self.node(item, entry, [entry]), low, high)
            return loop if entry in wanted else _core.NOTHING
        if high == 1:
            return _core.choice([self.node(item, entry, wanted), stop])
        counts = max(low - 1, 0), high and high - 1
        stays = [entry] if counts == (low, high) else []  # a round that changes nothing is a loop
        after = {
            end: self.linker.refer(
                (id(item), counts, end, wanted),
                self.name,
                partial(self.repetition, item, *counts, end, wanted),
            )
            for end in ends
            if end not in stays
        }
        leaving = _core.choice([self.before(item, entry, after), stop])
        return _core.sequence([_core.repeat(self.node(item, entry, stays)), leaving])
