"""The token budget of `close=True`."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.model.healing import HealingStep
from gramask.runtime.engine import Engine
from gramask.runtime.matcher import Matcher, allocate_mask


class TokenBudget:
    """Follows an output, and says which tokens surely leave room to complete it."""

    def __init__(self, engine: Engine, grammar: Grammar, max_tokens: int) -> None:
        self._engine, self._max_tokens = engine, max_tokens
        self._matcher = engine.matcher(grammar, max_tokens=max_tokens)

    def fork(self) -> TokenBudget:
        twin = copy.copy(self)
        twin._matcher = self._matcher.fork()
        return twin

    def fitting(self, tokens: Sequence[int], healing: HealingStep | None = None) -> int:
        """How many of the tokens fit in turn."""
        matcher = self._matcher_for(healing)
        return matcher.validate(list(tokens)) if matcher else 0

    def mask(self, healing: HealingStep | None) -> Any:
        mask = allocate_mask(1, self._engine.vocabulary.size)
        if matcher := self._matcher_for(healing):
            matcher.fill_mask(mask)
        else:
            mask[:] = 0
        return mask[0]

    def take(self, token: int, healing: HealingStep | None) -> None:
        self._matcher = self._matcher_for(healing) or self._matcher
        self._matcher.accept(token)

    def _matcher_for(self, healing: HealingStep | None) -> Matcher | None:
        """A token that replaces one of the prompt's begins with the prompt's last bytes."""
        if healing is None:
            return self._matcher
        if healing.grammar is None:
            return None
        try:
            return self._engine.matcher(healing.grammar, max_tokens=self._max_tokens)
        except UsageError:  # those bytes leave no room
            return None
