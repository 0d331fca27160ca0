"""Reads the vocabulary in the metadata of a GGUF file, llama.cpp's format for models."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gramask._util.optional import require
from gramask.errors import VocabularyError
from gramask.vocabulary import pieces
from gramask.vocabulary.table import TokenTable, unreadable

_SPELLINGS: dict[str, Callable[[str], bytes]] = {
    "gpt2": pieces.byte_level,
    **dict.fromkeys(["llama", "t5", "gemma4"], pieces.sentencepiece),
}


def is_gguf(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"GGUF"
    except OSError as error:
        raise VocabularyError(f"cannot read {path}: {error}") from error


def read_gguf(path: Path) -> TokenTable:
    """The weights are not read."""
    gguf = require("gguf", f"reading {path.name}", "gguf")
    try:
        fields = gguf.GGUFReader(path).fields

        def setting(name: str) -> Any:
            field = fields.get(f"tokenizer.ggml.{name}")
            return field and field.contents()

        model, texts, kinds = map(setting, ("model", "tokens", "token_type"))
        stops = [setting(f"{name}_token_id") for name in ("eos", "eot", "eom")]
    except (ValueError, IndexError, KeyError, OverflowError) as error:
        raise VocabularyError(f"{path} is not a readable GGUF file ({error})") from error
    if not texts:
        raise VocabularyError(f"{path} holds no vocabulary; of a split model, pass the first file")
    if model not in _SPELLINGS:
        raise unreadable(f"{path.name} has a tokenizer of the kind {model!r}")
    kind_of = gguf.TokenType
    kinds = kinds or [kind_of.NORMAL] * len(texts)
    if len(kinds) != len(texts):
        raise VocabularyError(f"{path} has {len(texts)} tokens, but {len(kinds)} token types")
    table = TokenTable([], set(), eos_ids=[token for token in stops if token is not None])
    for token, (text, kind) in enumerate(zip(texts, kinds, strict=True)):
        if kind in (kind_of.NORMAL, kind_of.BYTE):
            table.tokens.append(_SPELLINGS[model](text))
        else:
            spelling = b"" if kind == kind_of.UNUSED else text.encode()
            table.add(token, spelling, special=kind in (kind_of.CONTROL, kind_of.UNKNOWN))
    return table
