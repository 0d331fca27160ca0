"""Reads text and data from a file or standard input. An error names the file."""

from __future__ import annotations

import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

from gramask._util.data import load_json, load_json_or_yaml
from gramask._util.redaction import redacted
from gramask._util.text import as_text, plain_line_ends
from gramask.errors import GrammarError, UsageError, locate

STDIN = Path("-")
DATA_SUFFIXES = (".json", ".yaml", ".yml")

# Of each text as it was last read, since a pipe cannot be read again to tell what it held.
text_digests: dict[Path, str] = {}


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def read_text(path: Path) -> str:
    """The text of a file, or of standard input for `-`. Line ends stay as they are."""
    try:
        data = _read_stdin() if path == STDIN else path.expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {redacted(name_of(path))}: {error.strerror}") from None
    try:
        text = as_text(data, "the file")
    except GrammarError as error:
        raise UsageError(f"{name_of(path)}: {error}") from None
    text_digests[path] = sha256(plain_line_ends(text).encode()).hexdigest()
    return text


def read_source(path: Path) -> str:
    """The same, with LF for every line end."""
    return plain_line_ends(read_text(path))


def read_data_or_source(path: Path) -> Any:
    return read_data(path) if path.suffix.lower() in DATA_SUFFIXES else read_source(path)


def read_data(path: Path) -> Any:
    """The value in a JSON or YAML file."""
    text = read_source(path)
    load = load_json if path.suffix.lower() == ".json" else load_json_or_yaml
    try:
        return load(text, "the file")
    except GrammarError as error:
        if error.line is None:
            raise UsageError(f"{name_of(path)}: {error}") from None
        raise misread(path, text, error.offset, error.reason) from None


def misread(path: Path, text: str, offset: int, reason: str) -> UsageError:
    line, column, excerpt = locate(redacted(text), offset)
    return UsageError(f"{name_of(path)}: line {line}, column {column}: {reason}\n{excerpt}")


def _read_stdin() -> bytes:
    if sys.stdin.closed:
        raise UsageError("standard input can be read once; give - for one file only")
    with sys.stdin:
        return sys.stdin.buffer.read()
