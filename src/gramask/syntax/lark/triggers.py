"""The texts that competing lazy rules leave to a terminal: none may reach its trigger inside it."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.expression import extended
from gramask.syntax.lark.conflicts import Conflicts, LazySet
from gramask.syntax.lark.symbols import Lexeme, split_suffix
from gramask.syntax.regex import dfa


class Triggers:
    """Lazy rules that begin with the terminal are `competing`; earlier ones are a `running` DFA."""

    def __init__(self, source: str, conflicts: Conflicts) -> None:
        self._source, self._conflicts = source, conflicts
        self._derivatives = dfa.Derivatives()
        self._looking = conflicts.lazy_set(lazy for lazy in conflicts.lazy_rules if lazy.variants)
        self.dfa = cache(lambda start: self._derivatives.dfa(start, stop_at_finals=True))
        self.untriggered = cache(self._untriggered)
        self._intersection = cache(lambda *parts: _core.intersection(parts))
        self._suffixes = cache(self._find_suffixes)

    def competing(self, lexeme: Lexeme, expected: LazySet) -> LazySet:
        # Lazy rules all take the same set untested, so that they share one automaton.
        untested = expected & ~self._looking if lexeme.trigger else 0
        others = self._conflicts.members(expected & ~untested)
        tested = (lazy for lazy in others if self._conflicts.competes(lazy, lexeme))
        return untested | self._conflicts.lazy_set(tested)

    def started(self, competing: LazySet, running: dfa.State) -> dfa.State:
        rules = self._conflicts.members(competing)
        return running.union(*(self._derivatives.start(lazy.trigger) for lazy in rules))

    def left_to(self, lexeme: Lexeme, node: Node, competing: LazySet, running: dfa.State) -> Node:
        """The texts of `node`, a part of the terminal, that no lazy rule cuts short."""
        if node == lexeme.node and competing & self._conflicts.lazy_set([lexeme]) and not running:
            # The tools of `TEXT "<call=name>"` share the free text, and differ only in a literal.
            head, literal = split_suffix(lexeme.trigger or node)
            if len(literal) > 1:
                cut = self._last_chance(literal, competing, 0 if lexeme.marker else 1)
                head = _core.sequence([head, literal[:cut]])
                head = self._intersection(head, self.untriggered(competing, running, False))
                return _core.sequence([head, literal[cut:]])
        may_tie = lexeme.trigger is not None
        return self._intersection(node, self.untriggered(competing, running, may_tie))

    def _last_chance(self, literal: str, competing: LazySet, least: int) -> int:
        """The last place inside a literal at which one of these rules might end, or `least`."""
        longest, suffixes = self._suffixes(competing)
        for cut in range(len(literal) - 1, least, -1):
            compile_budget.spend(1 + (cut + len(longest)) // 200)
            if literal.endswith(longest, 0, cut) or literal[:cut] in suffixes:
                return cut
        return least

    def _find_suffixes(self, competing: LazySet) -> tuple[tuple[str, ...], set[str]]:
        """The longest suffix of each of these rules, and all their suffixes."""
        lists = [lazy.suffixes for lazy in self._conflicts.members(competing)]
        compile_budget.spend(sum(map(len, lists)) // 8)
        return tuple(each[0] for each in lists), set().union(*lists)

    def _untriggered(self, competing: LazySet, running: dfa.State, may_tie: bool) -> Node:
        """The texts that reach no trigger. With `may_tie`, a competing one may end the text."""
        literals = defaultdict(list)
        for lazy in self._conflicts.members(competing):
            if lazy.variants:
                message = "a lazy rule that competes with other text cannot look outside itself"
                raise GrammarError(
                    f"{message}; drop the lookaround", source=self._source, offset=lazy.offset
                )
            head, literal = split_suffix(lazy.trigger or lazy.node)
            literals[head].append(literal)
        reached = _core.choice([_core.sequence([h, _core.words(w)]) for h, w in literals.items()])
        barred = [extended(reached) if may_tie else _core.sequence([reached, _core.ANY_TEXT])]
        if running:
            automaton = self.dfa(running)
            reached = _core.automaton(automaton.edges, automaton.finals)
            barred.append(_core.sequence([reached, _core.ANY_TEXT]))
        return _core.complement(_core.choice(barred))
