"""A system prompt for models whose chat template has no place for tools."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from gramask.tools.definitions import Tool, read_tools
from gramask.tools.formats import ARGUMENTS, DEFAULT_FORMAT, ID, ToolFormat, find_format


def describe_tools(tools: Any, model: str | ToolFormat = DEFAULT_FORMAT) -> str:
    """A short list of the tools, and how to call one. It takes what `gm.tools` takes.

    It holds signatures and not schemas, whose keywords a small model copies as if they were keys.
    """
    form = find_format(model)
    spelling = form.spellings[0]
    holes = {ARGUMENTS: "{...}" if form.style in ("json", "gemma") else "...", ID: "ID"}
    call = spelling.head + "NAME" + "".join(holes.get(piece, piece) for piece in spelling.pieces)
    return "\n".join(
        [
            "You can call these tools:",
            *map(_describe, read_tools(tools).values()),
            "To call a tool, write:",
            form.openings[0] + call + form.closing,
        ]
    )


def _describe(tool: Tool) -> str:
    properties = _field(tool.schema, "properties", Mapping) or {}
    required = _field(tool.schema, "required", list) or []
    parameters = ", ".join(
        f"{name}{'' if name in required else '?'}: {_type(part)}"
        for name, part in properties.items()
    )
    lines = [f"- {tool.name}({parameters}): {' '.join(tool.description.split())}".rstrip(": ")]
    for name, part in properties.items():
        if description := _field(part, "description", str):
            lines.append(f"  {name}: {' '.join(description.split())}")
    return "\n".join(lines)


def _type(schema: Any) -> str:
    if values := _field(schema, "enum", list):
        return " | ".join(json.dumps(value, ensure_ascii=False, default=str) for value in values)
    if branches := _field(schema, "anyOf", list):
        return " | ".join(map(_type, branches))
    if items := _field(schema, "items", Mapping):
        return f"list of {_type(items)}"
    if reference := _field(schema, "$ref", str):
        return str(reference.rpartition("/")[2])
    return " | ".join(
        map(str, _field(schema, "type", list) or [_field(schema, "type", str) or "any"])
    )


def _field(schema: Any, keyword: str, kind: type) -> Any:
    value = schema.get(keyword) if isinstance(schema, Mapping) else None
    return value if isinstance(value, kind) else None
