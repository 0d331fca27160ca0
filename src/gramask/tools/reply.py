"""A model's reply, read back into reasoning, prose and tool calls."""

from __future__ import annotations

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from gramask._util.optional import require
from gramask.errors import UsageError
from gramask.tools.reasoning import Reasoned

Value = TypeVar("Value")

_CUT_SHORT = "the output was cut short, so its arguments may not be what the model meant"


def _new_id() -> str:
    return f"call_{secrets.token_hex(12)}"


@dataclass(frozen=True)
class ToolCall:
    """One call. `arguments` holds JSON values, and `value` the same in the tool's own types.

    `value` is an instance for a tool given as a class, and otherwise a dict of keyword arguments.
    """

    name: str
    arguments: dict[str, Any]
    id: str | None = None
    problem: str | None = None
    """Why the call must not be run, if it must not."""
    value: Any = field(default=None, repr=False, compare=False)
    function: Callable[..., Any] | None = field(default=None, repr=False, compare=False)
    # Few formats have an `id`, and a model may repeat one.
    message_id: str = field(default_factory=_new_id, repr=False, compare=False)
    """What pairs the call with its result in chat messages."""

    @property
    def is_safe(self) -> bool:
        """Whether the call is whole and its arguments fit the tool."""
        return self.problem is None

    def run(self) -> Any:
        """Calls the Python function that the tool was given as."""
        if not self.is_safe:
            raise UsageError(f"the call of {self.name!r} is unsafe to run: {self.problem}")
        if self.function is None:
            raise UsageError(f"the tool {self.name!r} is no Python function; use `arguments`")
        return self.function(**self.value)

    def message(self, result: Any) -> dict[str, Any]:
        """The chat message that answers this call. A result that is no string is sent as JSON."""
        content = result if isinstance(result, str) else as_json_text(result)
        return {
            "role": "tool",
            "tool_call_id": self.message_id,
            "name": self.name,
            "content": content,
        }


@dataclass(frozen=True)
class Reply:
    """What a grammar of `gm.tools` parses to. `content` is the prose around the calls."""

    reasoning: str = ""
    content: str = ""
    calls: tuple[ToolCall, ...] = ()

    def message(self) -> dict[str, Any]:
        """The reply as an assistant's chat message, in OpenAI's form."""
        message: dict[str, Any] = {"role": "assistant", "content": self.content}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        if self.calls:
            message["tool_calls"] = [
                {
                    "id": call.message_id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": as_json_text(call.arguments)},
                }
                for call in self.calls
            ]
        return message


def as_json_text(value: Any) -> str:
    """Models, dataclasses and dates are written as Pydantic does, and the unknown as `str` does."""
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError:
        core = require("pydantic_core", f"a {type(value).__name__} as a tool's result", "pydantic")
        return json.dumps(core.to_jsonable_python(value, fallback=_plain), ensure_ascii=False)


def _plain(value: Any) -> Any:
    """An array's `str` leaves out items."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def mark_cut_short(value: Value) -> Value:
    """A parsed value with each tool call in it marked unsafe to run.

    Text that a token budget closed early looks whole, so only the caller can know to use this.
    """
    if isinstance(value, Reasoned):
        return cast("Value", replace(value, value=mark_cut_short(value.value)))
    if isinstance(value, Reply):
        calls = tuple(replace(call, problem=call.problem or _CUT_SHORT) for call in value.calls)
        return cast("Value", replace(value, calls=calls))
    return value
