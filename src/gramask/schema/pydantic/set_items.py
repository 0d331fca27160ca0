"""Narrows the type of a set's items or a dict's keys to values that differ if their texts do.

Only hashable values stay, and a field with a default is always written. Each core schema that
results is marked, so that the generator offers it in one spelling.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from gramask.schema.pydantic import core_schemas as core
from gramask.schema.pydantic.core_schemas import Core
from gramask.schema.pydantic.spellings import READABLE
from gramask.schema.pydantic.validators import function_of, is_builtin

IN_SET = "gramask_in_set"  # the mark
EXCLUDED = "gramask_excluded"  # a JSON Schema of values to leave out
_MUTABLE = ("list", "deque", "set", "dict", "ordered-dict", "counter", "typed-dict")
_TUPLES = ("tuple", "named-tuple", "arguments")
_CONVERTERS = ("function-plain", "lax-or-strict", "fraction", "complex")
_BOUNDS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


class ItemNarrower:
    """`excluded` holds those of `True`, `1`, `False` and `0` to leave out beside their equal."""

    def __init__(self, definitions: Mapping[str, Core], excluded: tuple[int, ...] = ()) -> None:
        self._definitions, self._excluded = definitions, excluded
        self._open: list[str] = []  # the definitions being inlined
        self.gaps: list[str] = []  # why two texts may still be one value
        self.ambiguous: set[bool] = set()  # booleans in a place that also admits the equal number

    def narrowed(self, schema: Core) -> Core | None:
        """A copy, or None if no value can be hashed."""
        kind = schema["type"]
        if kind == "definition-ref":
            return self._inlined(schema)
        if kind in _MUTABLE:
            return None
        if kind == "enum":
            return schema
        if kind in ("model", "dataclass"):
            if schema["cls"].__hash__ is None:
                return None
            if not self._is_equal_by_fields(schema["cls"]):
                return schema
        # Without a name it is written in place, and leaves the type's other uses as they are.
        copy = {**schema, IN_SET: True}
        copy.pop("ref", None)
        if kind in ("union", "literal", "any"):
            self._exclude_equals(copy)
        if "choices" in schema:
            return self._union(copy)
        if kind == "model" and schema.get("config", {}).get("extra_fields_behavior") == "allow":
            copy["schema"] = {"extras_schema": core.ANY, **schema["schema"]}
        if core.is_wrapper(schema):
            return self._wrapper(copy)
        if kind in ("frozenset", "frozendict"):
            self.gaps.append(f"a {kind} in it may be written in any order")
        if extras := schema.get("extras_schema"):
            copy["extras_schema"] = self.narrowed(extras) or extras
        if kind == "tuple":
            return self._container(copy, "items_schema")
        if kind in _TUPLES or kind in core.FIELD_LISTS:
            return self._container(copy, "arguments_schema" if kind == "arguments" else "fields")
        return copy

    def _inlined(self, reference: Core) -> Core | None:
        name = reference["schema_ref"]
        if name in self._open:
            self.gaps.append("it is recursive")
            return reference
        self._open.append(name)
        found = self.narrowed(self._definitions[name])
        self._open.pop()
        return reference if found is self._definitions[name] else found

    def _is_equal_by_fields(self, cls: Any) -> bool:
        if cls.__eq__ is object.__eq__:
            return False  # no two are equal
        fields = getattr(cls, "__dataclass_fields__", {}).values()
        if not _is_generated(cls.__eq__) or not all(field.compare for field in fields):
            self.gaps.append(f"{cls.__name__} has an equality of its own")
            return False
        if not _is_generated(cls.__hash__):
            self.gaps.append(f"{cls.__name__} has a hash of its own")
        return _is_generated(cls.__hash__)

    def _exclude_equals(self, schema: dict[str, Any]) -> None:
        parts = core.alternatives(schema, self._definitions)
        both = {
            boolean
            for boolean in (False, True)
            if all(any(_admits(part, each) for part in parts) for each in (boolean, int(boolean)))
        }
        self.ambiguous |= both
        if excluded := [value for value in self._excluded if value in both]:
            schema[EXCLUDED] = {"enum": excluded}

    def _union(self, union: dict[str, Any]) -> Core | None:
        if sum(kind in _TUPLES for kind in self._kinds(union)) > 1:
            self.gaps.append("tuples of two types may be equal")
        narrowed = ((tag, self.narrowed(choice)) for tag, choice in core.choices(union))
        kept = [(tag, choice) for tag, choice in narrowed if choice is not None]
        options = [choice for _, choice in kept]
        if union["type"] == "tagged-union":
            union["choices"] = dict(kept)
        else:
            union["choices"] = [self._option(options, at) for at in range(len(options))]
        return union if kept else None

    def _option(self, options: list[Core], at: int) -> Core:
        """A `str` gives up the texts that Pydantic would read as another type of the union."""
        if "str" not in self._kinds(options[at]):
            return options[at]
        earlier = [kind for option in options[:at] for kind in self._kinds(option)]
        later = [kind for option in options[at + 1 :] for kind in self._kinds(option)]
        # These match a string better than `str` does, so they win from any position.
        kinds = earlier + [kind for kind in later if kind in ("uuid", "function-plain")]
        if any(kind in _CONVERTERS for kind in kinds):
            self.gaps.append("a string may be read as another type of its union")
        if patterns := "|".join(READABLE[kind] for kind in kinds if kind in READABLE):
            return {**options[at], EXCLUDED: {"type": "string", "pattern": f"^(?:{patterns})$"}}
        return options[at]

    def _kinds(self, schema: Core) -> list[str]:
        return [part["type"] for part in core.alternatives(schema, self._definitions)]

    def _wrapper(self, wrapper: dict[str, Any]) -> Core | None:
        kind = wrapper["type"]
        key = next(key for key in core.SAME_VALUE if key in wrapper)
        first, *later = wrapper[key] if kind == "chain" else [wrapper[key]]
        inner = self.narrowed(first)
        if inner is None:
            if kind in ("function-after", "function-wrap") and "cls" not in first:
                # The caller's function may return something hashable.
                return None if is_builtin(function_of(wrapper)) else wrapper
            return {"type": "none"} if kind == "nullable" else None
        if kind == "default":
            return inner
        return {**wrapper, key: [inner, *later] if kind == "chain" else inner}

    def _container(self, container: dict[str, Any], key: str) -> Core | None:
        given = container[key]
        is_named = isinstance(given, Mapping)
        parts = [self._part(part) for part in (given.values() if is_named else given)]
        container[key] = dict(zip(given, parts, strict=True)) if is_named else parts
        return None if None in parts else container

    def _part(self, part: Core) -> Core | None:
        if "type" in part:
            return self.narrowed(part)
        inner = self.narrowed(part["schema"])  # of a parameter
        return inner and {**part, "schema": inner}


def _is_generated(method: Any) -> bool:
    """Whether Pydantic or `dataclasses` wrote it."""
    code = getattr(method, "__code__", None)
    return is_builtin(method) or getattr(code, "co_filename", "") == "<string>"


def _admits(schema: Core, value: int) -> bool:
    """Whether this schema itself takes the boolean or integer, as JSON tells them apart."""
    kind, is_boolean = schema["type"], type(value) is bool
    if kind in ("literal", "enum"):
        listed = schema.get("expected") or schema["members"]
        return any(each == value and (type(each) is bool) == is_boolean for each in listed)
    if is_boolean or kind not in ("int", "float", "decimal", "fraction"):
        return kind == "any" or (is_boolean and kind == "bool")
    bounds = ((holds, schema.get(name)) for name, holds in _BOUNDS.items())
    is_within = all(bound is None or holds(value, bound) for holds, bound in bounds)
    return is_within and not value % (schema.get("multiple_of") or 1)
