"""A model's reply, read back into reasoning, prose and tool calls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from gramask.errors import UsageError
from gramask.tools.reasoning import Reasoned

Value = TypeVar("Value")

_CUT_SHORT = "the output was cut short, so its arguments may not be what the model meant"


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


@dataclass(frozen=True)
class Reply:
    """What a grammar of `gm.tools` parses to. `content` is the prose around the calls."""

    reasoning: str = ""
    content: str = ""
    calls: tuple[ToolCall, ...] = ()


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
