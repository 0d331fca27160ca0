"""Token healing: the model may rewrite the last tokens of the prompt together with its output.

A tokenizer joins a space to the word after it, and a prompt may stop inside what would be one
token. A model that is held to the exact boundary must use tokens that it has hardly ever seen.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gramask.grammar import Grammar, repeat, sequence
from gramask.runtime.engine import Engine
from gramask.runtime.matcher import Matcher, allocate_mask

_MAX_HEALED_TOKENS = 4


@dataclass(frozen=True)
class HealingStep:
    """A token of the prompt that the model writes again, or replaces with a longer one."""

    token: int
    overlap: int  # the bytes of the prompt from this token on
    grammar: Grammar | None  # those bytes and the output; None if no longer token is allowed
    agreeing: Any  # a mask of the tokens that agree with the prompt
    allowed: Any  # and of those that also agree with the grammar


class TokenHealer:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._vocabulary = engine, engine.vocabulary

    def wants_space(self, prompt: Sequence[int]) -> bool:
        """Whether a word that follows the prompt may be set off by a space."""
        return not self._vocabulary.decode(prompt[-1:])[-1:].isspace()

    def with_optional_space(self, prompt: Sequence[int], grammar: Grammar) -> Grammar | None:
        """The grammar after an optional space, unless it has its own or needs none."""
        if not self.wants_space(prompt) or not self._spaces:
            return None
        if self._engine.matcher(grammar).validate(self._spaces[:1]):
            return None
        return sequence(repeat(" ", 0, 1), grammar)

    def first_mask(self, matcher: Matcher) -> Any | None:
        """The first mask without the lone space, where that can only split a token; else None.

        Many tokenizers write " 1" as two tokens, so a model that wants a number likes the lone
        space. If no number may follow, it would have to choose a word with no idea which.
        """
        if not self._spaces or not matcher.validate(self._spaces[:1]):
            return None
        after = matcher.fork()
        after.accept(self._spaces[0])
        others = self._allowed(matcher) & ~self._mask_of(self._spaces)
        needs_lone_space = (self._allowed(after) & self._after_lone_space).any()
        return others if others.any() and not needs_lone_space else None

    def healing_steps(self, prompt: Sequence[int], grammar: Grammar) -> list[HealingStep]:
        """The prompt's last tokens, from the first at which an allowed token reaches past it."""
        steps: list[HealingStep] = []
        tail = b""
        for token in reversed(prompt[1:][-_MAX_HEALED_TOKENS:]):
            if token in self._vocabulary.special_ids or not self._vocabulary.tokens[token]:
                break
            tail = self._vocabulary.tokens[token] + tail
            steps.insert(0, self._healing_step(token, tail, grammar))
        while steps and steps[0].grammar is None:
            del steps[0]
        return steps

    def _healing_step(self, token: int, tail: bytes, grammar: Grammar) -> HealingStep:
        spellings, ids = self._sorted
        end = bisect_right(spellings, tail, key=lambda spelling: spelling[: len(tail)])
        longer = ids[bisect_right(spellings, tail) : end]
        own = self._mask_of([token])
        unchanged = HealingStep(token, len(tail), None, own, own)
        if not len(longer):
            return unchanged
        try:
            joined = sequence(tail.decode(), grammar)
        except UnicodeDecodeError:  # it starts inside a character
            return unchanged
        matcher = self._engine.matcher(joined)
        agreeing = self._mask_of(longer)
        allowed = self._allowed(matcher) & agreeing
        if not allowed.any():
            return unchanged
        if tail != b" " or self.first_mask(matcher) is None:
            allowed |= own
        return HealingStep(token, len(tail), joined, agreeing | own, allowed)

    def _allowed(self, matcher: Matcher) -> Any:
        mask = allocate_mask(1, self._vocabulary.size)
        matcher.fill_mask(mask)
        return mask

    def _mask_of(self, ids: Any) -> Any:
        bits = np.zeros(-(-self._vocabulary.size // 32) * 32, bool)
        bits[ids] = True
        return np.packbits(bits, bitorder="little").view("<i4")[None]

    @cached_property
    def _spaces(self) -> list[int]:
        return [token for token, data in enumerate(self._vocabulary.tokens) if data == b" "]

    @cached_property
    def _after_lone_space(self) -> Any:
        """A mask of the tokens whose first byte makes no token together with a space."""
        tokens, special = self._vocabulary.tokens, self._vocabulary.special_ids
        joined = {data[1:] for data in tokens if len(data) == 2 and data[:1] == b" "}
        return self._mask_of([*special, *(i for i, t in enumerate(tokens) if t[:1] not in joined)])

    @cached_property
    def _sorted(self) -> tuple[list[bytes], Any]:
        """The ordinary tokens' bytes in order, and their ids."""
        tokens, special = self._vocabulary.tokens, self._vocabulary.special_ids
        ids = sorted((i for i in range(len(tokens)) if i not in special), key=tokens.__getitem__)
        return [tokens[i] for i in ids], np.array(ids)
