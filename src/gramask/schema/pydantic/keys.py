"""The strings that Pydantic reads as a dict's keys of some other type."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from gramask.schema.formats.ranges import numbers
from gramask.schema.lower.numbers import LARGEST_EXACT
from gramask.schema.normalize.intervals import AS_DOUBLE

_MAX_LISTED = 2000
_BOUNDS = {"exclusiveMinimum": "gt", "minimum": "ge", "exclusiveMaximum": "lt", "maximum": "le"}

Schema = dict[str, Any]


def key_schema(keys: Schema, resolve: Callable[[Schema], Schema]) -> Schema:
    """From the schema of the keys as values, that of their texts. Raises `ValueError` if none."""
    is_enum = "$ref" in keys
    keys = resolve(keys)
    kind = keys.get("type")
    if "anyOf" in keys and kind is None:
        branches = [branch for branch in keys["anyOf"] if branch.get("type") != "null"]
        return {"anyOf": [key_schema(branch, resolve) for branch in branches]}
    if (values := [keys["const"]] if "const" in keys else keys.get("enum")) is not None:
        # Pydantic reads "1" as a member of an Enum of integers, but not as Literal[1].
        is_readable = is_enum and kind == "integer"
        texts = [json.dumps(value) if is_readable else value for value in values]
        if texts := [text for text in texts if isinstance(text, str)]:
            return {"enum": texts}
    elif kind == "boolean":
        return {"enum": ["true", "false"]}
    elif kind in ("integer", "number"):
        return _numeric(keys)
    elif kind in (None, "string") or isinstance(kind, list):
        return {keyword: value for keyword, value in keys.items() if keyword != "type"}
    raise ValueError("Pydantic reads no JSON string as a key of this type")


def _numeric(keys: Schema) -> Schema:
    parts = [keys, *keys.get("allOf", ())]
    if keys.get("format") == AS_DOUBLE:
        parts.append({"minimum": -LARGEST_EXACT, "maximum": LARGEST_EXACT})
    steps = [Fraction(str(part["multipleOf"])) for part in parts if "multipleOf" in part]
    limits = [{_BOUNDS[name]: part[name] for name in _BOUNDS if name in part} for part in parts]
    whole = keys["type"] == "integer" or bool(steps)
    texts: Schema = {"allOf": [{"pattern": f"^{numbers(each, whole)}$"} for each in limits]}
    step = math.lcm(*(step.numerator for step in steps))
    if step > 1:
        bounds = [(name[0], Fraction(str(n))) for each in limits for name, n in each.items()]
        low = max((n for side, n in bounds if side == "g"), default=-math.inf)
        high = min((n for side, n in bounds if side == "l"), default=math.inf)
        if high - low > step * _MAX_LISTED:
            raise ValueError(f"keys with multiple_of need bounds that leave {_MAX_LISTED} at most")
        counts = range(math.ceil(low / step), math.floor(high / step) + 1)
        texts["enum"] = [str(count * step) for count in counts]
    return texts
