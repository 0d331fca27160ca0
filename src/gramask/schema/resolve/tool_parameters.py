"""Finds the schema of the arguments in a tool's definition, so that none is overlooked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from gramask._util.data import load_json
from gramask.errors import GrammarError
from gramask.limits import check_data, check_source
from gramask.schema.resolve import gemini
from gramask.schema.resolve.keywords import TYPES
from gramask.schema.resolve.no_arguments import LOGIC, closed, declares_no_arguments

DEFINITION_KEYS = ("toolSpec", "function")  # Bedrock and OpenAI nest the fields under these
SCHEMA_KEYS = (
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
_TYPE_NAMES = (*TYPES, "dict", "list", "str", "int", "float", "bool")
_SCHEMA_TEXT = re.compile(r'(?s)\s*\{.*"(type|properties|\$ref)"\s*:')
_MAX_SEARCH_DEPTH = 3


def nesting_key(definition: Mapping[str, Any]) -> str | None:
    """The key under which a definition keeps its name and schema, if not at its top."""
    return next((key for key in DEFINITION_KEYS if definition.get(key)), None)


def schema_of(definition: Mapping[str, Any]) -> Any:
    """The schema at the top of a definition or among its nested fields, or None."""
    nested = nesting_key(definition)
    fields = [(key, value) for key, value in definition.items() if key != nested]
    if nested and isinstance(definition[nested], Mapping):
        fields[:0] = definition[nested].items()
    found = [(k, _unwrapped(v)) for k, v in fields if k in SCHEMA_KEYS and v is not None]
    declared = [(key, schema) for key, schema in found if not declares_no_arguments(schema)]
    for key, schema in declared[1:]:
        check_data(schema, "the schema")
        if schema != declared[0][1]:
            raise GrammarError(f"{declared[0][0]!r} and {key!r} hold different schemas; keep one")
    if declared:
        return declared[0][1]
    # The tool would take no arguments, which is wrong if they are declared somewhere else.
    for key, value in fields:
        if key not in SCHEMA_KEYS and _is_stray(key, value):
            raise GrammarError(
                f"the unknown key {key!r} holds a schema; "
                "give the JSON Schema of the arguments as `parameters`"
            )
    for field, schema in found:
        if any(keyword in schema for keyword in ("$ref", *LOGIC)):
            continue  # its other keys may hold the parts that it is made of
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
    if declares_no_arguments(schema):
        schema = closed(schema)
    kinds = schema.get("type", ["object"])
    if isinstance(kinds, list) and "object" in kinds:
        return {**schema, "type": "object"}
    return schema


def _unwrapped(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    if len(schema) == 1 and "json" in schema:  # Bedrock's form
        schema = schema["json"]
        if isinstance(schema, str):
            check_source(schema, "the schema")
            schema = load_json(schema, "the schema", parse_float=Decimal)
            check_data(schema, "the schema")
        return schema
    if gemini.is_gemini(schema):
        check_data(schema, "the schema")
        return gemini.json_schema_of(schema)
    return schema


def _is_stray(key: Any, value: Any) -> bool:
    if not value or _UNRELATED.fullmatch(str(key)):
        return False
    return key == "properties" or _holds_schema(value, _MAX_SEARCH_DEPTH)


def _is_misplaced(key: Any, value: Any) -> bool:
    """Whether an entry of a schema looks like an argument, or like a wrapper's content."""
    if key in _DATA_KEYWORDS or str(key).startswith("x-"):
        return False
    if isinstance(value, str) and key in ("title", "description", "$comment"):
        return False
    return value in _TYPE_NAMES or _holds_schema(value, _MAX_SEARCH_DEPTH)


def _holds_schema(value: Any, depth: int) -> bool:
    if isinstance(value, str):
        return _SCHEMA_TEXT.match(value) is not None
    if isinstance(value, Mapping):
        kind = value.get("type")
        if isinstance(kind, str) and kind.lower() in _TYPE_NAMES:
            return True
        if any(key in value for key in (*_SIGNS, *LOGIC)):
            return True
        value = list(value.values())
    if isinstance(value, list | tuple):
        return depth > 0 and any(_holds_schema(item, depth - 1) for item in value)
    return isinstance(value, type)
