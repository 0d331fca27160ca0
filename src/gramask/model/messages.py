"""Reads chat messages in OpenAI's or Anthropic's form, and pairs each tool call with its result."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from gramask.errors import UsageError
from gramask.tools.custom_input import INPUT
from gramask.tools.definitions import as_data
from gramask.tools.reply import as_json_text

Message: TypeAlias = dict[str, Any]

_RESULT_ROLES = ("tool", "function", "ipython")
_CALL_KEYS = ("tool_calls", "function_call")


@dataclass
class Call:
    name: str
    id: str | None
    arguments: dict[str, Any] | None  # None for a result whose call is not just before it
    result: Any = None  # text, until a template needs the value that it spells


@dataclass
class Exchange:
    """An assistant's calls and their results. `message` holds the rest of what it wrote."""

    message: Message
    calls: list[Call] = field(default_factory=list)


History: TypeAlias = list[Message | Exchange]


def read_history(messages: Sequence[Any]) -> History:
    history: History = []
    unanswered: list[Call] = []
    names: dict[str | None, str] = {}  # by id
    turns = (
        (at, each) for at, given in enumerate(messages) for each in _in_openai_form(as_data(given))
    )
    for place, message in turns:
        listed, legacy = (message.pop(key, None) for key in _CALL_KEYS)
        if message["role"] in _RESULT_ROLES:
            call = _answered(message, unanswered)
            if call is None:
                identifier = message.get("tool_call_id")
                call = Call(
                    str(message.get("name") or names.get(identifier, "tool")), identifier, None
                )
                history.append(Exchange({}, [call]))
            call.result = _result_text(message.get("content", ""))
        elif listed := listed or (legacy and [legacy]):
            if not isinstance(listed, list | tuple):
                raise UsageError(f"message {place}: tool_calls must be a list")
            calls = [_read_call(as_data(each), place) for each in listed]
            history.append(Exchange({**message, "content": text_of(message)}, calls))
            is_run = len(history) > 1 and isinstance(history[-2], Exchange)
            unanswered = [*calls, *(unanswered if is_run else [])]
            names |= {call.id: call.name for call in calls if call.id}
        else:
            history.append({"content": message.get("refusal", ""), **message})
            unanswered = []
    return history


def _in_openai_form(given: Mapping[str, Any]) -> list[Message]:
    """Anthropic's messages hold calls and results as parts, which a template would drop."""
    message = {key: value for key, value in given.items() if value is not None}
    if not isinstance(message.get("content"), list) or message["role"] in _RESULT_ROLES:
        return [message]
    calls, results, others = [], [], []
    for part in map(as_data, message["content"]):
        match part:
            case {"type": "tool_use"}:
                calls.append(part)
            case {"type": "tool_result"}:
                identifier, content = part.get("tool_use_id"), part.get("content") or ""
                results.append({"role": "tool", "tool_call_id": identifier, "content": content})
            case {"type": "thinking", "thinking": str(thought), "signature": _}:
                message["reasoning_content"] = thought
            case _:
                others.append(part)
    message["content"] = others or ""
    if calls:
        message["tool_calls"] = calls
    return results if results and not others and not calls else [*results, message]


def is_text_in_parts(content: Any) -> bool:
    parts = content if isinstance(content, list) else []
    return bool(parts) and all(isinstance(p, Mapping) and p.get("type") == "text" for p in parts)


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, Mapping))
    return str(content or "")


def _read_call(call: Any, place: int) -> Call:
    is_object = isinstance(call, Mapping)
    fields = as_data(call.get("function") or call.get("custom") or call) if is_object else None
    if not isinstance(fields, Mapping) or not isinstance(fields.get("name"), str):
        raise UsageError(f"message {place}: a tool call needs a function with a name")
    identifier = None if call.get("id") is None else str(call["id"])
    if INPUT in fields and not isinstance(fields[INPUT], Mapping):
        return Call(fields["name"], identifier, {INPUT: str(fields[INPUT])})
    return Call(fields["name"], identifier, _arguments(fields.get("arguments", fields.get(INPUT))))


def _arguments(given: Any) -> dict[str, Any]:
    """What is no JSON object, as a model without masks may write, is kept as free text."""
    text = given if isinstance(given, str) else as_json_text({} if given is None else given)
    try:
        arguments = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError):
        arguments = None
    return arguments if isinstance(arguments, dict) else {INPUT: text}


def _answered(result: Message, unanswered: list[Call]) -> Call | None:
    """Takes out the call with the result's id or, where either has none, the first that fits."""
    identifier, name = result.get("tool_call_id"), result.get("name")
    fitting = [call for call in unanswered if identifier and call.id == str(identifier)] or [
        call for call in unanswered if not (identifier and call.id) and name in (None, call.name)
    ]
    if not fitting:
        return None
    unanswered[:] = [call for call in unanswered if call is not fitting[0]]
    return fitting[0]


def _result_text(content: Any) -> str:
    parts = list(map(as_data, content)) if isinstance(content, list) else []
    if is_text_in_parts(parts):
        return text_of({"content": parts})
    return content if isinstance(content, str) else as_json_text(content)
