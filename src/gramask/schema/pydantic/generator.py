"""Pydantic's generator of schemas, made to say what validation demands.

Its own schemas say less (bounds on dates, a network's syntax) and sometimes more (an offset on
every time). Each gap is closed by changing the schema, or else is listed or refused.
"""

from __future__ import annotations

import math
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from itertools import product
from numbers import Number
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import SchemaValidator, ValidationError, to_json

from gramask.errors import GrammarError
from gramask.schema.formats import ranges
from gramask.schema.formats.standard import OFFSET
from gramask.schema.normalize.intervals import AS_DECIMAL
from gramask.schema.options import UNORDERED_KEYWORD
from gramask.schema.pydantic import formats as patterns
from gramask.schema.pydantic.core_schemas import DICTS, FIELD_LISTS, Core, walk
from gramask.schema.pydantic.keys import Schema, key_schema
from gramask.schema.pydantic.validators import (
    function_of,
    is_builtin,
    name_of,
    sees_input,
    unenforced,
)

SCALARS = ["string", "number", "boolean", "null"]
_ASCII = r"[\x00-\x7f]*"
TRIMMED = r"(?:[^\s\x85](?:[\s\S]*[^\s\x85])?)?"
_FREE_FORMATS = ("path", "file-path", "directory-path", "password", "binary")
_KEYWORDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_LENGTHS = ("min_length_validator", "max_length_validator")
_CLASSES = ("model", "dataclass", "typed-dict")
_LAYOUTS = {"datetime": "as YYYY-MM-DDThh:mm:ss", "time": "as hh:mm:ss"}  # for a prompt
# Pydantic divides in doubles or in 28 digits, so larger multiples may not be seen as such.
_LARGEST_FLOAT_MULTIPLE = 10**6
_LARGEST_DECIMAL_QUOTIENT = 10**27


