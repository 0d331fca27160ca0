"""Definitions to a grammar: every terminal of a rule takes the gap in front of it along."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial

from gramask import _core, limits
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, GrammarLimitError
from gramask.grammar import Grammar
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name
from gramask.syntax.lark import definitions as lark
from gramask.syntax.lark import margins
from gramask.syntax.lark.conflicts import Conflicts
from gramask.syntax.lark.contexts import Contexts
from gramask.syntax.lark.graphs import reachable
from gramask.syntax.lark.ignored import Gaps, MatchClass, match_classes
from gramask.syntax.lark.indenter import Indenter
from gramask.syntax.lark.layout import Layout, brackets_apart, unsupported
from gramask.syntax.lark.library import MODULES
from gramask.syntax.lark.line_counts import most_lines_due
from gramask.syntax.lark.network import Network
from gramask.syntax.lark.parametric import specialised
from gramask.syntax.lark.product import Product
from gramask.syntax.lark.stops import Stops
from gramask.syntax.lark.symbols import Bodies, Call, Lexeme, TokenLimit, split_suffix
from gramask.syntax.lark.terminals import Terminals
from gramask.syntax.linker import Linker, undefined
from gramask.syntax.regex.dfa import suffixes
from gramask.syntax.source import placed
from gramask.syntax.special_tokens import SpecialTokens

_MAX_TEMPLATE_PARTS = 200  # in the arguments of one instance
_MAX_INSTANCES = 20_000
_PARTS_PER_VALUE = 100  # of a parametric rule, so that this limit, which names it, comes first
_KEEPS_ITS_ENDING = (
    "must still write its ending once max_tokens are spent, which llguidance would leave out"
)
_INDENTATION_BARS = "a lookaround, or indentation with line ends ignored inside brackets,"


def lower(definitions: lark.Definitions, start: str, special: SpecialTokens) -> Grammar:
    return _LarkLowering(definitions, special).grammar(start)


def _require_defined(definitions: lark.Definitions) -> None:
    source, known = definitions.source, definitions.by_name
    for name in definitions.uses:
        if name.text in MODULES["common"] and name.text not in known:
            raise undefined(source, name, (), f"add `%import common.{name.text}`")
        if name.text not in known:
            raise undefined(source, name, known, "define it, or put plain text in double quotes")


class _LarkLowering:
    def __init__(self, definitions: lark.Definitions, special: SpecialTokens) -> None:
        _require_defined(definitions)
        self.source = definitions.source
        self.special = special
        self.warnings = list(definitions.warnings)
        self.definitions = definitions.by_name
        self.linker = Linker(self.source)
        self.terminals = Terminals(definitions, special)
        self.lexemes: dict[object, Lexeme] = {}
        self.alike: dict[object, Lexeme] = {}
        self.nodes: dict[Lexeme, Node] = {}
        self.rules: dict[tuple[str, tuple[Expression, ...]], int] = {}
        self.stops = Stops(self.definitions)
        self.nested: dict[lark.Nested, lark.Opaque] = {}
        self.instances = self.values = 0
        ignored: list[MatchClass] = []
        for body, offset in definitions.ignored:
            terminal = self.terminals.alone(body, {}, offset)
            with placed(self.source, offset, "the longest match of this cannot be enforced: "):
                ignored += match_classes(terminal)
        options = definitions.options or lark.GrammarOptions(allow_initial_skip=True)
        gaps = partial(Gaps, with_markers=self.terminals.with_markers, once=options.ignore_once)
        self.layout = Layout.of(definitions, self.terminals)
        self.gaps = self.outer_gaps = gaps(ignored)  # inside and outside brackets
        if self.layout:
            self.outer_gaps, self.gaps = map(gaps, self.layout.ignored(ignored))
        self.bars_first_gap = bool(ignored) and not options.allow_initial_skip

    def grammar(self, start: str, offset: int = 0) -> Grammar:
        if start not in self.definitions or lark.is_terminal(start):
            message = f"there is no rule {start!r} to start from; add one, or name another"
            raise self.error(message, offset)
        name = root = self.definitions[start].name
        if self.definitions[start].max_tokens is not None:  # `Product` limits only called rules
            root = Name("", name.offset)
            self.definitions[root.text] = lark.Definition(root, name)
        self.refer(root, ())
        node, warnings = self.linker.link()
        if self.layout:
            node = self.indented(name, self.layout)
        else:
            node = self.in_context(name) or _core.sequence([node, self.gaps.before_any_of("")])
        return Grammar(node, (*warnings, *self.warnings, *self.gaps.warnings))

    @cached_property
    def bodies(self) -> Bodies:
        """Of the rules that the start reaches, once they are linked."""
        return [self.resolved(*self.written(*key)) for key in self.rules]

    def beginnings(self) -> Node:
        """The terminals that can come first."""
        net = Network(self.bodies, exact_counts=False)
        states = sorted(reachable([net.start], net.predicted))
        first = []
        for leaf in (net.edges[state][0] for state in states if state in net.edges):
            if isinstance(leaf, Lexeme):
                first.append(leaf.node)
            elif isinstance(leaf, lark.Opaque):
                first.append(leaf.beginnings or _core.words(list(leaf.first_characters)))
        return _core.choice(first)

    def opaque(self, nested: lark.Nested) -> lark.Opaque:
        if nested not in self.nested:
            compile_budget.spend(200)
            inner = _LarkLowering(nested.definitions, self.special)
            grammar = inner.grammar("start", nested.offset)
            self.warnings += grammar.warnings
            beginnings = inner.beginnings()
            first = self.gaps.extenders_among(beginnings)
            node = _core.call(grammar.node)
            self.nested[nested] = lark.Opaque(node, first, nested.offset, beginnings)
        return self.nested[nested]

    def error(self, message: str, offset: int) -> GrammarError:
        return GrammarError(message, source=self.source, offset=offset)

    def refer(self, name: Name, arguments: tuple[Expression, ...]) -> Node:
        rule = self.definitions[name.text]
        has_number = bool(arguments) and isinstance(arguments[0], lark.Number)
        if has_number != rule.is_parametric:
            advice = "takes no parameter" if has_number else f"needs a value, as in {name.text}::0"
            raise self.error(f"{name.text!r} {advice}", name.offset)
        if not has_number and len(arguments) != len(rule.parameters):
            message = f"{name.text!r} takes {len(rule.parameters)} arguments, not {len(arguments)}"
            raise self.error(message, name.offset)
        key = name.text, arguments
        if has_number and key not in self.rules:
            self.values += 1
            if self.values > limits.current().grammar_size // _PARTS_PER_VALUE:
                raise GrammarLimitError(
                    f"the parameter of {name.text!r} takes too many values; use fewer bits, or "
                    "raise the limit `grammar_size`",
                    source=self.source,
                    offset=name.offset,
                    limit="grammar_size",
                )
        elif arguments and not has_number:
            self.instances += 1
            if self.instances > _MAX_INSTANCES or _size(arguments) > _MAX_TEMPLATE_PARTS:
                message = f"template {name.text!r} keeps growing; let it recur with fixed arguments"
                raise GrammarLimitError(message, source=self.source, offset=name.offset)
        self.rules.setdefault(key, len(self.rules))
        return self.linker.refer(key, rule.name, partial(self.body, *key))

    def in_context(self, start: Name) -> Node | None:
        """The grammar once more, if what a terminal matches depends on the terminals around it."""
        is_needed = self.bars_first_gap or any(lexeme.variants for lexeme in self.nodes)
        if not is_needed and not any(lexeme.trigger for lexeme in self.nodes):
            return None
        conflicts = Conflicts(self.bodies, self.gaps.text)
        if not is_needed and not conflicts.lazy_rules:
            return None
        contexts = Contexts(self.source, self.bodies, self.gaps, conflicts, self.bars_first_gap)
        return self.product(start, contexts, "an anchor, a lookaround or a lazy rule")

    def indented(self, start: Name, layout: Layout) -> Node:
        """The grammar once more, with its blocks and brackets."""
        conflicts = Conflicts(self.bodies, self.gaps.text)
        names = [self.definitions[name].name for name, _ in self.rules]
        brackets = layout.brackets(self.lexemes, self.bodies, names)
        layout.require_supported(self.bodies, names, conflicts)
        outside, inside = (
            Contexts(self.source, self.bodies, each, conflicts, self.bars_first_gap)
            for each in (self.outer_gaps, self.gaps)
        )
        indenter = Indenter(layout, names, brackets, outside, inside, conflicts)
        node = self.product(start, indenter, _INDENTATION_BARS)
        self.warnings += indenter.warnings()
        return margins.seeded(node, most_lines_due(self.bodies, layout.newline))

    def product(self, start: Name, contexts: Contexts | Indenter, causes: str) -> Node:
        limited = {
            index: (rule.name, self.outer_limit(rule))
            for (name, _), index in self.rules.items()
            if (rule := self.definitions[name]).max_tokens is not None
        }
        node = Product(self.source, start, self.bodies, contexts, limited).root()
        if node.is_nothing:
            message = f"rule {start.text!r} matches no text: {causes} bars each reading; loosen it"
            raise self.error(message, start.offset)
        return node

    def written(
        self, name: str, arguments: tuple[Expression, ...]
    ) -> tuple[Expression, dict[str, Expression]]:
        """A rule's body, and what its parameters stand for."""
        rule = self.definitions[name]
        bound = dict(zip(rule.parameters, arguments, strict=not rule.is_parametric))
        if rule.is_parametric:
            assert isinstance(arguments[0], lark.Number)
            body = specialised(rule.body, arguments[0].value)
        elif rule.is_lexeme or self.is_limited_terminal(rule):
            if (name, arguments) not in self.lexemes:
                self.lexemes[name, arguments] = self.lexeme(rule, bound)
            return self.lexemes[name, arguments], bound
        else:
            body = rule.body
        return self.stops.written_once(body) if self.stops.texts else body, bound

    def is_limited_terminal(self, rule: lark.Definition) -> bool:
        """Whether its limit on tokens can go on a terminal, where it is cheapest to enforce."""
        if rule.max_tokens is None or rule.is_parametric:
            return False
        if isinstance(rule.body, Name) and not rule.parameters:
            return lark.is_terminal(rule.body.text) and not self.definitions[rule.body.text].is_lazy
        return rule.is_lexeme or isinstance(rule.body, lark.Pattern | lark.Regular)

    def outer_limit(self, rule: lark.Definition) -> TokenLimit | None:
        is_inner = rule.is_lexeme or self.is_limited_terminal(rule)
        return None if rule.max_tokens is None or is_inner else TokenLimit(rule.max_tokens)

    def lexeme(self, rule: lark.Definition, bound: dict[str, Expression]) -> Lexeme:
        lexeme = self.terminals.lexeme(rule.body, bound, rule.name.offset, rule.is_lazy)
        limit = None
        if rule.max_tokens is not None:
            # The body could end only with its last text, so a spent limit asks for that text.
            ending = _core.literal(split_suffix(lexeme.trigger)[1] if lexeme.trigger else "")
            if rule.ending is not None:
                ending = self.terminals.lexeme(rule.ending, bound, rule.name.offset).node
            with placed(
                self.source, rule.name.offset, "with max_tokens, the ending is too large: "
            ):
                limit = TokenLimit(
                    rule.max_tokens, ending if ending == _core.EMPTY else suffixes(ending)
                )
            if ending != _core.EMPTY:
                self.warnings.append(f"rule {rule.name.text!r} {_KEEPS_ITS_ENDING}")
        key = lexeme.node, lexeme.trigger, lexeme.variants, limit  # tools may repeat one trigger
        return self.alike.setdefault(key, replace(lexeme, is_large=True, limit=limit))

    def body(self, name: str, arguments: tuple[Expression, ...]) -> Node:
        body, bound = self.written(name, arguments)
        node = expression.lower(body, partial(self.leaf, bound))
        limit = self.outer_limit(self.definitions[name])
        with placed(self.source, self.definitions[name].name.offset):
            return limit.on(node) if limit else node

    def resolved(self, item: Expression, bound: dict[str, Expression]) -> Expression:
        compile_budget.spend(2)
        if isinstance(item, expression.Repeat):
            return replace(item, item=self.resolved(item.item, bound))
        if isinstance(item, expression.Sequence | expression.Choice):
            is_sequence = isinstance(item, expression.Sequence)
            parts = expression.counted(item.items) if is_sequence else item.items
            return replace(item, items=tuple(self.resolved(part, bound) for part in parts))
        if self.layout and (options := brackets_apart(item)):
            return self.resolved(options, bound)
        symbol = self.symbol(bound, item)
        if isinstance(symbol, lark.Instance):
            is_limited = self.outer_limit(self.definitions[symbol.template.text]) is not None
            return Call(self.rules[symbol.template.text, symbol.arguments], is_limited)
        return symbol

    def leaf(self, bound: dict[str, Expression], item: Expression) -> Node:
        symbol = self.symbol(bound, item)
        if isinstance(symbol, lark.Instance):
            return self.refer(symbol.template, symbol.arguments)
        if isinstance(symbol, lark.Declared):
            return _core.EMPTY  # until `indented` lowers the rule again
        if isinstance(symbol, lark.Opaque):
            return _core.sequence([self.gaps.before_any_of(symbol.first_characters), symbol.node])
        if symbol not in self.nodes:
            self.nodes[symbol] = self.gaps.then_lexeme(symbol)
        return self.nodes[symbol]

    def symbol(
        self, bound: dict[str, Expression], item: Expression
    ) -> lark.Instance | lark.Opaque | lark.Declared | Lexeme:
        compile_budget.spend(3)
        item = self.substituted(item, bound) if bound else item
        if isinstance(item, lark.Instance | lark.Opaque | Lexeme):
            return item
        if isinstance(item, Name):
            if isinstance(body := self.definitions[item.text].body, lark.Declared):
                if not self.layout or body not in (self.layout.indent, self.layout.dedent):
                    raise self.error(unsupported(item.text), item.offset)
                return body
            if self.layout and item == self.layout.newline_name:
                return self.layout.newline
            if not lark.is_terminal(item.text):
                return lark.Instance(item, ())
        if isinstance(item, lark.Declared):  # the body of a declared rule
            raise self.error(unsupported(item.name.text), item.name.offset)
        if isinstance(item, lark.Nested):
            return self.opaque(item)
        if isinstance(item, lark.Both):
            raise self.error("& combines terminals; move this to a name in capitals", item.offset)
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
