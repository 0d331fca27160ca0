"""Reads SentencePiece, tiktoken and Tekken tokenizers, and tells their files apart."""

from __future__ import annotations

import base64
import json
import re
from pathlib import Path
from typing import Any

from gramask._util.optional import require
from gramask.errors import GramaskError, VocabularyError
from gramask.vocabulary.table import TokenTable, unreadable
from gramask.vocabulary.tokenizer_json import read_tokenizers

_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\r?\n")
# Protobuf merges concatenated messages. This one is
# `normalizer_spec { add_dummy_prefix: false remove_extra_whitespaces: false }`.
_KEEP_SPACES = b"\x1a\x04\x18\x00\x20\x00"
# Tekken files up to version 7 do not list their special tokens.
_EARLY_TEKKEN_SPECIALS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)


def read_file(path: Path) -> TokenTable:
    """Goes by content: `tokenizer.model` is SentencePiece in one model, tiktoken in the next."""
    try:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        if data.startswith(b"version https://git-lfs"):
            raise VocabularyError(f"{path} is a Git LFS pointer; fetch the file: git lfs pull")
        if _RANK_LINE.match(data):
            return _read_ranks(data)
        if not data.lstrip().startswith(b"{"):
            spm = require("sentencepiece", f"reading {path.name}", "sentencepiece")
            return read_sentencepiece(spm.SentencePieceProcessor(model_proto=data))
        if b'"default_num_special_tokens"' in data:
            return _read_tekken(json.loads(data))
        tokenizers = require("tokenizers", f"reading {path.name}", "gramask[hub]")
        return read_tokenizers(tokenizers.Tokenizer.from_str(data.decode()))
    except GramaskError:
        raise
    except Exception as error:  # each library has its own, and `tokenizers` a bare Exception
        raise VocabularyError(
            f"{path} is not a readable tokenizer.json, SentencePiece, tiktoken or Tekken file "
            f"({error})"
        ) from error


def read_sentencepiece(processor: Any) -> TokenTable:
    copy = type(processor)(model_proto=processor.serialized_model_proto() + _KEEP_SPACES)
    table = TokenTable([], set(), copy.encode, [copy.eos_id()] if copy.eos_id() >= 0 else [])
    for token in range(copy.get_piece_size()):
        piece = copy.id_to_piece(token)
        if copy.is_byte(token):
            table.tokens.append(bytes.fromhex(piece[3:5]))
        elif copy.is_control(token) or copy.is_unknown(token) or copy.is_unused(token):
            table.add(token, piece.encode(), special=True)
        else:
            table.tokens.append(piece.replace("▁", " ").encode())
    table.verify(copy.decode)
    return table


def read_tiktoken(encoding: Any) -> TokenTable:
    table = TokenTable([b""] * encoding.n_vocab, set(), encoding.encode_ordinary)
    for token in range(encoding.n_vocab):
        try:
            table.tokens[token] = encoding.decode_single_token_bytes(token)
        except KeyError:  # a gap before or among the special tokens
            continue
    names = encoding.special_tokens_set
    table.special_ids = {encoding.encode(name, allowed_special="all")[0] for name in names}
    table.eos_ids = [encoding.eot_token] if "<|endoftext|>" in names else []
    return table


def _read_ranks(data: bytes) -> TokenTable:
    """A tiktoken file has the ordinary tokens alone, and no rule for splitting text."""
    table = TokenTable([], set())
    for line in filter(bytes.strip, data.splitlines()):
        spelling, rank = line.split()
        table.add(int(rank), base64.b64decode(spelling, validate=True), special=False)
    return table


def _read_tekken(spec: dict[str, Any]) -> TokenTable:
    config = spec["config"]
    first = config["default_num_special_tokens"]
    if listed := spec.get("special_tokens"):
        names = {entry["rank"]: entry["token_str"] for entry in listed}
    elif int(config["version"].removeprefix("v")) <= 7:
        names = dict(enumerate(_EARLY_TEKKEN_SPECIALS))
    else:
        raise unreadable(f"this Tekken {config['version']} file lists no special tokens")
    ids = {
        base64.b64decode(entry["token_bytes"]): first + entry["rank"]
        for entry in spec["vocab"][: config["default_vocab_size"] - first]
    }
    specials = {names.get(token, f"<SPECIAL_{token}>"): token for token in range(first)}
    encoding = require("tiktoken", "reading a Tekken file", "tiktoken").Encoding(
        "tekken", pat_str=config["pattern"], mergeable_ranks=ids, special_tokens=specials
    )
    table = read_tiktoken(encoding)
    table.eos_ids = [specials["</s>"]] if "</s>" in specials else []
    return table
