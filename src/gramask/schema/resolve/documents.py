"""Reads a schema from the forms in which people keep one."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from gramask._util.data import load_json, load_json_or_yaml
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.limits import check_data, check_source, current, exceeded
from gramask.schema.resolve.keywords import ASSERTIONS, is_schema

_LOOKS_LIKE_JSON = re.compile(r"\s*([{\[]|//|/\*|```|$)")
_WRAPPER_TYPES = ("json_schema", "json_object", "function", "custom")
_OUTER_KEYS = ("response_format", "json_schema", "function")
_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema")
_WRAPPER_KEYS = (*_OUTER_KEYS, "schema", *_PARAMETER_KEYS)
_EMPTY_LIST_KEYWORDS = frozenset(["type", "properties", "required"])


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
    most = 4 * (current().source_size + 1)  # no character or byte order mark takes more
    data = bytearray()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            data += block
            if len(data) > most:
                raise exceeded("source_size", "the schema")
    return bytes(data)


def unwrap(data: Any, extra_keys: bool) -> Any:
    """The schema inside an OpenAI `response_format` or a tool definition; else `data` itself."""
    tools = data.get("tools") if isinstance(data, dict) and ASSERTIONS.isdisjoint(data) else data
    if isinstance(tools, list) and any(
        isinstance(tool, dict) and "function" in tool for tool in tools
    ):
        raise GrammarError("this is a list of tools; pass one of them, or use gm.tools")
    is_wrapper = False
    while isinstance(data, dict):
        kind = data.get("type")
        if kind not in _WRAPPER_TYPES and not ASSERTIONS.isdisjoint(data):
            break
        inner = next((key for key in _WRAPPER_KEYS if is_schema(data.get(key))), None)
        if inner is not None:
            data, is_wrapper = data[inner], inner in _OUTER_KEYS
            if inner in _PARAMETER_KEYS and not extra_keys:
                data = as_parameters(data)
        elif kind == "json_object":
            return {"type": "object"}
        elif kind in _WRAPPER_TYPES or (is_wrapper and "name" in data):
            raise GrammarError("this wrapper holds no schema; give it `schema` or `parameters`")
        else:
            break
    return data


def as_parameters(schema: Any) -> Any:
    """A tool's empty list of parameters means no arguments, and not a free-form object."""
    if not isinstance(schema, dict) or "properties" not in schema:
        return schema
    is_empty = not (schema["properties"] or schema.get("required"))
    if is_empty and ASSERTIONS.intersection(schema) <= _EMPTY_LIST_KEYWORDS:
        return {**schema, "additionalProperties": False}
    return schema


def _parse(text: str) -> Any:
    check_source(text, "the schema")
    # Broken JSON is often valid YAML with another meaning, so it gets no second chance.
    if _LOOKS_LIKE_JSON.match(text):
        return load_json(text, "the schema", exact=True)
    data = load_json_or_yaml(text, "the schema", exact=True)
    if not is_schema(data):
        raise GrammarError(
            f"{text[:60]!r} is not a schema in JSON or YAML; for a file, pass a pathlib.Path"
        )
    return data
