"""What a reader finds in a tokenizer, and the check that it read correctly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gramask.errors import VocabularyError


@dataclass
class TokenTable:
    """A vocabulary in the making. `encoder` adds no prefix space and no special token."""

    tokens: list[bytes]
    special_ids: set[int]
    encoder: Callable[[str], Sequence[int]] | None = None
    eos_ids: Sequence[int] = ()
    size: int | None = None

    def add(self, token: int, spelling: bytes, *, special: bool) -> None:
        """Records an added token. An id that has a spelling keeps it."""
        self.tokens += [b""] * (token + 1 - len(self.tokens))
        self.tokens[token] = self.tokens[token] or spelling
        if special:
            self.special_ids.add(token)

    def ordinary_ids(self) -> list[int]:
        return [i for i, token in enumerate(self.tokens) if token and i not in self.special_ids]

    def verify(self, decode: Callable[[list[int]], str], ids: Sequence[int] | None = None) -> None:
        """Raises unless the tokenizer's own `decode` agrees on these tokens, or on all of them."""
        ordinary = self.ordinary_ids()
        if not ordinary:
            raise VocabularyError("this tokenizer has no ordinary tokens")
        # Between plain letters, no token is first (which may cost it a space) or joins another.
        guard = next((i for i in reversed(ordinary) if self.tokens[i].isalpha()), ordinary[-1])

        def outputs(some: Sequence[int]) -> tuple[str, str]:
            guarded = [guard] * (2 * len(some) + 1)
            guarded[1::2] = some
            ours = b"".join([self.tokens[i] for i in guarded]).decode(errors="replace")
            return ours, decode(guarded)

        suspects = ordinary if ids is None else ids
        ours, theirs = outputs(suspects)
        if ours == theirs:
            return
        while len(suspects) > 1:
            half = len(suspects) // 2
            ours, theirs = outputs(suspects[:half])
            suspects = suspects[half:] if ours == theirs else suspects[:half]
        ours, theirs = outputs(suspects)
        raise unreadable(
            f"tokens {[guard, *suspects, guard]} spell {ours!r}, but it decodes them to {theirs!r}"
        )


def unreadable(reason: str) -> VocabularyError:
    return VocabularyError(
        f"cannot tell which bytes this tokenizer's tokens stand for: {reason}. "
        "If you know them, pass them to Vocabulary(tokens, eos_ids=..., special_ids=...)"
    )
