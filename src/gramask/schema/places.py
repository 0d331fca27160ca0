"""Places in a schema, and the errors and warnings that name them."""

from __future__ import annotations

from typing import Any, TypeAlias

from gramask.errors import GrammarError

# A linked list, cheap to extend: (parent, *steps). A document's root is its URI, or "".
Path: TypeAlias = "tuple[Any, ...] | str"


def _split(path: Path) -> tuple[str, str]:
    steps: list[Any] = []
    while isinstance(path, tuple):
        steps[:0] = path[1:]
        path = path[0]
    return path, "".join("/" + str(s).replace("~", "~0").replace("/", "~1") for s in steps)


def describe(path: Path) -> str:
    return "#".join(_split(path))


def error_at(path: Path, message: str) -> GrammarError:
    document, pointer = _split(path)
    return GrammarError(f"in {document}: {message}" if document else message, pointer=pointer)


class UnenforceableError(Exception):
    """One keyword is well formed but beyond our means; `lenient` may drop it."""

    def __init__(self, schema: dict[str, Any], path: Path, keyword: str, reason: str) -> None:
        super().__init__(reason)
        self.schema, self.path, self.keyword, self.reason = schema, path, keyword, reason


class TooComplexError(Exception):
    """A limit was passed by code that does not know the place. One of `suspects` is at fault."""

    def __init__(self, reason: str, suspects: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.reason, self.suspects = reason, suspects
