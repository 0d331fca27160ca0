"""Definitions to a grammar: every terminal of a rule takes the gap in front of it along."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.grammar import Grammar
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name, Words
from gramask.syntax.lark import definitions as lark
from gramask.syntax.lark.conflicts import Conflicts
from gramask.syntax.lark.contexts import Contexts
from gramask.syntax.lark.ignored import Gaps, MatchClass, match_classes
from gramask.syntax.lark.library import MODULES
from gramask.syntax.lark.product import Product
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme
from gramask.syntax.lark.terminals import Terminals
from gramask.syntax.linker import Linker, undefined
from gramask.syntax.source import placed
from gramask.syntax.special_tokens import SpecialTokens

_MAX_TEMPLATE_PARTS = 200  # in the arguments of one instance
_MAX_INSTANCES = 20_000


def lower(definitions: lark.Definitions, start: str, special: SpecialTokens) -> Grammar:
    source, known = definitions.source, definitions.by_name
    for name in definitions.uses:
        if name.text in MODULES["common"] and name.text not in known:
            raise undefined(source, name, (), f"add `%import common.{name.text}`")
        if name.text not in known:
            raise undefined(source, name, known, "define it, or put plain text in double quotes")
    if start not in known or lark.is_terminal(start):
        message = f"there is no rule {start!r} to start from; add one, or name another"
        raise GrammarError(message, source=source)
    lowering = _LarkLowering(definitions, special)
    lowering.refer(known[start].name, ())
    node, warnings = lowering.linker.link()
    node = lowering.in_context(known[start].name) or _core.sequence(
        [node, lowering.gaps.before_any_of("")]
    )
    return Grammar(node, warnings + tuple(definitions.warnings) + lowering.gaps.warnings)


class _LarkLowering:
    def __init__(self, definitions: lark.Definitions, special: SpecialTokens) -> None:
        self.source = definitions.source
        self.definitions = definitions.by_name
        self.linker = Linker(self.source)
        self.terminals = Terminals(definitions, special)
        self.lexemes: dict[object, Lexeme] = {}
        self.alike: dict[object, Lexeme] = {}
        self.nodes: dict[Lexeme, Node] = {}
        self.rules: dict[tuple[str, tuple[Expression, ...]], int] = {}
        self.stops = {rule.name: rule.stop for rule in self.definitions.values() if rule.stop}
        self.instances = 0
        ignored: list[MatchClass] = []
        for body, offset in definitions.ignored:
            terminal = self.terminals.alone(body, {}, offset)
            with placed(self.source, offset, "the longest match of this cannot be enforced: "):
                ignored += match_classes(terminal)
        self.gaps = Gaps(ignored, self.terminals.with_markers)

    def error(self, message: str, offset: int) -> GrammarError:
        return GrammarError(message, source=self.source, offset=offset)

    def refer(self, name: Name, arguments: tuple[Expression, ...]) -> Node:
        rule = self.definitions[name.text]
        if len(arguments) != len(rule.parameters):
            message = f"{name.text!r} takes {len(rule.parameters)} arguments, not {len(arguments)}"
            raise self.error(message, name.offset)
        if arguments:
            self.instances += 1
            if self.instances > _MAX_INSTANCES or _size(arguments) > _MAX_TEMPLATE_PARTS:
                message = f"template {name.text!r} keeps growing; let it recur with fixed arguments"
                raise GrammarLimitError(message, source=self.source, offset=name.offset)
        key = name.text, arguments
        self.rules.setdefault(key, len(self.rules))
        return self.linker.refer(key, rule.name, partial(self.body, *key))

    def in_context(self, start: Name) -> Node | None:
        """The grammar once more, if what a terminal matches depends on the terminals around it."""
        has_lookarounds = any(lexeme.variants for lexeme in self.nodes)
        if not has_lookarounds and not any(lexeme.trigger for lexeme in self.nodes):
            return None
        bodies: Bodies = [self.resolved(*self.written(*key)) for key in self.rules]
        conflicts = Conflicts(bodies, self.gaps.text)
        if not has_lookarounds and not conflicts.lazy_rules:
            return None
        contexts = Contexts(self.source, bodies, self.gaps, conflicts)
        node = Product(self.source, start, bodies, contexts).root()
        if node.is_nothing:
            raise self.error(
                f"rule {start.text!r} matches no text: an anchor, a lookaround or a lazy rule "
                "bars each reading; loosen it",
                start.offset,
            )
        return node

    def written(
        self, name: str, arguments: tuple[Expression, ...]
    ) -> tuple[Expression, dict[str, Expression]]:
        """A rule's body, and what its parameters stand for."""
        rule = self.definitions[name]
        bound = dict(zip(rule.parameters, arguments, strict=True))
        if not rule.is_lexeme:
            return self.stopping_once(rule.body) if self.stops else rule.body, bound
        if (name, arguments) not in self.lexemes:
            lexeme = self.terminals.lexeme(rule.body, bound, rule.name.offset, rule.is_lazy)
            key = lexeme.node, lexeme.trigger, lexeme.variants  # each tool may repeat one trigger
            self.lexemes[name, arguments] = self.alike.setdefault(
                key, replace(lexeme, is_large=True)
            )
        return self.lexemes[name, arguments], bound

    def body(self, name: str, arguments: tuple[Expression, ...]) -> Node:
        body, bound = self.written(name, arguments)
        return expression.lower(body, partial(self.leaf, bound))

    def resolved(self, item: Expression, bound: dict[str, Expression]) -> Expression:
        compile_budget.spend(2)
        if isinstance(item, expression.Repeat):
            return replace(item, item=self.resolved(item.item, bound))
        if isinstance(item, expression.Sequence | expression.Choice):
            is_sequence = isinstance(item, expression.Sequence)
            parts = expression.counted(item.items) if is_sequence else item.items
            return replace(item, items=tuple(self.resolved(part, bound) for part in parts))
        symbol = self.symbol(bound, item)
        if isinstance(symbol, lark.Instance):
            return Call(self.rules[symbol.template.text, symbol.arguments])
        return symbol

    def stopping_once(self, item: Expression) -> Expression:
        """llguidance hides a stop text, so its grammars repeat it after the rule to keep it."""
        compile_budget.spend(2)
        if isinstance(item, expression.Repeat):
            return replace(item, item=self.stopping_once(item.item))
        if not isinstance(item, expression.Sequence | expression.Choice):
            return item
        items = list(map(self.stopping_once, item.items))
        if isinstance(item, expression.Sequence):
            for index, before in enumerate(item.items[:-1], 1):
                if isinstance(before, Name) and before in self.stops:
                    items[index] = self.without_prefix(items[index], self.stops[before])
        return replace(item, items=tuple(items))

    def without_prefix(self, item: Expression, prefix: str) -> Expression:
        """Takes the prefix off each leading literal, also one in a group or named by a terminal."""
        match item:
            case Words(texts):
                compile_budget.spend(len(texts) // 4)
                return Words(tuple(text.removeprefix(prefix) for text in texts))
            case expression.Sequence((first, *others)):
                return expression.Sequence((self.without_prefix(first, prefix), *others))
            case expression.Choice(options):
                return expression.Choice(tuple(self.without_prefix(o, prefix) for o in options))
            case Name(text) if lark.is_terminal(text) and text in self.definitions:
                terminal = self.definitions[text]
                if isinstance(terminal.body, Words) and not terminal.is_lazy:
                    return self.without_prefix(terminal.body, prefix)
        return item

    def leaf(self, bound: dict[str, Expression], item: Expression) -> Node:
        symbol = self.symbol(bound, item)
        if isinstance(symbol, lark.Instance):
            return self.refer(symbol.template, symbol.arguments)
        if isinstance(symbol, lark.Opaque):
            return _core.sequence([self.gaps.before_any_of(symbol.first_characters), symbol.node])
        if symbol not in self.nodes:
            self.nodes[symbol] = self.gaps.then(symbol.node, symbol.is_large)
        return self.nodes[symbol]

    def symbol(
        self, bound: dict[str, Expression], item: Expression
    ) -> lark.Instance | lark.Opaque | Lexeme:
        compile_budget.spend(3)
        item = self.substituted(item, bound) if bound else item
        if isinstance(item, lark.Instance | lark.Opaque | Lexeme):
            return item
        if isinstance(item, Name) and not lark.is_terminal(item.text):
            return lark.Instance(item, ())
        if isinstance(item, lark.Both | lark.Not):
            raise self.error(
                "& and ~ combine terminals; move this to a name in capitals", item.offset
            )
        if item not in self.lexemes:
            named = self.definitions[item.text] if isinstance(item, Name) else None
            if named and named.is_lazy:
                lexeme = self.terminals.lexeme(named.body, {}, named.name.offset, True)
            else:
                offset = getattr(named.name if named else item, "offset", 0)
                lexeme = self.terminals.lexeme(item, {}, offset)
            self.lexemes[item] = lexeme
        return self.lexemes[item]

    def substituted(self, item: Expression, bound: dict[str, Expression]) -> Expression:
        compile_budget.spend(1)
        if isinstance(item, Name):
            return bound.get(item.text, item)
        if not isinstance(item, lark.Instance):
            return item
        template = bound.get(item.template.text, item.template)
        if not isinstance(template, Name):
            message = f"{item.template.text!r} is used as a template; pass the name of one"
            raise self.error(message, item.template.offset)
        return lark.Instance(template, tuple(self.substituted(a, bound) for a in item.arguments))


def _size(arguments: tuple[Expression, ...]) -> int:
    compile_budget.spend(2 + len(arguments))
    return sum(1 + (_size(a.arguments) if isinstance(a, lark.Instance) else 0) for a in arguments)
