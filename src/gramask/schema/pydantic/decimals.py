"""Gives a `Decimal` or a `Fraction` the digits that were written.

Pydantic rounds a JSON number to a double first, but reads a string exactly. So a number is put in
quotes where only these types can receive it. Where something else can, as in `Decimal | str` or
before a validator, quotes might change the outcome. There it stays a number, and its trailing
zeros are put back afterwards. If a double would change its value, the output is validated as
Python data, in which a float can carry its text.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from gramask.schema.pydantic import core_schemas as core
from gramask.schema.pydantic.core_schemas import ANY, Core
from gramask.schema.pydantic.validators import sees_input

_EXACT = ("decimal", "fraction")
_ARRAYS = ("list", "deque", "set", "frozenset", "generator", "tuple", "named-tuple", "arguments")
_CONTAINERS = (*_ARRAYS, *core.DICTS, *core.FIELD_LISTS)


class _Number(float):
    """A number with a point or an exponent. `Decimal` and `Fraction` get it as it was written."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text

    def as_integer_ratio(self) -> tuple[int, int]:
        return Decimal(self._text).as_integer_ratio()

    @property
    def rounded(self) -> Decimal:
        return Decimal(repr(self))


class _Child(NamedTuple):
    """A member or an item that is or holds an unquoted number, which may be rounded."""

    names: list[str]  # of the fields that it may fill
    position: int
    unquoted: _Number | list[_Child]


def has_decimals(schema: Core) -> bool:
    return any(part["type"] in _EXACT for part in core.walk(schema))


def read_exactly(adapter: Any, text: str) -> Any:
    try:
        data = json.loads(text, parse_float=_Number)
    except ValueError:
        return adapter.validate_json(text)  # Pydantic says what is wrong with it
    quoter = _Quoter(adapter.core_schema)
    data, unquoted = quoter.quoted(data, [adapter.core_schema])
    if quoter.would_round:
        return _restored(adapter.validate_python(data, strict=False), unquoted)
    return _restored(adapter.validate_json(json.dumps(data)), unquoted)


class _Quoter:
    def __init__(self, root: Core) -> None:
        self._definitions = core.definitions_of(root)
        self._known: dict[int, list[Core]] = {}
        self.would_round = False  # whether a double changes the value of an unquoted number

    def quoted(self, value: Any, schemas: list[Core]) -> tuple[Any, _Number | list[_Child]]:
        """A value that any of the schemas may read, and the numbers in it that stay unquoted."""
        is_zero = type(value) is int and value == 0
        if not (is_zero or isinstance(value, _Number | list | dict)):
            return value, []
        readers = list({id(r): r for schema in schemas for r in self._readers(schema)}.values())
        if is_zero:
            # Pydantic counts the 0 as a digit, unless a point follows it.
            has_no_whole = (r.get("max_digits", 0) == r.get("decimal_places") for r in readers)
            return self.quoted(_Number("0.0"), schemas) if any(has_no_whole) else (0, [])
        if isinstance(value, _Number):
            if not any(reader["type"] in _EXACT for reader in readers):
                return float(value), []
            if not any(_competes(reader, value) for reader in readers):
                return str(value), []
            self.would_round |= value.rounded != Decimal(str(value))
            return value, value
        readers = [reader for reader in readers if not self._has_other_tag(reader, value)]
        children = []
        for at, key in enumerate(value if isinstance(value, dict) else range(len(value))):
            places = [place for reader in readers for place in _places(reader, key)]
            value[key], unquoted = self.quoted(value[key], [schema for _, schema in places])
            if unquoted != []:
                children.append(_Child([name for name, _ in places], at, unquoted))
        return value, children

    def _readers(self, schema: Core) -> list[Core]:
        """Code of the caller's that sees the input may expect a float, so it counts as `Any`."""
        if id(schema) not in self._known:
            parts = core.alternatives(schema, self._definitions)
            readers = [part for part in parts if not core.is_wrapper(part)]
            self._known[id(schema)] = readers + [ANY] * any(map(sees_input, parts))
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


def _competes(reader: Core, number: _Number) -> bool:
    """Whether it may take the number from a `Decimal` beside it, quoted or not."""
    if reader["type"] == "literal":
        return str(number) in reader["expected"] or number in reader["expected"]
    return reader["type"] not in ("none", "bool", "int", *_EXACT, *_CONTAINERS)


def _places(reader: Core, key: str | int) -> Iterator[tuple[str, Core]]:
    """The name and the schema under which the reader may take a member or an item."""
    kind = reader["type"]
    if kind in ("any", "function-plain"):
        yield str(key), ANY
    elif kind in ("named-tuple", "arguments"):
        listed = enumerate(core.fields(reader))
        yield from ((name, field) for at, (name, field) in listed if key in (at, name))
    elif isinstance(key, int):
        if kind == "tuple":
            items, variadic = reader["items_schema"], reader.get("variadic_item_index")
            is_fixed = variadic is None or key < variadic
            yield from (
                ("", item) for item in (items[key : key + 1] if is_fixed else items[variadic:])
            )
        elif kind in _ARRAYS:
            yield "", reader.get("items_schema", ANY)
    elif kind in core.DICTS:
        yield key, reader.get("values_schema", ANY)
    elif kind in core.FIELD_LISTS:
        found = [(n, field) for n, field in core.fields(reader) if key in _keys(n, field)]
        yield from found or [(key, reader.get("extras_schema", ANY))]


def _keys(name: str, field: Core) -> list[Any]:
    alias = field.get("validation_alias")
    if not isinstance(alias, list):
        return [name, alias]
    paths = alias if isinstance(alias[0], list) else [alias]
    return [name, *(path[0] for path in paths if len(path) == 1)]


def _restored(value: Any, unquoted: _Number | list[_Child]) -> Any:
    """The value that Pydantic has just made, so it is changed in place where it can be."""
    if unquoted == []:
        return value
    if getattr(value, "__pydantic_root_model__", False):
        object.__setattr__(value, "root", _restored(value.root, unquoted))
    elif isinstance(unquoted, _Number):
        if type(value) in (Decimal, Fraction) and value == unquoted.rounded:
            return type(value)(str(unquoted))
    elif isinstance(value, set | frozenset):
        parts = [child.unquoted for child in unquoted]
        items = type(value)(reduce(_restored, parts, item) for item in value)
        return items if len(items) == len(value) else value
    elif isinstance(value, list | deque):
        for _, at, part in unquoted:
            if at < len(value):
                value[at] = _restored(value[at], part)
    elif isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_restored(list(value), unquoted))
    elif isinstance(value, dict):
        keys = list(value)  # those that are not strings are known by their position
        for names, at, part in unquoted:
            for key in [name for name in names if name in value][:1] or keys[at : at + 1]:
                value[key] = _restored(value[key], part)
    else:
        _restore_fields(value, unquoted)
    return value


def _restore_fields(instance: Any, unquoted: list[_Child]) -> None:
    kind = type(instance)
    declared = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "model_fields", ())
    extras = getattr(instance, "__pydantic_extra__", None) or {}
    for names, _, part in unquoted:
        for name in dict.fromkeys(names):
            if name in declared and hasattr(instance, name):
                object.__setattr__(instance, name, _restored(getattr(instance, name), part))
            elif name in extras:
                extras[name] = _restored(extras[name], part)
