"""The keywords of each draft, and the values they take."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from gramask.schema.exact import exact

TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


def is_schema(value: Any) -> bool:
    return isinstance(value, (dict, bool))


def is_names(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and all(isinstance(name, str) for name in value)


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float, Decimal)) and exact(value) is not None


def _is_count(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value == int(value)


def _is_type(value: Any) -> bool:
    return value in TYPES or (is_names(value) and all(name in TYPES for name in value))


def _is_map(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(key, str) for key in value)


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))


_Kind = tuple[Callable[[Any], bool], str]
_SCHEMA: _Kind = is_schema, "a schema (an object or a boolean)"
_SCHEMAS: _Kind = _is_list, "an array of schemas"
_SCHEMA_MAP: _Kind = _is_map, "an object of schemas"
_TEXT: _Kind = lambda value: isinstance(value, str), "a string"
_FLAG: _Kind = lambda value: isinstance(value, bool), "true or false"
_COUNT: _Kind = _is_count, "an integer of 0 or more"
_NUMBER: _Kind = _is_number, "a finite number"
_NUMBER_OR_FLAG: _Kind = lambda v: isinstance(v, bool) or _is_number(v), "a finite number"

# keyword: (the first draft that has it, its test, what the test wants)
KEYWORDS: dict[str, tuple[int, Callable[[Any], bool], str]] = {
    "$ref": (4, *_TEXT),
    "$recursiveRef": (2019, *_TEXT),
    "$dynamicRef": (2020, *_TEXT),
    "allOf": (4, *_SCHEMAS),
    "anyOf": (4, *_SCHEMAS),
    "oneOf": (4, *_SCHEMAS),
    "not": (4, *_SCHEMA),
    "if": (7, *_SCHEMA),
    "then": (7, *_SCHEMA),
    "else": (7, *_SCHEMA),
    "type": (4, _is_type, f"one of {', '.join(TYPES)}, or an array of these"),
    "nullable": (4, *_FLAG),
    "enum": (4, _is_list, "an array"),
    "const": (6, lambda _: True, "a value"),
    "minimum": (4, *_NUMBER),
    "maximum": (4, *_NUMBER),
    "exclusiveMinimum": (4, *_NUMBER_OR_FLAG),
    "exclusiveMaximum": (4, *_NUMBER_OR_FLAG),
    "multipleOf": (4, lambda value: _is_number(value) and value > 0, "a number above 0"),
    "minLength": (4, *_COUNT),
    "maxLength": (4, *_COUNT),
    "pattern": (4, *_TEXT),
    "format": (4, *_TEXT),
    "items": (4, lambda v: is_schema(v) or _is_list(v), "a schema or an array of schemas"),
    "prefixItems": (2020, *_SCHEMAS),
    "additionalItems": (4, *_SCHEMA),
    "unevaluatedItems": (2019, *_SCHEMA),
    "minItems": (4, *_COUNT),
    "maxItems": (4, *_COUNT),
    "uniqueItems": (4, *_FLAG),
    "contains": (6, *_SCHEMA),
    "minContains": (2019, *_COUNT),
    "maxContains": (2019, *_COUNT),
    "properties": (4, *_SCHEMA_MAP),
    "patternProperties": (4, *_SCHEMA_MAP),
    "additionalProperties": (4, *_SCHEMA),
    "unevaluatedProperties": (2019, *_SCHEMA),
    "propertyNames": (6, *_SCHEMA),
    "required": (4, is_names, "an array of property names, in the schema of their object"),
    "minProperties": (4, *_COUNT),
    "maxProperties": (4, *_COUNT),
    "dependencies": (4, _is_map, "an object of schemas or of arrays of names"),
    "dependentRequired": (
        2019,
        lambda value: _is_map(value) and all(map(is_names, value.values())),
        "an object of arrays of names",
    ),
    "dependentSchemas": (2019, *_SCHEMA_MAP),
}

ASSERTIONS = frozenset(KEYWORDS)
NUMBER_KEYWORDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
STRING_KEYWORDS = ("minLength", "maxLength", "pattern", "format")
REFERENCES = ("$ref", "$recursiveRef", "$dynamicRef")
DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    """Older spellings stay valid in later drafts, since none has a second meaning there."""

    number: int
    name: str
    id_keyword: str
    keywords: frozenset[str]

    @property
    def ref_hides_siblings(self) -> bool:
        return self.number <= 7


def _draft(number: int, name: str) -> Draft:
    keywords = frozenset(keyword for keyword, row in KEYWORDS.items() if row[0] <= number)
    return Draft(number, name, "id" if number == 4 else "$id", keywords - {"nullable"})


_DRAFTS = {
    "draft-04": _draft(4, "draft 4"),
    "draft-06": _draft(6, "draft 6"),
    "draft-07": _draft(7, "draft 7"),
    "draft/2019-09": _draft(2019, "draft 2019-09"),
    "draft/2020-12": _draft(2020, "draft 2020-12"),
}
# A schema that names no known draft: 2020-12, and OpenAPI 3.0's `nullable`.
DEFAULT_DRAFT = Draft(2020, "draft 2020-12", "$id", ASSERTIONS)
_DRAFT_NAME = re.compile(r"json-schema\.org/(draft-0\d|draft/\d{4}-\d\d)/")


def draft_named(uri: Any, default: Draft) -> Draft | None:
    """The draft that a `$schema` value names; None for one that is not supported."""
    found = _DRAFT_NAME.search(uri) if isinstance(uri, str) else None
    return _DRAFTS.get(found[1]) if found else default
