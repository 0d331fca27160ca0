"""Ends a prompt where the answer belongs, for a grammar that leaves no room for thinking."""

from __future__ import annotations

import re
from typing import Any

from gramask.grammar import Grammar
from gramask.model.chat import Chat
from gramask.model.messages import Message, text_of
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.tools import FORMATS
from gramask.tools.matching import advance
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import ReasoningReader
from gramask.tools.turn_start import is_open

_SWITCHED_OFF = {"enable_thinking": False, "thinking": False}


def up_to_answer(
    chat: Chat, messages: list[Message], options: dict[str, Any], grammar: Grammar | None
) -> tuple[dict[str, Any], str]:
    """The template's options and the text to add after it, so that the answer comes next."""
    if grammar is not None and grammar.node.names_tokens:  # it was written for this model
        return options, ""
    text, added = chat.render(messages, **options), ""
    if (end := _missing_end(chat, messages, text)) is not None:
        if grammar is not None and _ends_thinking(grammar, end):
            return options, ""
        # A template's own way to skip thinking is the one that its model was trained on.
        switched = chat.try_render(messages, **options | _SWITCHED_OFF)
        if switched and _missing_end(chat, messages, switched) is None:
            options, text = options | _SWITCHED_OFF, switched
        else:
            added = end + "\n\n" * (text.endswith("\n") and not chat.markup.answer)
    if chat.markup.answer and not _writes_its_frame(grammar, chat):
        opener = chat.markup.answer[0]
        added += "" if (text + added).endswith(opener) else opener
    return options, added


def _missing_end(chat: Chat, messages: list[Message], text: str) -> str | None:
    """The marker that would end the thinking which the template has opened, if it has."""
    for begin, end in filter(None, (form.thinking for form in (chat.markup, *FORMATS.values()))):
        opener = begin.strip()
        is_quoted = opener in text_of(messages[-1]) and not text.rstrip().endswith(opener)
        if is_open(text, begin, end) and not is_quoted:
            return end
    return None


def _ends_thinking(grammar: Grammar, end: str) -> bool:
    """Whether the grammar admits the marker, and tells it from other text of the same shape."""

    def state(text: str) -> tuple[list[int], bool] | None:
        matcher = byte_matcher(grammar)
        return (next_bytes(matcher), matcher.is_complete) if advance(matcher, text) else None

    other = re.sub("[A-Z]", "Q", re.sub("[a-z]", "q", end))
    return any(
        state(thought + end + answer) != state(thought + other + answer)
        for thought in ("", "Hm.\n")
        if state(thought + end)
        for answer in ("", "x")
    )


def _writes_its_frame(grammar: Grammar | None, chat: Chat) -> bool:
    """Whether the grammar chooses among the channels of a format such as Harmony."""
    if grammar is None:
        return False
    if isinstance(grammar.reader, ReplyReader | ReasoningReader):
        return True
    openers = (pair[0] for pair in (chat.markup.answer, chat.markup.thinking) if pair)
    return any(opener and advance(byte_matcher(grammar), opener) for opener in openers)
