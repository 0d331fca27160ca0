"""Has a chat template write turns whose every name and value can be found again."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import product, starmap
from typing import Any, NamedTuple

from gramask.tools.chat_template import ChatTemplate, NoToolCallsError, TemplateRefusal
from gramask.tools.derivation.diffs import spaced_like

QUESTION, THOUGHT, PROSE = "QzQuestion", "QzThought", "QzProse"
IDS = ("qzIdFirst", "qzIdOther")  # Mistral's templates demand nine letters or digits


class Call(NamedTuple):
    name: str
    arguments: Mapping[str, Any]


# The keys are out of alphabetical order, to show a template that sorts them.
FIRST = Call("qz_first", {"qz_y": "QzOne", "qz_x": "QzTwo"})
SECOND = Call("qz_second", {"qz_y": "QzThree", "qz_x": "QzFour"})
TYPED = Call(
    "qz_typed",
    {
        "qz_string": "QzText é < 2 & 3",
        "qz_number": 77.5,
        "qz_boolean": True,
        "qz_array": ["QzItem", "QzLast"],
        "qz_object": {"qz_inner": False, "qz_count": 78},
    },
)
BARE = Call("qz_bare", {})

_TYPES = {str: "string", float: "number", int: "integer", bool: "boolean", list: "array"}
_THOUGHT_KEYS = ("reasoning_content", "reasoning", "thinking", "tool_plan")


def schema_of(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        properties = {key: schema_of(each) for key, each in value.items()}
        return {"type": "object", "description": "Qz", "properties": properties, "required": []}
    items = {"items": {"type": "string"}} if isinstance(value, list) else {}
    return {"type": _TYPES[type(value)], "description": "Qz", **items}


TOOLS = [
    {
        "type": "function",
        "function": {"name": name, "description": "Qz", "parameters": schema_of(arguments)},
    }
    for name, arguments in (FIRST, SECOND, TYPED, BARE)
]


class _Shape(NamedTuple):
    """The ways in which templates want their messages."""

    has_empty_thought: bool
    has_parts: bool  # content is a list of parts
    has_name_in_id: bool  # as Kimi's, which write the id alone
    has_text_arguments: bool
    no_content: str | None


_SHAPES = list(starmap(_Shape, product(*[(False, True)] * 4, (None, ""))))


class Prober:
    """Each text is what follows the user's question."""

    def __init__(self, template: ChatTemplate) -> None:
        self._template = template
        refusals = []
        for shape in _SHAPES:
            self._shape = shape
            try:
                self.prompt = self._render([], add_generation_prompt=True)
                self.plain = self.written(prose=PROSE)
                self.one_call = self.written(calls=[FIRST])
            except TemplateRefusal as refusal:
                refusals.append(refusal)
                continue
            if FIRST.name in self.one_call and "None" not in self.one_call:
                return
        self._shape = _SHAPES[0]
        with_prose = self.attempt(prose=PROSE, calls=[FIRST])
        is_dropped = "tool_calls" not in self.source or (
            with_prose and FIRST.name not in with_prose
        )
        if len(refusals) == len(_SHAPES) and not is_dropped:
            raise refusals[0]
        raise NoToolCallsError("this chat template writes no tool calls")

    def written(
        self,
        thought: str = "",
        prose: str | None = None,
        calls: Sequence[Call] = (),
        ids: Sequence[str] = IDS,
        **variables: Any,
    ) -> str:
        """The assistant's turn as the last of a chat."""
        content = self._shape.no_content if prose is None else self._content(prose)
        message: dict[str, Any] = {"role": "assistant", "content": content}
        if thought or self._shape.has_empty_thought:
            message |= dict.fromkeys(_THOUGHT_KEYS, thought)
        if calls:
            message["tool_calls"] = [self._call(*each, ids) for each in enumerate(calls)]
        return self._history([message], **variables)

    def attempt(self, *arguments: Any, **options: Any) -> str:
        """The same, or nothing if the template refuses it."""
        try:
            return self.written(*arguments, **options)
        except TemplateRefusal:
            return ""

    def earlier(self) -> str:
        """A plain turn that another question follows; templates often drop its thinking."""
        answer = {"role": "assistant", "content": self._content(PROSE)}
        again = {"role": "user", "content": self._content("Qz")}
        try:
            return self._history([answer, again])
        except TemplateRefusal:
            return ""

    @property
    def end(self) -> str:
        """What follows the prose of a plain turn."""
        return self.plain.partition(PROSE)[2]

    @property
    def source(self) -> str:
        return self._template.source

    def _call(self, index: int, call: Call, ids: Sequence[str]) -> dict[str, Any]:
        shape, arguments = self._shape, dict(call.arguments)
        text = json.dumps(arguments, ensure_ascii=False)
        function = {"name": call.name, "arguments": text if shape.has_text_arguments else arguments}
        identifier = f"functions.{call.name}:{index}" if shape.has_name_in_id else ids[index]
        return {"id": identifier, "type": "function", "function": function}

    def _content(self, text: str) -> Any:
        return [{"type": "text", "text": text}] if self._shape.has_parts else text

    def _history(self, messages: list[dict[str, Any]], **variables: Any) -> str:
        """Indentation in a template may set a turn's header apart from that of the prompt."""
        text = self._render(messages, add_generation_prompt=False, **variables)
        return spaced_like(self.prompt, text)

    def _render(self, messages: list[dict[str, Any]], **variables: Any) -> str:
        question = {"role": "user", "content": self._content(QUESTION)}
        text = self._template.render([question, *messages], tools=TOOLS, **variables)
        if QUESTION not in text:
            raise TemplateRefusal("the chat template leaves out the user's message")
        return text.rpartition(QUESTION)[2]
