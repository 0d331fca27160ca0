"""A grammar's reader and describer as data, and back.

Each is a list `[kind, *arguments]`. Only the kinds in the tables here can be built, so a file names
no code. Files hold these lists, so a kind keeps its name and its arguments for good.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gramask._util.labels import LabelList, LabelReader
from gramask._util.worked_examples import WorkedExamples
from gramask.errors import LimitError
from gramask.saved import tool_calls
from gramask.saved.values import Unsaved, checked, texts
from gramask.tools.prompt import ToolList
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import ReasoningReader


@dataclass(frozen=True)
class _SavedInstructions:
    """The describer of instructions that were saved as their text."""

    text: str

    def __call__(self) -> str:
        return self.text


def dump_reader(reader: Callable[[str], Any] | None) -> list[Any]:
    match reader:
        case None:
            return ["text"]
        case json.loads:
            return ["json"]
        case LabelReader():
            return ["label", reader.labels, reader.leading_space, reader.ignore_case]
        case ReplyReader():
            return ["reply", *tool_calls.dump_reply(reader)]
        case ReasoningReader():
            thinking = tool_calls.dump_thinking(reader.thinking)
            return ["reasoning", thinking, dump_reader(reader.inner)]
        case Unsaved():
            return ["unsaved", reader.what]
    return ["unsaved", "the Python type or function that reads its values"]


def dump_describer(describer: Callable[[], str] | None) -> list[Any] | None:
    match describer:
        case None:
            return None
        case LabelList():
            return ["labels", describer.labels, describer.meanings]
        case ToolList():
            return ["tools", *tool_calls.dump_list(describer)]
        case WorkedExamples():
            return ["examples", describer.text, list(map(list, describer.examples))]
    return ["text", describer()]


def load_reader(data: Any) -> Any:
    return _load(_READERS, data)


def load_describer(data: Any) -> Any:
    return None if data is None else _load(_DESCRIBERS, data)


_READERS: dict[str, Callable[..., Any]] = {
    "text": lambda: None,
    "json": lambda: json.loads,
    "label": lambda labels, space, case: LabelReader(texts(labels), bool(space), bool(case)),
    "reply": tool_calls.load_reply,
    "reasoning": lambda thinking, inner: ReasoningReader(
        tool_calls.load_thinking(thinking), load_reader(inner)
    ),
    "unsaved": lambda what: Unsaved(checked(what, str)),
}
_DESCRIBERS: dict[str, Callable[..., Any]] = {
    "text": lambda text: _SavedInstructions(checked(text, str)),
    "labels": lambda labels, meanings: LabelList(texts(labels), checked(meanings, dict)),
    "tools": tool_calls.load_list,
    "examples": lambda text, examples: WorkedExamples(
        checked(text, str), tuple((a, b) for a, b in map(texts, checked(examples, list)))
    ),
}


def _load(loaders: Mapping[str, Callable[..., Any]], data: Any) -> Any:
    """Raises ValueError unless this is a list that could have been dumped."""
    match data:
        case [str(kind), *arguments] if kind in loaders:
            try:
                return loaders[kind](*arguments)
            except LimitError:
                raise
            except (TypeError, LookupError, ArithmeticError) as error:
                raise ValueError(f"the arguments of its {kind!r} do not fit") from error
    raise ValueError("the kind of its value or its instructions is unknown")
