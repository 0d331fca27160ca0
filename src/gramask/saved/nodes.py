"""A node graph as a flat list of plain values, and back. Neither way recurses.

An entry is `[kind, parts, *arguments]`, where `parts` are the positions of earlier entries. The
last entry is the root. Files hold these entries, so a kind keeps its name and its arguments for
good: if a constructor changes, its line in `_BUILDERS` adapts.
"""

from __future__ import annotations

import copyreg
from collections.abc import Callable
from typing import Any

from gramask import _core
from gramask._util import compile_budget
from gramask.errors import LimitError, UsageError
from gramask.saved.policies import NamedPolicy, policy_named

# The native constructors check their arguments, so no list can give a node that they would not.
_BUILDERS: dict[str, Callable[..., Any]] = {
    "empty": lambda parts: _core.EMPTY,
    "nothing": lambda parts: _core.NOTHING,
    "literal": lambda parts, text: _core.literal(text),
    "words": lambda parts, texts: _core.words(texts),
    "chars": lambda parts, ranges: _core.chars(ranges),
    "sequence": compile_budget.timed(_core.sequence),
    "choice": _core.choice,
    "repeat": lambda parts, least, most: _core.repeat(_only(parts), least, most),
    "intersection": compile_budget.intersection,
    "complement": lambda parts: compile_budget.complement(_only(parts)),
    "lookahead": lambda parts: _core.lookahead(_only(parts)),
    "automaton": lambda parts, edges, finals: _core.automaton(edges, finals),
    "quoted": lambda parts, quoting: _core.quoted(_only(parts), _core.Quoting(**quoting)),
    "call": lambda parts: _core.call(_only(parts)),
    "ref": lambda parts, index: _core.ref(index),
    "group": compile_budget.rules,  # a list of nodes, which only "rule" takes
    "rule": lambda parts, index: _item(_only(parts), index),
    "members": lambda parts, modes, ordered, least, most: _core.members(
        parts[:-1], modes, _item(parts, len(parts) - 1), ordered, least, most
    ),
    "marker": lambda parts, text: _core.marker(text),
    "tokens": lambda parts, ids, spellings, negate: _core.tokens(ids, spellings, negate),
    "metered": lambda parts, max_tokens: _core.metered(_only(parts), max_tokens),
    "recall": lambda parts, name, setting: _core.recall(policy_named(name, setting), _only(parts)),
}


def flatten(root: _core.Node) -> list[list[Any]]:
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
            if kind == "action":
                kind, arguments = "recall", _policy_arguments(arguments[1])
            positions[node] = len(entries)
            entries.append([kind, [positions[part] for part in parts], *arguments])
    return entries


def rebuild(entries: Any) -> _core.Node:
    """Raises ValueError, naming the entry, unless this is a list that `flatten` could give."""
    if not isinstance(entries, list) or not entries:
        raise ValueError("it lists no nodes")
    built: list[Any] = []
    for entry in entries:
        try:
            kind, positions, *arguments = entry
            if kind not in _BUILDERS:
                raise ValueError("its kind is unknown")
            built.append(_BUILDERS[kind]([_item(built, at) for at in positions], *arguments))
        except LimitError:
            raise
        except (TypeError, RuntimeError) as error:  # the binding's words would not help
            raise ValueError(f"node {len(built)}: its arguments do not fit its kind") from error
        except ValueError as error:
            raise ValueError(f"node {len(built)}: {error}") from error
    root = built[-1]
    if not isinstance(root, _core.Node) or root.is_open:
        raise ValueError("its last node is no whole grammar")
    return root


copyreg.pickle(_core.Node, lambda node: (rebuild, (flatten(node),)))


def _policy_arguments(function: object) -> tuple[str, str]:
    if not isinstance(function, NamedPolicy):
        raise UsageError(
            "a scoped grammar calls Python functions, so it cannot be saved or pickled; build it "
            "when the program starts, and warm it with Engine.prefetch"
        )
    return function.name, function.setting


def _only(parts: list[Any]) -> Any:
    if len(parts) != 1:
        raise ValueError("it needs exactly one part")
    return parts[0]


def _item(items: list[Any], index: Any) -> Any:
    if type(index) is not int or not 0 <= index < len(items):
        raise ValueError("it names a part that does not come before it")
    return items[index]
