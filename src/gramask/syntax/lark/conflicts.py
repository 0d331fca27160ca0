"""Which terminals can meet at one point of the text, and so which lazy rules compete with any.

The answers err on the side of a conflict, as if a rule returned to all its callers. They are quick,
and keep the exact analysis away from the grammars and terminals that do not need it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax.expression import Choice, Expression, Repeat, Sequence
from gramask.syntax.lark.graphs import predecessors, reachable
from gramask.syntax.lark.network import Network
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme
from gramask.syntax.regex.tree import SOME_TEXT

LazySet: TypeAlias = int  # a bit for each of `Conflicts.lazy_rules`


class Conflicts:
    def __init__(self, bodies: Bodies, gap: Node) -> None:
        self._gap = gap
        self._required = {leaf for body in bodies for leaf in _required(body)}
        self.overlap = cache(_overlap)
        self.competes = cache(_competes)
        self.may_overlap = cache(self._may_overlap)
        self.is_absorbed = cache(self._is_absorbed)
        self.members = cache(self._members)
        self._beginning_with = cache(self._find_beginning_with)

        self._net = net = Network(bodies, exact_counts=False)
        self._steps = [list(net.predicted(state)) for state in range(len(net.epsilons))]
        for _, rule, target in net.calls:
            self._steps[net.rules[rule][1]].append(target)
        back = predecessors((at, to) for at, targets in enumerate(self._steps) for to in targets)
        self._sources: dict[Expression, list[int]] = defaultdict(list)
        self._read_into: dict[int, list[Expression]] = defaultdict(list)
        for state, (symbol, target) in net.edges.items():
            if not isinstance(symbol, Call):
                self._sources[symbol].append(state)
                self._read_into[target].append(symbol)
        lexemes = net.lexemes(net.edges)
        self._by_suffix: dict[str, list[Lexeme]] = defaultdict(list)  # by the longest one
        self._ending_in: dict[str, list[Lexeme]] = defaultdict(list)
        for lexeme in lexemes:
            self._by_suffix[lexeme.suffixes[0]].append(lexeme)
            for suffix in lexeme.suffixes:
                self._ending_in[suffix].append(lexeme)

        # The symbols that a terminal may follow.
        before_text = reachable((at for each in lexemes for at in self._sources[each]), back)
        self.followed = {symbol for state in before_text for symbol in self._read_into[state]}

        self.lazy_rules: list[Lexeme] = []  # those that may compete with another terminal
        for lazy in lexemes:
            if lazy.trigger and not lazy.node.is_nullable:
                states = reachable(self._sources[lazy], back)
                origins = frozenset(s for s in states if self._read_into[s] or s == net.start)
                if any(self.competes(lazy, other) for other in self._beginning_with(origins)):
                    self.lazy_rules.append(lazy)
        self._bits = {lazy: 1 << index for index, lazy in enumerate(self.lazy_rules)}

    def lazy_set(self, symbols: Iterable[Expression]) -> LazySet:
        """Those of some distinct symbols that are among `lazy_rules`."""
        return sum(self._bits.get(s, 0) for s in symbols if isinstance(s, Lexeme))

    def may_follow(self, first: Expression, second: Expression) -> bool:
        """Whether no text need stand between the two symbols."""
        return not self._after([first]).isdisjoint(self._sources[second])

    def _members(self, rules: LazySet) -> list[Lexeme]:
        compile_budget.spend(len(self.lazy_rules) // 8)
        return [lazy for lazy, bit in self._bits.items() if rules & bit]

    def _find_beginning_with(self, origins: frozenset[int]) -> list[Lexeme]:
        """The terminals that can come next, in any parse of a text that leads to these states."""
        symbols = {symbol for state in origins for symbol in self._read_into[state]}
        for last in [symbol for symbol in symbols if isinstance(symbol, Lexeme)]:
            others = (other for other in self.may_overlap(last) if other not in symbols)
            symbols.update([other for other in others if self.overlap(last, other)])
        return self._following(symbols, origins)

    def _following(self, symbols: Iterable[Expression], also: Iterable[int] = ()) -> list[Lexeme]:
        """The terminals that can follow these symbols, or begin at the states `also`."""
        return self._net.lexemes(self._after(symbols, also))

    def _after(self, symbols: Iterable[Expression], also: Iterable[int] = ()) -> set[int]:
        ends = (self._net.edges[at][1] for symbol in symbols for at in self._sources[symbol])
        return reachable([*ends, *also], self._steps.__getitem__)

    def _may_overlap(self, lexeme: Lexeme) -> list[Lexeme]:
        """The other terminals, less those whose last characters rule out a shared text."""
        found = [other for tail in lexeme.suffixes[1:] for other in self._by_suffix[tail]]
        found += self._ending_in[lexeme.suffixes[0]]
        compile_budget.spend(len(found) // 8)
        return [other for other in found if other is not lexeme]

    def _is_absorbed(self, lexeme: Lexeme) -> bool:
        """Whether it may be left out, and each terminal that can follow could take its text."""
        if lexeme.variants or (lexeme in self._required and not lexeme.node.is_nullable):
            return False
        for other in self._following([lexeme]):
            if other.variants or other.limit or (other.trigger and other not in self._bits):
                return False
            node = other.trigger or other.node
            both = _core.sequence([lexeme.node, self._gap, node])
            if not _core.intersection([both, _core.complement(node)]).is_nothing:
                return False
        return True


def _required(item: Expression) -> Iterator[Expression]:
    """The leaves, less those that stand directly under `?` or `*`."""
    if isinstance(item, Sequence | Choice):
        for part in item.items:
            yield from _required(part)
    elif not isinstance(item, Repeat):
        yield item
    elif item.at_least or not isinstance(item.item, Lexeme):
        yield from _required(item.item)


def _overlap(left: Lexeme, right: Lexeme) -> bool:
    """Whether the two match one text."""
    return not _core.intersection([left.node, right.node]).is_nothing


def _competes(lazy: Lexeme, other: Lexeme) -> bool:
    """Whether the two can begin one text."""
    if lazy.node == other.node:
        return other.trigger is None
    some = _core.intersection([other.node, SOME_TEXT])
    texts = [_core.sequence([node, _core.ANY_TEXT]) for node in (lazy.node, some)]
    return not _core.intersection(texts).is_nothing
