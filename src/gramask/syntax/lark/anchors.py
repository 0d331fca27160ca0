"""A `^` or `$` at the outer edge of a regex is the edge of its own match, as in llguidance."""

from __future__ import annotations

from gramask.syntax.regex import charsets, tree
from gramask.syntax.regex.lowering import lower
from gramask.syntax.regex.tree import Tree

_EMPTY = tree.Text("")
# With a view of its own, a lookahead is never shown the text after its terminal.
_OWN_END = tree.Ahead(tree.Chars(charsets.ANY), True, tree.AHEAD, view=lambda condition: condition)


def with_own_edges(regex: Tree, is_stop: bool) -> Tree:
    """The regex without its outer anchors. In `stop=/\\n|$/`, `$` stays the end of the output."""
    if not regex.traits & tree.LOOKS:
        return regex
    if is_stop and isinstance(regex, tree.Choice) and tree.END in regex.items:
        return tree.choice([o if o is tree.END else with_own_edges(o, False) for o in regex.items])
    opened, always_starts = _replaced(regex, tree.START, _EMPTY)
    bare, always_ends = _replaced(opened, tree.END, _EMPTY)
    if not bare.traits:
        return bare
    if always_ends and (always_starts or not bare.traits & tree.BEHIND):
        return tree.Lowered(lower(regex))  # its lookarounds stop at the anchors too
    # A lazy quantifier must still run on to the `$`.
    return _replaced(opened, tree.END, _OWN_END)[0] if bare.traits & tree.LAZY else bare


def _replaced(item: Tree, anchor: Tree, other: Tree) -> tuple[Tree, bool]:
    """`item` with `other` for each outer `anchor`, and whether every alternative had one."""
    if item is anchor:
        return other, True
    if not item.traits & anchor.traits:
        return item, False
    if isinstance(item, tree.Choice):
        options, found = zip(*(_replaced(each, anchor, other) for each in item.items), strict=True)
        return tree.choice(list(options)), all(found)
    if isinstance(item, tree.Repeat) and item.at_most == 1:
        inner = _replaced(item.item, anchor, other)[0]
        return tree.repeat(inner, item.at_least, 1, item.lazy), False
    if isinstance(item, tree.Sequence):
        parts, always = list(item.items), False
        indices = range(len(parts))
        for index in indices if anchor is tree.START else reversed(indices):
            is_assertion = isinstance(parts[index], tree.Ahead | tree.Behind)
            parts[index], has_one = _replaced(parts[index], anchor, other)
            always |= has_one
            if not is_assertion:
                break
        return tree.sequence(parts), always
    return item, False
