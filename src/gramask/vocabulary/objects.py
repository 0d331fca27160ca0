"""Reads a tokenizer object, whichever library made it. Needs no other library."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gramask.errors import VocabularyError
from gramask.vocabulary import pieces
from gramask.vocabulary.formats import read_file, read_sentencepiece, read_tiktoken
from gramask.vocabulary.table import TokenTable, unreadable
from gramask.vocabulary.tokenizer_json import read_compiled, read_tokenizers

# Where wrappers, processors and makers' own classes keep the tokenizer that does the work.
_INNER = (
    *("backend_tokenizer", "sp_model", "sp", "tok", "tokenizer", "_tokenizer"),
    *("instruct_tokenizer", "model"),
)
_SPELLINGS: tuple[Callable[[str], bytes], ...] = (
    pieces.byte_level,
    pieces.sentencepiece,
    str.encode,
)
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
    names = [name for name in _INNER if getattr(tokenizer, name, None) is not None]
    readers = [partial(_read_inner, tokenizer, name, depth) for name in names]
    if hasattr(tokenizer, "get_vocab") and "backend_tokenizer" not in names:
        readers += [partial(_read_pieces, tokenizer, spell) for spell in _SPELLINGS]
    errors = []
    for read in readers if depth < _MAX_WRAPPERS else ():
        try:
            return read()
        except VocabularyError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    raise unreadable(
        f"a {type(tokenizer).__name__} is not a tokenizers, transformers, SentencePiece or "
        "tiktoken tokenizer (for a model's name or folder, use Vocabulary.from_pretrained)"
    )


def _read_inner(tokenizer: Any, name: str, depth: int) -> TokenTable:
    table = read_object(getattr(tokenizer, name), depth + 1)
    if hasattr(tokenizer, "all_special_ids"):
        _add_transformers_tokens(table, tokenizer)
        if not hasattr(tokenizer, "backend_tokenizer"):
            # A wrapper written in Python may shift the ids of the tokenizer inside it.
            words = [token for token in table.ordinary_ids() if table.tokens[token].isalpha()]
            table.verify(_decoder(tokenizer), words[:: 1 + len(words) // _SAMPLE])
    return table


def _read_pieces(tokenizer: Any, spell: Callable[[str], bytes]) -> TokenTable:
    """Goes by `get_vocab` alone, so `decode` has to confirm every token."""
    added = getattr(tokenizer, "added_tokens_decoder", None) or {}
    table = TokenTable([], set())
    for piece, token in tokenizer.get_vocab().items():
        if token not in added:
            table.add(token, piece if isinstance(piece, bytes) else spell(piece), special=None)
    _add_transformers_tokens(table, tokenizer)
    table.verify(_decoder(tokenizer), [i for i in table.ordinary_ids() if i not in added])
    return table


def _add_transformers_tokens(table: TokenTable, tokenizer: Any) -> None:
    added = getattr(tokenizer, "added_tokens_decoder", None)
    for token, entry in added.items() if isinstance(added, dict) else ():
        table.add(token, entry.content.encode(), special=entry.special)
    special = getattr(tokenizer, "all_special_ids", ())
    table.special_ids.update(token for token in special if token is not None)
    if (eos := getattr(tokenizer, "eos_token_id", None)) is not None:
        table.eos_ids = [eos]


def _decoder(tokenizer: Any) -> Callable[[list[int]], str]:
    options = {"skip_special_tokens": True}
    if getattr(tokenizer, "clean_up_tokenization_spaces", False):
        options["clean_up_tokenization_spaces"] = False
    return partial(tokenizer.decode, **options)
