"""Structural tags, each model's tool-call format, and reading calls back."""

from gramask.tools.calling import describe_tools, tools
from gramask.tools.chat_template import NoToolCallsError
from gramask.tools.formats import FORMATS, ToolFormat
from gramask.tools.reasoning import Reasoned, with_reasoning
from gramask.tools.reply import Reply, ToolCall, mark_cut_short
from gramask.tools.structural import structural_tag

__all__ = [
    "FORMATS",
    "NoToolCallsError",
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
