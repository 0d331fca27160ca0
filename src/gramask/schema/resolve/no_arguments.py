"""An object that declares no property is free-form, except as the parameters of a tool."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gramask.errors import GrammarError
from gramask.schema.resolve.keywords import ASSERTIONS
from gramask.schema.resolve.references import Resolver

LOGIC = ("allOf", "anyOf", "oneOf")
_EMPTY_LIST_KEYWORDS = frozenset(["type", "nullable", "properties", "required", "$ref", *LOGIC])


def declares_no_arguments(schema: Any) -> bool:
    return bool(_empty_parts(schema, schema))


def closed(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A schema that declares no arguments, with all keys barred."""
    result = {**schema, "additionalProperties": False}
    if "$ref" in result:  # which hides the keywords beside it in older drafts
        result["allOf"] = [{"$ref": result.pop("$ref")}, *result.get("allOf", ())]
    return result


def close_served_parameters(schema: Any, document: Any) -> Any:
    """Closes the parameters that a server passes on, if they declare no arguments.

    Servers write `{}` or `{"type": "object"}` for any arguments, so `properties` must be there.
    """
    is_listed = any("properties" in part for part in _empty_parts(schema, document))
    return closed(schema) if is_listed else schema


def close_served_calls(document: Any) -> Any:
    """The same within the array of calls that vLLM and SGLang build to force a tool call."""

    def call(schema: Any) -> Any:
        match schema:
            case {"properties": {"name": {"enum": [str()]}, "parameters": given, **more} as fields}:
                if not more:
                    parameters = close_served_parameters(given, document)
                    return {**schema, "properties": {**fields, "parameters": parameters}}
        return schema

    match document:
        case {"type": "array", "items": {"anyOf": list(calls)} as items}:
            return {**document, "items": {**items, "anyOf": [call(each) for each in calls]}}
        case {"type": "array", "items": items}:
            return {**document, "items": call(items)}
    return document


def _empty_parts(schema: Any, document: Any) -> list[Mapping[str, Any]]:
    """The schema and all that it refers to or combines, or none if one says anything of keys."""
    if not _is_empty(schema):  # the usual case, which needs no resolver
        return []
    parts: dict[int, Mapping[str, Any]] = {}
    try:
        resolver = Resolver(document, None)
        pending = [(schema, resolver.root_scope)]
        while pending:
            part, scope = pending.pop()
            if not _is_empty(part):
                return []
            if id(part) in parts:
                continue
            parts[id(part)] = part
            scope = resolver.enter(part, scope, "")
            pending += [(branch, scope) for keyword in LOGIC for branch in part.get(keyword, ())]
            if "$ref" in part:
                target = resolver.resolve("$ref", part["$ref"], scope, "")
                if target is None:
                    return []
                pending.append((target.raw, target.scope))
    except GrammarError:  # the compiler reports it, with its place
        return []
    return list(parts.values())


def _is_empty(schema: Any) -> bool:
    return (
        isinstance(schema, Mapping)
        and not (schema.get("properties") or schema.get("required"))
        and ASSERTIONS.intersection(schema) <= _EMPTY_LIST_KEYWORDS
        and isinstance(schema.get("$ref", ""), str)
        and all(isinstance(schema.get(keyword, ()), list | tuple) for keyword in LOGIC)
    )
