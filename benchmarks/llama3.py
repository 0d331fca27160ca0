"""The vocabulary that every engine is given: Llama 3's, from Meta's `llama-models` package."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any


@dataclass(frozen=True)
class Tokenizer:
    encoding: Any  # tiktoken's
    tokens: list[bytes]
    special_ids: list[int]
    eos_id: int


@cache
def tokenizer() -> Tokenizer:
    from llama_models.llama3.tokenizer import Tokenizer as Llama3

    meta = Llama3.get_instance()
    tokens = meta.model.decode_tokens_bytes(range(meta.n_words))
    return Tokenizer(meta.model, tokens, sorted(meta.special_tokens.values()), meta.eot_id)
