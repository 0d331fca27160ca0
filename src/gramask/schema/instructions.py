"""A schema in a few plain lines for a prompt.

The schema itself is no good there: a small model copies its keywords as if they were keys. These
lines are a hint, and leave out what takes long to say; the grammar enforces all of it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import unquote

from gramask._util import json_pointer
from gramask._util.json_numbers import dump_unrounded

_MAX_LINES = 80
_MAX_VALUES = 30
_MAX_PARTS = 64  # of one subschema, through references and logic
_MAX_DEPTH = 5
_LONGEST_NOTE = 400
_FORMATS = {
    "date": "date as YYYY-MM-DD",
    "time": "time as hh:mm:ssZ",
    "date-time": "date and time as YYYY-MM-DDThh:mm:ssZ",
    "duration": "ISO 8601 duration",
    "uri": "URL",
    "binary": "string",
    "password": "string",
}
_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}

_Schema = Mapping[str, Any]


def describe_schema(schema: Any, require_all: bool = False) -> str:
    """What to tell a model that is to write a value of this schema."""
    outline = Outline(schema, require_all)
    kind, fields = outline.kind(schema), outline.fields(schema)
    if fields and kind == "object":
        lead = "Answer in JSON with these fields:"
    elif fields:
        lead = f"Answer in JSON ({kind}), with these fields in an object:"
    else:
        lead = "Answer in JSON." if kind == "any" else f"Answer in JSON ({kind})."
    lines = [outline.note(schema), lead, *fields]
    if outline.has_nullable_field:
        lines.append("Use null for a value that is not given.")
    return "\n".join(filter(None, lines))


def one_line(text: str) -> str:
    return " ".join(text.split())


class Outline:
    """Reads the subschemas of one document. It takes any data, and skips what is malformed."""

    def __init__(self, root: Any, require_all: bool = False) -> None:
        self._root, self._require_all = root, require_all
        self.has_nullable_field = False  # among those listed so far

    def kind(self, schema: Any, depth: int = 0) -> str:
        """Such as `list of integer | null`."""
        return " | ".join(self._kinds(schema, depth)) or "any"

    def note(self, schema: Any) -> str:
        """The description, which may stand behind a reference."""
        notes = (_keyword(part, "description", str) for part in self._parts(schema))
        note = one_line(next(filter(None, notes), ""))
        return note if len(note) <= _LONGEST_NOTE else note[:_LONGEST_NOTE] + "..."

    def properties(self, schema: Any) -> list[tuple[str, Any, bool]]:
        """The name, subschema and need of each property of a value, or of its items."""
        parts = self._parts(schema, inside=True)
        needed = [name for part in parts for name in _keyword(part, "required", list) or ()]
        found: dict[str, list[Any]] = {}
        for part in parts:
            for name, value in (_keyword(part, "properties", Mapping) or {}).items():
                if value is not False:
                    found.setdefault(name, []).append(value)
        return [
            (name, {"anyOf": values}, self._require_all or name in needed)
            for name, values in found.items()
        ]

    def fields(self, schema: Any, indent: str = "") -> list[str]:
        """A line for each property, with those of nested objects under it."""
        lines = list(islice(self._lines(schema, indent, ()), _MAX_LINES + 1))
        return lines if len(lines) <= _MAX_LINES else [*lines[:_MAX_LINES], indent + "- ..."]

    def _lines(self, schema: Any, indent: str, above: tuple[list[str], ...]) -> Iterator[str]:
        properties = self.properties(schema)
        names = [name for name, _, _ in properties]
        if names in above or len(above) == _MAX_DEPTH:  # a recursive type is listed once
            return
        for name, part, is_needed in properties:
            self.has_nullable_field |= "null" in self._kinds(part, 0)
            kind = self.kind(part) + ("" if is_needed else ", optional")
            note = self.note(part)
            yield f"{indent}- {one_line(name)} ({kind})" + (note and f": {note}")
            yield from self._lines(part, indent + "  ", (*above, names))

    def _kinds(self, schema: Any, depth: int) -> list[str]:
        kinds = (kind for part in self._parts(schema) for kind in self._own_kinds(part, depth))
        return sorted(dict.fromkeys(kinds), key="null".__eq__)

    def _own_kinds(self, schema: _Schema, depth: int) -> list[str]:
        values = [schema["const"]] if "const" in schema else _keyword(schema, "enum", list)
        if values and len(values) <= _MAX_VALUES:
            return [dump_unrounded(value, ensure_ascii=False) for value in values]
        names = _keyword(schema, "type", list) or [_keyword(schema, "type", str)]
        if names == [None]:
            names = ["object"] * ("properties" in schema) + ["array"] * ("items" in schema)
        kinds = [self._named(str(name), schema, depth) for name in names]
        return kinds + ["null"] * (schema.get("nullable") is True)

    def _named(self, name: str, schema: _Schema, depth: int) -> str:
        if name == "string":
            form = _keyword(schema, "format", str) or name
            return _FORMATS.get(form, form)
        if name == "array":
            items = self._kinds(schema.get("items"), depth + 1) if depth < 2 else []
            if len(items) > 1:
                return f"list of ({' | '.join(items)})"
            return f"list of {items[0]}" if items else "list"
        if name in ("integer", "number"):
            limits = ((words, schema.get(keyword)) for keyword, words in _BOUNDS.items())
            given = [f" {w} {n}" for w, n in limits if n is not None and not isinstance(n, bool)]
            return name + " and".join(given)
        return name

    def _parts(self, schema: Any, inside: bool = False) -> list[_Schema]:
        """The schema, and those that it refers to or combines; if `inside`, its items' too."""
        parts: dict[int, _Schema] = {}
        pending = [schema]
        while pending and len(parts) < _MAX_PARTS:
            part = pending.pop()
            if not isinstance(part, Mapping) or id(part) in parts:
                continue
            parts[id(part)] = part
            further = [self._target(_keyword(part, "$ref", str) or "")]
            for keyword in ("allOf", "anyOf", "oneOf", "prefixItems")[: 3 + inside]:
                further += _keyword(part, keyword, list) or ()
            if inside:
                further.append(part.get("items"))
                further.append(None if "properties" in part else part.get("additionalProperties"))
            pending += reversed(further)
        return list(parts.values())

    def _target(self, reference: str) -> Any:
        if reference != "#" and not reference.startswith("#/"):
            return None
        target = self._root
        for step in json_pointer.steps(unquote(reference)):
            target = _keyword(target, step, Mapping)
        return target


def _keyword(schema: Any, keyword: str, kind: type) -> Any:
    value = schema.get(keyword) if isinstance(schema, Mapping) else None
    return value if isinstance(value, kind) else None
