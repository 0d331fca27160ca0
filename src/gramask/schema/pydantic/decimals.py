"""Gives a `Decimal` or a `Fraction` the digits that were written.

Pydantic rounds a JSON number to a double first, but reads a string exactly. So a number is put in
quotes where only these types can receive it. Where something else can, as in `Decimal | str` or
before a validator, quotes might change the outcome; there the digits are put back afterwards.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from gramask.schema.pydantic import core_schemas as core
from gramask.schema.pydantic.core_schemas import Core
from gramask.schema.pydantic.validators import function_of, is_builtin

_EXACT = ("decimal", "fraction")
_ARRAYS = ("list", "deque", "set", "frozenset", "generator", "tuple", "named-tuple", "arguments")
# These take no number from a `Decimal` beside them, whether it is quoted or not.
_NO_RIVALS = frozenset(["none", "bool", "int", *_EXACT, *_ARRAYS, *core.DICTS, *core.FIELD_LISTS])
_ANY: Core = {"type": "any"}


class _Number(str):
    """A number with a point or an exponent, as written."""


class _Child(NamedTuple):
    """A member or an item that is or holds an unquoted number, which may be rounded."""

    names: list[str]  # of the fields that it may fill
    position: int
    rounded: _Number | list[_Child]


def has_decimals(schema: Core) -> bool:
    pending: list[Any] = [schema]
    seen = set()
    while pending:
        if isinstance(part := pending.pop(), dict | list | tuple) and id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, dict) and type(kind := part.get("type")) is str and kind in _EXACT:
                return True
            pending += part.values() if isinstance(part, dict) else part
    return False


def read_exactly(schema: Core, validate: Callable[[str], Any], text: str) -> Any:
    try:
        data = json.loads(text, parse_float=_Number)
    except ValueError:
        pass  # Pydantic says what is wrong with it
    else:
        text, rounded = _Quoter(schema).written(data, [schema])
        return _restored(validate(text), rounded)
    return validate(text)


class _Quoter:
    def __init__(self, root: Core) -> None:
        self._definitions = core.definitions_of(root)
        self._known: dict[int, list[Core]] = {}

    def written(self, value: Any, schemas: list[Core]) -> tuple[str, _Number | list[_Child]]:
        """The text of a value that any of the schemas may read, and what in it may be rounded."""
        if not isinstance(value, _Number | list | dict):
            return json.dumps(value), []
        readers = list({id(r): r for schema in schemas for r in self._readers(schema)}.values())
        if isinstance(value, _Number):
            if not any(reader["type"] in _EXACT for reader in readers):
                return value, []
            if any(_is_rival(reader, value) for reader in readers):
                return value, value
            return f'"{value}"', []
        is_object = isinstance(value, dict)
        readers = [reader for reader in readers if not self._has_other_tag(reader, value)]
        texts, children = [], []
        for at, key in enumerate(value if is_object else range(len(value))):
            places = [place for reader in readers for place in _places(reader, key)]
            text, rounded = self.written(value[key], [schema for _, schema in places])
            texts.append(f"{json.dumps(key)}:{text}" if is_object else text)
            if rounded:
                children.append(_Child([name for name, _ in places], at, rounded))
        return ("{%s}" if is_object else "[%s]") % ",".join(texts), children

    def _readers(self, schema: Core) -> list[Core]:
        """Code of the caller's that sees the input may expect a float, so it counts as `Any`."""
        if id(schema) not in self._known:
            parts = core.alternatives(schema, self._definitions)
            readers = [part for part in parts if not core.is_wrapper(part)]
            self._known[id(schema)] = readers + [_ANY] * any(map(_sees_input, parts))
        return self._known[id(schema)]

    def _has_other_tag(self, reader: Core, value: Any) -> bool:
        """Whether a `Literal` field of this class rules the object out."""
        if reader["type"] not in core.FIELD_LISTS or not isinstance(value, dict):
            return False
        for name, field in core.fields(reader):
            first, *others = self._readers(field)
            if first["type"] == "literal" and not others and type(value.get(name)) is str:
                tags = [getattr(tag, "value", tag) for tag in first["expected"]]
                if value[name] not in tags and "validation_alias" not in field:
                    return True
        return False


def _sees_input(schema: Core) -> bool:
    if schema["type"] in ("function-before", "function-wrap"):
        return not is_builtin(function_of(schema))
    return bool(schema.get("custom_init")) or callable(schema.get("discriminator"))


def _is_rival(reader: Core, number: str) -> bool:
    if reader["type"] == "literal":
        return number in reader["expected"] or float(number) in reader["expected"]
    return reader["type"] not in _NO_RIVALS


def _places(reader: Core, key: str | int) -> Iterator[tuple[str, Core]]:
    """The name and the schema under which the reader may take a member or an item."""
    kind = reader["type"]
    if kind in ("any", "function-plain"):
        yield str(key), _ANY
    elif kind in ("named-tuple", "arguments"):
        listed = enumerate(core.fields(reader))
        yield from ((name, field) for at, (name, field) in listed if key in (at, name))
    elif isinstance(key, int):
        if kind == "tuple":
            items, rest = reader["items_schema"], reader.get("variadic_item_index")
            taken = items[key : key + 1] if rest is None or key < rest else items[rest:]
            yield from (("", item) for item in taken)
        elif kind in _ARRAYS:
            yield "", reader.get("items_schema", _ANY)
    elif kind in core.DICTS:
        yield key, reader.get("values_schema", _ANY)
    elif kind in core.FIELD_LISTS:
        found = [(n, field) for n, field in core.fields(reader) if key in _keys(n, field)]
        yield from found or [(key, reader.get("extras_schema", _ANY))]


def _keys(name: str, field: Core) -> list[Any]:
    alias = field.get("validation_alias")
    if not isinstance(alias, list):
        return [name, alias]
    paths = alias if isinstance(alias[0], list) else [alias]
    return [name, *(path[0] for path in paths if len(path) == 1)]


def _restored(value: Any, rounded: _Number | list[_Child]) -> Any:
    """The value that Pydantic has just made, so it is changed in place where it can be."""
    if not rounded:
        return value
    if getattr(value, "__pydantic_root_model__", False):
        object.__setattr__(value, "root", _restored(value.root, rounded))
    elif isinstance(rounded, _Number):
        if type(value) in (Decimal, Fraction) and value == Decimal(repr(float(rounded))):
            return type(value)(rounded)
    elif isinstance(value, set | frozenset):
        parts = [child.rounded for child in rounded]
        return type(value)(reduce(_restored, parts, item) for item in value)
    elif isinstance(value, list | deque):
        for _, at, part in rounded:
            if at < len(value):
                value[at] = _restored(value[at], part)
    elif isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_restored(list(value), rounded))
    elif isinstance(value, dict):
        keys = list(value)  # those that are not strings are known by their position
        for names, at, part in rounded:
            for key in [name for name in names if name in value][:1] or keys[at : at + 1]:
                value[key] = _restored(value[key], part)
    else:
        _restore_fields(value, rounded)
    return value


def _restore_fields(instance: Any, rounded: list[_Child]) -> None:
    kind = type(instance)
    declared = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "model_fields", ())
    extras = getattr(instance, "__pydantic_extra__", None) or {}
    for names, _, part in rounded:
        for name in dict.fromkeys(names):
            if name in declared and hasattr(instance, name):
                object.__setattr__(instance, name, _restored(getattr(instance, name), part))
            elif name in extras:
                extras[name] = _restored(extras[name], part)
