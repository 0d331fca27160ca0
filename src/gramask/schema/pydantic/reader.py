"""From JSON text to a value of a Python type."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import Any

from gramask.errors import LimitError
from gramask.schema.pydantic.decimals import has_decimals, read_exactly

_PATCHING = threading.Lock()


class TypeReader:
    """Pickles as its type alone."""

    def __init__(self, python_type: Any) -> None:
        self._type = python_type

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeReader, (self._type,)

    def __call__(self, text: str) -> Any:
        import pydantic

        try:
            if self._has_decimals:
                return read_exactly(self.adapter, text)
            return self.adapter.validate_json(text)
        except pydantic.ValidationError as error:
            if not any(map(_is_about_depth, error.errors())):
                raise
        except RecursionError:
            pass
        raise LimitError(
            "the output is nested too deeply for Pydantic, which reads some 200 levels; "
            "bound the depth of the type"
        )

    @cached_property
    def adapter(self) -> Any:
        import pydantic

        if isinstance(self._type, pydantic.TypeAdapter):
            return self._type
        try:
            return pydantic.TypeAdapter(self._type)
        except pydantic.PydanticUserError as error:
            if error.code != "typed-dict-version":
                raise
        return _with_typing_typeddict(self._type)

    @cached_property
    def _has_decimals(self) -> bool:
        return has_decimals(self.adapter.core_schema)


def _with_typing_typeddict(python_type: Any) -> Any:
    """Before Python 3.12, Pydantic refuses a `typing.TypedDict`, though it can read one.

    Such a class forgets its bases, so Pydantic is told not to look there for validators. Should
    Pydantic drop these private names, its own error asks for `typing_extensions.TypedDict`.
    """
    from unittest.mock import patch

    import pydantic

    with (
        _PATCHING,
        patch("pydantic._internal._generate_schema._SUPPORTS_TYPEDDICT", True, create=True),
        patch("pydantic._internal._decorators.is_typeddict", _keeps_bases, create=True),
    ):
        return pydantic.TypeAdapter(python_type)


def _keeps_bases(cls: Any) -> bool:
    from typing_extensions import is_typeddict

    return is_typeddict(cls) and hasattr(cls, "__orig_bases__")


def _is_about_depth(fault: Any) -> bool:
    """JSON has no cycles, so what Pydantic takes for one is depth too."""
    kind = fault["type"]
    return bool(
        kind == "recursion_loop" or (kind == "json_invalid" and "recursion limit" in fault["msg"])
    )
