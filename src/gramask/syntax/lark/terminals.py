"""Terminals as regular languages.

A terminal is one regex tree, as in Lark, so a lookaround or a lazy quantifier in one of its parts
acts on the whole. With a lazy quantifier, it matches the texts that `re.match` takes whole.
"""

from __future__ import annotations

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name
from gramask.syntax.lark import definitions as lark
from gramask.syntax.lark.anchors import with_own_edges
from gramask.syntax.lark.lookarounds import Lookarounds, Variant
from gramask.syntax.lark.parametric import Applied, Guarded
from gramask.syntax.lark.symbols import Lexeme, split_suffix
from gramask.syntax.regex import charsets, parser, priority, tree
from gramask.syntax.regex.lowering import lower
from gramask.syntax.regex.tree import Tree
from gramask.syntax.source import placed
from gramask.syntax.special_tokens import SpecialTokens

_MAX_PARTS = 200_000
_SEVERAL = expression.Sequence | expression.Repeat | expression.Choice


class Terminals:
    def __init__(self, definitions: lark.Definitions, special: SpecialTokens) -> None:
        self._special = special
        self._marked: dict[Node, Node] = {}  # by the regular node of a terminal
        self._source = definitions.source
        self._definitions = definitions.by_name
        # By name and `_in_order`, with its size; None while under way.
        self._named: dict[tuple[str, bool], tuple[Tree, int] | None] = {}
        self._rules: dict[str, Node | None] = {}  # those under max_chars; None while under way
        self._has_gaps = bool(definitions.ignored)
        self._parts = 0
        self._in_order = False  # whether alternatives are put in the order that Lark tries them
        self._lookarounds = Lookarounds()

    def lexeme(
        self, item: Expression, bound: dict[str, Expression], offset: int, is_lazy: bool = False
    ) -> Lexeme:
        """A whole terminal, written at `offset`. `bound` holds the arguments of a template."""
        terminal = self._tree(item, bound)
        if terminal.traits & tree.LAZY and not is_lazy:
            outer, self._in_order = self._in_order, True
            terminal = self._tree(item, bound)
            self._in_order = outer
        with placed(self._source, offset):
            variants: tuple[Variant, ...] = ()
            if terminal.traits & tree.LOOKS:
                variants = self._lookarounds.variants(terminal, _shortest if is_lazy else _meaning)
            trigger = lower(terminal) if is_lazy else None
            if variants:
                node = _core.choice([variant.node for variant in variants])
            else:
                node = expression.shortest(trigger) if trigger else lower(_meaning(terminal))
            if self._special and not is_lazy and not variants:
                self._marked[node] = self._special.regex(_meaning(terminal))
            before, marker = _core.NOTHING, ""
            if self._special and trigger and not variants:
                head, suffix = split_suffix(trigger)
                if self._special.occur_in(suffix):  # the usual case, which needs no DFA
                    before, marker = _before_first(head, suffix), suffix
        is_large = is_lazy or _is_large(terminal)
        return Lexeme(node, offset, is_large, variants, trigger, before=before, marker=marker)

    def with_markers(self, node: Node, ending: str = "") -> Node:
        """Texts of a terminal, such that special tokens may spell its literals and `ending`."""
        if node in self._marked and not ending:
            return self._marked[node]
        return self._special.marked(node, ending)

    def alone(
        self, item: Expression, bound: dict[str, Expression], offset: int, is_lazy: bool = False
    ) -> Node:
        """The texts of a terminal that stands where it cannot see its neighbours."""
        lexeme = self.lexeme(item, bound, offset, is_lazy)
        if lexeme.variants:
            raise self._error(
                "an anchor or lookaround here looks outside its terminal, which it cannot do under "
                "%ignore, & or ~, or in a lazy part of another terminal; drop it",
                offset,
            )
        return lexeme.node

    def _tree(self, item: Expression, bound: dict[str, Expression]) -> Tree:
        compile_budget.spend(3)
        self._parts += 1
        match item:
            case Name():
                return self._tree(bound[item.text], {}) if item.text in bound else self._name(item)
            case expression.Words(texts):
                compile_budget.spend(len(texts) // 2)
                if self._in_order:
                    texts = tuple(sorted(texts, key=len, reverse=True))
                return tree.choice([tree.Text(text) for text in texts])
            case lark.Pattern(text, flags, True):
                return parser.literal(text, flags)
            case lark.Pattern(text, flags, False, offset, is_stop):
                flags = parser.changed_flags(parser.PYTHON, flags + "u") + parser.CLASS_OPERATIONS
                regex = parser.parse(text, flags, self._source, offset + 1)
                with placed(self._source, offset):
                    return with_own_edges(regex, is_stop)
            case lark.Range(first, last):
                return tree.Chars(((ord(first), ord(last)),))
            case expression.Sequence(items):
                return tree.sequence([self._tree(part, bound) for part in items])
            case expression.Choice(items):
                options = {self._tree(part, bound): part for part in items}
                if not self._in_order:
                    return tree.choice(list(options))
                return tree.choice(self._widest_first(options))
            case expression.Repeat(part, at_least, at_most):
                return tree.repeat(self._tree(part, bound), at_least, at_most)
            case lark.Both(items, offset):
                nodes = [self.alone(part, bound, offset) for part in items]
                return tree.Lowered(_core.intersection(nodes))
            case lark.Not(part, offset):
                return tree.Lowered(_core.complement(self.alone(part, bound, offset)))
            case lark.Regular(node):
                return tree.Lowered(node)
            case lark.Bounded(part, min_chars, max_chars, offset):
                length = _core.repeat(_core.ANY_CHAR, min_chars, max_chars)
                return tree.Lowered(
                    _core.intersection([self._inlined(part, bound, offset), length])
                )
            case lark.Instance(name) | Applied(name):
                message = "a terminal cannot use a template or a parametric rule; make it a rule"
                raise self._error(message, name.offset)
            case lark.Declared(name):
                message = f"{name.text!r} is only declared, so it has no text to be a part of a "
                raise self._error(message + "terminal or to be ignored; define it", name.offset)
            case Guarded(part):
                raise self._error("%if cannot stand under & or ~", getattr(part, "offset", 0))
        assert isinstance(item, lark.Opaque | lark.Nested)
        raise self._error(
            "a special token, %json or %lark cannot stand in a terminal, or in a rule with lazy, "
            "stop, suffix or max_chars; move it to another rule",
            item.offset,
        )

    def _inlined(self, body: Expression, bound: dict[str, Expression], offset: int) -> Node:
        """The texts of a body under `max_chars`, with the rules that it names written out."""

        def leaf(item: Expression) -> Node:
            item = bound.get(item.text, item) if isinstance(item, Name) else item
            if not isinstance(item, Name) or lark.is_terminal(item.text):
                return self.alone(item, bound, offset)
            rule = self._definitions[item.text]
            if item.text not in self._rules and rule.max_tokens is None and not rule.parameters:
                self._rules[item.text] = None
                if rule.is_lexeme:
                    self._rules[item.text] = self.alone(rule.body, {}, offset, rule.is_lazy)
                else:
                    self._rules[item.text] = self._inlined(rule.body, {}, offset)
            if (node := self._rules.get(item.text)) is None:
                message = f"max_chars cannot apply to {item.text!r}, which is recursive or has "
                raise self._error(message + "max_tokens or parameters; use * or +", item.offset)
            return node

        options = body.items if isinstance(body, expression.Choice) else [body]
        if self._has_gaps and any(isinstance(o, _SEVERAL) for o in options):
            message = "max_chars cannot count ignored text; make this rule's body one terminal"
            raise self._error(message, offset)
        return expression.lower(body, leaf)

    def _widest_first(self, options: dict[Tree, Expression]) -> list[Tree]:
        """Lark tries the alternatives of a terminal in this order, and not as they are written."""
        ranked = []
        for option, written in options.items():
            is_list = isinstance(written, expression.Words) and isinstance(option, tree.Choice)
            for each in option.items if is_list and isinstance(option, tree.Choice) else [option]:
                low, high = priority.width(each)
                ranked.append(((high, low, low if is_list else self._length(written)), each))
        return [each for _, each in sorted(ranked, key=lambda pair: pair[0], reverse=True)]

    def _length(self, item: Expression) -> int:
        """That of the pattern into which Lark joins the parts of a terminal."""
        compile_budget.spend(2)
        match item:
            case Name(text) if text in self._definitions:
                return self._length(self._definitions[text].body)
            case lark.Pattern(text):
                return len(text)
            case expression.Words(texts):
                return sum(map(len, texts)) + (len("(?:)") + len(texts) - 1) * (len(texts) > 1)
            case expression.Sequence(items):
                return sum(map(self._length, items))
            case expression.Choice(items):
                return len("(?:)") + sum(map(self._length, items)) + len(items) - 1
            case expression.Repeat(part):
                return len("(?:)*") + self._length(part)
        return len("[a-z]")

    def _name(self, name: Name) -> Tree:
        if not lark.is_terminal(name.text):
            message = f"{name.text!r} is a rule, but only terminals (in capitals) can stand here"
            raise self._error(message, name.offset)
        key = name.text, self._in_order
        if key not in self._named:
            self._named[key] = None
            definition, before = self._definitions[name.text], self._parts
            body: Tree
            if definition.is_lazy:
                body = tree.Lowered(self.alone(definition.body, {}, definition.name.offset, True))
            else:
                body = self._tree(definition.body, {})
            self._named[key] = body, self._parts - before
            self._parts = before
        entry = self._named[key]
        if entry is None:
            raise self._error(f"terminal {name.text!r} is recursive; make it a rule", name.offset)
        if entry[1] > _MAX_PARTS:  # terminals that each use the last one twice grow exponentially
            message = f"terminal {name.text!r} has over {_MAX_PARTS} parts; make it a rule"
            raise GrammarLimitError(message, source=self._source, offset=name.offset)
        self._parts += entry[1]
        return entry[0]

    def _error(self, message: str, offset: int) -> GrammarError:
        return GrammarError(message, source=self._source, offset=offset)


def _meaning(terminal: Tree) -> Tree:
    return priority.first_match(terminal) if terminal.traits & tree.LAZY else terminal


def _before_first(head: Node, suffix: str) -> Node:
    """The texts that `suffix` makes into a shortest match of `head` and then `suffix`."""
    compile_budget.spend(len(suffix) * (1 + len(suffix) // 200))
    overlaps = [suffix[:cut] for cut in range(1, len(suffix)) if suffix.startswith(suffix[cut:])]
    sooner = _core.choice([_core.sequence([suffix, _core.ANY_TEXT]), _core.words(overlaps)])
    return _core.intersection([head, _core.complement(_core.sequence([head, sooner]))])


def _shortest(terminal: Tree) -> Tree:
    sooner = tree.sequence([terminal, tree.Chars(charsets.ANY)])
    return tree.sequence([tree.ahead(sooner, True), terminal])


def _is_large(terminal: Tree) -> bool:
    """Whether it may match many tokens, so that its masks are worth caching on their own."""
    if isinstance(terminal, tree.Sequence | tree.Choice):
        return any(map(_is_large, terminal.items))
    if isinstance(terminal, tree.Repeat):
        return terminal.at_most != 1 or _is_large(terminal.item)
    return isinstance(terminal, tree.Lowered)
