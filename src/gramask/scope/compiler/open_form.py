"""A language's syntax alone: its rules with no hook and no type, where any name may stand."""

from __future__ import annotations

from gramask.scope import tree
from gramask.scope.spelling import NameSpelling
from gramask.scope.tree import EMPTY, Guard, Offer, Rules, Static, Step, Wrapped
from gramask.syntax.expression import Expression


def open_form(rules: Rules, spelling: NameSpelling) -> Rules:
    any_name = Static(spelling.new(spelling.default))

    def opened(part: Expression) -> Expression:
        if isinstance(part, Guard):
            return EMPTY
        if isinstance(part, Step | Offer):
            return any_name
        if isinstance(part, Wrapped) and part.form == "members":
            return tree.wrapped("scope", part.item, part.offset)
        is_typed = isinstance(part, Wrapped) and part.form in tree.TYPED_FORMS
        return tree.children(part)[0] if is_typed or isinstance(part, tree.Hooked) else part

    return {name: tree.rewritten(body, opened) for name, body in rules.items()}
