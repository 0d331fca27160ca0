"""Places in a schema, and the errors and warnings that name them."""

from __future__ import annotations

from typing import Any, TypeAlias

from gramask._util import json_pointer
from gramask.errors import GrammarError, GrammarLimitError, LimitError

# A linked list, cheap to extend: (parent, *steps). A document's root is its URI, or "".
Path: TypeAlias = "tuple[Any, ...] | str"


def _split(path: Path) -> tuple[str, str]:
    steps: list[Any] = []
    while isinstance(path, tuple):
        steps[:0] = path[1:]
        path = path[0]
    return path, "".join("/" + json_pointer.escape(s) for s in steps)


def describe(path: Path) -> str:
    return "#".join(_split(path))


def pointer_of(path: Path) -> str:
    return _split(path)[1]


def error_at(path: Path, message: str, cause: object = None, hint: str = "") -> GrammarError:
    document, pointer = _split(path)
    message = f"in {document}: {message}" if document else message
    if isinstance(cause, LimitError):
        return GrammarLimitError(message, pointer=pointer, hint=hint, limit=cause.limit)
    return GrammarError(message, pointer=pointer, hint=hint)


class UnenforceableError(Exception):
    """One keyword is well formed but beyond our means; `lenient` may drop it."""

    def __init__(
        self, schema: dict[str, Any], path: Path, keyword: str, cause: str | Exception
    ) -> None:
        super().__init__(cause)
        self.schema, self.path, self.keyword, self.reason = schema, path, keyword, str(cause)
        self.cause = cause


class TooComplexError(Exception):
    """Raised by code that does not know the place, for what is beyond it; see `suspects`."""

    def __init__(self, reason: str, suspects: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.reason, self.suspects = reason, suspects


class TooManyError(TooComplexError, LimitError):
    """A bound was passed that grows with `Limits.grammar_size`."""

    def __init__(self, reason: str, suspects: tuple[str, ...] = ()) -> None:
        super().__init__(f"{reason}, or raise the limit `grammar_size`", suspects)
        self.limit = "grammar_size"
