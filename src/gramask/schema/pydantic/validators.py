"""Which of the functions that Pydantic runs on a value are beyond a grammar."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

# Functions of Pydantic and the standard library that take all that our schemas admit.
_ENFORCED = re.compile(
    r"ip_v\d_\w+_validator|IPv\w+(\._validate)?|.*\.wrap_val|.*\.path_validator"
    r"|Secret\w*|.*\.validate_secret_value|pattern_\w+_validator|fraction_validator"
    r"|(ByteSize|EmailStr|NameEmail)\._validate|validate_str_is_valid_iana_tz"
    r"|(sequence|deque|defaultdict|mapping)_validator|OrderedDict|Counter|deque"
)
_LIBRARIES = ("pydantic", "ipaddress", "collections")


def function_of(schema: Mapping[str, Any]) -> Any:
    """The function that a core schema calls; None if it has none."""
    return schema["function"]["function"] if schema["type"].startswith("function-") else None


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # of a partial
    return str(getattr(function, "__qualname__", type(function).__name__))


def is_builtin(function: Any) -> bool:
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    return module.partition(".")[0] in _LIBRARIES


def sees_input(schema: Mapping[str, Any]) -> bool:
    """Whether the caller's code gets the value before Pydantic has read it."""
    if schema["type"] in ("function-before", "function-wrap"):
        return not is_builtin(function_of(schema))
    return bool(schema.get("custom_init")) or callable(schema.get("discriminator"))


def unenforced(schema: Mapping[str, Any]) -> str | None:
    """The name of the code that may refuse a value of this core schema, if there is any."""
    kind = schema["type"]
    if (function := function_of(schema)) is not None:
        is_known = is_builtin(function) and _ENFORCED.fullmatch(name_of(function))
        return None if is_known else name_of(function)
    if kind == "model" and schema.get("custom_init"):
        return f"{schema['cls'].__name__}.__init__"
    if kind == "model" and schema.get("post_init"):
        hook = schema["cls"].model_post_init
        return None if is_builtin(hook) else name_of(hook)
    if kind == "dataclass" and schema.get("post_init"):
        return f"{schema['cls'].__name__}.__post_init__"
    if kind == "tagged-union" and callable(schema["discriminator"]):
        return name_of(schema["discriminator"])
    return None
