"""Replies that may call tools: their constraint, and reading them from results."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gramask.errors import TruncatedOutputError
from gramask.grammar import Grammar
from gramask.model.result import Result, TruncatedResult
from gramask.tools import Reply, mark_cut_short


class ToolConstraint:
    """A constraint whose grammar depends on how each prompt ends, as with `gm.tools`."""

    def __init__(self, make: Callable[..., Grammar]) -> None:
        self.grammar = make()  # which describes the tools, so it comes before any prompt
        self._make = make

    def after(self, prompt: str) -> Grammar:
        return self._make(prompt=prompt)


def reply_of(result: Result, grammar: Grammar) -> Reply:
    """With `close=False`, a result that was cut off has no value, but may hold calls."""
    reply: Reply = result.value or mark_cut_short(grammar.parse(result.text))
    return reply


def require_whole(results: Sequence[Result]) -> None:
    if cut := [index for index, each in enumerate(results) if isinstance(each, TruncatedResult)]:
        first = results[cut[0]]
        raise TruncatedOutputError(
            f"prompt {cut[0]}: {first.error} ({len(cut)} of {len(results)} replies were cut off; "
            "this error's `results` has them all)",
            first.text,
            results,
        )
