"""From JSON text to a value of a Python type."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from gramask.errors import LimitError
from gramask.schema.pydantic.backports import backported
from gramask.schema.pydantic.decimals import has_decimals, read_exactly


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
                return read_exactly(self.adapter.core_schema, self.adapter.validate_json, text)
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
        return pydantic.TypeAdapter(backported(self._type, {}))

    @cached_property
    def _has_decimals(self) -> bool:
        return has_decimals(self.adapter.core_schema)


def _is_about_depth(fault: Any) -> bool:
    """JSON has no cycles, so what Pydantic takes for one is depth too."""
    kind = fault["type"]
    return bool(
        kind == "recursion_loop" or (kind == "json_invalid" and "recursion limit" in fault["msg"])
    )
