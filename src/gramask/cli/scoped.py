"""The scoped languages, and what `--context` is for each."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer

import gramask as gm
from gramask._util.text import plain_line_ends
from gramask.cli.files import DATA_SUFFIXES, STDIN, read_data, read_text

COMMAND_LINES = ("git", "ffmpeg", "commands")
_SQLITE_MAGIC = b"SQLite format 3\0"


def _source_text(path: Path) -> str:
    return plain_line_ends(read_text(path))


def _data_or_text(path: Path) -> Any:
    return read_data(path) if path.suffix.lower() in DATA_SUFFIXES else _source_text(path)


def _tables(path: Path) -> Any:
    if path != STDIN and (file := path.expanduser()).is_file():
        try:
            with file.open("rb") as stream:
                if stream.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
                    return file
        except OSError:
            pass  # reading it as text reports this
    return _data_or_text(path)


# How each reads its context, and what that is where one is needed.
LANGUAGES: dict[str, tuple[Callable[[Path], Any], str | None]] = {
    "sql": (_tables, "a SQLite file, a file of CREATE statements, or tables in JSON or YAML"),
    "git": (Path, None),
    "ffmpeg": (Path.absolute, None),
    "commands": (read_data, "the program's description in JSON or YAML"),
    "tilelang": (_data_or_text, None),
    "p4": (_source_text, None),
}


def shipped(name: str, context: Path | None) -> Callable[..., gm.Grammar]:
    """A function of `open_names`."""
    if name not in LANGUAGES:
        raise typer.BadParameter(
            f"--language is one of {', '.join(LANGUAGES)}; pass a .lang file with --grammar"
        )
    read, needed = LANGUAGES[name]
    if context is None and needed:
        raise typer.BadParameter(f"--language {name} needs --context: {needed}")
    return partial(getattr(gm.languages, name).grammar, None if context is None else read(context))


def declared(text: str, context: Path | None) -> Callable[..., gm.Grammar]:
    """The same, for the text of a .lang file."""
    environment = None if context is None else read_data(context)

    def grammar(open_names: bool) -> gm.Grammar:
        return gm.scope.language(text).grammar(environment, policy="open" if open_names else None)

    return grammar
