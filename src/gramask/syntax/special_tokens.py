"""Lets special tokens spell a grammar's literals, as the servers' own grammars expect.

Such a literal becomes a marker node. A marker is not regular, so a front end keeps the plain
literal wherever it intersects, complements or looks ahead, and has `marked` put the markers back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.syntax.dispatch import text_without
from gramask.syntax.regex import tree
from gramask.syntax.regex.dfa import Dfa, determinise
from gramask.syntax.regex.lowering import flattened, lower
from gramask.syntax.regex.tree import Tree


class SpecialTokens:
    """Those of a vocabulary's special tokens whose text occurs in a grammar's source."""

    def __init__(self, spellings: Iterable[str] = (), source: str = "") -> None:
        is_list = isinstance(spellings, Iterable) and not isinstance(spellings, str)
        given = list(spellings) if is_list else None
        if given is None or not all(isinstance(spelling, str) for spelling in given):
            raise GrammarError("special_tokens must be a list of strings, the tokens' texts")
        self._spellings = [spelling for spelling in given if spelling and spelling in source]

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def occur_in(self, text: str) -> bool:
        compile_budget.spend(len(self._spellings) // 16)
        return any(spelling in text for spelling in self._spellings)

    def literal(self, text: str) -> Node:
        return _core.marker(text) if self.occur_in(text) else _core.literal(text)

    def words(self, texts: Sequence[str]) -> Node:
        """Any one of these literals."""
        markers = list(map(_core.marker, filter(self.occur_in, texts))) if self else []
        if not markers:
            return _core.words(texts)
        return _core.choice([_core.words([t for t in texts if not self.occur_in(t)]), *markers])

    def regex(self, item: Tree) -> Node:
        """The node of a regex tree."""
        inner = flattened(item)
        if inner and inner[0] is tree.START:
            del inner[0]
        if inner and inner[-1] is tree.END:
            del inner[-1]
        looks = any(part.traits & tree.LOOKS for part in inner)
        return self.marked(lower(item)) if looks else lower(self._with_markers(item))

    def marked(self, node: Node, *others: str) -> Node:
        """A regular node, cut at each text of a token that its literals hold, and at `others`.

        One that is too large for an explicit DFA admits every special token instead.
        """
        texts = sorted({*self._in_literals_of(node), *filter(None, others)}) if self else []
        if not texts:
            return node
        try:
            dfa = determinise(node)
        except GrammarLimitError:
            compile_budget.spend(1)  # raises again if it was the budget that ran out
            return _core.with_special_tokens(node)
        return _cut_at(dfa, texts)

    def _in_literals_of(self, root: Node) -> Iterator[str]:
        """What a complement or a lookahead holds is not written, so it does not count."""
        pending, seen = [root], {root}
        for node in pending:
            compile_budget.spend(2)
            kind, parts, arguments = _core.describe(node)
            if kind in ("literal", "words"):
                for text in filter(self.occur_in, arguments if kind == "literal" else arguments[0]):
                    yield from (spelling for spelling in self._spellings if spelling in text)
            elif kind not in ("complement", "lookahead"):
                pending += [part for part in parts if part not in seen]
                seen.update(parts)

    def _with_markers(self, item: Tree) -> Tree:
        compile_budget.spend(1)
        if isinstance(item, tree.Text) and self.occur_in(item.text):
            return tree.Lowered(_core.marker(item.text))
        if isinstance(item, tree.Lowered):
            return tree.Lowered(self.marked(item.node))
        if isinstance(item, tree.Repeat):
            return replace(item, item=self._with_markers(item.item))
        if isinstance(item, tree.Sequence | tree.Choice):
            return replace(item, items=list(map(self._with_markers, item.items)))
        return item


def _cut_at(dfa: Dfa, texts: list[str]) -> Node:
    """The DFA's language with each of these texts as a marker. A rule starts after each marker."""
    sources: dict[tuple[str, int], list[int]] = defaultdict(list)  # by text and the state after it
    for text in texts:
        for state in range(len(dfa.edges)):
            if (target := _after(dfa, state, text)) is not None:
                sources[text, target].append(state)
    starts = dict.fromkeys([0, *(target for _, target in sources)])
    rules = {state: _core.ref(index) for index, state in enumerate(starts)}
    plain = text_without(texts)

    def between(start: int, ends: list[int]) -> Node:
        compile_budget.spend(sum(map(len, dfa.edges)) // 2)
        swap = {0: start, start: 0}  # an automaton starts in state 0
        edges = [
            [(first, last, swap.get(to, to)) for first, last, to in dfa.edges[swap.get(s, s)]]
            for s in range(len(dfa.edges))
        ]
        path = _core.automaton(edges, [swap.get(end, end) for end in ends])
        return _core.intersection([path, plain])

    def body(start: int) -> Node:
        onward = (
            _core.sequence([between(start, before), _core.marker(text), rules[target]])
            for (text, target), before in sources.items()
        )
        return _core.choice([between(start, dfa.finals), *onward])

    return _core.rules(list(map(body, starts)))[0]


def _after(dfa: Dfa, state: int, text: str) -> int | None:
    for code in map(ord, text):
        compile_budget.spend(1 + len(dfa.edges[state]) // 16)
        targets = [to for first, last, to in dfa.edges[state] if first <= code <= last]
        if not targets:
            return None
        state = targets[0]
    return state


NO_SPECIAL_TOKENS = SpecialTokens()
