"""Checks on the values that a file holds, and a stand-in for those that it cannot hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

from gramask.errors import UsageError


@dataclass(frozen=True)
class Unsaved:
    """Stands for Python code, or for what only that code could make. Any use says so."""

    what: str

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(
            f"this grammar came from a saved file, which cannot hold {self.what}; "
            "parse with the original grammar, which uses the same warm masks"
        )

    __getitem__ = __call__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self()


def checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value


def texts(value: Any) -> list[str]:
    return [checked(item, str) for item in checked(value, list)]
