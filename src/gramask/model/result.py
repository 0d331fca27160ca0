"""What a generation returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

FinishReason = Literal["stop", "budget", "length"]


@dataclass(frozen=True)
class Result:
    """An output, what it stands for, and why it ended.

    - "stop": the model ended it.
    - "budget": it is valid, but was steered to a close as `max_tokens` ran out, so it may not
      be what the model meant (28 can become 2). Its tool calls are marked unsafe to run.
    - "length": it was cut off at `max_tokens` with closing switched off. `value` is None.
    """

    value: Any
    text: str
    finish_reason: FinishReason
