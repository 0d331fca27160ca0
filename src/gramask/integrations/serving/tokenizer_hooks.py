"""A server's tokenizer may describe itself to XGrammar through a hook. We read that too."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from gramask.errors import VocabularyError
from gramask.vocabulary import Vocabulary

# How hooks spell a token that no text may match: a control token, or one that begins with NUL.
_NO_TEXT, _PLACEHOLDER = b"\xff", b"<|xg_special_token_"


def read_vocabulary(tokenizer: Any, size: int, eos_ids: Iterable[int] = ()) -> Vocabulary:
    """The hook names the stop tokens. Its spellings hide some tokens, so they come second."""
    info, hook_stops = _ask_hook(tokenizer, size)
    stops = sorted({*eos_ids, *hook_stops})
    try:
        return Vocabulary.from_tokenizer(tokenizer, eos_ids=stops or None, size=size)
    except VocabularyError:
        if info is None:
            raise
    tokens = [b"" if t.startswith(_PLACEHOLDER) else t for t in map(bytes, info.decoded_vocab)]
    added = getattr(tokenizer, "added_tokens_decoder", None) or {}
    special = {token for token, entry in added.items() if entry.special}
    special.update(getattr(tokenizer, "all_special_ids", ()))
    for token, spelling in enumerate(tokens):
        if spelling.startswith(_NO_TEXT) and spelling != _NO_TEXT:
            special.add(token)
            tokens[token] = tokenizer.convert_ids_to_tokens([token])[0].encode()
    return Vocabulary(tokens, stops, special - {None}, size)


def _ask_hook(tokenizer: Any, size: int) -> tuple[Any, Iterable[int]]:
    """XGrammar's `TokenizerInfo`, or None, and the stop tokens."""
    info = stops = None
    if callable(hook := getattr(tokenizer, "xgrammar_tokenizer_info", None)):
        info = hook(size)
    elif callable(hook := getattr(tokenizer, "init_xgrammar", None)):
        info, stops = hook()
    return info, stops or (info.stop_token_ids if info is not None else ())
