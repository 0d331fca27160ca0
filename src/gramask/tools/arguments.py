"""Lowers one schema of arguments, once for all the requests that hold it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from gramask import _core, limits
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.cache import Cache
from gramask._util.tenancy import caches
from gramask.errors import GrammarError
from gramask.schema import schema_node
from gramask.schema.lower.notation import MAX_WHITESPACE
from gramask.schema.options import FOR_GENERATION
from gramask.tools.cache_keys import key_of, schema_key
from gramask.tools.fields import shown
from gramask.tools.notations import bare_notation, notation_of, tagged_notation
from gramask.tools.styles import Elements, Style, find_style, is_delimited


class ArgumentOptions(NamedTuple):
    """All that decides the grammar of a call's arguments, apart from their schema."""

    style: str | Style = "json"
    any_order: bool | None = None
    extra_keys: bool = FOR_GENERATION.extra_keys
    lenient: bool = False
    max_whitespace: int | None = None
    excludes: tuple[str, ...] = ()
    require_all: bool = False
    is_tagged: bool = False  # for a reader of flat elements; see `tagged_notation`


_Lowered: TypeAlias = tuple[Node, tuple[str, ...]]
_known: Callable[[], Cache[compile_budget.Recorded[_Lowered]]] = caches(2 / 32)


def arguments_node(schema: Any, options: ArgumentOptions) -> _Lowered:
    """The values of a schema as a rule of their own, and what was loosened."""
    if not isinstance(schema, Mapping | bool):
        raise GrammarError(f"a schema is an object or a boolean, not {shown(schema)}")
    kind = schema.get("type") if isinstance(schema, Mapping) else None
    is_bare = is_bare_string(schema, options.style)
    is_object = not isinstance(kind, str) or kind == "object"
    if not (is_object or is_bare or is_delimited(find_style(options.style))):
        message = f"the style {options.style} writes an object; wrap this value in one"
        raise GrammarError(message, pointer="/type")
    try:
        content = schema_key(schema)
    except RecursionError:
        raise limits.out_of_stack("the schema") from None
    key = content and limits.cache_key() + key_of((repr(options.style), *options[1:])) + content
    # A warning may point into a definition, by a name that the key ignores.
    is_reusable = _has_no_warning if isinstance(schema, Mapping) and "$defs" in schema else None
    return compile_budget.cached(_known(), key, _lower, schema, options, is_reusable=is_reusable)


def _lower(schema: Any, options: ArgumentOptions) -> _Lowered:
    schema_options = FOR_GENERATION._replace(
        any_order=options.any_order,
        extra_keys=options.extra_keys,
        lenient=options.lenient,
        require_all=options.require_all,
    )
    style = find_style(options.style)
    spaces = MAX_WHITESPACE if options.max_whitespace is None else options.max_whitespace
    if isinstance(style, Elements) and is_bare_string(schema, options.style):
        notation = bare_notation(style, spaces, options.excludes)
    elif isinstance(style, Elements) and options.is_tagged:
        notation = tagged_notation(style, spaces, options.excludes)
    else:
        notation = notation_of(style, spaces, options.excludes)
    node, warnings = schema_node(schema, schema_options, notation)
    return _core.call(node), tuple(warnings)


def _has_no_warning(lowered: _Lowered) -> bool:
    return not lowered[1]


def is_bare_string(schema: Any, style: str | Style) -> bool:
    """A string with no markup around it, which is how SGLang asks for an argument of Kimi K3."""
    return style == "qwen_xml" and isinstance(schema, Mapping) and schema.get("type") == "string"
