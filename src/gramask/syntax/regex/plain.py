"""Lowering of trees that never look behind: one node for each part."""

from __future__ import annotations

from gramask import _core
from gramask._util import compile_budget
from gramask.syntax.regex import tree
from gramask.syntax.regex.tree import Tree


def lower(item: Tree) -> _core.Node:
    """The node of a tree. Its lookaheads are left open."""
    if type(item) is tree.Chars:
        compile_budget.spend(1 + len(item.ranges) // 16)
        return _core.chars(item.ranges)
    if type(item) is tree.Text:
        compile_budget.spend(1 + len(item.text) // 64)
        return _core.literal(item.text)
    compile_budget.spend(2)
    if type(item) is tree.Repeat:
        return _core.repeat(lower(item.item), item.at_least, item.at_most)
    if type(item) is tree.Sequence:
        return _core.sequence(list(map(lower, item.items)))
    if type(item) is tree.Choice:
        texts = [option.text for option in item.items if type(option) is tree.Text]
        if len(texts) == len(item.items):
            compile_budget.spend(len(texts) // 4 + sum(map(len, texts)) // 64)
            return _core.words(texts)
        return _core.choice(list(map(lower, item.items)))
    if type(item) is tree.Lowered:
        return item.node
    if item is tree.END:
        return _core.lookahead(_core.EMPTY)
    assert type(item) is tree.Ahead
    return lookahead(item, _core.sequence([lower(item.item), _core.ANY_TEXT]))


def lookahead(item: tree.Ahead, following: _core.Node) -> _core.Node:
    condition = _core.complement(following) if item.negated else following
    return _core.lookahead(item.view(condition) if item.view else condition)
