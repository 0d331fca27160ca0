"""The table from token ids to bytes."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from gramask.errors import UsageError, VocabularyError
from gramask.vocabulary.objects import read_object
from gramask.vocabulary.pretrained import read_pretrained
from gramask.vocabulary.speller import Speller
from gramask.vocabulary.table import TokenTable


class Vocabulary:
    """The bytes that each token id stands for. Immutable, and compared by identity.

    A special token keeps its spelling in `tokens`, but matches only where a grammar says so. A
    token with no bytes is never allowed. `size` is the width of the model's logits, if that differs
    from `len(tokens)`. `encoder` turns text into ids as the tokenizer would, adding nothing.
    """

    def __init__(
        self,
        tokens: Iterable[bytes],
        eos_ids: Iterable[int] | int = (),
        special_ids: Iterable[int] = (),
        size: int | None = None,
        *,
        encoder: Callable[[str], Sequence[int]] | None = None,
    ) -> None:
        spellings = _spellings(tokens)
        size = len(spellings) if size is None else size
        if not isinstance(size, int) or size < 1:
            raise VocabularyError(f"size must be a positive integer, not {size!r}")
        self._eos_ids = _ids("eos_ids", eos_ids, size)
        special = _ids("special_ids", special_ids, max(size, len(spellings)))
        if not set(special).issuperset(i for i in range(size, len(spellings)) if spellings[i]):
            raise VocabularyError(
                f"size is {size}, but there are {len(spellings)} tokens, and only special ones may "
                "lie past the logits; check that the tokenizer is this model's"
            )
        self._tokens = spellings[:size] + (b"",) * (size - len(spellings))
        self._special_ids = frozenset(i for i in special + self._eos_ids if i < size)
        self._encoder = encoder

    @classmethod
    def from_pretrained(
        cls,
        source: str | os.PathLike[str],
        *,
        revision: str | None = None,
        eos_ids: Iterable[int] | int | None = None,
        size: int | None = None,
    ) -> Vocabulary:
        """The vocabulary of a hub id, a folder, a tokenizer file or a GGUF file. Needs no torch.

        `eos_ids` and `size` override those in the model's settings.
        """
        return cls._from_table(read_pretrained(source, revision), eos_ids, size)

    @classmethod
    def from_tokenizer(
        cls, tokenizer: Any, *, eos_ids: Iterable[int] | int | None = None, size: int | None = None
    ) -> Vocabulary:
        """The vocabulary of a transformers, tokenizers, SentencePiece or tiktoken object.

        A tokenizer knows neither the model's logit width nor all of its stop tokens.
        """
        return cls._from_table(read_object(tokenizer), eos_ids, size)

    @classmethod
    def _from_table(
        cls, table: TokenTable, eos_ids: Iterable[int] | int | None, size: int | None
    ) -> Vocabulary:
        if eos_ids is None and not table.eos_ids:
            raise VocabularyError(
                "this tokenizer does not say which token ends an output; pass eos_ids=[...]"
            )
        return cls(
            table.tokens,
            table.eos_ids if eos_ids is None else eos_ids,
            table.special_ids,
            table.size if size is None else size,
            encoder=table.full_encoder(),
        )

    @property
    def size(self) -> int:
        """The width of the model's logits."""
        return len(self._tokens)

    @property
    def tokens(self) -> tuple[bytes, ...]:
        """The bytes of each id below `size`; empty where the tokenizer has no such id."""
        return self._tokens

    @property
    def eos_ids(self) -> tuple[int, ...]:
        """The tokens that end an output, unless a matcher names others."""
        return self._eos_ids

    @property
    def special_ids(self) -> frozenset[int]:
        """The tokens that are not text, `eos_ids` among them."""
        return self._special_ids

    def decode(self, ids: Iterable[int]) -> bytes:
        """The bytes of these tokens, special ones included. No leading space is dropped."""
        tokens = self._tokens
        ids = list(ids)
        for token in ids:
            if not 0 <= token < len(tokens):
                raise UsageError(f"token id {token} is outside a vocabulary of {len(tokens)}")
        return b"".join([tokens[token] for token in ids])

    def encode(self, data: bytes, context: Sequence[int] = ()) -> list[int]:
        """Ordinary tokens that spell exactly `data`, as the model would after `context`.

        Where there is no tokenizer, or it would alter the bytes, the longest tokens are taken.
        """
        if not isinstance(data, bytes):
            raise UsageError(f"encode takes bytes, not {type(data).__name__}; use text.encode()")
        return self._speller.spell(data, context) if data else []

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._tokens, self._special_ids, self._encoder)

    def __repr__(self) -> str:
        special = len(self._special_ids)
        return f"<Vocabulary of {self.size} tokens, {special} special, eos_ids={self._eos_ids}>"


def _spellings(tokens: Iterable[bytes]) -> tuple[bytes, ...]:
    if isinstance(tokens, str | bytes | dict) or not isinstance(tokens, Iterable):
        raise VocabularyError(
            f"tokens must be a list of bytes by id, not a {type(tokens).__name__}; for a model "
            "or a tokenizer, use Vocabulary.from_pretrained or Vocabulary.from_tokenizer"
        )
    spellings = tuple(tokens)
    if not spellings:
        raise VocabularyError("a vocabulary needs at least one token")
    if set(map(type, spellings)) != {bytes}:
        index = next(i for i, token in enumerate(spellings) if type(token) is not bytes)
        raise VocabularyError(f"token {index} is {spellings[index]!r}; every token must be bytes")
    return spellings


def _ids(name: str, given: Iterable[int] | int, size: int) -> tuple[int, ...]:
    try:
        ids = [operator.index(i) for i in (given if isinstance(given, Iterable) else [given])]
    except TypeError:
        raise VocabularyError(f"{name} must be token ids, not {given!r}") from None
    for token in ids:
        if not 0 <= token < size:
            raise VocabularyError(
                f"{name} holds {token}, outside a vocabulary of {size}; if the model has more "
                "logits than that, pass size="
            )
    return tuple(dict.fromkeys(ids))
