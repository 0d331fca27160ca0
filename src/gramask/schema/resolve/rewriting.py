"""Copies of a schema with its subschemas changed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gramask._util import compile_budget
from gramask.limits import out_of_stack
from gramask.schema.resolve.references import DATA_KEYWORDS, MAP_KEYWORDS

_Change = Callable[[dict[str, Any]], dict[str, Any]]


def rewritten(schema: Any, change: _Change) -> Any:
    """`change` replaces each subschema, before the subschemas of its result are visited."""
    try:
        return _visit(schema, change)
    except RecursionError:
        raise out_of_stack("the schema", pointer="") from None


def _visit(schema: Any, change: _Change) -> Any:
    if isinstance(schema, list | tuple):
        return [_visit(branch, change) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    compile_budget.spend(1)
    result = dict(change(schema))
    for key, value in result.items():
        if key in MAP_KEYWORDS and isinstance(value, dict):
            result[key] = {name: _visit(part, change) for name, part in value.items()}
        elif key not in DATA_KEYWORDS:
            result[key] = _visit(value, change)
    return result


def with_required_lists(schema: Any) -> Any:
    """Moves draft 3's `"required": true` from each property to the list of its object."""

    def change(raw: dict[str, Any]) -> dict[str, Any]:
        raw = {k: v for k, v in raw.items() if k != "required" or not isinstance(v, bool)}
        properties, listed = raw.get("properties"), raw.get("required") or []
        if isinstance(properties, dict) and isinstance(listed, list | tuple):
            flagged = [
                name
                for name, part in properties.items()
                if isinstance(part, dict) and part.get("required") is True
            ]
            if flagged:
                raw["required"] = [*listed, *flagged]
        return raw

    return rewritten(schema, change)
