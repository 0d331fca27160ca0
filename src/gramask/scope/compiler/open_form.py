"""A language's syntax alone: its rules with no hook and no type, where any name may stand."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from gramask import _core
from gramask.scope import tree
from gramask.scope.compiler.view import names_of
from gramask.scope.spelling import NameSpelling
from gramask.scope.tree import (
    EMPTY,
    Declaration,
    Forward,
    Guard,
    Offer,
    Rules,
    Static,
    Step,
    Wrapped,
)
from gramask.syntax.expression import Expression, Name
from gramask.syntax.indentation import ANY_MARGIN

_PLAIN = "\0plain"  # ends the name of a rule's plain copy


def open_form(rules: Rules, spelling: NameSpelling) -> Rules:
    any_name = Static(spelling.any_name(reserved=False))
    # A `@do` may open scopes and declare names, so without it no name is known to be taken.
    is_hooked = tree.has_actions(tree.walk(*rules.values()))

    def opened(part: Expression) -> Expression:
        if isinstance(part, Guard):
            return EMPTY
        if isinstance(part, Step | Offer):
            return any_name
        if isinstance(part, Declaration | Forward) and is_hooked:
            return Static(spelling.new(names_of(part)))
        if isinstance(part, Declaration):
            return replace(part, but=None)
        if isinstance(part, Wrapped) and part.form != "indent" and is_hooked:
            return part.item
        if isinstance(part, Wrapped) and part.form == "members":
            return tree.wrapped("scope", part.item, part.offset)
        is_typed = isinstance(part, Wrapped) and part.form in tree.TYPED_FORMS
        return tree.children(part)[0] if is_typed or isinstance(part, tree.Hooked) else part

    return {name: tree.rewritten(body, opened) for name, body in rules.items()}


def with_plain_offers(rules: Rules, spelling: NameSpelling) -> Rules:
    """The parts of each `@offer` become a plain over-approximation, with plain copies of rules."""
    parts = (part.item for part in tree.walk(*rules.values()) if isinstance(part, tree.OfferedText))
    called = tree.reached(chain(*map(tree.calls, parts)), lambda name: tree.calls(rules[name]))

    def plain(part: Expression) -> Expression:
        if isinstance(part, Name):
            return Name(part.text.removesuffix(_PLAIN) + _PLAIN, part.offset)
        if isinstance(part, Guard):
            return EMPTY
        if isinstance(part, tree.Margin):
            return Static(ANY_MARGIN)
        if isinstance(part, tree.Nested):
            return Static(_core.ANY_TEXT)
        if isinstance(part, tree.Leaf):
            names = getattr(part, "names", spelling.default)
            return Static(_core.choice([names, spelling.any_use(names)]))
        return part.item if isinstance(part, Wrapped | tree.Hooked) else part

    def offered(part: Expression) -> Expression:
        if not isinstance(part, tree.OfferedText):
            return part
        return tree.with_children(part, [tree.rewritten(part.item, plain)])

    copies = {name + _PLAIN: tree.rewritten(rules[name], plain) for name in called}
    return {name: tree.rewritten(body, offered) for name, body in rules.items()} | copies
