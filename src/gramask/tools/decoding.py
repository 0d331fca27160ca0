"""Turns the text of a call's arguments, in any readable style, into JSON values."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any, NamedTuple, NoReturn

from gramask.tools import elements, nested_elements
from gramask.tools.arguments import ArgumentOptions, arguments_node
from gramask.tools.matching import matches
from gramask.tools.python_literals import keywords_as_json, literal_as_json
from gramask.tools.styles import BLANKS, Braces, Elements, NestedElements, Style, find_style

_JSON_PIECE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|([\[{])|([\]}])')
_SPACE = re.compile(f"[{BLANKS}]*")
_MISFIT = "its arguments do not fit the tool's schema"
TOO_DEEP = "its arguments are nested too deeply for Python's stack"


class DecodedArguments(NamedTuple):
    values: dict[str, Any]  # with a `problem`, what could be read of them
    as_json: str  # with each number's digits as they were written
    problem: str | None


def end_of_arguments(text: str, start: int, style: Style, sequel: str) -> int | None:
    """Where the arguments at `start` end and `sequel` should start; None if they never do."""
    match style:
        case "json":
            return _end_of_json(text, start)
        case "python_dict":
            return literal_as_json(text, start)[1]
        case Braces():
            return _braces_as_json(text, start, style)[1]
        case "python":
            end = keywords_as_json(text, start)[1]
        case Elements():
            end = max((each.end for each in elements.elements(text, start, style)), default=start)
        case NestedElements() | "cohere_xml":
            end = nested_elements.read_elements(text, start, style)[1]
    return None if end is None else _skip_space(text, end, sequel)


def _end_of_json(text: str, start: int) -> int | None:
    try:
        return _SYNTAX.raw_decode(text, start)[1]
    except RecursionError:
        return _end_of_brackets(text, start)
    except ValueError:
        return None


def read_arguments(text: str, schema: Any, options: ArgumentOptions) -> DecodedArguments:
    """The values of arguments whose end has been found."""
    # A model without masks keeps no order and leaves out what it may, and that does no harm.
    tries = (options, options._replace(any_order=True, require_all=False))
    fitting = next((x for x in tries if matches(arguments_node(schema, x)[0], text)), None)
    as_json = _as_json(text, schema, fitting or options, fitting is not None)

    repeated: list[str] = []

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        made = dict(pairs)
        if len(made) < len(pairs):
            repeated.append(Counter(key for key, _ in pairs).most_common(1)[0][0])
        return made

    try:
        values = json.loads(as_json, object_pairs_hook=to_dict, parse_constant=_refuse_constant)
    except RecursionError:
        return DecodedArguments({}, as_json, TOO_DEEP)
    except ValueError:
        values = None
    if not isinstance(values, dict):
        return DecodedArguments({}, as_json, _MISFIT)
    if repeated:
        return DecodedArguments(values, as_json, f"its arguments repeat the key {repeated[0]!r}")
    return DecodedArguments(values, as_json, None if fitting else _MISFIT)


def _as_json(text: str, schema: Any, options: ArgumentOptions, fits: bool) -> str:
    match style := find_style(options.style):
        case "json":
            return text
        case "python_dict":
            return literal_as_json(text, 0)[0]
        case Braces():
            return _braces_as_json(text, 0, style)[0]
        case "python":
            return keywords_as_json(text, 0)[0]
        case Elements():
            return elements.as_json(text, style, schema, options, fits)
        case NestedElements() | "cohere_xml":
            values = arguments_node(schema, options._replace(style="json"))[0]
            return nested_elements.as_json(nested_elements.read_elements(text, 0, style)[0], values)


def _braces_as_json(text: str, at: int, style: Braces) -> tuple[str, int | None]:
    quote = re.escape(style.quote)
    word = rf"(?:(?!{quote})[^:,{{}}\[\]<])+"
    pattern = re.compile(rf"(?s){quote}(?P<string>.*?){quote}|(?P<word>{word})|(?!{quote})[^<]")
    pieces: list[str] = []
    depth = 0
    while piece := pattern.match(text, at):
        at = piece.end()
        if piece.lastgroup == "string":
            pieces.append(elements.quoted(piece["string"]))
        elif piece.lastgroup and text.startswith(":", at):
            pieces.append(elements.quoted(piece[0].strip(BLANKS)))
        else:
            pieces.append(piece[0])
        depth += (piece[0] == "{") - (piece[0] == "}")
        if depth <= 0:
            return "".join(pieces), at if pieces[0] == "{" else None
    return "", None


def _end_of_brackets(text: str, at: int) -> int | None:
    depth = 0
    for piece in _JSON_PIECE.finditer(text, at):
        depth += bool(piece[1]) - bool(piece[2])
        if not depth:
            return piece.end()
    return None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_SYNTAX = json.JSONDecoder(parse_constant=_refuse_constant, parse_int=str)


def _skip_space(text: str, at: int, sequel: str) -> int:
    """Skips white space, but for as much as `sequel` starts with."""
    space = _SPACE.match(text, at)
    assert space is not None
    return max(at, space.end() - (len(sequel) - len(sequel.lstrip(BLANKS))))
