"""Narrows the type of a set's items or a dict's keys to values that differ if their texts do.

Only hashable values stay, a field with a default is always written, and `true` gives way to the `1`
that it equals. Each schema that results is marked, so that it is offered in one spelling.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from gramask.schema.pydantic import core_schemas as core
from gramask.schema.pydantic.core_schemas import Core
from gramask.schema.pydantic.validators import function_of, is_builtin

MEMBER = "gramask_member"  # the mark; its value says whether a repeat would break a least size
_MUTABLE = ("list", "deque", "set", "dict", "ordered-dict", "counter", "typed-dict")
_TUPLES = ("tuple", "named-tuple", "arguments")
_BOUNDS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_NONE: frozenset[bool] = frozenset()


class Members:
    def __init__(self, definitions: Mapping[str, Core], is_counted: bool) -> None:
        self._definitions, self._is_counted = definitions, is_counted
        self._open: list[str] = []  # the definitions being written out
        self.gaps: list[str] = []  # why two texts may still be one value

    def narrowed(self, schema: Core, twins: frozenset[bool] = _NONE) -> Core | None:
        """A copy, or None if no value can be hashed. `twins` are on offer here as numbers."""
        kind = schema["type"]
        if kind == "definition-ref":
            return self._written_out(schema, twins)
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
        copy = {**schema, MEMBER: self._is_counted}
        copy.pop("ref", None)
        if kind in ("bool", "literal"):
            values = schema.get("expected", [False, True])
            twins |= _twins([schema])
            kept = [value for value in values if type(value) is not bool or value not in twins]
            if len(kept) < len(values):
                return {"type": "literal", "expected": kept} if kept else None
        elif "choices" in schema:
            return self._union(copy, twins)
        elif core.is_wrapper(schema):
            return self._wrapper(copy, twins if kind not in ("model", "dataclass") else _NONE)
        elif kind in ("frozenset", "frozendict"):
            self.gaps.append(f"a {kind} in it may be written in any order")
        elif kind == "tuple":
            return self._container(copy, "items_schema")
        elif kind in _TUPLES or kind in core.FIELD_LISTS:
            return self._container(copy, "arguments_schema" if kind == "arguments" else "fields")
        return copy

    def _written_out(self, reference: Core, twins: frozenset[bool]) -> Core | None:
        name = reference["schema_ref"]
        if name in self._open:
            self.gaps.append("it is recursive")
            return reference
        self._open.append(name)
        found = self.narrowed(self._definitions[name], twins)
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

    def _union(self, union: dict[str, Any], twins: frozenset[bool]) -> Core | None:
        parts = core.alternatives(union, self._definitions)
        if sum(part["type"] in _TUPLES for part in parts) > 1:
            self.gaps.append("tuples of two types may be equal")
        twins |= _twins(parts)
        narrowed = ((tag, self.narrowed(choice, twins)) for tag, choice in core.choices(union))
        kept = [(tag, choice) for tag, choice in narrowed if choice is not None]
        is_tagged = union["type"] == "tagged-union"
        union["choices"] = dict(kept) if is_tagged else [choice for _, choice in kept]
        return union if kept else None

    def _wrapper(self, wrapper: dict[str, Any], twins: frozenset[bool]) -> Core | None:
        kind = wrapper["type"]
        key = next(key for key in core.SAME_VALUE if key in wrapper)
        first, *later = wrapper[key] if kind == "chain" else [wrapper[key]]
        inner = self.narrowed(first, twins)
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


def _twins(parts: list[Core]) -> frozenset[bool]:
    """The booleans that equal a number which one of these schemas admits."""
    return frozenset(b for b in (False, True) if any(_admits(part, int(b)) for part in parts))


def _admits(schema: Core, number: int) -> bool:
    if schema["type"] in ("literal", "enum"):
        values = schema.get("expected") or schema["members"]
        return any(value == number and type(value) is not bool for value in values)
    if schema["type"] not in ("int", "float", "decimal", "fraction", "any"):
        return False
    bounds = ((holds, schema.get(name)) for name, holds in _BOUNDS.items())
    is_within = all(bound is None or holds(number, bound) for holds, bound in bounds)
    return is_within and not number % (schema.get("multiple_of") or 1)
