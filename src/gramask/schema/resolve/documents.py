"""Reads a schema from the forms in which people keep one."""

from __future__ import annotations

import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from gramask._util.data import load_json, load_json_or_yaml
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.limits import check_data, check_source, current, exceeded
from gramask.schema.resolve.keywords import is_schema

_LOOKS_LIKE_JSON = re.compile(r"\s*([{\[]|//|/\*|```|$)")


def load(source: Any) -> Any:
    """The data of a JSON or YAML text, its bytes or its file. Anything else is data already.

    The data is within the limits, so it is a finite tree.
    """
    if isinstance(source, (str, bytes, bytearray)):
        source = _parse(as_text(source, "the schema"))
    elif isinstance(source, os.PathLike):
        try:
            return load(_read(Path(source)))
        except OSError as error:
            raise GrammarError(f"cannot read the schema {source}: {error.strerror}") from None
    check_data(source, "the schema", pointer="")
    return source


def _read(path: Path) -> bytes:
    max_bytes = 4 * (current().source_size + 1)  # no character or byte order mark takes more
    data = bytearray()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            data += block
            if len(data) > max_bytes:
                raise exceeded("source_size", "the schema")
    return bytes(data)


def _parse(text: str) -> Any:
    check_source(text, "the schema")
    # Broken JSON is often valid YAML with another meaning, so it gets no second chance.
    if _LOOKS_LIKE_JSON.match(text):
        return load_json(text, "the schema", parse_float=Decimal)
    data = load_json_or_yaml(text, "the schema", parse_float=Decimal)
    if not is_schema(data):
        raise GrammarError(
            f"{text[:60]!r} is not a schema in JSON or YAML; for a file, pass a pathlib.Path"
        )
    return data
