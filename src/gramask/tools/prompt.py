"""How a model is told of its tools: by its chat template, or by a system prompt."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from gramask.schema.instructions import Outline, one_line
from gramask.tools.definitions import Tool
from gramask.tools.markup import ARGUMENTS, ID, NAME, Markup
from gramask.tools.styles import find_style, is_delimited

NAME_PLACEHOLDER = "NAME"


@dataclass(frozen=True)
class ToolList:
    """The describer of a grammar of tool calls."""

    form: Markup
    tools: Collection[Tool]
    require_all: bool = False

    def __call__(self) -> str:
        form, template = self.form, self.form.call_templates[0]
        arguments = "{...}" if is_delimited(find_style(form.style)) else "..."
        holes = {NAME: NAME_PLACEHOLDER, ARGUMENTS: arguments, ID: "ID"}
        rest = "".join(holes.get(piece, piece) for piece in (*template.lead, *template.pieces))
        return "\n".join(
            [
                "You can call these tools:",
                *map(self._describe, self.tools),
                "To call a tool, write:",
                f"{form.openings[0]}{template.head}{rest}{form.closing}",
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
