"""Lark's `Indenter`, as the automaton over contexts that `Product` intersects the rules with.

Lark reads a line's margin and then derives indents and dedents from it, which may not fit the
rules. Here the rules lead, so there is no dead end. The newline terminal stops at its last line
feed, a dedent closes a block, and the next terminal or indent reads the margin that is then due.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask.syntax.expression import Expression, Name
from gramask.syntax.lark import margins
from gramask.syntax.lark.conflicts import Conflicts
from gramask.syntax.lark.contexts import Context, Contexts, Line
from gramask.syntax.lark.definitions import Declared
from gramask.syntax.lark.layout import Brackets, Layout
from gramask.syntax.lark.symbols import Call

_BEFORE_MARGIN = (Line.NEWLINE, Line.DEDENT)


class _Exits(NamedTuple):
    empty: list[Context]
    after_text: dict[Context, Context]  # each with what it is to `Contexts`


class Indenter:
    """`outside` and `inside` brackets differ only in the text that they ignore."""

    def __init__(
        self,
        layout: Layout,
        names: list[Name],
        brackets: Brackets,
        outside: Contexts,
        inside: Contexts,
        conflicts: Conflicts,
    ) -> None:
        self._layout, self._names, self._brackets = layout, names, brackets
        self._outside, self._inside = outside, inside
        self._actions = margins.actions(layout.blanks)
        self._newline_again = layout.newline_again(outside.gaps)
        self._exits = cache(self._find_exits)
        self._is_in_brackets = self._has_block = self._wants_block = False
        # Only an indent tells the two apart, and each context costs a copy of the rules.
        is_apart = conflicts.may_follow(layout.dedent, layout.indent)
        self._after_dedent = Line.DEDENT if is_apart else Line.NEWLINE
        self.start = outside.start

    def entered(self, call: Call, entry: Context) -> Context:
        """A rule is lowered once for all the depths that it cannot bring down to zero."""
        if call.is_limited and entry.line in _BEFORE_MARGIN:
            raise self._layout.unlimitable(self._names[call.rule])
        balance = self._brackets.balances.get(call.rule)
        return entry._replace(depth=min(entry.depth, balance.closed + 1 if balance else 0))

    def returned(self, call: Call, entry: Context, end: Context) -> Context:
        return end._replace(depth=entry.depth + self._brackets.balances[call.rule].change)

    def exits(self, leaf: Expression, entry: Context) -> list[Context]:
        if isinstance(leaf, Declared):
            return list(self._block(leaf, entry))
        exits = self._exits(leaf, entry)
        return list(dict.fromkeys([*exits.empty, *exits.after_text]))

    def node(self, leaf: Expression, entry: Context, exits: Iterable[Context]) -> Node:
        if isinstance(leaf, Declared):
            return _core.choice([self._block(leaf, entry)[end] for end in exits])
        wanted, found = set(exits), self._exits(leaf, entry)
        ends = {plain for end, plain in found.after_text.items() if end in wanted}
        text = self._contexts(entry).text(*self._read(leaf, entry), ends) if ends else _core.NOTHING
        if entry.line in _BEFORE_MARGIN:
            text = _core.sequence([self._actions.margin, text])
        return text if wanted.isdisjoint(found.empty) else _core.choice([text, _core.EMPTY])

    def ending(self, context: Context) -> Node:
        margin = self._actions.last_margin if context.line in _BEFORE_MARGIN else _core.EMPTY
        return _core.sequence([margin, self._outside.ending(_plain(context))])

    def warnings(self) -> list[str]:
        newline, indent = self._layout.newline_name.text, self._layout.indent.name.text
        found = []
        if self._is_in_brackets:
            found.append(f"line ends are ignored inside brackets, so {newline} never matches there")
        if self._wants_block and not self._has_block:
            found.append(f"{indent} never matches, since it does not follow {newline}")
        return found

    def _contexts(self, entry: Context) -> Contexts:
        return self._inside if entry.depth else self._outside

    def _read(self, leaf: Expression, entry: Context) -> tuple[Expression, Context]:
        """What `Contexts` reads for the leaf, and from where."""
        if leaf is self._layout.newline and entry.line != Line.TEXT:
            return self._newline_again, _plain(entry)._replace(bars_gap=True)
        return leaf, _plain(entry)

    def _block(self, leaf: Declared, entry: Context) -> dict[Context, Node]:
        """The context after an indent or a dedent, if it can stand here, and its node."""
        if leaf == self._layout.indent:
            self._wants_block = True
            if entry.line != Line.NEWLINE:
                return {}
            self._has_block = True
            return {entry._replace(line=Line.INDENT): self._actions.indent}
        if entry.line in _BEFORE_MARGIN:
            return {entry._replace(line=self._after_dedent): self._actions.dedent}
        return {entry._replace(line=Line.END): _core.EMPTY}

    def _find_exits(self, leaf: Expression, entry: Context) -> _Exits:
        contexts, is_newline = self._contexts(entry), leaf is self._layout.newline
        empty = [
            end._replace(line=entry.line, depth=entry.depth)
            for end in contexts.empty_exits(leaf, _plain(entry))
        ]
        if is_newline and entry.depth:
            self._is_in_brackets = True
        if entry.line == Line.END or (is_newline and entry.depth):
            return _Exits(empty, {})
        line = Line.NEWLINE if is_newline else Line.TEXT
        depth = entry.depth + self._brackets.steps.get(leaf, 0)
        ends = contexts.text_exits(*self._read(leaf, entry))
        return _Exits(empty, {end._replace(line=line, depth=depth): end for end in ends})


def _plain(context: Context) -> Context:
    return context._replace(line=Line.TEXT, depth=0)
