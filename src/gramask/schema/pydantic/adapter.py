"""Schemas and readers for Python types, through Pydantic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from gramask.errors import GrammarError
from gramask.limits import out_of_stack
from gramask.schema.pydantic.reader import TypeReader


class TypeSchema(NamedTuple):
    schema: dict[str, Any]
    reader: Callable[[str], Any]  # from JSON text to a value of the type
    warnings: tuple[str, ...]  # of what the reader may refuse, though the schema admits it


def read_type(
    python_type: Any,
    *,
    require_nullable: bool = False,
    extra_keys: bool = False,
    lenient: bool = False,
) -> TypeSchema:
    """Pydantic validates whatever the schema admits, but for what the warnings say."""
    try:
        import pydantic
    except ImportError:
        raise GrammarError("a Python type as a schema needs `pip install pydantic`") from None
    from gramask.schema.pydantic.sets import SetGenerator

    if isinstance(python_type, pydantic.BaseModel):
        name = type(python_type).__name__
        raise GrammarError(f"pass the class {name} as the schema, not an instance of it")
    reader = TypeReader(python_type)
    generator = SetGenerator(require_nullable, extra_keys, lenient)
    try:
        schema = reader.adapter.json_schema(schema_generator=lambda **_: generator)
    except GrammarError:
        raise
    except RecursionError:
        raise out_of_stack("the type") from None
    except Exception as error:  # Pydantic runs users' code, which may raise anything
        raise GrammarError(f"{python_type!r} has no JSON Schema: {error}") from error
    return TypeSchema(schema, reader, tuple(dict.fromkeys(generator.gaps)))
