"""Starting points for JSON Schemas and structural tags. The mutator crosses them."""

from typing import Any

_OBJECT = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
SCHEMAS: list[Any] = [
    {**_OBJECT, "additionalProperties": {"$ref": "#"}, "minProperties": 1, "maxProperties": 3},
    {"type": ["string", "null"], "pattern": "^a+b", "minLength": 2, "maxLength": 9},
    {"type": "string", "format": "date", "not": {"enum": ["2000-01-01", 1, [None], {"a": 1}]}},
    {"type": "number", "minimum": -1.5, "exclusiveMaximum": 300, "multipleOf": 0.25},
    {"type": "integer", "exclusiveMinimum": 3, "maximum": 99, "not": {"multipleOf": 3}},
    {"type": "array", "prefixItems": [{"const": 1}], "items": {"enum": [1, "a"]}, "maxItems": 3},
    {"type": "array", "items": _OBJECT, "uniqueItems": True, "minItems": 2},
    {"contains": {"type": "boolean"}, "minContains": 1, "maxContains": 2, "unevaluatedItems": {}},
    {"oneOf": [_OBJECT, {"required": ["b"]}], "unevaluatedProperties": False},
    {"if": _OBJECT, "then": {"required": ["b"]}, "else": {"anyOf": [{"type": "null"}, False]}},
    {"allOf": [{"$ref": "#/$defs/a"}, {"$ref": "#b"}], "$defs": {"a": {"$anchor": "b"}}},
    {"patternProperties": {"^a": {"type": "null"}}, "propertyNames": {"maxLength": 2}},
    {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"b": _OBJECT}},
    {"$id": "urn:a", "$dynamicAnchor": "n", "items": {"$dynamicRef": "#n"}, "nullable": True},
    {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "items": [{"minimum": 1, "exclusiveMinimum": True}],
        "additionalItems": False,
        "dependencies": {"a": ["b"]},
    },
]
SCHEMA_WORDS = ["a", "b", "#", "object", "array", "string", "number", "integer", "boolean"]
SCHEMA_WORDS += ["time", "email", "uuid", "ipv4", "uri", "duration", "regex", "hostname"]

_TEXT = {"type": "any_text", "excludes": ["aa"], "max_chars": 5}
_JSON = {"type": "json_schema", "json_schema": _OBJECT, "style": "json", "any_order": True}
_TAG = {"type": "tag", "begin": "<f>", "content": _JSON, "end": "</f>"}
_TOKEN = {"type": "token", "token": "<think>"}
_TOKENS = {"type": "any_tokens", "exclude_tokens": [65], "max_tokens": 3}
_FORMATS = [
    {"type": "triggered_tags", "triggers": ["<f"], "tags": [_TAG], "at_least_one": True},
    {"type": "tags_with_separator", "tags": [_TAG], "separator": ",", "stop_after_first": False},
    {"type": "tag", "begin": "a", "content": {**_TEXT, "max_tokens": 2}, "end": ["b", ";"]},
    {"type": "sequence", "elements": [{"type": "const_string", "value": "ab"}, _TEXT, _TOKEN]},
    {"type": "or", "elements": [{"type": "regex", "pattern": "a+"}, {**_JSON, "excludes": ["1"]}]},
    {"type": "repeat", "min": 1, "max": 3, "content": {"type": "optional", "content": _TAG}},
    {"type": "star", "content": {"type": "grammar", "grammar": 'root ::= "a" root?'}},
    {"type": "plus", "content": {"type": "exclude_token", "exclude_tokens": [1]}},
    {"type": "qwen_xml_parameter", "json_schema": _OBJECT, "max_whitespace_cnt": 1},
    {"type": "dispatch", "rules": [["ab", _TEXT]], "loop": False, "excludes": ["ba"]},
    {"type": "token_dispatch", "rules": [[65, _TOKENS]], "loop": True},
    {
        "type": "token_triggered_tags",
        "trigger_tokens": ["<think>"],
        "tags": [{"type": "tag", "begin": _TOKEN, "content": _TOKENS, "end": _TOKEN}],
    },
]
TAGS: list[Any] = [{"type": "structural_tag", "format": form} for form in _FORMATS]
TAGS.append({"structures": [{"begin": "<f>", "schema": _OBJECT, "end": ";"}], "triggers": ["<"]})
TAG_WORDS = [form["type"] for form in _FORMATS] + [key for form in _FORMATS for key in form]
