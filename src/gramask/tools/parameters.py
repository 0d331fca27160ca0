"""Finds the schema of the arguments in a tool's definition, so that none is overlooked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gramask.errors import GrammarError
from gramask.limits import check_data
from gramask.schema.resolve.keywords import ASSERTIONS, TYPES
from gramask.tools import gemini
from gramask.tools.fields import load_request

_SCHEMA_FIELDS = (
    "parameters",
    "inputSchema",
    "input_schema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "params_json_schema",
)
# Keys of a definition that are known to say nothing of the arguments.
_UNRELATED = re.compile(
    r"(?i)(output|response|return|result)s?(_?(json)?_?(schema|type|parameters))?"
    r"|name|title|description|annotations|_?meta(data)?|(input_)?examples?"
)
_DATA_KEYWORDS = ("type", "$defs", "definitions", "default", "example", "examples")
_SIGNS = ("properties", "additionalProperties", "patternProperties", "$ref", "$schema")
_LOGIC = ("allOf", "anyOf", "oneOf")
_TYPE_NAMES = (*TYPES, "dict", "list", "str", "int", "float", "bool")
_SCHEMA_TEXT = re.compile(r'(?s)\s*\{.*"(type|properties|\$ref)"\s*:')
_DEEPEST_SEARCH = 3


def schema_of(fields: Mapping[str, Any], wrapper: Mapping[str, Any]) -> Any:
    """The schema among the fields of a definition and of the object around it, or None."""
    both = [*fields.items(), *wrapper.items()]
    found = [(k, _unwrapped(v)) for k, v in both if k in _SCHEMA_FIELDS and v is not None]
    declared = [(key, schema) for key, schema in found if not _is_empty(schema)]
    for key, schema in declared[1:]:
        check_data(schema, "the schema")
        if schema != declared[0][1]:
            raise GrammarError(f"{declared[0][0]!r} and {key!r} hold different schemas; keep one")
    if declared:
        return declared[0][1]
    # The tool would take no arguments, which is wrong if they are declared somewhere else.
    for key, value in both:
        if key not in _SCHEMA_FIELDS and _is_stray(key, value):
            raise GrammarError(
                f"the unknown key {key!r} holds a schema; "
                "give the JSON Schema of the arguments as `parameters`"
            )
    for field, schema in found:
        for key, value in schema.items():
            if _is_misplaced(key, value):
                raise GrammarError(
                    f"{key!r} in {field!r} holds a schema, but is no keyword; "
                    f"make {field!r} the schema itself, with the arguments under `properties`"
                )
    return found[0][1] if found else None


def of_an_object(schema: Any) -> Any:
    """The schema, narrowed to objects. The lowering refuses what is no such schema."""
    if schema is None or schema is True:
        return {"type": "object", "additionalProperties": schema is True}
    if not isinstance(schema, Mapping):
        return schema
    if None in (schema.get("properties", ()), schema.get("required", ())):
        nulls = [key for key in ("properties", "required") if schema.get(key) is None]
        schema = {key: value for key, value in schema.items() if key not in nulls}
    if _is_empty(schema):
        schema = {**schema, "additionalProperties": False}
    kinds = schema.get("type", ["object"])
    if isinstance(kinds, list) and "object" in kinds:
        return {**schema, "type": "object"}
    return schema


def _unwrapped(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    if len(schema) == 1 and "json" in schema:  # Bedrock's form
        schema = schema["json"]
        return load_request(schema, "the schema") if isinstance(schema, str) else schema
    if gemini.is_gemini(schema):
        check_data(schema, "the schema")
        return gemini.json_schema_of(schema)
    return schema


def _is_empty(schema: Any) -> bool:
    """Whether this is an empty list of parameters, which means no arguments."""
    return (
        isinstance(schema, Mapping)
        and not (schema.get("properties") or schema.get("required"))
        and ASSERTIONS.intersection(schema) <= {"type", "nullable", "properties", "required"}
    )


def _is_stray(key: Any, value: Any) -> bool:
    if not value or _UNRELATED.fullmatch(str(key)):
        return False
    return key == "properties" or _holds_schema(value, _DEEPEST_SEARCH)


def _is_misplaced(key: Any, value: Any) -> bool:
    """Whether an entry of a schema looks like an argument, or like a wrapper's content."""
    if key in _DATA_KEYWORDS or str(key).startswith("x-"):
        return False
    if isinstance(value, str) and key in ("title", "description", "$comment"):
        return False
    return value in _TYPE_NAMES or _holds_schema(value, _DEEPEST_SEARCH)


def _holds_schema(value: Any, depth: int) -> bool:
    if isinstance(value, str):
        return _SCHEMA_TEXT.match(value) is not None
    if isinstance(value, Mapping):
        kind = value.get("type")
        if isinstance(kind, str) and kind.lower() in _TYPE_NAMES:
            return True
        if any(key in value for key in (*_SIGNS, *_LOGIC)):
            return True
        value = list(value.values())
    if isinstance(value, list | tuple):
        return depth > 0 and any(_holds_schema(item, depth - 1) for item in value)
    return isinstance(value, type)
