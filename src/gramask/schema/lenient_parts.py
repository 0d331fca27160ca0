"""Subschemas that are marked to be enforced as far as possible, and never refused.

A server's constraint can join the schemas of strict tools with those of other tools, and the mark
keeps them apart.
"""

from __future__ import annotations

from typing import Any

from gramask._util import json_pointer
from gramask.schema.options import LENIENT_KEYWORD
from gramask.schema.resolve.rewriting import rewritten


def lenient_part_at(schema: Any, pointer: str | None) -> dict[str, Any] | None:
    """The innermost marked subschema that holds this place."""
    found = schema if _is_marked(schema) else None
    for step in json_pointer.steps(pointer or ""):
        if isinstance(schema, list | tuple) and step.isdecimal() and int(step) < len(schema):
            schema = schema[int(step)]
        elif isinstance(schema, dict) and step in schema:
            schema = schema[step]
        else:
            break
        found = schema if _is_marked(schema) else found
    return found


def without_lenient_parts(schema: Any, only: dict[str, Any] | None = None) -> Any:
    """Each marked subschema, or `only` that one, then allows any value, or any object."""

    def change(raw: dict[str, Any]) -> dict[str, Any]:
        if not _is_marked(raw) or (only is not None and raw is not only):
            return raw
        return {"type": "object"} if raw.get("type") == "object" else {}

    return rewritten(schema, change)


def has_lenient_parts(data: Any) -> bool:
    pending = [data]
    for item in pending:
        if _is_marked(item):
            return True
        if isinstance(item, dict | list | tuple):
            pending += item.values() if isinstance(item, dict) else item
    return False


def _is_marked(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get(LENIENT_KEYWORD) is True
