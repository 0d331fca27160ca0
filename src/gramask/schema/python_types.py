"""Schemas and readers for Python types, through Pydantic."""

from __future__ import annotations

import copy
import dataclasses
import functools
import operator
import re
import types
import typing
from collections.abc import Callable
from typing import Any

from gramask.errors import GrammarError
from gramask.schema.formats import IPV4, LOCAL_DATE_TIME

# Hosts that no URL parser rejects: no Punycode, and no last label that reads as a number.
_HOST = (
    r"(?:(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)*[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
    rf"|{IPV4})(?::[1-5]?\d{{1,4}})?"
)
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
            adapter = _adapter(python_type)
        return adapter.json_schema(schema_generator=_generator()), adapter.validate_json
    except Exception as error:  # Pydantic runs users' code, which may raise anything
        raise GrammarError(f"{python_type!r} has no JSON Schema: {error}") from error


def _adapter(python_type: Any) -> Any:
    import pydantic

    try:
        return pydantic.TypeAdapter(python_type)
    except pydantic.PydanticUserError as error:
        if error.code != "typed-dict-version":
            raise
    return pydantic.TypeAdapter(_backported(python_type, {}))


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

        def decimal_schema(self, schema: Any) -> dict[str, Any]:
            """Only as a number, since bounds cannot be put on a string of digits."""
            result = super().decimal_schema(schema)
            result = result.get("anyOf", [result])[0]
            digits, places = schema.get("max_digits"), schema.get("decimal_places")
            if digits is not None:
                places = digits // 2 if places is None else places
                limit = 10 ** (digits - places)
                result["allOf"] = [{"exclusiveMinimum": -limit, "exclusiveMaximum": limit}]
            if places is not None:
                result.setdefault("allOf", []).append({"multipleOf": float(f"1e-{places}")})
            return dict(result)

        def uuid_schema(self, schema: Any) -> dict[str, Any]:
            result = super().uuid_schema(schema)
            if schema.get("version"):
                layout = f"^x{{8}}-x{{4}}-{schema['version']}x{{3}}-[89ab]x{{3}}-x{{12}}$"
                result["pattern"] = layout.replace("x", "[0-9a-f]")
            return result

        def url_schema(self, schema: Any) -> dict[str, Any]:
            schemes = "|".join(map(re.escape, schema.get("allowed_schemes") or ()))
            pattern = f"^(?:{schemes or '[a-z]+'})://{_HOST}(?:[/?#]|$)"
            return super().url_schema(schema) | {"pattern": pattern}

        def datetime_schema(self, schema: Any) -> dict[str, Any]:
            """The format demands an offset, which a naive datetime must not have."""
            if schema.get("tz_constraint") == "naive":
                return {"type": "string", "pattern": f"^{LOCAL_DATE_TIME}$"}
            return super().datetime_schema(schema)

        def timedelta_schema(self, schema: Any) -> dict[str, Any]:
            return super().timedelta_schema(schema) | {"pattern": r"^(?:\d{0,5}\D)*$"}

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


def _backported(hint: Any, twins: dict[Any, Any], owner: Any = None) -> Any:
    """The hint with each `typing.TypedDict` replaced, since Pydantic takes none before 3.12."""
    import typing_extensions

    if typing.is_typeddict(hint):
        if hint not in twins:
            make: Any = typing_extensions.TypedDict
            twin = twins[hint] = make(hint.__name__, {})
            twin.__annotations__ = _backported_fields(hint, twins)
            for name in ("__required_keys__", "__doc__", "__pydantic_config__"):
                if hasattr(hint, name):
                    setattr(twin, name, getattr(hint, name))
        return twins[hint]
    is_plain_class = isinstance(hint, type) and not getattr(hint, "__parameters__", ())
    if is_plain_class and dataclasses.is_dataclass(hint):
        return twins[hint] if hint in twins else _backported_dataclass(hint, twins)
    old = getattr(hint, "__args__", ())
    if typing.get_origin(hint) is None or not old:
        return hint
    may_hold_names = isinstance(hint, types.GenericAlias) and owner is not None
    arguments = [_resolved(argument, owner) for argument in old] if may_hold_names else old
    new = tuple(_backported(argument, twins, owner) for argument in arguments)
    if all(map(operator.is_, old, new)):
        return hint
    if isinstance(hint, types.UnionType):
        return functools.reduce(operator.or_, new)
    return hint.copy_with(new) if hasattr(hint, "copy_with") else hint.__origin__[new]


def _backported_fields(owner: Any, twins: dict[Any, Any]) -> dict[str, Any]:
    hints = typing.get_type_hints(owner, localns={owner.__name__: owner}, include_extras=True)
    return {name: _backported(hint, twins, owner) for name, hint in hints.items()}


def _resolved(argument: Any, owner: Any) -> Any:
    """Python 3.10 leaves the name in `list["Tree"]` as a string."""
    if not isinstance(argument, str):
        return argument
    holder = type(
        "Holder", (), {"__annotations__": {"it": argument}, "__module__": owner.__module__}
    )
    return typing.get_type_hints(holder, localns={owner.__name__: owner}, include_extras=True)["it"]


def _backported_dataclass(original: Any, twins: dict[Any, Any]) -> Any:
    """A stand-in with backported fields, whose values are read as instances of the original."""
    import pydantic

    fields = [(f.name, Any, copy.copy(f)) for f in dataclasses.fields(original) if f.init]
    twin: Any = dataclasses.make_dataclass(original.__name__, fields)
    restore = pydantic.AfterValidator(lambda value: original(**vars(value)))
    # It is listed before its fields are known, since they may lead back to it.
    twins[original] = typing.Annotated[twin, restore]
    hints = _backported_fields(original, twins)
    for field in dataclasses.fields(twin):
        field.type = twin.__annotations__[field.name] = hints[field.name]
    return twins[original]
