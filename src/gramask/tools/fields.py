"""Checked access to the fields of a JSON object; an error carries the field's JSON pointer."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gramask._util.data import load_json
from gramask._util.json_numbers import unrounded
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.limits import check_source
from gramask.syntax.dispatch import Token

_REQUIRED: Any = object()
_MAX_COUNT = 2**31 - 1


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(str(name), names, n=1)
    if close:
        return f"unknown {what} {name!r}; did you mean {close[0]!r}?"
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"unknown {what} {name!r}; " + (f"use one of {listed}" if names else "there are none")


def shown(value: object) -> str:
    """A value for a message: itself if it is small, or else its kind."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "a list"
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def load_request(text: str | bytes, what: str, pointer: str | None = None) -> Any:
    """JSON within the limit on size. `pointer` is the place of a text that stands inside data."""
    check_source(text, what)
    try:
        return load_json(text, what, unrounded)
    except GrammarError as error:
        if pointer is None:
            raise
        raise error.restated(str(error), pointer=pointer) from None


class Fields:
    """One JSON object. A field that is null counts as absent."""

    def __init__(self, data: Any, pointer: str) -> None:
        if not isinstance(data, Mapping):
            raise GrammarError(f"expected an object, not {shown(data)}", pointer=pointer)
        self.pointer = pointer
        self._data = data
        self._asked = {"type"}

    def error(self, name: str, message: str) -> GrammarError:
        return GrammarError(message, pointer=f"{self.pointer}/{name}")

    def placed(self, name: str, error: GrammarError, message: str) -> GrammarError:
        """An error from within a field, of the same class."""
        return error.restated(message, pointer=f"{self.pointer}/{name}")

    def has(self, name: str) -> bool:
        return self._data.get(name) is not None

    def spells_out(self, name: str, default: Any) -> bool:
        """Whether the field is there, with its default value."""
        return name in self._data and self._data[name] == default

    def get(self, name: str, default: Any = _REQUIRED) -> Any:
        self._asked.add(name)
        value = self._data.get(name)
        if value is None and default is _REQUIRED:
            raise GrammarError(f"the field {name!r} is missing", pointer=self.pointer)
        return default if value is None else value

    def text(self, name: str, default: str = _REQUIRED) -> str:
        return self.checked_text(name, self.get(name, default))

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.get(name, default)
        if not isinstance(value, bool):
            raise self.error(name, f"expected true or false, not {shown(value)}")
        return value

    def count(self, name: str, default: int | None = None, minimum: int = 0) -> int | None:
        value = self.get(name, default)
        if value is None:
            return None
        if type(value) is not int or value < minimum:
            raise self.error(name, f"expected an integer of {minimum} or more, not {shown(value)}")
        return min(value, _MAX_COUNT)

    def items(self, name: str, default: list[Any] = _REQUIRED) -> list[Any]:
        value = self.get(name, default)
        if not isinstance(value, list | tuple):
            raise self.error(name, f"expected a list, not {shown(value)}")
        return list(value)

    def objects(self, name: str) -> Iterator[Fields]:
        for index, item in enumerate(self.items(name)):
            yield Fields(item, f"{self.pointer}/{name}/{index}")

    def object(self, name: str) -> Fields:
        return Fields(self.get(name), f"{self.pointer}/{name}")

    def patterns(self, name: str, default: list[str] = _REQUIRED) -> list[str]:
        """A list of strings, none of them empty."""
        items = enumerate(self.items(name, default))
        return [self.checked_text(f"{name}/{i}", item, may_be_empty=False) for i, item in items]

    def tokens(self, name: str, default: list[Token] = _REQUIRED) -> list[Token]:
        items = enumerate(self.items(name, default))
        return [self.checked_token(f"{name}/{i}", item) for i, item in items]

    def checked_text(self, place: str, value: Any, may_be_empty: bool = True) -> str:
        if not isinstance(value, str):
            raise self.error(place, f"expected a string, not {shown(value)}")
        if not value and not may_be_empty:
            raise self.error(place, "this string cannot be empty")
        if has_surrogate(value):
            raise self.error(place, "this string holds half of a surrogate pair; remove it")
        return value

    def checked_token(self, place: str, value: Any) -> Token:
        if isinstance(value, str):
            return self.checked_text(place, value, may_be_empty=False)
        if type(value) is not int or not 0 <= value <= _MAX_COUNT:
            raise self.error(place, f"expected a token id or spelling, not {shown(value)}")
        return value

    def refuse_others(self) -> None:
        """Refuses a field that nobody asked for, unless it is switched off."""
        for name, value in self._data.items():
            if name not in self._asked and value:
                message = unknown("field", name, sorted(self._asked))
                raise GrammarError(message, pointer=self.pointer)
