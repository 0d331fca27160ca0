"""From bytes back to tokens."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from gramask.errors import UsageError, VocabularyError

# A tokenizer's choice at one place depends on the word around it, not on earlier text.
_CONTEXT_TOKENS = 8
_STRAY_BYTES = re.compile("([\udc80-\udcff]+)")


class Speller:
    """Asks the model's tokenizer, and trusts an answer only if it spells the same bytes."""

    def __init__(
        self,
        tokens: Sequence[bytes],
        special_ids: frozenset[int],
        encoder: Callable[[str], Sequence[int]] | None,
    ) -> None:
        self._tokens = tokens
        self._special_ids = special_ids
        self._encoder = encoder

    def spell(self, data: bytes, context: Sequence[int]) -> list[int]:
        if self._encoder is None:
            return self._longest_match(data)
        lead = self._last_text(context)
        for before in (lead, b"") if lead else (b"",):
            ids = self._by_tokenizer(self._encoder, before, data)
            if ids is not None:
                return ids
        return self._longest_match(data)

    def _last_text(self, context: Sequence[int]) -> bytes:
        text = b""
        for token in context[-_CONTEXT_TOKENS:]:
            if not 0 <= token < len(self._tokens):
                raise UsageError(f"token id {token} is outside a vocabulary of {len(self._tokens)}")
            text = b"" if token in self._special_ids else text + self._tokens[token]
        return text.lstrip(bytes(range(0x80, 0xC0)))

    def _by_tokenizer(
        self, encoder: Callable[[str], Sequence[int]], before: bytes, data: bytes
    ) -> list[int] | None:
        """The tokens of `before + data` that spell `data`; None if one straddles the two."""
        ids: list[int] = []
        # Tokenizers take text, so pieces of characters (the odd runs) are spelled apart.
        runs = _STRAY_BYTES.split((before + data).decode(errors="surrogateescape"))
        try:
            for index, run in enumerate(runs):
                if index % 2:
                    ids += self._longest_match(run.encode(errors="surrogateescape"))
                elif run:
                    ids += encoder(run)
        except VocabularyError:
            return None
        start, length = len(ids), 0
        while start and length < len(data):
            start -= 1
            token = ids[start]
            if token >= len(self._tokens) or token in self._special_ids or not self._tokens[token]:
                return None
            length += len(self._tokens[token])
        ids = ids[start:]
        return ids if b"".join([self._tokens[token] for token in ids]) == data else None

    def _longest_match(self, data: bytes) -> list[int]:
        """At each place, the longest token after which the rest can still be spelled."""
        ends: list[int] = []
        dead: set[int] = set()
        start = 0
        while start < len(data):
            for end in range(min(len(data), start + self._longest), start, -1):
                if end not in dead and data[start:end] in self._id_of:
                    ends.append(end)
                    break
            else:
                dead.add(start)
                if not ends:
                    raise VocabularyError(
                        f"this vocabulary cannot spell {data[max(dead) :][:20]!r}, "
                        f"at byte {max(dead)} of the text"
                    )
                ends.pop()
            start = ends[-1] if ends else 0
        return [self._id_of[data[a:b]] for a, b in zip([0, *ends], ends, strict=False)]

    @cached_property
    def _id_of(self) -> dict[bytes, int]:
        # The last of equal spellings wins: SentencePiece lists its byte-fallback tokens first.
        return {token: i for i, token in enumerate(self._tokens) if i not in self._special_ids}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._id_of), default=0)
