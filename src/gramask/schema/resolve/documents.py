"""Reads a schema from the forms in which people keep one."""

from __future__ import annotations

import json
import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from gramask._util.json_text import RepeatedKeyError, decode_json
from gramask._util.yaml_text import load_yaml
from gramask.errors import GrammarError
from gramask.limits import check_data, check_source, current, exceeded, out_of_stack
from gramask.schema.resolve.keywords import ASSERTIONS, is_schema

_WRAPPER_TYPES = ("json_schema", "json_object", "function", "custom")
_OUTER_KEYS = ("response_format", "json_schema", "function")
_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema")
_WRAPPER_KEYS = (*_OUTER_KEYS, "schema", *_PARAMETER_KEYS)
_EMPTY_LIST_KEYWORDS = frozenset(["type", "properties", "required"])


def load(source: Any) -> Any:
    """The data of a JSON or YAML text, its bytes or its file. Anything else is data already.

    The data is within the limits, so it is a finite tree.
    """
    if isinstance(source, str):
        check_source(source, "the schema")
        try:
            source = _parse(source.removeprefix("\ufeff"))
        except RecursionError:
            raise out_of_stack("the schema") from None
    elif isinstance(source, (bytes, bytearray)):
        encoding = json.detect_encoding(source)
        try:
            return load(source.decode(encoding))
        except UnicodeDecodeError as error:
            message = f"the schema is not valid {encoding} at byte {error.start}; save it as UTF-8"
            raise GrammarError(message) from None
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
    try:
        return decode_json(text, exact=True)
    except RepeatedKeyError as error:
        raise GrammarError(f"in the schema, {error.msg}", source=text, offset=error.pos) from None
    except json.JSONDecodeError as error:
        # Broken JSON is often valid YAML with another meaning, so it gets no second chance.
        if re.match(r"\s*([{\[]|//|/\*|```|$)", text):
            message = f"the schema is not valid JSON: {json_fault(error)}"
            raise GrammarError(message, source=text, offset=error.pos) from None
    except (ValueError, ArithmeticError) as error:
        raise GrammarError(f"the schema holds a number that cannot be read: {error}") from None
    data = _parse_yaml(text)
    if not is_schema(data):
        raise GrammarError(
            f"{text[:60]!r} is not a schema in JSON or YAML; for a file, pass a pathlib.Path"
        )
    return data


def json_fault(error: json.JSONDecodeError) -> str:
    """The decoder says what it expected; for the usual slips, say what it found."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "it is empty"
    if rest.startswith("```"):
        return "remove the Markdown fence around it"
    if rest.startswith(("//", "/*", "#")):
        return "remove this comment, or in a schema move it to a $comment"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "remove the trailing comma before this"
    return error.msg


def _parse_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """YAML 1.2: `no`, `on` and dates are strings, `1e3` is a number, and keys are strings."""

        yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            self.flatten_mapping(node)
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode):
                    key.tag = "tag:yaml.org,2002:str"
            return super().construct_mapping(node, deep)

    scalars = {
        "null": r"~|null|Null|NULL|",
        "bool": r"true|True|TRUE|false|False|FALSE",
        "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
        "merge": r"<<",
    }
    for name, pattern in scalars.items():
        rule = f"tag:yaml.org,2002:{name}", re.compile(f"(?:{pattern})$")
        Loader.yaml_implicit_resolvers.setdefault(None, []).append(rule)
    Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: Decimal(node.value))
    try:
        return load_yaml(text, Loader)
    except GrammarError:
        raise
    except (yaml.YAMLError, ValueError, ArithmeticError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"the schema is neither JSON nor YAML: {getattr(error, 'problem', error)}"
        raise GrammarError(message, source=text, offset=mark.index if mark else 0) from None
