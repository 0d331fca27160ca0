"""How a model is told of its tools: by its chat template, or by a system prompt."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from gramask.schema.instructions import Outline, one_line
from gramask.tools.definitions import Tool, read_tools
from gramask.tools.formats import ARGUMENTS, DEFAULT_FORMAT, ID, ToolFormat, find_format


def describe_tools(tools: Any, model: str | ToolFormat = DEFAULT_FORMAT) -> str:
    """A short list of the tools, and how to call one. It takes what `gm.tools` takes.

    It holds signatures and not schemas, whose keywords a small model copies as if they were keys.
    """
    return ToolList(find_format(model), read_tools(tools).values())()


@dataclass(frozen=True)
class ToolList:
    """The describer of a grammar of tool calls."""

    form: ToolFormat
    tools: Collection[Tool]
    require_all: bool = False

    def __call__(self) -> str:
        form, template = self.form, self.form.call_templates[0]
        holes = {ARGUMENTS: "{...}" if form.style in ("json", "gemma") else "...", ID: "ID"}
        rest = "".join(holes.get(piece, piece) for piece in template.pieces)
        return "\n".join(
            [
                "You can call these tools:",
                *map(self._describe, self.tools),
                "To call a tool, write:",
                f"{form.openings[0]}{template.head}NAME{rest}{form.closing}",
            ]
        )

    def definitions(self) -> list[dict[str, Any]]:
        """In OpenAI's form, which chat templates take as `tools`."""
        return [
            {
                "type": "function",
                "function": {"name": name, "description": description, "parameters": schema},
            }
            for name, description, schema, *_ in self.tools
        ]

    def _describe(self, tool: Tool) -> str:
        outline = Outline(tool.schema, self.require_all)
        properties = outline.properties(tool.schema)
        parameters = ", ".join(
            f"{name}{'' if is_needed else '?'}: {outline.kind(part)}"
            for name, part, is_needed in properties
        )
        lines = [f"- {tool.name}({parameters}): {one_line(tool.description)}".rstrip(": ")]
        for name, part, _ in properties:
            note, fields = outline.note(part), outline.fields(part, "    ")
            if note or fields:
                lines += [f"  {name}: {note}".rstrip(), *fields]
        return "\n".join(lines)
