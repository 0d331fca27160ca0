"""The list of nodes in a file, where an output slot holds its policy's name and setting."""

from __future__ import annotations

from typing import Any

from gramask._core import Node
from gramask._util import node_list
from gramask.schema.unique.items import DISTINCT_ITEM
from gramask.schema.unique.keys import UNSEEN_KEY
from gramask.schema.unique.lead_in import ALLOW_NOTHING

# A file can name only these, so it can run no other code.
_POLICIES = {policy.name: policy for policy in (UNSEEN_KEY, DISTINCT_ITEM, ALLOW_NOTHING)}


def dump_nodes(root: Node) -> list[list[Any]]:
    entries = node_list.flatten(root)
    for entry in entries:
        if entry[0] == node_list.OUTPUT_SLOT:
            policy = entry.pop()
            entry += [policy.name, policy.setting]
    return entries


def load_nodes(entries: Any) -> Node:
    return node_list.rebuild(entries, _BUILDERS)


def _output_slot(parts: list[Node], name: str, setting: str) -> Node:
    if name not in _POLICIES:
        raise ValueError(f"its policy {name!r} is unknown")
    return _POLICIES[name].slot(node_list.only(parts), setting)


_BUILDERS = node_list.BUILDERS | {node_list.OUTPUT_SLOT: _output_slot}
