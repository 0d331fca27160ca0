"""Reads a tokenizer of the `tokenizers` library, by following its decoder's steps.

In the 0.x line one object does everything. From 1.0, a `Tokenizer` only holds the description, and
what its `compile` returns encodes and decodes.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from gramask._util.optional import require
from gramask.vocabulary.pieces import byte_level, fallback_byte
from gramask.vocabulary.table import TokenTable, unreadable


def read_compiled(compiled: Any) -> TokenTable:
    """A compiled tokenizer gives its description to `pickle` alone."""
    tokenizers = require("tokenizers", "reading a compiled tokenizer", "gramask[hub]")
    _, (source,) = compiled.__reduce__()
    return read_tokenizers(tokenizers.Tokenizer.from_str(source.decode()))


def read_tokenizers(tokenizer: Any) -> TokenTable:
    try:
        source = tokenizer.to_str()
    except Exception as error:  # the library raises no narrower type
        raise unreadable(f"it has custom parts ({error})") from error
    spec = json.loads(source)
    model = spec["model"]
    spell = _piece_reader(spec["decoder"], model)
    vocab = model["vocab"]
    if isinstance(vocab, dict):
        pieces = {token: piece for piece, token in vocab.items()}
        unknown = vocab.get(model.get("unk_token"))
    else:
        pieces = {token: piece for token, (piece, _) in enumerate(vocab)}
        unknown = model.get("unk_id")
    pieces |= {added["id"]: added["content"] for added in spec["added_tokens"]}
    special = {added["id"] for added in spec["added_tokens"] if added["special"]}
    if unknown is not None:
        special.add(unknown)
    codec = _compiled(tokenizer)
    for added in spec["added_tokens"]:
        if added["id"] not in special:  # the decoder may see it normalised
            pieces[added["id"]] = codec.id_to_token(added["id"])
    tokens = [b""] * (max(pieces, default=-1) + 1)
    for token, piece in pieces.items():
        tokens[token] = piece.encode() if token in special else spell(piece)
    table = TokenTable(tokens, special, _continuation_encoder(type(tokenizer), source))
    table.verify(lambda ids: codec.decode(ids, skip_special_tokens=False))
    return table


def _compiled(tokenizer: Any) -> Any:
    try:
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # the library raises no narrower type
        raise unreadable(f"it does not compile ({error})") from error


def _piece_reader(decoder: Any, model: dict[str, Any]) -> Callable[[str], bytes]:
    if decoder is None:
        raise unreadable("it has no decoder")
    replacements: list[tuple[str, str]] = []
    kinds: set[str] = set()
    for step in _steps(decoder, "decoders"):
        kind = step["type"]
        if kind == "Metaspace":
            replacements.append((step["replacement"], " "))
        elif kind == "Replace" and "String" in step["pattern"]:
            replacements.append((step["pattern"]["String"], step["content"]))
        elif kind not in ("ByteLevel", "ByteFallback", "Fuse", "Strip"):
            raise unreadable(f"its {kind} decoder does not give each token a fixed spelling")
        kinds.add(kind)
    if model.get("byte_fallback") and not kinds & {"ByteFallback", "ByteLevel"}:
        raise unreadable("it encodes with byte fallback, but does not decode with it")

    def spell(piece: str) -> bytes:
        for old, new in replacements:
            piece = piece.replace(old, new)
        if "ByteFallback" in kinds and (byte := fallback_byte(piece)):
            return byte
        return byte_level(piece) if "ByteLevel" in kinds else piece.encode()

    return spell


def _continuation_encoder(tokenizer_type: Any, source: str) -> Callable[[str], list[int]]:
    @cache
    def encoder() -> Callable[..., Any]:
        spec = json.loads(source) | {"truncation": None, "padding": None, "post_processor": None}
        kept = [s for s in _steps(spec["normalizer"], "normalizers") if s["type"] != "Prepend"]
        spec["normalizer"] = {"type": "Sequence", "normalizers": kept}
        for step in _steps(spec["pre_tokenizer"], "pretokenizers"):
            if step["type"] == "ByteLevel":
                step["add_prefix_space"] = False
            elif step["type"] == "Metaspace":
                step["prepend_scheme"] = "never"
        if stage := spec.get("piece_normalizer"):  # where 1.x adds the space
            is_prefix = stage["type"] == "PrefixSpace"
            spec["piece_normalizer"] = None if is_prefix else {**stage, "prepend": "never"}
        if spec["model"].get("dropout"):
            spec["model"]["dropout"] = None
        copy = tokenizer_type.from_str(json.dumps(spec))
        # Special tokens are encoded as the text that they look like.
        if hasattr(copy, "compile"):
            return partial(copy.compile().encode, encode_special_tokens=True)
        copy.encode_special_tokens = True
        return partial(copy.encode)

    return lambda text: list(encoder()(text, add_special_tokens=False).ids)


def _steps(stage: Any, key: str) -> Iterator[dict[str, Any]]:
    if stage is None:
        return
    if stage["type"] == "Sequence":
        for part in stage[key]:
            yield from _steps(part, key)
    else:
        yield stage
