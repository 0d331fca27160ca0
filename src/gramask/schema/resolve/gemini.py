"""Gemini's own `Schema`, with types such as "OBJECT", as JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from gramask._util.data import load_json
from gramask.schema.resolve.keywords import TYPES

_TYPES = {name.upper(): name for name in TYPES}
_RENAMED = {"ref": "$ref", "defs": "$defs"}
_COUNTS = frozenset(
    bound + what for bound in ("min", "max") for what in ("Items", "Length", "Properties")
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,39})(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,2})?")


def is_gemini(schema: Mapping[str, Any]) -> bool:
    kind = schema.get("type")
    return isinstance(kind, str) and kind in _TYPES


def json_schema_of(schema: Any) -> Any:
    """Takes the REST API's spelling and the Python SDK's, where an unset field is None."""
    if isinstance(schema, list | tuple):
        return [json_schema_of(branch) for branch in schema]
    if not isinstance(schema, Mapping):
        return schema
    result: dict[str, Any] = {}
    for field, value in schema.items():
        keyword = _RENAMED.get(field) or re.sub(r"_([a-z])", lambda m: m[1].upper(), str(field))
        if value is None and keyword != "const":
            continue
        if keyword in ("properties", "$defs") and isinstance(value, Mapping):
            value = {name: json_schema_of(part) for name, part in value.items()}
        elif keyword in ("items", "additionalProperties", "anyOf"):
            value = json_schema_of(value)
        elif keyword == "type" and isinstance(value, str):
            if value == "TYPE_UNSPECIFIED":
                continue
            value = _TYPES.get(value, value)
        elif keyword == "$ref" and isinstance(value, str):
            value = re.sub("^#/defs/", "#/$defs/", value)
        elif keyword in _COUNTS:
            value = _number(value)
        result[keyword] = value
    if result.get("type") in ("integer", "number") and isinstance(result.get("enum"), list | tuple):
        result["enum"] = [_number(value) for value in result["enum"]]
    if result.get("nullable") is True:
        _admit_null(result)
    return result


def _admit_null(schema: dict[str, Any]) -> None:
    """In JSON Schema, `nullable` widens only `type`. To Gemini it admits null whatever the rest."""
    if "$ref" in schema and "anyOf" not in schema:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    for keyword, null in ("enum", None), ("anyOf", {"type": "null"}):
        if isinstance(values := schema.get(keyword), list | tuple) and null not in values:
            schema[keyword] = [*values, null]


def _number(value: Any) -> Any:
    """Gemini writes 64-bit integers, and all members of an enum, as strings."""
    is_number = isinstance(value, str) and _NUMBER.fullmatch(value)
    return load_json(value, "the schema", parse_float=Decimal) if is_number else value
