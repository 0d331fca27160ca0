"""Tree to closed node. Outer anchors only say where the match lies, so they cost nothing."""

from __future__ import annotations

from itertools import dropwhile

from gramask import _core
from gramask._util import compile_budget
from gramask.syntax.regex import lookbehind, plain, tree
from gramask.syntax.regex.tree import Tree


def lower(item: Tree, open_start: bool = False, open_end: bool = False) -> _core.Node:
    """The texts that `item` matches, after any text if `open_start`, and before if `open_end`."""
    compile_budget.spend(3)
    items = flattened(item)
    if items and items[0] is tree.START:
        open_start = False
        items = list(dropwhile(lambda part: part is tree.START, items))
    while items and items[-1] is tree.END:
        open_end = False
        del items[-1]
    if len(items) == 1 and (options := _anchored_options(items[0])):
        return _core.choice([lower(option, open_start, open_end) for option in options])
    whole = tree.sequence([tree.ANY_TEXT] * open_start + items + [tree.ANY_TEXT] * open_end)
    node = lookbehind.lower(whole) if whole.traits & tree.BEHIND else plain.lower(whole)
    return _core.intersection([node]) if whole.traits & tree.AHEAD else node


def flattened(item: Tree) -> list[Tree]:
    """The items of a sequence, with those of inner ones that are not plain."""
    if type(item) is not tree.Sequence:
        return [item]
    compile_budget.spend(1 + len(item.items) // 4)
    items: list[Tree] = []
    for part in item.items:
        if part.traits and type(part) is tree.Sequence:
            items += flattened(part)
        else:
            items.append(part)
    return items


def _anchored_options(item: Tree) -> list[Tree]:
    """The alternatives of `^a$|^b$` or `(^a$)?`, whose anchors are outer ones too."""
    if item.traits & tree.LOOKS:
        if type(item) is tree.Choice:
            return item.items
        if type(item) is tree.Repeat and (item.at_least, item.at_most) == (0, 1):
            return [item.item, tree.Text("")]
    return []
