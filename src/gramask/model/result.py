"""What a model returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from gramask.errors import OverruledError, TruncatedOutputError

FinishReason = Literal["stop", "budget", "length", "overruled", "invalid"]


@dataclass(frozen=True)
class Step:
    """One token of a traced output. Probabilities are the model's own, before any sampling."""

    token: int
    probability: float
    data: bytes
    """What the token added to the output; nothing, for a stop token."""
    allowed: int
    """How many tokens the mask allowed."""
    probability_left: float
    """Their total probability."""
    favourite: int
    favourite_data: bytes
    """What the model's likeliest token would have added."""
    favourite_probability: float
    is_favourite_masked: bool
    is_forced: bool
    environment: Any
    """The environment before the token; None for a plain grammar."""
    mask_seconds: float
    model_seconds: float
    """Of the forward pass, if this is the first token that it served; else 0."""


@dataclass(frozen=True)
class Result:
    """An output, what it stands for, and why it ended.

    - "stop": the model ended it.
    - "length": it was cut off at `max_tokens`, as `error` says. Reading `value` raises
      `TruncatedOutputError`; with `close=False`, `value` is None.
    - "budget": with `close=True`, it is valid, but was steered to a close, so it may not be what
      the model meant (28 can become 2). Its tool calls are marked unsafe to run.
    - "overruled": it is valid, but holds a name or value that the model all but ruled out, as
      `error` says. Reading `value` raises `OverruledError`, unless `keep_overruled=True`.
    - "invalid": in a batch, a custom validator refused it with `error`. `value` is None.
    """

    value: Any
    text: str
    finish_reason: FinishReason
    least_probability: float = field(default=1.0, compare=False)
    """The least probability that the mask left at any step. Near 0, it overruled the model."""
    error: str | None = None
    prompt: str = field(default="", compare=False, repr=False)
    """As the model saw it, with its chat template and the instructions."""
    steps: tuple[Step, ...] = field(default=(), compare=False, repr=False)
    """Each token, with `trace=True`."""
    log_probability: float = field(default=0.0, compare=False, repr=False)
    """The model's own, of these tokens. No mask or temperature renormalises it."""

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)


@dataclass(frozen=True)
class WithheldResult(Result):
    """A result that can be printed, compared and pickled, but has no `value`."""

    value: Any = field(init=False, repr=False, compare=False)

    def __getattr__(self, name: str) -> NoReturn:
        if name == "value":
            raise self.exception()
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def exception(self, message: str | None = None, results: Sequence[Result] = ()) -> Exception:
        raise NotImplementedError


@dataclass(frozen=True)
class TruncatedResult(WithheldResult):
    def exception(self, message: str | None = None, results: Sequence[Result] = ()) -> Exception:
        return TruncatedOutputError(message or str(self.error), self.text, results)


@dataclass(frozen=True)
class OverruledResult(WithheldResult):
    field: str | None = None

    def exception(self, message: str | None = None, results: Sequence[Result] = ()) -> Exception:
        return OverruledError(message or str(self.error), self.text, results, self.field)


@dataclass(frozen=True)
class Classification:
    """The likeliest label, and each label's probability, the likeliest first. They add up to 1."""

    label: Any
    probabilities: dict[Any, float]
    coverage: float
    """The probability that the model would have answered with one of the labels by itself."""
