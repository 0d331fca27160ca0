"""Takes a schema out of an API's `response_format` or `format`, or out of a tool definition."""

from __future__ import annotations

from typing import Any

from gramask.errors import GrammarError
from gramask.schema.resolve.keywords import ASSERTIONS, is_schema
from gramask.schema.resolve.no_arguments import close_served_calls
from gramask.schema.resolve.tool_parameters import (
    DEFINITION_KEYS,
    SCHEMA_KEYS,
    of_an_object,
    schema_of,
)

_WRAPPER_TYPES = ("json_schema", "json_object", "function", "custom")
_FORMAT_HOLDERS = ("text", "output_config")
_FORMAT_KEYS = ("response_format", "output_format", "json_schema", "schema")
_ASSERTIONS_BUT_FORMAT = ASSERTIONS - {"format"}
_TOOL_KEYS = (*DEFINITION_KEYS, *SCHEMA_KEYS)
_DOCUMENT_KEYS = frozenset(["$schema", "$id", "$defs", "definitions"])


def unwrap(data: Any, extra_keys: bool) -> Any:
    """The schema inside a wrapper, or else `data` itself.

    Without `extra_keys`, a tool's parameters mean what they mean to `gm.tools`.
    """
    tools = data.get("tools") if isinstance(data, dict) and ASSERTIONS.isdisjoint(data) else data
    if isinstance(tools, list) and any(map(_has_tool_key, tools)):
        raise GrammarError("this is a list of tools; pass one of them, or use gm.tools")
    is_inside = False
    while isinstance(data, dict):
        data = _api_format(data)
        kind = data.get("type")
        if kind not in _WRAPPER_TYPES and not ASSERTIONS.isdisjoint(data):
            break
        inner = next((key for key in _FORMAT_KEYS if is_schema(data.get(key))), None)
        if inner is not None:
            data, is_inside = data[inner], inner != "schema"
            continue
        if kind == "json_object":
            return {"type": "object"}
        # A schema may have a `name` too, but then its other keys show it to be one.
        is_named = isinstance(data.get("name"), str) and _DOCUMENT_KEYS.isdisjoint(data)
        if (is_named or _has_tool_key(data)) and (schema := schema_of(data)) is not None:
            return schema if extra_keys else of_an_object(schema)
        if kind in _WRAPPER_TYPES or _has_tool_key(data) or (is_inside and "name" in data):
            raise GrammarError("this wrapper holds no schema; give it `schema` or `parameters`")
        break
    return data if extra_keys else close_served_calls(data)


def _api_format(data: dict[str, Any]) -> dict[str, Any]:
    """The `format` of OpenAI's Responses API or of Anthropic's, or else `data` itself."""
    if not _ASSERTIONS_BUT_FORMAT.isdisjoint(data):
        return data
    for holder in (data, *map(data.get, _FORMAT_HOLDERS)):
        form = holder.get("format") if isinstance(holder, dict) else None
        if isinstance(form, dict) and form.get("type") == "text":
            raise GrammarError("this format asks for plain text, so it holds no schema")
        if isinstance(form, dict) and form.get("type") in _WRAPPER_TYPES:
            return form
    return data


def _has_tool_key(data: Any) -> bool:
    return isinstance(data, dict) and any(is_schema(data.get(key)) for key in _TOOL_KEYS)
