"""Reads `tool_choice`, in the spellings of OpenAI's, Anthropic's and Bedrock's APIs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gramask.errors import GrammarError
from gramask.tools.definitions import as_data, qualified
from gramask.tools.fields import Fields, shown, unknown

_MODES = ("auto", "required", "none")
_MODE_OBJECTS = {"auto": "auto", "any": "required", "none": "none"}


@dataclass(frozen=True)
class Selection:
    names: Collection[str]  # of the tools that may be called
    required: bool = False
    single: bool = False


def select(choice: Any, names: Collection[str], built_in: Collection[str] = ()) -> Selection:
    """What a `tool_choice` leaves of the tools with these names."""
    try:
        choice = as_data(choice)
        selection = _read(choice, names, built_in)
        if isinstance(choice, Mapping) and Fields(choice, "").flag("disable_parallel_tool_use"):
            selection = replace(selection, single=True)
    except GrammarError as error:
        raise GrammarError(f"tool_choice: {error.reason}") from None
    if selection.required and not selection.names:
        raise GrammarError("tool_choice requires a call, but no tool is on offer")
    return selection


def _read(choice: Any, names: Collection[str], built_in: Collection[str]) -> Selection:
    def subset(references: Iterable[Any]) -> Collection[str]:
        chosen = (name for each in references for name in _names(as_data(each), names, built_in))
        return dict.fromkeys(name for name in chosen if name in names)

    if isinstance(choice, Mapping):
        kind = choice.get("type", next(iter(choice), None))
        if isinstance(kind, str) and kind in _MODE_OBJECTS:
            choice = _MODE_OBJECTS[kind]
    if choice is None or choice in _MODES:
        return Selection(() if choice == "none" else names, required=choice == "required")
    if isinstance(choice, str) and choice not in names and choice not in built_in:
        raise GrammarError(unknown("mode or tool", choice, [*_MODES, *names]))
    if isinstance(choice, list | tuple):
        return Selection(subset(choice))
    if isinstance(choice, Mapping) and choice.get("type") == "allowed_tools":
        allowed = Fields(choice.get("allowed_tools", choice), "")
        mode = allowed.text("mode", "auto")
        if mode not in _MODES[:2]:
            raise GrammarError(unknown("mode", mode, _MODES[:2]))
        return Selection(subset(allowed.items("tools")), required=mode == "required")
    if (name := _name(choice, names, built_in)) not in names:
        raise GrammarError(f"the built-in tool {name!r} has no schema; define it as a function")
    return Selection([name], required=True, single=True)


def _names(reference: Any, names: Collection[str], built_in: Collection[str]) -> list[str]:
    """In a list of allowed tools, a namespace stands for its members."""
    match reference:
        case {"type": "namespace", "name": str(namespace)}:
            if members := [name for name in names if name.startswith(qualified(namespace, ""))]:
                return members
    return [_name(reference, names, built_in)]


def _name(reference: Any, names: Collection[str], built_in: Collection[str]) -> str:
    if isinstance(reference, Mapping):
        nested = next((key for key in ("function", "custom", "tool") if reference.get(key)), None)
        fields = Fields(reference[nested] if nested else reference, "")
        if (kind := fields.text("type", "")) in built_in:
            return kind
        reference = fields.text("name")
        if fields.has("namespace"):
            reference = qualified(fields.text("namespace"), reference)
    if not isinstance(reference, str):
        raise GrammarError(f"expected the name of a tool, not {shown(reference)}")
    if reference not in names and reference not in built_in:
        raise GrammarError(unknown("tool", reference, names))
    return reference