class Generator(GenerateJsonSchema):
    """For one type. `gaps` lists what its schema leaves unenforced."""

    def __init__(self, require_nullable: bool, extra_keys: bool, lenient: bool) -> None:
        super().__init__()
        self.require_nullable, self.extra_keys, self.lenient = require_nullable, extra_keys, lenient
        self.gaps: list[str] = []
        self._root: Core = {}
        self._field_names: dict[int, str] = {}
        self._owner = self._place = ""

    def generate(self, schema: Any, mode: Any = "validation") -> Schema:
        self._root = schema
        return super().generate(schema, mode)

    def generate_inner(self, schema: Any) -> Schema:
        outer = self._owner, self._place
        if "cls" in schema and schema["type"] in _CLASSES:
            self._owner = self._place = schema["cls"].__name__
        if isinstance(schema.get("fields"), dict):
            self._field_names.update({id(field): name for name, field in schema["fields"].items()})
        if schema["type"].endswith("-field"):
            name = schema.get("name") or self._field_names.get(id(schema), "")
            self._place = f"{self._owner}.{name}".strip(".")
        try:
            result: Schema = super().generate_inner(schema)
            # A definition is narrowed when it is made, and no more where it is referred to.
            if "$ref" not in result or "ref" in schema:
                try:
                    self._narrow(schema, self._resolved(result))
                except ValueError as error:
                    self._refuse(str(error))
            elif name := unenforced(schema):
                self._warn(f"the validator {name} is not enforced, so parse may raise")
            return result
        finally:
            self._owner, self._place = outer

    def _resolved(self, result: Schema) -> Schema:
        name = self.json_to_defs_refs.get(result.get("$ref"))  # type: ignore[arg-type]
        return self.definitions.get(name, {}) if name else result

    def _warn(self, message: str) -> None:
        self.gaps.append(f"in {self._place}: {message}" if self._place else message)

    def _error(self, reason: str, hint: str = "") -> GrammarError:
        place = f"in {self._place}: " if self._place else ""
        return GrammarError(f"{place}cannot enforce this type: {reason}", hint=hint)

    def _refuse(self, reason: str) -> None:
        if not self.lenient:
            raise self._error(reason, "lenient=True lets it by")
        self._warn(f"not enforced: {reason}")

    def _narrow(self, schema: Any, result: Schema) -> None:
        """Changes `result` in place. Raises `ValueError` for what cannot be enforced."""
        kind = schema["type"]
        if not self._narrow_builtin(function_of(schema), result) and (name := unenforced(schema)):
            self._warn(f"the validator {name} is not enforced, so parse may raise")
        if kind in _CLASSES and result.get("properties") == {} and not self.extra_keys:
            result.setdefault("additionalProperties", False)  # or it would be any object
        if kind.endswith("-field"):
            self._check_alias(schema)
            _keep_layout(result)
        elif kind in FIELD_LISTS:
            self._require_nullable(result)
        elif kind in DICTS:
            self._dict(schema, result)
        elif narrow := getattr(self, f"_narrow_{kind.replace('-', '_')}", None):
            narrow(schema, result)
        # Only Pydantic's own types name these formats; a plain str with one is left to the schema.
        form = result.get("format") if kind != "str" else None
        if form in patterns.PATTERNS and kind in (
            "function-plain",
            "function-after",
            "lax-or-strict",
        ):
            add_pattern(result, patterns.PATTERNS[result.pop("format")]())
        elif form in _FREE_FORMATS:
            del result["format"]

    def _narrow_builtin(self, function: Any, result: Schema) -> bool:
        """Whether the function is one of Pydantic's, and is now enforced."""
        if not is_builtin(function):
            return False
        name, form = name_of(function), result.get("format")
        if name == "import_string":
            raise ValueError("reading it would import whatever the model names")
        if name == "ByteSize._validate":
            result["anyOf"][0]["pattern"] = f"^{patterns.BYTE_SIZE}$"
        if name.startswith("Encoded") and form in ("base64", "base64url"):
            add_pattern(result, patterns.base64(result.pop("format") != "base64", "Str" in name))
            return True
        # A constraint on a union or after a validator is a function, with Pydantic's name for it.
        given = getattr(function, "keywords", None) or {}
        names = {**_KEYWORDS, "multiple_of": "multipleOf"}
        if given and all(n in names and isinstance(value, Number) for n, value in given.items()):
            for each, value in given.items():
                result.pop(each, None)
                result.setdefault("allOf", []).append({names[each]: value})
            return True
        return name in _LENGTHS and result.get("type") in ("string", "array") and not form

    def _check_alias(self, field: Any) -> None:
        alias = field.get("validation_alias")
        if isinstance(alias, list) and not self._config.config_dict.get("populate_by_name"):
            paths = alias if isinstance(alias[0], list) else [alias]
            if field["schema"]["type"] != "default" and all(len(path) > 1 for path in paths):
                raise ValueError("its alias is a path into other objects")

    def _require_nullable(self, result: Schema) -> None:
        """A model that must write a field says null, where it might have skipped a stated one."""
        properties, required = result.get("properties", {}), result.get("required", ())
        added = [
            n for n, part in properties.items() if n not in required and self._is_nullable(part)
        ]
        if self.require_nullable and added:
            result.update({"required": [*required, *added], UNORDERED_KEYWORD: added})

    def _is_nullable(self, part: Schema) -> bool:
        part = self._resolved(part)
        if part.get("type") == "null" or None in part.get("enum", ()):
            return True
        return any(map(self._is_nullable, part.get("anyOf", ())))

    def _dict(self, schema: Any, result: Schema) -> None:
        if "keys_schema" not in schema or result.get("type") != "object":
            return
        for values in result.pop("patternProperties", {}).values():
            result["additionalProperties"] = values
        result.pop("propertyNames", None)
        if names := key_schema(self._keys(schema, result), self._resolved):
            result["propertyNames"] = names

    def _keys(self, schema: Any, result: Schema) -> Schema:
        return self.generate_inner(schema["keys_schema"])

    def _narrow_str(self, schema: Any, result: Schema) -> None:
        is_stripped = schema.get("strip_whitespace", self._config.str_strip_whitespace)
        pattern = result.get("pattern", "")
        if is_stripped and (pattern or result.get("minLength")):
            add_pattern(result, TRIMMED)
        # Pydantic's classes know all of Unicode, so their complements are smaller than ours.
        if re.search(r"\\[WDbB]|\[\^.*\\[wd]", pattern):
            add_pattern(result, _ASCII)
        if re.search(r"\\[sS]", pattern):
            add_pattern(result, r"[^\x1c-\x1f\x85\ufeff]*")

    def _narrow_bytes(self, schema: Any, result: Schema) -> None:
        result.pop("format", None)
        coding = self._config.config_dict.get("val_json_bytes", "utf8")
        if coding == "utf8":
            if "maxLength" in result:  # which counts bytes
                add_pattern(result, _ASCII)
        elif "minLength" in result or "maxLength" in result:
            raise ValueError(f"a length applies after {coding} is decoded")
        else:
            add_pattern(
                result, "(?:[0-9a-f]{2})*" if coding == "hex" else patterns.base64(True, False)
            )

    def _narrow_float(self, schema: Any, result: Schema) -> None:
        if schema.get("multiple_of") is not None:
            _add_limit(result, _LARGEST_FLOAT_MULTIPLE * max(1, schema["multiple_of"]))

    def _narrow_decimal(self, schema: Any, result: Schema) -> None:
        """Only as a number, since bounds cannot be put on a string of digits."""
        result.update(result.pop("anyOf", [{}])[0], format=AS_DECIMAL)
        _set_bounds(schema, result)
        if (step := schema.get("multiple_of")) is not None:
            result["multipleOf"] = _number(step)
            # In a subschema, which keeps so large a bound out of the prompt.
            result.setdefault("allOf", []).append({})
            _add_limit(result["allOf"][-1], _number(Decimal(str(step)) * _LARGEST_DECIMAL_QUOTIENT))
        digits, places = schema.get("max_digits"), schema.get("decimal_places")
        if digits is not None or places is not None:
            _add_digits(result, digits, places)

    def _narrow_fraction(self, schema: Any, result: Schema) -> None:
        if not ranges.has_bounds(schema):
            result["anyOf"][1] = {"type": "string", "pattern": f"^{patterns.FRACTION}$"}
            return
        del result["anyOf"]
        result.update(type="number", format=AS_DECIMAL)
        _set_bounds(schema, result)

    def _narrow_literal(self, schema: Any, result: Schema) -> None:
        """Pydantic writes a value such as a `Decimal` as a string, but does not read that back."""
        values = schema.get("expected") or [member.value for member in schema["members"]]
        if all(value is None or type(value) in (str, int, float, bool) for value in values):
            return
        validator = SchemaValidator(schema)
        for value in values:
            try:
                validator.validate_json(to_json(value))
            except ValidationError:
                reason = f"Pydantic reads no JSON value as {value!r}; list strings or numbers"
                if not any(map(sees_input, walk(self._root))):
                    raise ValueError(reason) from None
                self._warn(f"unless a validator converts it, {reason}")

    _narrow_enum = _narrow_literal

    def _narrow_complex(self, schema: Any, result: Schema) -> None:
        add_pattern(result, patterns.COMPLEX)

    def _narrow_uuid(self, schema: Any, result: Schema) -> None:
        if schema.get("version"):
            result["format"] = "uuid"
            layout = f"x{{8}}-x{{4}}-{schema['version']}x{{3}}-[89ab]x{{3}}-x{{12}}"
            add_pattern(result, layout.replace("x", "[0-9a-f]"))

    def url_schema(self, schema: Any) -> Schema:
        """Overridden, since the URL classes ask for this without `generate_inner`."""
        result: Schema = super().url_schema(schema)
        add_pattern(result, patterns.url(schema.get("allowed_schemes") or ()))
        return result

    multi_host_url_schema = url_schema

    def _narrow_date(self, schema: Any, result: Schema) -> None:
        if self._is_bounded(schema):
            add_pattern(result, ranges.dates(schema))

    def _narrow_datetime(self, schema: Any, result: Schema) -> None:
        if self._narrow_offset(schema, result):
            _add_range(result, ranges.date_times(schema, True), ranges.date_times(schema, False))

    def _narrow_time(self, schema: Any, result: Schema) -> None:
        if self._narrow_offset(schema, result):
            clocks = {n: schema[n].replace(tzinfo=None) for n in _KEYWORDS if schema.get(n)}
            _add_range(result, ranges.times(clocks).partition("[Z")[0], ranges.times(schema))

    def _narrow_offset(self, schema: Any, result: Schema) -> bool:
        """Only a type that is aware needs an offset. Says whether there are bounds."""
        kind, constraint = schema["type"], schema.get("tz_constraint")
        if constraint in (None, "naive"):
            result.pop("format", None)
            result.setdefault("description", _LAYOUTS[kind])
            add_pattern(result, patterns.LOCAL[kind] + f"{OFFSET}?" * (not constraint))
        return self._is_bounded(schema)

    def _narrow_timedelta(self, schema: Any, result: Schema) -> None:
        result.update(type="string", format="duration")
        is_bounded = self._is_bounded(schema)
        add_pattern(result, ranges.durations(schema) if is_bounded else r"(?:\d{0,5}\D)*")

    def _is_bounded(self, schema: Any) -> bool:
        if schema.get("now_op") == "future":
            self._warn("the future is as of when this grammar was made")
        return ranges.has_bounds(schema)

    def _narrow_tagged_union(self, schema: Any, result: Schema) -> None:
        """The tag picks the class, so it is needed even where it has a default."""
        if "discriminator" in result:
            result["required"] = [result["discriminator"]["propertyName"]]

    def _narrow_custom_error(self, schema: Any, result: Schema) -> None:
        if schema["custom_error_type"] == "is_hashable":
            result["type"] = SCALARS

    def _narrow_chain(self, schema: Any, result: Schema) -> None:
        if schema["steps"][-1]["type"] != "is-instance":
            self._warn("a constraint that follows a validator is not enforced, so parse may raise")

    def _narrow_json(self, schema: Any, result: Schema) -> None:
        raise ValueError("Json[T] is JSON inside a string; use T itself")

    def _narrow_is_subclass(self, schema: Any, result: Schema) -> None:
        raise ValueError("no JSON value is a class")


