"""The finite state that one terminal hands on to the next, and how a terminal's text changes it.

A lookbehind needs the last character, and a lookahead leaves a demand on the next. A lazy rule that
could have begun, in a place where this parse read something else, must not reach its trigger.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple, TypeAlias

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.expression import Expression
from gramask.syntax.lark.conflicts import Conflicts, LazySet
from gramask.syntax.lark.definitions import Opaque
from gramask.syntax.lark.ignored import Gaps
from gramask.syntax.lark.item_sets import Items, ItemSets
from gramask.syntax.lark.lookarounds import EDGE, character_blocks, outer_characters
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme, leaves
from gramask.syntax.lark.triggers import Triggers
from gramask.syntax.regex import charsets, dfa
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.tree import SOME_TEXT
from gramask.syntax.source import placed

_Blocks: TypeAlias = frozenset[int]

_AT_EDGE: _Blocks = frozenset([0])
_TOO_FAR = (
    "a lookaround of this terminal needs more than one character of the text around it; "
    "shorten it, or move that text into the terminal"
)
_BESIDE_JSON = (
    "a lookaround beside this %json or %lark may hold for some of its texts only, "
    "or it may add to the indentation before it; put other text between them"
)


class Line(IntEnum):
    """What a grammar with indentation has read last."""

    TEXT = 0
    NEWLINE = 1  # and the next line's margin is yet to be read
    DEDENT = 2  # after a newline; the margin is yet to be read
    INDENT = 3  # which has read the margin
    END = 4  # a dedent without a newline, which only the end of the text gives


class Context(NamedTuple):
    last: _Blocks  # where the last character lies; in several blocks only after a `%json` value
    next: _Blocks  # where the next one must lie
    unsure: int | None = None  # the offset of a terminal for which that is not enough to know
    items: Items = frozenset()  # the LR state of all parses so far
    expected: LazySet = 0  # the lazy rules that could begin here
    running: dfa.State = dfa.DEAD  # the DFA state of those that could have begun earlier
    is_closed: bool = False  # no terminal need follow, as another parse gives it all the text
    bars_gap: bool = False  # the text has not begun, and ignored text cannot begin it
    line: Line = Line.TEXT  # this field and the next are the `Indenter`'s alone
    depth: int = 0  # of brackets


class _Ending(NamedTuple):
    """What a text leaves behind."""

    last: _Blocks
    running: dfa.State


class _Texts(NamedTuple):
    """Some texts, and the context after each of their endings."""

    node: Node
    start: dfa.State  # of the lazy rules that are followed through them
    contexts: dict[_Ending, Context]


class _Alphabet:
    """The blocks of characters that some lookarounds tell apart. Block 0 is no character."""

    def __init__(self, sets: set[Ranges]) -> None:
        self.blocks = [EDGE, *character_blocks(sets)]
        self.all = frozenset(range(len(self.blocks)))
        self.chars = cache(self._chars)
        self.meeting = cache(self._meeting)

    def _chars(self, blocks: _Blocks) -> Node:
        return _core.chars([span for block in blocks for span in self.blocks[block]])

    def _meeting(self, ranges: Ranges) -> _Blocks:
        if ranges == EDGE:
            return _AT_EDGE
        return frozenset(i for i in self.all if charsets.intersect(self.blocks[i], ranges))


class Contexts:
    """The automaton over contexts that `Product` intersects the rules with."""

    def __init__(
        self, source: str, bodies: Bodies, gaps: Gaps, conflicts: Conflicts, bars_first_gap: bool
    ) -> None:
        self._source, self.gaps, self._conflicts = source, gaps, conflicts
        lexemes = {leaf for body in bodies for leaf in leaves(body) if isinstance(leaf, Lexeme)}
        variants = [variant for lexeme in lexemes for variant in lexeme.variants]
        self._behind = _Alphabet({variant.before for variant in variants})
        self._ahead = _Alphabet({variant.after for variant in variants})
        self._variants = cache(self._find_variants)
        self._triggers = Triggers(source, conflicts)
        self._gap_steps = cache(self._find_gap_steps)
        self._text_steps = cache(self._find_text_steps)
        self._endings = cache(self._find_endings)
        self._with_endings = cache(self._find_with_endings)
        self.exits = cache(self._find_exits)
        # Without a lookbehind, the start of the text is like any other place.
        self._looks_behind = any(variant.before != charsets.ANY for variant in variants)
        self._no_character = _AT_EDGE if self._looks_behind else self._behind.all
        self.start = Context(self._no_character, self._ahead.all, bars_gap=bars_first_gap)
        self._item_sets = ItemSets(bodies, conflicts) if conflicts.lazy_rules else None
        if self._item_sets:
            self.start = self._expecting(self.start, self._item_sets.start)

    def entered(self, call: Call, entry: Context) -> Context:
        """The context at the start of a rule."""
        return entry

    def returned(self, call: Call, entry: Context, end: Context) -> Context:
        """The context after a rule, given those at its start and its end."""
        if not self._item_sets or self._item_sets.is_inlined(call):
            return end
        after = self._expecting(end, self._item_sets.after(entry.items, call))
        return after._replace(expected=after.expected | end.expected)

    def node(self, leaf: Expression, entry: Context, exits: Iterable[Context]) -> Node:
        """A gap and then the leaf, where they lead from one context to any of some others."""
        wanted = set(exits)
        is_nullable = not wanted.isdisjoint(self.empty_exits(leaf, entry))
        return _core.choice([self.text(leaf, entry, wanted), *[_core.EMPTY] * is_nullable])

    def text(self, leaf: Expression, entry: Context, wanted: set[Context]) -> Node:
        """As `node`, less an empty match."""
        middles: dict[Node, set[Context]] = defaultdict(set)
        for middle in self._middles(entry):
            if isinstance(leaf, Lexeme):
                steps = self._text_steps(leaf, middle)
                middles[_core.choice([self._within(s, wanted) for s in steps])].add(middle)
            elif isinstance(leaf, Opaque) and self._after_opaque(leaf, middle) in wanted:
                middles[leaf.node].add(middle)
        options = [
            self._after_gap(leaf, node, self._gap(entry, group))
            for node, group in middles.items()
            if not node.is_nothing
        ]
        return _core.choice(options)

    def ending(self, context: Context) -> Node:
        """The gap that may end the text."""
        gap = self._gap_steps(context).node
        if context.next >= _AT_EDGE:
            self._require_sure(context)
            gap = _core.choice([gap, _core.EMPTY])
        return self.gaps.before_any_of("", gap)

    def _gap(self, entry: Context, middles: set[Context]) -> Node | None:
        """The texts by which a gap leads to these contexts, or None if every gap does."""
        is_free = entry.next == self._ahead.all and not entry.running and not entry.bars_gap
        if is_free and len(middles) == len(self._middles(entry)):
            return None
        gap = self._within(self._gap_steps(entry), middles)
        return _core.choice([gap, _core.EMPTY]) if entry in middles else gap

    def _after_gap(self, leaf: Expression, node: Node, gap: Node | None) -> Node:
        if isinstance(leaf, Opaque):
            return _core.sequence([self.gaps.before_any_of(leaf.first_characters, gap), node])
        assert isinstance(leaf, Lexeme)
        if leaf.trigger and not leaf.limit:
            return self.gaps.then_lazy(node, gap, leaf.marker)
        return self.gaps.then(node, leaf.is_large, gap, leaf.limit)

    def _find_exits(self, leaf: Expression, entry: Context) -> list[Context]:
        """The contexts after a gap and the leaf."""
        return list(dict.fromkeys([*self.empty_exits(leaf, entry), *self.text_exits(leaf, entry)]))

    def text_exits(self, leaf: Expression, entry: Context) -> list[Context]:
        """The contexts after a match that is not empty."""
        if isinstance(leaf, Opaque):
            ends = (self._after_opaque(leaf, middle) for middle in self._middles(entry))
            return [end for end in ends if end]
        assert isinstance(leaf, Lexeme)
        steps = [s for middle in self._middles(entry) for s in self._text_steps(leaf, middle)]
        return [context for step in steps for context in step.contexts.values()]

    def empty_exits(self, leaf: Expression, entry: Context) -> Iterator[Context]:
        """The contexts after an empty match."""
        if not isinstance(leaf, Lexeme):
            return
        for node, following, unsure in self._matching(leaf, entry):
            if node.is_nullable and (both := entry.next & following):
                yield entry._replace(next=both, unsure=entry.unsure if unsure is None else unsure)

    def _middles(self, entry: Context) -> list[Context]:
        """The contexts after a gap, which may be empty."""
        return list(dict.fromkeys([entry, *self._gap_steps(entry).contexts.values()]))

    def _find_gap_steps(self, entry: Context) -> _Texts:
        node = _core.NOTHING if entry.bars_gap else self._admitted(SOME_TEXT, entry)
        if entry.running:
            untriggered = self._triggers.untriggered(0, entry.running, False)
            node = _core.intersection([node, untriggered])
        gaps = _core.intersection([node, self.gaps.text])
        if not gaps.is_nothing:
            self._require_sure(entry)
        free = entry._replace(next=self._ahead.all)
        endings = self._endings(gaps, entry.running)
        contexts = {end: free._replace(last=end.last, running=end.running) for end in endings}
        return _Texts(node if contexts else _core.NOTHING, entry.running, contexts)

    def _find_text_steps(self, lexeme: Lexeme, entry: Context) -> list[_Texts]:
        """A terminal's non-empty texts, split by the context that they leave."""
        if entry.is_closed:
            return []
        conflicts, competing = self._conflicts, self._triggers.competing(lexeme, entry.expected)
        start, is_closed = dfa.DEAD, False  # a lazy rule that ends has won, and stops the others
        if not lexeme.trigger and lexeme in conflicts.followed and (competing or entry.running):
            is_closed = entry.next == self._ahead.all and conflicts.is_absorbed(lexeme)
            if not is_closed:
                start = self._triggers.started(competing, entry.running)
        steps = []
        for node, following, unsure in self._matching(lexeme, entry):
            some = _core.intersection([node, SOME_TEXT]) if node.is_nullable else node
            some = self._triggers.left_to(
                lexeme, self._admitted(some, entry), competing, entry.running
            )
            if some.is_nothing:
                continue
            self._require_sure(entry)
            parts = [(some, entry.items)]
            if self._item_sets:
                parts = self._item_sets.after_text(entry.items, lexeme, some)
            for part, items in parts:
                after = self._expecting(Context(entry.last, following, unsure), items)
                after = after._replace(is_closed=is_closed)
                with placed(self._source, lexeme.offset, "a lazy rule competes with this, but "):
                    endings = self._endings(part, start)
                contexts = {e: after._replace(last=e.last, running=e.running) for e in endings}
                steps.append(_Texts(part, start, contexts))
        return steps

    def _after_opaque(self, leaf: Opaque, entry: Context) -> Context | None:
        """A lazy rule cannot match a special token, and is not followed into `%json` or `%lark`."""
        first, last = _AT_EDGE, self._no_character
        if leaf.beginnings is not None:
            first, last = self._ahead.all - _AT_EDGE, self._behind.all
        elif leaf.first_characters:
            first = self._ahead.meeting(outer_characters(leaf.node, 0))
            if self._looks_behind:
                last = self._behind.meeting(outer_characters(leaf.node, -1))
        if first.isdisjoint(entry.next):
            return None
        self._require_sure(entry)
        if not first <= entry.next:
            raise GrammarError(_BESIDE_JSON, source=self._source, offset=leaf.offset)
        items = self._item_sets.after(entry.items, leaf) if self._item_sets else entry.items
        return self._expecting(Context(last, self._ahead.all), items)

    def _matching(self, lexeme: Lexeme, entry: Context) -> list[tuple[Node, _Blocks, int | None]]:
        """A terminal's texts in this context, each with its demand on the next character."""
        first, *others = (self._variants(lexeme, block) for block in entry.last)
        if any(other != first for other in others):
            message = "this terminal looks behind it, at %json or %lark, which can end in many ways"
            raise GrammarError(
                f"{message}; put other text between them", source=self._source, offset=lexeme.offset
            )
        return first

    def _find_variants(self, lexeme: Lexeme, last: int) -> list[tuple[Node, _Blocks, int | None]]:
        if not lexeme.variants:
            return [(lexeme.node, self._ahead.all, None)]
        return [
            (each.node, self._ahead.meeting(each.after), None if each.is_sure else lexeme.offset)
            for each in lexeme.variants
            if last in self._behind.meeting(each.before)
        ]

    def _expecting(self, context: Context, items: Items) -> Context:
        if not self._item_sets:
            return context
        return context._replace(items=items, expected=self._item_sets.expected(items))

    def _require_sure(self, context: Context) -> None:
        if context.unsure is not None:
            raise GrammarError(_TOO_FAR, source=self._source, offset=context.unsure)

    def _admitted(self, node: Node, context: Context) -> Node:
        """The texts of `node` whose first character meets the demand of a lookahead."""
        if context.next | _AT_EDGE == self._ahead.all:
            return node
        begun = _core.sequence([self._ahead.chars(context.next), _core.ANY_TEXT])
        return _core.intersection([node, begun])

    def _find_endings(self, node: Node, start: dfa.State) -> list[_Ending]:
        """The endings that some text of `node` has."""
        lasts = [self._no_character]
        if not self._looks_behind and not start:
            return [] if node.is_nothing else [_Ending(lasts[0], dfa.DEAD)]
        if self._looks_behind:
            lasts = [frozenset([block]) for block in sorted(self._behind.all - _AT_EDGE)]
        states = [dfa.DEAD]
        if start:
            automaton = self._triggers.dfa(start)
            states += [s for i, s in enumerate(automaton.states) if i not in automaton.finals]
        endings = [_Ending(last, state) for last in lasts for state in states]
        return [
            end
            for end in endings
            if not _core.intersection([node, self._with_endings(start, (end,))]).is_nothing
        ]

    def _within(self, step: _Texts, wanted: set[Context]) -> Node:
        """Those of the texts that leave one of these contexts."""
        endings = tuple(end for end, context in step.contexts.items() if context in wanted)
        if len(endings) == len(step.contexts):
            return step.node
        return _core.intersection([step.node, self._with_endings(step.start, endings)])

    def _find_with_endings(self, start: dfa.State, endings: tuple[_Ending, ...]) -> Node:
        """The texts with any of these endings."""
        by_last = defaultdict(set)
        for last, running in endings:
            by_last[last].add(running)
        options = []
        for last, states in by_last.items():
            parts = []
            if self._looks_behind:
                parts.append(_core.sequence([_core.ANY_TEXT, self._behind.chars(last)]))
            if start:
                automaton = self._triggers.dfa(start)
                compile_budget.spend(sum(map(len, automaton.edges)) // 8)
                # Where all the lazy rules have failed, the automaton has no state.
                flip = dfa.DEAD in states
                finals = [i for i, s in enumerate(automaton.states) if (s in states) != flip]
                node = _core.automaton(automaton.edges, finals)
                parts.append(_core.complement(node) if flip else node)
            options.append(_core.intersection(parts))
        return _core.choice(options)
