"""A grammar's reader and describer as data, and back.

A part is `[kind, *arguments]`. Only the kinds registered by the package can be built, so a file
names no code. Files hold these lists, so a kind keeps its name and its arguments for good.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from gramask._util.labels import LabelList, LabelReader
from gramask.errors import LimitError, UsageError

Part = TypeVar("Part")

_dumpers: dict[type, tuple[str, Callable[[Any], list[Any]]]] = {}
_readers: dict[str, Callable[..., Any]] = {"text": lambda: None, "json": lambda: json.loads}
_describers: dict[str, Callable[..., Any]] = {}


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


@dataclass(frozen=True)
class _Text:
    text: str

    def __call__(self) -> str:
        return self.text


def register(
    kind: str,
    cls: type[Part],
    dump: Callable[[Part], list[Any]],
    load: Callable[..., Part],
    *,
    is_reader: bool,
) -> None:
    """`dump` gives JSON values, and `load` takes them as its arguments and checks them."""
    _dumpers[cls] = kind, dump
    (_readers if is_reader else _describers)[kind] = load


def dump_reader(reader: Callable[[str], Any] | None) -> list[Any]:
    if reader is None or reader is json.loads:
        return ["text" if reader is None else "json"]
    if type(reader) not in _dumpers:
        reader = Unsaved("the Python type or function that reads its values")
    return _dump(reader)


def dump_describer(describer: Callable[[], str] | None) -> list[Any] | None:
    if describer is None:
        return None
    return _dump(describer if type(describer) in _dumpers else _Text(describer()))


def load_reader(data: Any) -> Any:
    return _load(_readers, data)


def load_describer(data: Any) -> Any:
    return None if data is None else _load(_describers, data)


def checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value


def texts(value: Any) -> list[str]:
    return [checked(item, str) for item in checked(value, list)]


def _dump(part: object) -> list[Any]:
    kind, dump = _dumpers[type(part)]
    return [kind, *dump(part)]


def _load(loaders: dict[str, Callable[..., Any]], data: Any) -> Any:
    """Raises ValueError unless this is a list that `_dump` could give."""
    match data:
        case [str(kind), *arguments] if kind in loaders:
            try:
                return loaders[kind](*arguments)
            except LimitError:
                raise
            except (TypeError, LookupError, ArithmeticError) as error:
                raise ValueError(f"the arguments of its {kind!r} do not fit") from error
    raise ValueError("the kind of its value or its instructions is unknown")


register(
    "unsaved",
    Unsaved,
    lambda part: [part.what],
    lambda what: Unsaved(checked(what, str)),
    is_reader=True,
)
register(
    "label",
    LabelReader,
    lambda part: [part.labels, part.leading_space, part.ignore_case],
    lambda labels, space, case: LabelReader(texts(labels), bool(space), bool(case)),
    is_reader=True,
)
register(
    "text", _Text, lambda part: [part.text], lambda text: _Text(checked(text, str)), is_reader=False
)
register(
    "labels",
    LabelList,
    lambda part: [part.labels, part.meanings],
    lambda labels, meanings: LabelList(texts(labels), checked(meanings, dict)),
    is_reader=False,
)
