"""What a reader finds in a tokenizer, and the check that it read correctly."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gramask.errors import VocabularyError


@dataclass
class TokenTable:
    """A vocabulary in the making. `encoder` adds no prefix space and no special token."""

    tokens: list[bytes]
    special_ids: set[int]
    encoder: Callable[[str], Sequence[int]] | None = None
    eos_ids: Sequence[int] = ()
    size: int | None = None
    _unknown_to_encoder: set[int] = field(default_factory=set)

    def add(self, token: int, spelling: bytes, *, special: bool | None) -> None:
        """Records an added token. An id that has a spelling keeps it.

        `special`, unless it is None, overrules the tokenizer inside: one that tiktoken must treat
        as special to keep it whole can still be text to the model's configuration.
        """
        self.tokens += [b""] * (token + 1 - len(self.tokens))
        if token in self.special_ids or not self.tokens[token]:
            self._unknown_to_encoder.add(token)
        self.tokens[token] = self.tokens[token] or spelling
        if special:
            self.special_ids.add(token)
        elif special is not None:
            self.special_ids.discard(token)

    def full_encoder(self) -> Callable[[str], Sequence[int]] | None:
        """As `encoder`, but it also writes each ordinary token that was added later as a whole."""
        encoder = self.encoder
        later = self._unknown_to_encoder - self.special_ids
        ids = {self.tokens[i].decode(errors="replace"): i for i in later if self.tokens[i]}
        if encoder is None or not ids:
            return encoder
        added = re.compile(f"({'|'.join(map(re.escape, sorted(ids, key=len, reverse=True)))})")
        return lambda text: [
            token
            for index, part in enumerate(added.split(text))
            for token in ([ids[part]] if index % 2 else encoder(part))
        ]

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
