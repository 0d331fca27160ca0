"""Puts earlier tool calls and their results in the form that a chat template needs.

Given another form, a template may fail, drop a call in silence, or quote JSON a second time, and
which it does can depend on the place in the conversation. So each form is tried on the conversation
itself, with a stand-in for every text. The first one that shows all stand-ins once encoded is used.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, product
from typing import Any

from gramask._util.json_numbers import load_unrounded
from gramask.errors import UsageError
from gramask.model.chat import Chat
from gramask.model.messages import Call, Exchange, History, Message, is_text_in_parts, text_of
from gramask.tools.markup import MARKER, Markup
from gramask.tools.reply import as_json_text
from gramask.tools.writing import write_calls

_RESULT = "<tool_response>\n{}\n</tool_response>"  # as Hermes has it
_PROSE, _SYSTEM = "qzprosezq", "qzsystemzq"
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")  # each template reads one


@dataclass(frozen=True)
class _Form:
    calls: str  # `tool_calls` whose arguments are a "mapping" or "json"; or written in "content"
    results: str  # a tool's message with the "text" or its "value"; or a message of the "user"
    one_call_each: bool = False
    ids: str | None = None  # a pattern for new ids
    prose: str = "kept"  # of a turn with calls: "kept"; "alone", with no reasoning; or a "thought"
    parts: bool = False  # all content is a list of parts
    always_thinks: bool = False  # each turn of the assistant has reasoning, if only an empty one


# Mistral's ids have nine letters and digits, and Kimi's stand in for the tool's name.
_IDS = (None, "call{index:05}", "functions.{name}:{index}")
_FORMS = (
    *(
        _Form(calls, results, one_call_each, ids, prose)
        for results, one_call_each, prose, ids, calls in product(
            ("text", "value", "user"),
            (False, True),
            ("kept", "alone", "thought"),
            _IDS,
            ("mapping", "json"),
        )
    ),
    _Form("mapping", "text", always_thinks=True),
    *(_Form("content", results) for results in ("text", "value", "user")),
    _Form("content", "user", parts=True),
)


def with_plain_turns(history: History, chat: Chat) -> History:
    """Most templates drop or refuse OpenAI's `developer` role, and text that comes in parts."""

    def plain(message: Message) -> Message:
        if message["role"] == "developer" and not chat.has_developer_role:
            message = {**message, "role": "system"}
        if is_text_in_parts(message["content"]) and not chat.needs_parts:
            message = {**message, "content": text_of(message)}
        return message

    return [each if isinstance(each, Exchange) else plain(each) for each in history]


def for_template(history: History, chat: Chat, markup: Markup, **options: Any) -> list[Message]:
    """The messages to render with `options`. Calls that are written as prose follow `markup`."""
    if not any(isinstance(each, Exchange) for each in history):
        return [each for each in history if isinstance(each, dict)]
    marks: list[str] = []
    stand_ins = _with_stand_ins(history, marks)
    for form in _FORMS:
        is_prose = form.calls == "content"
        if is_prose and form.results != "user" and not chat.has_tool_role:
            continue
        if not is_prose and not chat.writes_calls:
            continue
        probe = _messages(stand_ins, form, markup)
        text = chat.try_render(probe, **options) or ""
        # Where our instructions teach another format, the template's own would contradict them.
        is_taught = is_prose or "tools" in options or markup == chat.markup
        is_taught = is_taught or any(trigger in text for trigger in markup.triggers)
        if is_taught and _shows(text, marks):
            if _SYSTEM not in text and (joined := _with_system_as_user(history)):
                return for_template(joined, chat, markup, **options)
            # Not every template's markers are tokens. Those around its list of tools do no harm.
            markers = MARKER.findall(f"{chat.try_render(probe) or text} {markup!r} {_RESULT}")
            return _messages(history, form, markup, chat.defuser(markers))
    chat.render(
        _messages(history, _Form("content", "user"), markup), **options
    )  # raises its reason
    raise UsageError("the chat template leaves out earlier turns, so it can hold no tool's result")


def _with_system_as_user(history: History) -> History | None:
    """Mistral's older templates write the system message only if a user has the last word."""
    match history:
        case [{"role": "system", "content": str(text)}, dict() as user, *rest] if text:
            if user["role"] == "user":
                return [*_alternating([{"role": "user", "content": text}, user]), *rest]
    return None


def _with_stand_ins(history: History, marks: list[str]) -> History:
    """A conversation of the same shape. `marks` gets the texts that must reach the prompt."""

    def mark() -> str:
        marks.append(f"qz{len(marks)}zq")
        return marks[-1]

    def blank(message: Message, text: str = "?") -> Message:
        is_text = isinstance(message.get("content"), str) and message["content"]
        return {**message, "content": text} if is_text else message

    def stand_in(call: Call) -> Call:
        if call.arguments is not None:
            call = replace(call, name=mark(), arguments={"key": mark()})
        if call.result is None:
            return call
        match _value(call.result):
            case dict():
                return replace(call, result=json.dumps({"key": mark()}))
            case list():
                return replace(call, result=json.dumps([{"key": mark()}]))
        return replace(call, result=mark())

    last = history[-1]
    is_answered = isinstance(last, Exchange) and any(call.result is not None for call in last.calls)
    awaited = last if is_answered else None
    return [
        Exchange(
            blank(each.message, _PROSE if each is awaited else "?"), list(map(stand_in, each.calls))
        )
        if isinstance(each, Exchange)
        else blank(each, _SYSTEM if each["role"] == "system" else "?")
        for each in history
    ]


