"""The keys under which tools and schemas are cached, so that a request pays only for new ones."""

from __future__ import annotations

import marshal
from decimal import Decimal
from typing import Any

_ANNOTATIONS = frozenset({"description", "title", "$comment"})
_SCHEMA_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions"})
_SUBSCHEMAS = frozenset({"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"})


def key_of(data: Any) -> bytes:
    """Bytes that determine plain data, types and order included; empty, and never kept, if not."""
    try:
        return marshal.dumps(data, 2)  # later versions depend on which objects are shared
    except ValueError:
        pass
    try:
        return marshal.dumps(_without_decimals(data), 2)
    except (ValueError, RecursionError):
        return b""


def _without_decimals(data: Any) -> Any:
    """Ellipsis is no JSON value, so nothing in a schema can pass for such a number."""
    if type(data) is dict:
        return {key: _without_decimals(value) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(map(_without_decimals, data))
    return (..., str(data)) if type(data) is Decimal else data


def schema_key(schema: Any) -> bytes:
    """A key that ignores descriptions and titles and, where that is safe, the names in `$defs`."""
    definitions = schema.get("$defs") if type(schema) is dict else None
    if type(definitions) is dict and all(str(name).isidentifier() for name in definitions):
        # Ellipsis is no JSON value, so nothing in a schema can pass for a numbered reference.
        numbers = {f"#/$defs/{name}": (..., number) for number, name in enumerate(definitions)}
        rest = {keyword: value for keyword, value in schema.items() if keyword != "$defs"}
        key = key_of((..., _bare([rest, *definitions.values()], numbers)))
        if b"$defs" not in key and b"%" not in key:  # nothing is left that could name a definition
            return key
    return key_of(_bare(schema, {}))


def _bare(schema: Any, references: dict[str, Any]) -> Any:
    if type(schema) is list:
        return [_bare(branch, references) for branch in schema]
    if type(schema) is not dict:
        return schema
    bare: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword in _SCHEMA_MAPS and type(value) is dict:
            bare[keyword] = {name: _bare(part, references) for name, part in value.items()}
        elif keyword in _SUBSCHEMAS:
            bare[keyword] = _bare(value, references)
        elif type(value) is not str:
            bare[keyword] = value
        elif keyword not in _ANNOTATIONS:
            bare[keyword] = references.get(value, value) if keyword == "$ref" else value
    return bare
