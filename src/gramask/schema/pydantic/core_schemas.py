"""The shape of Pydantic's core schemas, which describe how a type is validated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

Core = Mapping[str, Any]

ANY: Core = {"type": "any"}
DICTS = ("dict", "frozendict", "ordered-dict", "counter")
FIELD_LISTS = ("model-fields", "typed-dict", "dataclass-args")
# Where a schema keeps those that read the same JSON value as it does.
SAME_VALUE = ("schema", "lax_schema", "json_schema", "arguments_schema", "choices", "steps")


def alternatives(schema: Core, definitions: Mapping[str, Core]) -> list[Core]:
    """Each schema that may be given the value which this one is given, itself included."""
    found: dict[int, Core] = {}
    pending = [schema]
    while pending:
        if id(part := pending.pop()) not in found:
            found[id(part)] = part
            pending += _inner(part, definitions)
    return list(found.values())


def _inner(schema: Core, definitions: Mapping[str, Core]) -> list[Core]:
    if schema["type"] == "definition-ref":
        return [definitions[schema["schema_ref"]]]
    if schema["type"] == "chain":
        return [schema["steps"][0]]
    if "choices" in schema:
        return [choice for _, choice in choices(schema)]
    return [schema[key] for key in SAME_VALUE if isinstance(schema.get(key), Mapping)]


def is_wrapper(schema: Core) -> bool:
    """Whether it leaves the reading to other schemas. A call of a function is taken to."""
    return schema["type"] == "definition-ref" or (
        schema["type"] != "arguments" and any(key in schema for key in SAME_VALUE)
    )


def choices(union: Core) -> list[tuple[Any, Core]]:
    """Each with its tag or label, or None."""
    given = union["choices"]
    if isinstance(given, Mapping):
        return list(given.items())
    return [(each[1], each[0]) if isinstance(each, tuple) else (None, each) for each in given]


def fields(schema: Core) -> Iterator[tuple[str, Core]]:
    given = schema["arguments_schema" if schema["type"] == "arguments" else "fields"]
    if isinstance(given, Mapping):
        yield from given.items()
    else:
        yield from ((field["name"], field) for field in given)


def walk(root: Core) -> Iterator[Core]:
    """Every schema in this one, at any depth."""
    pending: list[Any] = [root]
    seen = set()
    while pending:
        if isinstance(part := pending.pop(), dict | list | tuple) and id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, dict) and type(part.get("type")) is str:
                yield part
            pending += part.values() if isinstance(part, dict) else part


def definitions_of(schema: Core) -> dict[str, Core]:
    """Pydantic gathers all that is referred to at the root."""
    return {part["ref"]: part for part in schema.get("definitions", ())}