def _shows(text: str, marks: list[str]) -> bool:
    """Whether all stand-ins are there, in no JSON that was quoted again or printed as Python's."""
    is_misspelt = '\\"key\\": \\"qz' in text or "{'key': 'qz" in text
    # Gemma 4 puts a turn's prose after its results, and then takes the turn to be over.
    is_over = _PROSE in text.rpartition(marks[-1])[2]
    return all(mark in text for mark in marks) and not is_misspelt and not is_over


def _value(result: str) -> Any:
    """The object or array that a result spells, if quoting would escape it; else the text."""
    try:
        value = json.loads(result)
        is_exact = value == load_unrounded(result)  # a float may have lost digits
    except (ValueError, ArithmeticError, RecursionError):
        return result
    return value if is_exact and isinstance(value, dict | list) and '"' in result else result


def _messages(
    history: History, form: _Form, markup: Markup, defuse: Callable[[Any], Any] = lambda data: data
) -> list[Message]:
    given = [call.id for each in history if isinstance(each, Exchange) for call in each.calls]
    has_ids = all(given) and len(set(given)) == len(given)
    pattern, indexes = form.ids or (None if has_ids else _IDS[1]), count()

    def prepared(call: Call) -> Call:
        identifier = pattern.format(name=call.name, index=next(indexes)) if pattern else call.id
        is_value = form.results == "value" and call.result is not None
        result = _value(call.result) if is_value else call.result
        return Call(*map(defuse, (call.name, identifier, call.arguments, result)))

    messages: list[Message] = []
    for each in history:
        if not isinstance(each, Exchange):
            messages.append(each)
            continue
        # Some templates pair by place alone, so the calls that have a result come first.
        calls = sorted(map(prepared, each.calls), key=lambda call: call.result is None)
        groups = [[call] for call in calls] if form.one_call_each else [calls]
        is_moved = form.prose == "thought" and each.message and each is history[-1]
        first = _as_thought(each.message) if is_moved else each.message
        for group in groups:
            message = first if group is groups[0] else {"role": "assistant", "content": ""}
            if each.message:
                messages.append(_calling(message, group, form, markup))
            messages += [_result(call, form) for call in group if call.result is not None]
    if form.calls == "content" or form.results == "user":
        messages = list(_alternating(messages))
    if form.always_thinks:
        empty = dict.fromkeys(_REASONING_KEYS, "")
        messages = [empty | each if each["role"] == "assistant" else each for each in messages]
    return [{**each, "content": _parts(each)} for each in messages] if form.parts else messages


def _calling(message: Message, calls: list[Call], form: _Form, markup: Markup) -> Message:
    if form.calls == "content":
        written = write_calls(markup, [(call.name, call.arguments or {}) for call in calls])
        return {**message, "content": f"{message['content']}\n{written}".removeprefix("\n")}
    spell = as_json_text if form.calls == "json" else dict
    listed = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": spell(call.arguments or {})},
        }
        for call in calls
    ]
    rest = {key: value for key, value in message.items() if key not in _REASONING_KEYS}
    thought = _reasoning(message)
    if thought and not (form.prose == "alone" and message["content"]):
        rest |= dict.fromkeys(_REASONING_KEYS, thought)
    return {**rest, "tool_calls": listed}


def _reasoning(message: Message) -> str:
    return str(next(filter(None, map(message.get, _REASONING_KEYS)), ""))


def _as_thought(message: Message) -> Message:
    thought = f"{_reasoning(message)}\n{message['content']}".strip()
    return {**message, "content": "", _REASONING_KEYS[0]: thought}


def _result(call: Call, form: _Form) -> Message:
    if form.results == "user":
        return {"role": "user", "content": _RESULT.format(call.result)}
    return {"role": "tool", "tool_call_id": call.id, "name": call.name, "content": call.result}


def _alternating(messages: list[Message]) -> Iterator[Message]:
    """Joins neighbours of one role, since many templates demand that roles alternate."""
    held = messages[0]
    for message in messages[1:]:
        is_same = held["role"] == message["role"] != "tool"
        if not is_same or "tool_calls" in held or "tool_calls" in message:
            yield held
            held = message
        elif isinstance(held["content"], list) or isinstance(message["content"], list):
            held = {**held, "content": [*_parts(held), *_parts(message)]}
        else:
            held = {**held, "content": f"{text_of(held)}\n{text_of(message)}"}
    yield held


def _parts(message: Message) -> list[Any]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]
