"""A template's arguments, from a file and from the command line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import typer

from gramask._util.data import load_json
from gramask.errors import GrammarError, UsageError
from gramask.io.files import name_of, read_data


def template_arguments(file: Path | None, pairs: list[str]) -> dict[str, Any]:
    """`NAME=TEXT` is text and `NAME:=JSON` any value. These replace the file's."""
    from_file = {} if file is None else read_data(file)
    if file is not None and not isinstance(from_file, dict):
        raise UsageError(f"{name_of(file)} must map each parameter's name to its argument")
    given: dict[str, list[Any]] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not name.removesuffix(":"):
            raise typer.BadParameter(f"--arg takes NAME=TEXT or NAME:=JSON, not {pair!r}")
        try:
            value = load_json(text, "its value") if name.endswith(":") else text
        except GrammarError as error:
            raise typer.BadParameter(f"--arg {name}= needs JSON: {error.reason}") from None
        given.setdefault(name.removesuffix(":"), []).append(value)
    return {**from_file, **{name: v[0] if len(v) == 1 else v for name, v in given.items()}}
