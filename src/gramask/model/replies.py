"""Replies that may call tools: their constraint, and reading them from results."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gramask.grammar import Grammar
from gramask.model.result import Result, WithheldResult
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
    withheld = {at: each for at, each in enumerate(results) if isinstance(each, WithheldResult)}
    for index, first in withheld.items():
        raise first.exception(
            f"prompt {index}: {first.error} ({len(withheld)} of {len(results)} replies have no "
            "value; this error's `results` has them all)",
            results,
        )
