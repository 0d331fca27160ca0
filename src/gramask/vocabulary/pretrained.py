"""Reads a model's tokenizer, stop tokens and logit width from a folder or the Hugging Face hub."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gramask._util.optional import require
from gramask.errors import VocabularyError
from gramask.vocabulary.formats import read_file
from gramask.vocabulary.gguf_file import is_gguf, read_gguf
from gramask.vocabulary.table import TokenTable

_TOKENIZER_FILES = (
    *("tokenizer.json", "tekken.json", "tokenizer.model", "spiece.model"),
    *("tiktoken.model", "qwen.tiktoken"),
)
_NAMED_SPECIALS = ("bos_token", "eos_token", "pad_token", "unk_token", "sep_token", "mask_token")
_LISTED_SPECIALS = ("additional_special_tokens", "extra_special_tokens")

_Find = Callable[[str], Path | None]


def read_pretrained(source: str | os.PathLike[str], revision: str | None) -> TokenTable:
    if not isinstance(source, str | os.PathLike):
        raise VocabularyError(
            f"from_pretrained takes a model's name or folder, not a {type(source).__name__}; "
            "for a tokenizer object, use Vocabulary.from_tokenizer"
        )
    path = Path(source).expanduser()
    tokenizer: Path | None
    if path.is_file():
        if is_gguf(path):  # it holds its own settings
            return read_gguf(path)
        find, tokenizer = _in_folder(path.parent), path
    else:
        find = _in_folder(path) if path.is_dir() else _on_hub(os.fspath(source), revision)
        tokenizer = next(filter(None, map(find, _TOKENIZER_FILES)), None)
    if tokenizer is None:
        raise VocabularyError(
            f"{source} has none of {', '.join(_TOKENIZER_FILES)}; load its tokenizer with "
            "transformers and pass that to Vocabulary.from_tokenizer, or name a GGUF file"
        )
    table = read_file(tokenizer)
    try:
        _add_configured_tokens(table, _settings(find, "tokenizer_config.json"))
        config = _settings(find, "config.json")
        text_config = config.get("text_config") or {}  # of a model that also reads images
        table.size = text_config.get("vocab_size") or config.get("vocab_size")
        # The first of these is what `generate` stops on.
        for settings in (_settings(find, "generation_config.json"), config, text_config):
            if (eos := settings.get("eos_token_id")) is not None:
                table.eos_ids = eos if isinstance(eos, list) else [eos]
                break
    except (AttributeError, KeyError, TypeError) as error:
        raise VocabularyError(f"the settings of {source} are malformed ({error!r})") from error
    return table


def could_be_hub_id(name: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) is not None


def _add_configured_tokens(table: TokenTable, config: dict[str, Any]) -> None:
    for token, entry in config.get("added_tokens_decoder", {}).items():
        table.add(int(token), entry["content"].encode(), special=entry.get("special"))
    id_of = {spelling: token for token, spelling in enumerate(table.tokens)}

    def ids(entries: list[Any]) -> list[int]:
        names = [entry["content"] if isinstance(entry, dict) else entry for entry in entries]
        return [id_of[name.encode()] for name in names if name and name.encode() in id_of]

    table.special_ids.update(ids([config.get(key) for key in _NAMED_SPECIALS]))
    for key in _LISTED_SPECIALS:
        listed = config.get(key) or []
        table.special_ids.update(ids([*listed.values()] if isinstance(listed, dict) else listed))
    table.eos_ids = ids([config.get("eos_token")]) or table.eos_ids


def _settings(find: _Find, name: str) -> Any:
    path = find(name)
    try:
        return {} if path is None else json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise VocabularyError(f"cannot read {path}: {error}") from error


def _in_folder(folder: Path) -> _Find:
    return lambda name: folder / name if (folder / name).is_file() else None


def _on_hub(repo: str, revision: str | None) -> _Find:
    if "://" in repo:  # not repeated, since it may hold a token
        raise VocabularyError(
            "a URL is not a model; pass its hub id, such as org/name, or a folder"
        )
    if not could_be_hub_id(repo):
        raise VocabularyError(f"there is no file or folder {repo}")
    hub = require("huggingface_hub", "reading from the hub", "gramask[hub]")
    names = [*_TOKENIZER_FILES, "config.json", "generation_config.json", "tokenizer_config.json"]

    def find(name: str) -> Path | None:
        try:
            return Path(hub.hf_hub_download(repo, name, revision=revision))
        except hub.errors.LocalEntryNotFoundError as error:
            # Offline, a file that the repository lacks looks like one that was never fetched.
            cached = (hub.try_to_load_from_cache(repo, other, revision=revision) for other in names)
            if any(isinstance(path, str) for path in cached):
                return None
            raise _hub_error(repo, error) from error
        except hub.errors.EntryNotFoundError:
            return None
        except Exception as error:  # the hub's own, or those of its HTTP library
            raise _hub_error(repo, error) from error

    return find


def _hub_error(repo: str, error: Exception) -> VocabularyError:
    return VocabularyError(
        f"{repo!r} is not a folder, and the hub did not serve it; check the name, the connection "
        f"and, for a gated model, `hf auth login` ({str(error).strip().splitlines()[0]})"
    )
