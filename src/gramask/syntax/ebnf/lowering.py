"""Parsed rules to a grammar."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax import expression
from gramask.syntax.ebnf.macros import Closed, Dispatch
from gramask.syntax.ebnf.parser import Rule, Rules
from gramask.syntax.expression import Expression, Name, Words
from gramask.syntax.linker import Linker, undefined
from gramask.syntax.source import placed
from gramask.syntax.special_tokens import NO_SPECIAL_TOKENS, SpecialTokens

_Updates = Mapping[str, Callable[[Any, str], Any]]


def lower(
    rules: Rules,
    root: str,
    arguments: Mapping[str, Node],
    special: SpecialTokens = NO_SPECIAL_TOKENS,
) -> Grammar:
    """The grammar of `root`. `arguments` are closed nodes for the names that no rule defines."""
    _require_defined(rules, arguments)
    if root not in rules.by_name:
        message = f"there is no rule {root!r} to start from; add `{root} ::= ...`, or name another"
        raise GrammarError(message, source=rules.source)
    lowering = _EbnfLowering(rules, arguments, {}, special)
    lowering.refer(Name(root, 0))
    return Grammar(*lowering.linker.link())


def lower_every_rule(
    rules: Rules, arguments: Mapping[str, Node], updates: _Updates
) -> dict[str, Node]:
    """The node of each rule. One named in `updates` hands its text to that function."""
    _require_defined(rules, arguments)
    for name in updates.keys() - rules.by_name.keys():
        raise GrammarError(f"{name!r} is given a function, but no rule has that name")
    for name in arguments.keys() & rules.by_name.keys():
        raise GrammarError(f"{name!r} is given a grammar, but a rule defines it already")
    lowering = _EbnfLowering(rules, arguments, updates, NO_SPECIAL_TOKENS)
    for name in rules.by_name:
        lowering.refer(Name(name, 0))
    return dict(zip(rules.by_name, lowering.linker.resolve(), strict=True))


def apply_options(
    source: str, rule: Rule, node: Node, special: SpecialTokens = NO_SPECIAL_TOKENS
) -> Node:
    """The node of a rule with options, given that of its body."""
    options = rule.options
    with placed(source, rule.name.offset):
        if rule.regular_options and not node.is_regular and _core.describe(node)[0] == "call":
            (node,) = _core.describe(node)[1]  # as XGrammar's free text, which has no tags
        if rule.regular_options and not node.is_regular:
            raise GrammarError(
                f"{' and '.join(rule.regular_options)} can only apply to literals, classes, "
                "Regex and Substring; move tokens, tags and max_tokens out of this rule"
            )
        if "lazy" in options:
            node = expression.shortest(node)
        if "max_chars" in options:
            bound = _core.repeat(_core.ANY_CHAR, 0, options["max_chars"])
            node = _core.intersection([node, bound])
        if rule.regular_options:
            node = special.marked(node)
        return _core.token_limited(node, options["max_tokens"]) if "max_tokens" in options else node


def recursive_under_options(source: str, name: Name) -> GrammarError:
    message = f"{name.text!r} is recursive, so lazy and max_chars cannot apply to it; use * or +"
    return GrammarError(message, source=source, offset=name.offset)


def _require_defined(rules: Rules, arguments: Mapping[str, Node]) -> None:
    for name in rules.undefined():
        if name.text not in arguments:
            advice = "add a rule for it, or put plain text in double quotes"
            raise undefined(rules.source, name, rules.by_name, advice)


class _EbnfLowering:
    def __init__(
        self, rules: Rules, arguments: Mapping[str, Node], updates: _Updates, special: SpecialTokens
    ) -> None:
        self.special = special
        self.source = rules.source
        self.updates = updates
        self.rules = rules.by_name
        self.arguments = arguments
        self.linker = Linker(rules.source)
        self.inlined: dict[str, Node | None] = dict(arguments)  # None while under way

    def refer(self, name: Name) -> Node:
        rule = self.rules.get(name.text)
        if rule is None:
            return self.arguments[name.text]
        return self.linker.refer(name.text, rule.name, partial(self.body, rule, False))

    def inline(self, name: Name) -> Node:
        """The closed node of a rule under lazy or max_chars, which need a regular body."""
        if name.text not in self.inlined:
            self.inlined[name.text] = None
            self.inlined[name.text] = self.body(self.rules[name.text], True)
        node = self.inlined[name.text]
        if node is None:
            raise recursive_under_options(self.source, name)
        return node

    def body(self, rule: Rule, under_options: bool) -> Node:
        is_regular = under_options or bool(rule.regular_options)
        node = expression.lower(rule.body, partial(self.leaf, is_regular))
        if rule.options:
            special = NO_SPECIAL_TOKENS if under_options else self.special
            node = apply_options(self.source, rule, node, special)
        action = self.updates.get(rule.name.text)
        return node if action is None else _core.update(action, node)

    def leaf(self, under_options: bool, item: Expression) -> Node:
        resolve = self.inline if under_options else self.refer
        special = NO_SPECIAL_TOKENS if under_options else self.special
        if isinstance(item, Name):
            return resolve(item)
        if isinstance(item, Words):
            return special.words(item.texts)
        if isinstance(item, Closed):
            return item.with_markers(special) if special and item.with_markers else item.node
        assert isinstance(item, Dispatch)
        with placed(self.source, item.offset):
            return item.build(list(map(resolve, item.rules)))