def add_pattern(result: Schema, whole_text: str) -> None:
    _add(result, {"pattern": f"^(?:{whole_text})$"})


def _number(value: Any) -> Any:
    """A finite decimal for a schema: as plain JSON data, unless a float would round it."""
    exact = Decimal(str(value))
    if exact == int(exact):
        return int(exact)
    return float(exact) if Decimal(repr(float(exact))) == exact else exact


def _set_bounds(schema: Any, result: Schema) -> None:
    """Pydantic's own are rounded to doubles. A bound such as 1/3 moves inward to a decimal."""
    for name, keyword in _KEYWORDS.items():
        if (bound := schema.get(name)) is not None and math.isfinite(bound):
            if isinstance(bound, Fraction):
                inward = Context(rounding=ROUND_CEILING if name[0] == "g" else ROUND_FLOOR)
                bound = inward.divide(bound.numerator, bound.denominator)
            result[keyword] = _number(bound)


def _add_digits(result: Schema, digits: Any, places: Any) -> None:
    """Either count may be None."""
    if digits is not None:
        _add_limit(result, 10 ** (digits - (places or 0)))
    _add(result, {"multipleOf": float(f"1e-{digits if places is None else places}")})
    if places is None:
        # Places take digits from the whole part, so a value is offered by the places that it has.
        result["anyOf"] = [{"multipleOf": float(f"1e-{count}")} for count in range(digits + 1)]
        for count, form in enumerate(result["anyOf"]):
            _add_limit(form, 10 ** (digits - count))


def _add_range(result: Schema, local: str, aware: str) -> None:
    """Pydantic compares a time that has no offset by its clock alone."""
    offset = {"pattern": f"{OFFSET}$"}
    forms = [
        {"pattern": f"^(?:{local})$", "allOf": [{"pattern": r"^[\d-]*T?[\d:.]+$"}]},
        {"pattern": f"^(?:{aware})$", "allOf": [offset]},
    ]
    _add(result, {"anyOf": forms})


def _keep_layout(field: Schema) -> None:
    """No format names a time without an offset, so a field's own description must say it too."""
    for part, (kind, layout) in product([field, *field.get("anyOf", ())], _LAYOUTS.items()):
        is_local = part.get("pattern", "").startswith(f"^(?:{patterns.LOCAL[kind]}")
        if is_local and layout not in field.get("description", layout):
            field["description"] += f" ({layout})"


def _add_limit(result: Schema, limit: Any) -> None:
    _add(result, {"exclusiveMinimum": -limit, "exclusiveMaximum": limit})


def _add(result: Schema, part: Schema) -> None:
    if result.keys().isdisjoint(part):
        result.update(part)
    elif part not in result.setdefault("allOf", []):
        result["allOf"].append(part)
