"""Lets special tokens spell a grammar's literals, as the servers' own grammars expect.

Such a literal becomes a marker node. A marker is not regular, so a front end keeps the plain
literal wherever it intersects, complements or looks ahead.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.regex import tree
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
        """The node of a regex tree. With a lookaround or an inner anchor, it stays regular."""
        inner = flattened(item)
        if inner and inner[0] is tree.START:
            del inner[0]
        if inner and inner[-1] is tree.END:
            del inner[-1]
        looks = any(part.traits & tree.LOOKS for part in inner)
        return lower(item if looks else self._with_markers(item))

    def _with_markers(self, item: Tree) -> Tree:
        compile_budget.spend(1)
        if isinstance(item, tree.Text) and self.occur_in(item.text):
            return tree.Lowered(_core.marker(item.text))
        if isinstance(item, tree.Repeat):
            return replace(item, item=self._with_markers(item.item))
        if isinstance(item, tree.Sequence | tree.Choice):
            return replace(item, items=list(map(self._with_markers, item.items)))
        return item


NO_SPECIAL_TOKENS = SpecialTokens()
