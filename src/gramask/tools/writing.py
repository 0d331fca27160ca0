"""Writes calls as text, for a chat template that cannot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from gramask.syntax.regex import regex
from gramask.tools.markup import ARGUMENTS, ID, NAME, Markup
from gramask.tools.reply import as_json_text
from gramask.tools.styles import (
    COHERE_TAG,
    Braces,
    Elements,
    NestedElements,
    Style,
    cohere_label,
    find_style,
    in_attribute,
    in_cohere_attribute,
)

_KINDS = {str: "string", bool: "boolean", dict: "object", list: "array", type(None): "null"}


def write_calls(form: Markup, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    """One group of calls, each given as its name and arguments, in the format's first spelling."""
    template, style = form.call_templates[0], find_style(form.style)
    pieces = (*template.lead, *template.pieces)
    written = []
    for index, (name, arguments) in enumerate(calls):
        holes = {NAME: name, ARGUMENTS: _arguments(arguments, style)}
        if ID in pieces:
            ids = (str(index), f"call{index:05}")
            holes[ID] = next(filter(regex(form.id_pattern).accepts, ids), ids[0])
        written.append(template.head + "".join(holes.get(piece, piece) for piece in pieces))
    return form.openings[0] + form.separator.join(written) + form.closing


def _arguments(arguments: Mapping[str, Any], style: Style) -> str:
    match style:
        case "python":
            return ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        case "cohere_xml":
            return _cohere(arguments)
        case Braces(quote):
            return _braces(arguments, quote)
        case NestedElements(prefix):
            return _nested(arguments, prefix)
        case Elements():
            return "".join(_element(key, value, style) for key, value in arguments.items())
    return as_json_text(arguments)


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "number")


def _raw(value: Any) -> str:
    return value if isinstance(value, str) else as_json_text(value)


def _element(key: str, value: Any, style: Elements) -> str:
    label, gap = dict(style.labels).get(_kind(value), ""), "\n" * style.on_own_line
    key = in_attribute(key) if style.escapes_keys else key
    opener = style.before_key + key + style.after_key + label + style.before_value
    return opener + gap + _raw(value) + gap + style.closer


def _braces(value: Any, quote: str) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_braces(each, quote)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_braces(each, quote) for each in value) + "]"
    return quote + value + quote if isinstance(value, str) else as_json_text(value)


def _children(value: Mapping[str, Any] | list[Any]) -> list[tuple[str | None, Any]]:
    return [(None, each) for each in value] if isinstance(value, list) else list(value.items())


def _nested(value: Any, prefix: str) -> str:
    if not isinstance(value, Mapping | list):
        return _raw(value)
    return "".join(
        f"{prefix}<{key or 'item'}>{_nested(each, prefix)}{prefix}</{key or 'item'}>"
        for key, each in _children(value)
    )


def _cohere(value: Any) -> str:
    if not isinstance(value, Mapping | list):
        return _raw(value)
    elements = []
    for key, each in _children(value):
        name = "" if key is None else f' name="{in_cohere_attribute(key)}"'
        label = cohere_label(_kind(each))
        elements.append(f'<{COHERE_TAG}{name} type="{label}">{_cohere(each)}</{COHERE_TAG}>')
    return "".join(elements)
