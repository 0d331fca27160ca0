"""A node graph as a flat list of plain values, and back. Neither way recurses.

An entry is `[kind, parts, *arguments]`, where `parts` are the positions of earlier entries. The
last entry is the root. Files hold these entries, so a kind keeps its name and its arguments for
good: if a constructor changes, its line in `BUILDERS` adapts.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from gramask import _core
from gramask.errors import LimitError, UsageError

# The native constructors check their arguments, so no list can give a node that they would not.
BUILDERS: dict[str, Callable[..., Any]] = {
    "empty": lambda parts: _core.EMPTY,
    "nothing": lambda parts: _core.NOTHING,
    "literal": lambda parts, text: _core.literal(text),
    "words": lambda parts, texts: _core.words(texts),
    "chars": lambda parts, ranges: _core.chars(ranges),
    "sequence": _core.sequence,
    "choice": _core.choice,
    "repeat": lambda parts, at_least, at_most: _core.repeat(only(parts), at_least, at_most),
    "intersection": _core.intersection,
    "complement": lambda parts: _core.complement(only(parts)),
    "lookahead": lambda parts: _core.lookahead(only(parts)),
    "automaton": lambda parts, edges, finals: _core.automaton(edges, finals),
    "quoted": lambda parts, quoting: _core.quoted(only(parts), _core.Quoting(**quoting)),
    "call": lambda parts: _core.call(only(parts)),
    "ref": lambda parts, index: _core.ref(index),
    "group": _core.rules,  # a list of nodes, which only "rule" takes
    "rule": lambda parts, index: _item(only(parts), index),
    "members": lambda parts, modes, ordered, at_least, at_most: _core.members(
        parts[:-1], modes, _item(parts, len(parts) - 1), ordered, at_least, at_most
    ),
    "marker": lambda parts, text: _core.marker(text),
    "with_special_tokens": lambda parts: _core.with_special_tokens(only(parts)),
    "tokens": lambda parts, ids, spellings, negate: _core.tokens(ids, spellings, negate),
    "metered": lambda parts, max_tokens: _core.token_limited(
        _item(parts, 0), max_tokens, *parts[1:]
    ),
    "distinct": lambda parts, syntax: _core.distinct(only(parts), _value_syntax(**syntax)),
    "distinct_scope": lambda parts, at_least, scarce: _core.distinct_scope(
        only(parts), at_least, scarce
    ),
}


def flatten(root: _core.Node) -> list[list[Any]]:
    if root.is_scoped:
        raise UsageError(
            "a scoped grammar calls Python functions, so it cannot be saved or pickled, nor can a "
            "Lark grammar with indentation; build it when the program starts, and warm it with "
            "Engine.prefetch"
        )
    entries: list[list[Any]] = []
    positions: dict[_core.Node, int] = {}
    # A node is met twice: to queue its parts, and then, with its description, to be listed.
    pending: list[tuple[_core.Node, Any]] = [(root, None)]
    while pending:
        node, description = pending.pop()
        if node in positions:
            continue
        if description is None:
            description = _core.describe(node)
            pending.append((node, description))
            pending += [(part, None) for part in reversed(description[1])]
        else:
            kind, parts, arguments = description
            positions[node] = len(entries)
            entries.append([kind, [positions[part] for part in parts], *arguments])
    return entries


def rebuild(
    entries: Any,
    builders: Mapping[str, Callable[..., Any]] = BUILDERS,
    node_of: Callable[[Any], Any] = lambda node: node,
) -> _core.Node:
    """Raises ValueError, naming the entry, unless this is a list that `flatten` could give.

    `node_of` gives the root from what its builder returned.
    """
    if not isinstance(entries, list) or not entries:
        raise ValueError("it lists no nodes")
    built: list[Any] = []
    for entry in entries:
        try:
            kind, positions, *arguments = entry
            if kind not in builders:
                raise ValueError("its kind is unknown")
            built.append(builders[kind]([_item(built, at) for at in positions], *arguments))
        except LimitError:
            raise
        except (TypeError, RuntimeError) as error:  # the binding's words would not help
            raise ValueError(f"node {len(built)}: its arguments do not fit its kind") from error
        except ValueError as error:
            raise ValueError(f"node {len(built)}: {error}") from error
    root = node_of(built[-1])
    if not isinstance(root, _core.Node) or root.is_open:
        raise ValueError("its last node is no whole grammar")
    return root


def _value_syntax(quoting: Any, **others: Any) -> _core.ValueSyntax:
    quoting = None if quoting is None else _core.Quoting(**quoting)
    return _core.ValueSyntax(quoting=quoting, **others)


def only(parts: list[Any]) -> Any:
    if len(parts) != 1:
        raise ValueError("it needs exactly one part")
    return parts[0]


def _item(items: list[Any], index: Any) -> Any:
    if type(index) is not int or not 0 <= index < len(items):
        raise ValueError("it names a part that does not come before it")
    return items[index]
