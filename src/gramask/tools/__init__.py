"""Structural tags, each model's tool-call format, and reading calls back."""

from gramask.tools.calling import tools
from gramask.tools.formats import FORMATS, ToolFormat
from gramask.tools.prompt import describe_tools
from gramask.tools.reasoning import Reasoned, with_reasoning
from gramask.tools.reply import Reply, ToolCall, mark_cut_short
from gramask.tools.structural import structural_tag

__all__ = [
    "FORMATS",
    "Reasoned",
    "Reply",
    "ToolCall",
    "ToolFormat",
    "describe_tools",
    "mark_cut_short",
    "structural_tag",
    "tools",
    "with_reasoning",
]
