"""The terminals that mean something to Lark's `Indenter`, and what it needs of the rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.syntax.expression import Choice, Expression, Name, Words
from gramask.syntax.lark import definitions as lark
from gramask.syntax.lark.conflicts import Conflicts
from gramask.syntax.lark.graphs import reachable
from gramask.syntax.lark.ignored import Gaps, MatchClass, match_classes, starting_with
from gramask.syntax.lark.lookarounds import EDGE, Variant
from gramask.syntax.lark.newlines import cut
from gramask.syntax.lark.pairs import Balance, balances
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme, callers, leaves
from gramask.syntax.lark.terminals import Terminals
from gramask.syntax.regex import charsets
from gramask.syntax.source import placed

_BLOCKS = (("_INDENT", "_DEDENT"), ("INDENT", "DEDENT"))
_NEWLINES = ("_NEWLINE", "_NL", "NEWLINE", "NL")
_BRACKETS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


class Brackets(NamedTuple):
    steps: dict[Expression, int]  # 1 for a terminal that opens one, and -1 for one that closes it
    balances: dict[int, Balance]  # by rule


def brackets_apart(item: Expression) -> Choice | None:
    """Several literals with each bracket as a terminal of its own, if they hold one."""
    texts = item.texts if isinstance(item, Words) else ()
    brackets = [Words((text,)) for text in texts if text in _BRACKETS]
    if not brackets or len(texts) == 1:
        return None
    others = tuple(text for text in texts if text not in _BRACKETS)
    return Choice((*brackets, Words(others)) if others else tuple(brackets))


def unsupported(name: str) -> str:
    return (
        f"{name!r} is only declared, so it has no text; define it. "
        "%declare gives a meaning only to the pair _INDENT and _DEDENT"
    )


class Layout:
    @classmethod
    def of(cls, definitions: lark.Definitions, terminals: Terminals) -> Layout | None:
        """None unless the grammar declares the two terminals of a block."""
        known = definitions.by_name
        for names in _BLOCKS:
            bodies = [known[name].body for name in names if name in known]
            if len(pair := [body for body in bodies if isinstance(body, lark.Declared)]) == 2:
                return cls(definitions, terminals, *pair)
        return None

    def __init__(
        self,
        definitions: lark.Definitions,
        terminals: Terminals,
        indent: lark.Declared,
        dedent: lark.Declared,
    ) -> None:
        self.source, self._definitions = definitions.source, definitions.by_name
        self.indent, self.dedent = indent, dedent
        names = [self._definitions[name].name for name in _NEWLINES if name in self._definitions]
        if not names:
            message = f"{indent.name.text} needs a terminal for the end of a line; "
            raise self._error(message + r"add _NEWLINE: /(\r?\n[\t ]*)+/", indent.name.offset)
        self.newline_name = name = names[0]
        self._terminal = terminals.alone(name, {}, name.offset)
        with placed(self.source, name.offset, f"with {indent.name.text}, {name.text} "):
            head, self.blanks, extenders, self._extension = cut(self._terminal)
        # To its neighbours it is one terminal, so its lookahead sees what follows the margin.
        self._after_margin = charsets.union([*charsets.negate(extenders), *EDGE])
        self.newline = self._newline(head)

    def newline_again(self, gaps: Gaps) -> Lexeme:
        """A gap and the newline terminal, which are no part of a newline just before them."""
        text = gaps.in_one_rule(self.newline.node, None)
        return self._newline(_core.intersection([text, _core.complement(self._extension)]))

    def _newline(self, node: Node) -> Lexeme:
        variant = Variant(charsets.ANY, node, self._after_margin, True)
        return Lexeme(node, self.newline_name.offset, True, (variant,))

    def ignored(self, written: list[MatchClass]) -> tuple[list[MatchClass], list[MatchClass]]:
        """The ignored text outside brackets, where it is never a line end, and that inside."""
        others = _core.complement(self._terminal)
        outside = [replace(each, node=_core.intersection([each.node, others])) for each in written]
        outside = [each for each in outside if not each.node.is_nothing]
        # As outside brackets, only the next character decides whether a line end goes on.
        newlines = [
            MatchClass(each.node, starting_with(each.extenders), each.extenders)
            for each in match_classes(self._terminal)
        ]
        return outside, outside + newlines

    def brackets(
        self, lexemes: Mapping[object, Lexeme], bodies: Bodies, names: list[Name]
    ) -> Brackets:
        """`lexemes` has the terminals by how they are written, and `names` has the rules'."""
        steps: dict[Expression, int] = {}
        for written, lexeme in lexemes.items():
            while isinstance(written, Name):
                written = self._definitions[written.text].body
            if isinstance(written, Words):
                kinds = {_BRACKETS.get(text, 0) for text in written.texts}
                steps[lexeme] = kinds.pop() if len(kinds) == 1 else 0
        advice = r"; write one that is no bracket as a regex, such as /\)/"
        unpaired = partial(self._unpaired, names, "brackets", advice)
        return Brackets(steps, balances(bodies, steps, unpaired))

    def require_supported(self, bodies: Bodies, names: list[Name], conflicts: Conflicts) -> None:
        pair = f"{self.indent.name.text} and {self.dedent.name.text}"
        unpaired = partial(self._unpaired, names, pair, "; write each pair in one sequence")
        balances(bodies, {self.indent: 1, self.dedent: -1}, unpaired)
        for lazy in conflicts.lazy_rules:
            message = f"with {pair}, a lazy rule cannot begin where another terminal could take "
            raise self._error(message + "its text; put a literal before it", lazy.offset)
        used = [(rule, leaf) for rule, body in enumerate(bodies) for leaf in leaves(body)]
        with_lines = reachable(
            (rule for rule, leaf in used if leaf is self.newline), callers(bodies)
        )
        for _, leaf in used:
            if isinstance(leaf, Call) and leaf.is_limited and leaf.rule in with_lines:
                raise self.unlimitable(names[leaf.rule])
            if not isinstance(leaf, Lexeme):
                continue
            for variant in leaf.variants:
                if len({charsets.contains(variant.before, ord(c)) for c in f"\n{self.blanks}"}) > 1:
                    message = f"with {pair}, a lookbehind cannot tell a line feed from a blank; "
                    raise self._error(message + "drop it", leaf.offset)

    def unlimitable(self, name: Name) -> GrammarError:
        """For a rule that would read a margin, which is an action."""
        return self._error(
            f"with indentation, max_tokens cannot be enforced on {name.text!r}, which begins or "
            "ends a line; put it on a terminal, or on a rule within the line",
            name.offset,
        )

    def _unpaired(self, names: list[Name], what: str, advice: str, rule: int) -> GrammarError:
        name = names[rule]
        message = f"with indentation, {what} must pair up, and in {name.text!r} they may not"
        return self._error(message + advice, name.offset)

    def _error(self, message: str, offset: int) -> GrammarError:
        return GrammarError(message, source=self.source, offset=offset)
