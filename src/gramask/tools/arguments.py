"""Lowers one schema of arguments, once for all the requests that hold it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gramask import _core, limits
from gramask._core import Node
from gramask._util.cache import Cache
from gramask._util.tenancy import caches
from gramask.errors import GrammarError
from gramask.schema import schema_node
from gramask.schema.lower.notation import MAX_WHITESPACE
from gramask.schema.options import FOR_GENERATION
from gramask.tools.cache import key_of, meaning_of
from gramask.tools.fields import shown
from gramask.tools.notations import notation


class Layout(NamedTuple):
    style: str = "json"
    any_order: bool | None = None
    extra_keys: bool = FOR_GENERATION.extra_keys
    lenient: bool = False
    max_whitespace: int | None = None
    excludes: tuple[str, ...] = ()
    require_all: bool = False


_known: Callable[[], Cache[tuple[Node, tuple[str, ...]]]] = caches(2 / 32)


def arguments_node(schema: Any, layout: Layout) -> tuple[Node, tuple[str, ...]]:
    """The values of a schema as a rule of their own, and what was loosened."""
    if not isinstance(schema, Mapping | bool):
        raise GrammarError(f"a schema is an object or a boolean, not {shown(schema)}")
    kind = schema.get("type") if isinstance(schema, Mapping) else None
    is_bare = is_bare_string(schema, layout.style)
    if layout.style.endswith("_xml") and isinstance(kind, str) and kind != "object" and not is_bare:
        message = f"the style {layout.style} writes an object; wrap this value in one"
        raise GrammarError(message, pointer="/type")
    try:
        meaning = meaning_of(schema)
    except RecursionError:
        raise limits.out_of_stack("the schema") from None
    key = meaning and limits.cache_key() + key_of(tuple(layout)) + meaning
    lowered = _known().get(key)
    if lowered is None:
        options = FOR_GENERATION._replace(
            any_order=layout.any_order,
            extra_keys=layout.extra_keys,
            lenient=layout.lenient,
            require_all=layout.require_all,
        )
        spaces = MAX_WHITESPACE if layout.max_whitespace is None else layout.max_whitespace
        node, warnings = schema_node(
            schema, options, notation("bare" if is_bare else layout.style, spaces, layout.excludes)
        )
        lowered = _core.call(node), tuple(warnings)
        # A warning may point into a definition, by a name that the key ignores.
        if not (warnings and isinstance(schema, Mapping) and "$defs" in schema):
            _known().put(key, lowered)
    return lowered


def is_bare_string(schema: Any, style: str) -> bool:
    """A string with no markup around it, which is how SGLang asks for an argument of Kimi K3."""
    return style == "qwen_xml" and isinstance(schema, Mapping) and schema.get("type") == "string"
