"""What decides an answer besides its prompt. `--resume` keeps only answers with the same."""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any

from gramask._util.redaction import redacted
from gramask.cli.constraint import Constraint
from gramask.cli.overwriting import files_of
from gramask.io.files import text_digests

_MODEL_FILES = ("*.safetensors", "*.bin", "*config.json", "tokenizer.*", "chat_template.*")
_SAMPLING = ("top_p", "top_k", "min_p", "seed")
_UNSAID = {"search": True, "keep_overruled": False}  # or None, for any other
_BLOCK = 1 << 16
_SAMPLED_BLOCKS = 256


def settings_of(
    constraint: Constraint, model: str, system: str | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Each by its flag's name, for a constraint that was built. Files count by their content.

    The token budget is left out, since it changes no answer that the model ended by itself.
    """
    settings = {
        "constraint": _digest(_described(constraint)),
        "model": _model(model),
        "system": None if system is None else _digest(system),
        **options,
    }
    unused = ("max_tokens", "close", *(() if options["temperature"] else _SAMPLING))
    return {k: v for k, v in settings.items() if v != _UNSAID.get(k) and k not in unused}


def changed(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The settings that differ, as a user would name them."""
    names = [name for name in {**now, **before} if before.get(name) != now.get(name)]
    return [name if name == "constraint" else f"--{name.replace('_', '-')}" for name in names]


def _described(constraint: Constraint) -> dict[str, Any]:
    files = files_of(constraint)
    return {
        field.name: _content(files[flag]) if flag in files else _without_login(flag, value)
        for field in fields(constraint)
        for flag, value in [(f"--{field.name}", getattr(constraint, field.name))]
        if value != field.default
    }


def _without_login(flag: str, value: Any) -> Any:
    """A digest of a password would let it be guessed."""
    return re.sub(r"\*+", "*", redacted(value)) if flag == "--context" else value


def _content(path: Path) -> str:
    if path in text_digests:
        return text_digests[path]
    file = path.expanduser()
    if not file.is_file():
        return os.path.realpath(file)  # a repository
    # A database's rows are no part of the constraint.
    uri = f"{file.absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
        return _digest(database.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall())
    return sha256(file.read_bytes()).hexdigest()


def _model(source: str) -> str:
    """A hub id, or a digest of a folder's files."""
    folder = Path(os.path.expanduser(source))
    if not os.path.isdir(folder):
        return source
    digest = sha256()
    for file in sorted({file for pattern in _MODEL_FILES for file in folder.glob(pattern)}):
        with suppress(OSError):  # loading reports it
            for block in _sample(file):
                digest.update(block)
    return digest.hexdigest()[:16]


def _sample(file: Path) -> Iterator[bytes]:
    """All of a small file, and evenly spaced blocks of one too large to read for each run."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        for offset in range(0, size, max(_BLOCK, size // _SAMPLED_BLOCKS)):
            stream.seek(offset)
            yield stream.read(_BLOCK)


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
