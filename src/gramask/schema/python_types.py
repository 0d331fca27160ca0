"""Schemas and readers for Python types, through Pydantic."""

from __future__ import annotations

import functools
import operator
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

from gramask.errors import GrammarError

_KEY_PATTERNS = {
    "int": r"^(?:0|-?[1-9]\d{0,17})$",
    "float": r"^-?(?:0|[1-9]\d{0,17})(?:\.\d{1,17})?$",
    "bool": "^(?:true|false)$",
}


def type_schema(python_type: Any) -> tuple[dict[str, Any], Callable[[str], Any]]:
    """The JSON Schema of a type, and a function from JSON text to a value of the type."""
    try:
        import pydantic
    except ImportError:
        raise GrammarError("a Python type as a schema needs `pip install pydantic`") from None
    if isinstance(python_type, pydantic.BaseModel):
        name = type(python_type).__name__
        raise GrammarError(f"pass the class {name} as the schema, not an instance of it")
    try:
        adapter = python_type
        if not isinstance(adapter, pydantic.TypeAdapter):
            is_old = sys.version_info < (3, 12)
            adapter = pydantic.TypeAdapter(_backported(python_type, {}) if is_old else python_type)
        return adapter.json_schema(schema_generator=_generator()), adapter.validate_json
    except Exception as error:  # Pydantic runs users' code, which may raise anything
        raise GrammarError(f"{python_type!r} has no JSON Schema: {error}") from error


@functools.cache
def _generator() -> Any:
    from pydantic.json_schema import GenerateJsonSchema

    class Generator(GenerateJsonSchema):
        """Says what validation demands, where Pydantic's own schema says more or less."""

        def set_schema(self, schema: Any) -> dict[str, Any]:
            return self._allowing_repeats(super().set_schema(schema))

        def frozenset_schema(self, schema: Any) -> dict[str, Any]:
            return self._allowing_repeats(super().frozenset_schema(schema))

        def _allowing_repeats(self, array: dict[str, Any]) -> dict[str, Any]:
            """A set swallows repeats, so they matter only if it has a least size."""
            items = array.get("items", {})
            name = self.json_to_defs_refs.get(items.get("$ref"))
            is_listed = "enum" in (self.definitions.get(name, {}) if name else items)
            if not is_listed and array.get("minItems", 0) <= 1:
                array.pop("uniqueItems", None)
            return array

        def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
            """The tag picks the class, so it is needed even where it has a default."""
            result = super().tagged_union_schema(schema)
            if "discriminator" in result:
                result["required"] = [result["discriminator"]["propertyName"]]
            return result

        def dict_schema(self, schema: Any) -> dict[str, Any]:
            result = super().dict_schema(schema)
            pattern = _KEY_PATTERNS.get(schema.get("keys_schema", {}).get("type"))
            if pattern:
                result["propertyNames"] = {"pattern": pattern}
            if "patternProperties" in result:
                result.setdefault("additionalProperties", False)
            return result

    return Generator


def _backported(hint: Any, twins: dict[Any, Any]) -> Any:
    """The hint with each `typing.TypedDict` replaced, since Pydantic takes none before 3.12."""
    import typing_extensions

    if typing.is_typeddict(hint):
        if hint not in twins:
            make: Any = typing_extensions.TypedDict
            twin = twins[hint] = make(hint.__name__, {})
            fields = typing.get_type_hints(hint, localns={hint.__name__: hint}, include_extras=True)
            twin.__annotations__ = {k: _backported(field, twins) for k, field in fields.items()}
            for name in ("__required_keys__", "__doc__", "__pydantic_config__"):
                if hasattr(hint, name):
                    setattr(twin, name, getattr(hint, name))
        return twins[hint]
    old = getattr(hint, "__args__", ())
    if typing.get_origin(hint) is None or not old:
        return hint
    new = tuple(_backported(argument, twins) for argument in old)
    if all(map(operator.is_, old, new)):
        return hint
    if isinstance(hint, types.UnionType):
        return functools.reduce(operator.or_, new)
    return hint.copy_with(new) if hasattr(hint, "copy_with") else hint.__origin__[new]
