"""Reads a tokenizer object, whichever library made it. Needs no other library."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gramask.vocabulary.formats import read_file, read_sentencepiece, read_tiktoken
from gramask.vocabulary.table import TokenTable, unreadable
from gramask.vocabulary.tokenizer_json import read_compiled, read_tokenizers

# Where wrappers, processors and makers' own classes keep the tokenizer that does the work.
_INNER = ("backend_tokenizer", "sp_model", "tokenizer", "instruct_tokenizer", "model")
_MAX_WRAPPERS = 5
_SAMPLE = 500


def read_object(tokenizer: Any, depth: int = 0) -> TokenTable:
    if hasattr(tokenizer, "to_str") and hasattr(tokenizer, "from_str"):
        return read_tokenizers(tokenizer)
    if type(tokenizer).__name__ == "CompiledTokenizer":
        return read_compiled(tokenizer)
    if hasattr(tokenizer, "serialized_model_proto"):
        return read_sentencepiece(tokenizer)
    if hasattr(tokenizer, "decode_single_token_bytes"):
        return read_tiktoken(tokenizer)
    if isinstance(path := getattr(tokenizer, "file_path", None), Path):  # mistral-common
        return read_file(path)
    name = next((name for name in _INNER if getattr(tokenizer, name, None) is not None), None)
    if name is None or depth == _MAX_WRAPPERS:
        raise unreadable(
            f"a {type(tokenizer).__name__} is not a tokenizers, transformers, SentencePiece or "
            "tiktoken tokenizer (for a model's name or folder, use Vocabulary.from_pretrained)"
        )
    table = read_object(getattr(tokenizer, name), depth + 1)
    if hasattr(tokenizer, "all_special_ids"):
        _add_transformers_tokens(table, tokenizer)
        if name != "backend_tokenizer":
            _verify_numbering(table, tokenizer)
    return table


def _add_transformers_tokens(table: TokenTable, tokenizer: Any) -> None:
    added = getattr(tokenizer, "added_tokens_decoder", None)
    for token, entry in added.items() if isinstance(added, dict) else ():
        table.add(token, entry.content.encode(), special=entry.special)
    table.special_ids.update(token for token in tokenizer.all_special_ids if token is not None)
    if tokenizer.eos_token_id is not None:
        table.eos_ids = [tokenizer.eos_token_id]


def _verify_numbering(table: TokenTable, tokenizer: Any) -> None:
    """A wrapper written in Python may shift the ids of the tokenizer inside it."""
    words = [token for token in table.ordinary_ids() if table.tokens[token].isalpha()]
    sample = words[:: 1 + len(words) // _SAMPLE]
    table.verify(lambda ids: tokenizer.decode(ids, skip_special_tokens=True), sample)
