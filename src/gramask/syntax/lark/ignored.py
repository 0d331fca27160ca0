"""`%ignore`: the gaps of ignored text between terminals.

An ignored match is the longest one: it is never followed by text that would extend it. Else the
end of `// a comment` could be read as code. Inside a gap, that is a lookahead. At the gap's end it
depends on the first character of the next terminal, so there is one shared gap rule for each kind
of first character, and most grammars need just one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.syntax.expression import extended
from gramask.syntax.lark.symbols import Lexeme, TokenLimit, split_suffix
from gramask.syntax.regex import charsets
from gramask.syntax.regex.charsets import Ranges
from gramask.syntax.regex.dfa import Dfa, determinise
from gramask.syntax.regex.tree import SOME_TEXT

_SPANNING = (
    "several terminals in a row could extend an ignored match, which is not checked; "
    "give each kind of ignored text its own %ignore"
)


@dataclass(frozen=True, slots=True)
class MatchClass:
    """Those matches of an ignored terminal that the same texts extend."""

    node: Node
    extension: Node = _core.NOTHING  # any text that begins with an extension
    extenders: Ranges = ()  # characters that are an extension on their own
    undecided: Ranges = ()  # characters of longer extensions
    unfinished: Node = _core.NOTHING  # the beginnings of those


def match_classes(node: Node) -> Iterator[MatchClass]:
    if _core.intersection([node, extended(node)]).is_nothing:
        yield MatchClass(_core.intersection([node, SOME_TEXT]))
    else:
        dfa = determinise(node)
        groups = defaultdict(list)
        for final in dfa.finals:
            groups[_extensions(dfa, final)].append(final)
        for extensions, finals in groups.items():
            compile_budget.spend(sum(map(len, dfa.edges)) // 4)
            matches = _core.automaton(dfa.edges, finals)
            if matches.is_nullable:
                matches = _core.intersection([matches, SOME_TEXT])
            yield MatchClass(matches, *extensions)


def _extensions(dfa: Dfa, start: int) -> tuple[Node, Ranges, Ranges, Node]:
    """What leads from a final state to the next final one, as the other fields of a class."""
    order, numbers = [start], dict.fromkeys(dfa.finals, -1)
    for state in order:
        for _, _, target in dfa.edges[state]:
            if numbers.setdefault(target, len(order)) == len(order):
                order.append(target)
    compile_budget.spend(len(numbers) // 16 + 2 * sum(len(dfa.edges[state]) for state in order))
    done = len(order)
    edges = [
        [
            (first, last, done if numbers[to] < 0 else numbers[to])
            for first, last, to in dfa.edges[s]
        ]
        for s in order
    ]
    extenders = charsets.union((first, last) for first, last, to in edges[0] if to == done)
    undecided = charsets.union(
        (first, last) for s, row in enumerate(edges) for first, last, to in row if s or to != done
    )
    extension = _core.automaton([*edges, []], [done]) if undecided else _core.chars(extenders)
    unfinished = _core.automaton([*edges, []], list(range(1, done)))
    return _core.sequence([extension, _core.ANY_TEXT]), extenders, undecided, unfinished


class Gaps:
    """If `once`, a gap is at most one match."""

    def __init__(
        self, ignored: list[MatchClass], with_markers: Callable[[Node, str], Node], once: bool
    ) -> None:
        self._with_markers = cache(with_markers)
        self._classes = ignored
        self._gap = _core.repeat(_core.choice(list(map(_longest, ignored))), 0, 1 if once else None)
        self._run = _core.EMPTY if once else self._gap  # what precedes a gap's last match
        self._undecided = charsets.union(span for matches in ignored for span in matches.undecided)
        self._unfinished = _core.choice([matches.unfinished for matches in ignored])
        self.warnings: tuple[str, ...] = ()
        self._before = cache(self.before_any_of)
        self.then = cache(self._then)
        self._may_extend = cache(self._find_may_extend)
        self._kinds = [
            (starting_with(block), chr(block[0][0]))
            for block in charsets.partition({matches.extenders for matches in ignored})
        ]

    @property
    def text(self) -> Node:
        """A regular node that matches every gap."""
        return _core.repeat(_core.choice([matches.node for matches in self._classes]))

    def before_any_of(self, characters: str, within: Node | None = None) -> Node:
        """The gaps that none of these characters extends; with `within`, those that it matches."""
        compile_budget.spend(len(self._classes) * (1 + len(characters) // 2))
        last = [
            matches.node
            for matches in self._classes
            if not any(charsets.contains(matches.extenders, ord(char)) for char in characters)
        ]
        some = _core.sequence([self._run, _core.choice(last)])
        gap = _core.intersection([some] if within is None else [some, within])
        if within is not None and not within.is_nullable:
            return _core.call(gap)
        return _core.repeat(_core.call(gap), 0, 1)

    def extenders_among(self, beginnings: Node) -> str:
        """One for each kind of first character of these texts, less those that are ignored too."""
        ignored = _core.sequence([_core.intersection([self.text, _core.ANY_CHAR]), _core.ANY_TEXT])
        texts = _core.intersection([beginnings, _core.complement(ignored)])
        return "".join(
            c for kind, c in self._kinds if not _core.intersection([texts, kind]).is_nothing
        )

    def _then(
        self,
        terminal: Node,
        as_call: bool,
        within: Node | None = None,
        limit: TokenLimit | None = None,
        marker: str = "",
    ) -> Node:
        """A gap and then the terminal. Where the terminal matches no text, there is no gap."""

        def finished(part: Node) -> Node:
            marked = self._with_markers(part, marker)
            if limit and marked != part and limit.ending != _core.EMPTY:  # it takes no marker
                return _core.with_special_tokens(limit.on(part))
            return limit.on(marked) if limit else marked

        def wrap(part: Node) -> Node:
            return _core.call(finished(part)) if as_call else finished(part)

        if not self._classes:
            return wrap(terminal)
        if self._may_extend(terminal):
            options = [_core.call(finished(self.in_one_rule(terminal, within)))]
        else:
            kinds = [(first, _core.intersection([terminal, kind])) for kind, first in self._kinds]
            parts = [(self._before(c, within), part) for c, part in kinds if not part.is_nothing]
            if len(parts) == 1 and not terminal.is_nullable:
                return _core.sequence([parts[0][0], wrap(terminal)])
            options = [_core.sequence([gap, wrap(part)]) for gap, part in parts]
        return _core.choice([*options, _core.EMPTY] if terminal.is_nullable else options)

    def then_lexeme(self, lexeme: Lexeme) -> Node:
        """As `then`, with the marker that ends a lazy rule outside the call."""
        if not lexeme.marker or lexeme.limit or self._may_extend(lexeme.node):
            return self.then(lexeme.node, lexeme.is_large, None, lexeme.limit)
        return self._then_marker(lexeme.before, lexeme.marker, None)

    def _then_marker(self, before: Node, marker: str, within: Node | None) -> Node:
        some = self.then(_core.intersection([before, SOME_TEXT]), True, within)
        gap = self._before(marker[0], within) if before.is_nullable else _core.NOTHING
        return _core.sequence([_core.choice([some, gap]), _core.marker(marker)])

    def then_lazy(self, terminal: Node, within: Node | None, marker: str) -> Node:
        """As `then`, with a last literal outside the call, so that lazy rules share that call.

        `marker` is the text that ends the terminal, if special tokens may spell it.
        """
        head, literal = split_suffix(terminal)
        if marker and literal == marker and not self._may_extend(terminal):
            return self._then_marker(head, marker, within)
        if head.is_nullable or self._may_extend(head):
            return self.then(terminal, True, within)
        begun = marker.removesuffix(literal) if marker.endswith(literal) else ""
        rest = _core.marker(literal) if marker else literal
        return _core.sequence([self.then(head, True, within, None, begun), rest])

    def _find_may_extend(self, terminal: Node) -> bool:
        """Whether the terminal's first character leaves open if it extends an ignored match."""
        begun = starting_with(self._undecided)
        return not _core.intersection([terminal, begun]).is_nothing

    def in_one_rule(self, terminal: Node, within: Node | None) -> Node:
        """A gap and the terminal, where the gap's lookahead has to see into the terminal."""
        some = _core.intersection([terminal, SOME_TEXT])
        if not _core.intersection([some, self._unfinished]).is_nothing:
            self.warnings = (_SPANNING,)
        gap = self._gap
        if within is not None:
            options = []
            for last in self._classes:
                text = _core.intersection([_core.sequence([self._run, last.node]), within])
                options.append(_core.sequence([text, _unextended(last)]))
            gap = _core.choice([*options, _core.EMPTY] if within.is_nullable else options)
        return _core.intersection([_core.sequence([gap, some])])


def _longest(matches: MatchClass) -> Node:
    return _core.sequence([matches.node, _unextended(matches)])


def _unextended(matches: MatchClass) -> Node:
    return _core.lookahead(_core.complement(matches.extension))


def starting_with(ranges: Ranges) -> Node:
    return _core.sequence([_core.chars(ranges), _core.ANY_TEXT])
