"""SGLang's constraints as formats of a structural tag."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from gramask._util.json_numbers import dump_unrounded, load_unrounded
from gramask._util.json_text import decode_json
from gramask.integrations.serving import Kind
from gramask.integrations.serving.compiler import is_lark, is_named
from gramask.tools.fields import Fields
from gramask.tools.structural import from_legacy

_SCHEMA_FORMATS = ("json_schema", "qwen_xml_parameter")


def with_empty_schemas(tag: str) -> str:
    """SGLang leaves out the schema of a tool that is not strict, and means any value by that."""
    try:
        document = decode_json(tag, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return tag  # the compiler says what is wrong
    pending = [document]
    for item in pending:
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and item.get("type") not in _SCHEMA_FORMATS:
            pending += [value for key, value in item.items() if key != "structures"]
        elif isinstance(item, dict) and item.get("json_schema") is None:
            item["json_schema"] = {}
    return dump_unrounded(document)


def as_format(kind: Kind, source: str, max_whitespace: int | None) -> dict[str, Any] | None:
    """A constraint that has compiled, as a part of a larger tag; None if it cannot be one."""
    if kind == "regex":
        return {"type": "regex", "pattern": source}
    if kind == "grammar":
        syntax = "lark" if is_lark(source) else "ebnf"
        return None if is_named(source) else {"type": kind, "grammar": source, "syntax": syntax}
    document = load_unrounded(source)
    if kind == "json":
        layout = {"max_whitespace_cnt": max_whitespace}
        return {"type": "json_schema", "json_schema": document, **layout}
    if document.get("structures") is None:
        return dict(document.get("format", document))
    return from_legacy(Fields(document, ""))
