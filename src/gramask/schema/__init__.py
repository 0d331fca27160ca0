"""JSON Schema: resolve references, normalise (and, or, not), lower to nodes.

Users call `json_schema`. Other front ends call `schema_node` with `Options`, and with a `Notation`
to spell values other than as JSON.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.limits import check_data
from gramask.schema.compiler import schema_node
from gramask.schema.instructions import describe_schema
from gramask.schema.lower.notation import MAX_WHITESPACE, JsonNotation, Notation, json_notation
from gramask.schema.options import FOR_GENERATION, FOR_VALIDATION, MAX_DIGITS, Options
from gramask.schema.pydantic.adapter import read_type
from gramask.schema.resolve.documents import load
from gramask.schema.resolve.keywords import ASSERTIONS
from gramask.schema.resolve.wrappers import unwrap

__all__ = [
    "JsonNotation",
    "Notation",
    "Options",
    "json_notation",
    "json_schema",
    "schema_node",
]

_DOCUMENTS = (str, dict, bool, bytes, bytearray, os.PathLike, list, int, float)
_DIGITS_LIMIT = 400


def json_schema(
    schema: Any,
    *,
    for_generation: bool = False,
    any_order: bool | None = None,
    extra_keys: bool | None = None,
    require_all: bool | None = None,
    unique_keys: bool = True,
    lenient: bool = False,
    registry: Mapping[str, Any] | None = None,
    indent: int | str | None = None,
    separators: Sequence[str] | None = None,
    max_whitespace: int = MAX_WHITESPACE,
    max_digits: int = MAX_DIGITS,
) -> Grammar:
    """The JSON texts that satisfy a schema.

    Args:
        schema: A dict or boolean; JSON or YAML as text, bytes or a path object; an OpenAI wrapper
            around a schema; or a Python type, such as a Pydantic model, dataclass or TypedDict.
        for_generation: Use the defaults of `generate`, tools and the servers: no `extra_keys`, and
            no `1.0` for an integer. A Python type always has them.
        any_order: If true, properties come in any order; if false, as declared. By default the
            required ones keep their declared order, and an optional one may stand anywhere.
        extra_keys: If false, an object that declares keys admits others only where its schema
            asks for them.
        require_all: If true, every declared property is written. By default only the nullable
            fields of a Python type are added to the required ones; if false, none.
        unique_keys: Never repeat an extra key. If false, one may repeat, except inside unique
            items, and an open object has token classes.
        lenient: Drop a keyword that cannot be enforced, and list it in `warnings`.
        registry: Other documents that `$ref` may name, by URI. Nothing is ever fetched.
        indent: Fix the layout to that of `json.dumps` with this indentation.
        separators: Fix the layout to that of `json.dumps` with these separators.
        max_whitespace: The longest run of white space when the layout is not fixed.
        max_digits: The most digits on each side of a decimal point.

    Raises:
        GrammarError: The schema is malformed, matches nothing or cannot be enforced.
        GrammarLimitError: It passes one of the `Limits` in force.
    """
    if type(max_digits) is not int or not 1 <= max_digits <= _DIGITS_LIMIT:
        raise GrammarError(f"max_digits must be from 1 to {_DIGITS_LIMIT}, not {max_digits!r}")
    if registry is not None and not isinstance(registry, Mapping):
        raise GrammarError("registry must be a mapping from URIs to schemas")
    try:
        pair: Any = None if separators is None else tuple(separators)
        notation = json_notation(max_whitespace, indent, pair)
    except TypeError:
        raise GrammarError(
            "max_whitespace takes a count, indent a count or a string, separators two strings"
        ) from None

    reader: Callable[[str], Any] = json.loads
    gaps: tuple[str, ...] = ()
    is_type = not (isinstance(schema, _DOCUMENTS) or schema is None)
    defaults = FOR_GENERATION if for_generation or is_type else FOR_VALIDATION
    options = Options(
        any_order=None if any_order is None else bool(any_order),
        extra_keys=defaults.extra_keys if extra_keys is None else bool(extra_keys),
        lenient=bool(lenient),
        max_digits=max_digits,
        bare_integers=defaults.bare_integers,
        require_all=bool(require_all),
        unique_keys=bool(unique_keys),
    )
    if is_type:
        data, reader, gaps = read_type(
            schema,
            require_nullable=require_all is None,
            extra_keys=options.extra_keys,
            lenient=lenient,
        )
        check_data(data, "the schema")
    else:
        data = unwrap(load(schema), options.extra_keys)
    node, warnings = schema_node(data, options, notation, registry)
    if data and isinstance(data, dict) and not is_type and ASSERTIONS.isdisjoint(data):
        # An example value or a whole OpenAPI document is a legal schema, but never the one meant.
        warnings += ("at #: no key here is a constraining keyword, so any JSON value matches",)
    return Grammar(
        node, gaps + warnings, reader, partial(describe_schema, data, options.require_all)
    )
