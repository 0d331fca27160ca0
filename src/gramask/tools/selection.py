"""Reads `tool_choice`, in the spellings of OpenAI's Chat Completions and Responses APIs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from gramask.errors import GrammarError
from gramask.tools.fields import Fields, shown, unknown

_MODES = ("auto", "required", "none")


@dataclass(frozen=True)
class Selection:
    names: Collection[str]  # of the tools that may be called
    required: bool = False
    single: bool = False


def select(choice: Any, names: Collection[str]) -> Selection:
    """What a `tool_choice` leaves of the tools with these names."""
    try:
        selection = _read(choice, names)
    except GrammarError as error:
        raise GrammarError(f"tool_choice: {error.reason}") from None
    if selection.required and not selection.names:
        raise GrammarError("tool_choice requires a call, but no tool is on offer")
    return selection


def _read(choice: Any, names: Collection[str]) -> Selection:
    if choice is None or choice in _MODES:
        return Selection(() if choice == "none" else names, required=choice == "required")
    if isinstance(choice, str) and choice not in names:
        raise GrammarError(unknown("mode or tool", choice, [*_MODES, *names]))
    if isinstance(choice, list | tuple):
        return Selection(dict.fromkeys(_name(item, names) for item in choice))
    if isinstance(choice, Mapping) and choice.get("type") == "allowed_tools":
        allowed = Fields(choice.get("allowed_tools", choice), "")
        mode = allowed.text("mode", "auto")
        if mode not in _MODES[:2]:
            raise GrammarError(unknown("mode", mode, _MODES[:2]))
        subset = dict.fromkeys(_name(item, names) for item in allowed.items("tools"))
        return Selection(subset, required=mode == "required")
    return Selection([_name(choice, names)], required=True, single=True)


def _name(reference: Any, names: Collection[str]) -> str:
    if isinstance(reference, Mapping):
        reference = Fields(reference.get("function", reference), "").text("name")
    if not isinstance(reference, str):
        raise GrammarError(f"expected the name of a tool, not {shown(reference)}")
    if reference not in names:
        raise GrammarError(unknown("tool", reference, names))
    return reference
