"""What a prompt has already written of the assistant's turn."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from gramask.tools.markup import MARKER, Markup
from gramask.tools.reasoning import Thinking

_ROLE = re.compile(r"(?i)assistant:?\s*\Z")  # in a template without markers


class TurnStart(NamedTuple):
    form: Markup  # less the openers that the prompt holds
    thinking: Thinking | None
    max_reasoning_tokens: int | None


def turn_start(
    form: Markup, prompt: str | None, reasoning: bool | Literal["auto"], max_tokens: int | None
) -> TurnStart:
    if prompt is not None and form.answer and is_open(prompt, form.answer[0]):
        preamble = form.preamble
        if preamble and preamble[0] == form.answer[0]:
            preamble = ("", preamble[1])
        return TurnStart(replace(form, answer=("", form.answer[1]), preamble=preamble), None, None)
    if form.thinking is None:
        return TurnStart(form, None, None)
    begin, end = form.thinking
    if prompt is not None and is_open(_last_turn(prompt, form), begin, end):
        return TurnStart(form, Thinking(begin, end, False, True), max_tokens if reasoning else 0)
    # Where prose is framed, the end of thinking may be what every turn starts with.
    is_over = prompt is not None and not form.answer and prompt.rstrip().endswith(end.rstrip())
    if not reasoning or (is_over and reasoning == "auto"):
        return TurnStart(form, None, None)
    may_be_open = form.prompt_may_open_thinking
    # Without an opener, thinking that may be left out would escape its budget as prose.
    is_optional = reasoning == "auto" and (bool(begin) or max_tokens is None)
    thinking = Thinking(begin, end, is_optional, may_be_open)
    if prompt is not None:
        thinking = replace(thinking, is_closed=True)
    return TurnStart(form, thinking, max_tokens)


def _last_turn(prompt: str, form: Markup) -> str:
    """Not every template's end of a turn looks like a marker."""
    for ending in filter(str.strip, form.endings):
        if not MARKER.search(ending):
            prompt = prompt.rpartition(ending)[2]
    return prompt


def is_open(prompt: str, opener: str, closer: str | None = None) -> bool:
    """Whether the prompt ends with the opener or, if there is a closer, inside the block.

    An opener in a user's message does not count, since the start of a new turn follows it.
    """
    opener = opener.rstrip()
    _, found, rest = prompt.rpartition(opener) if opener else ("", "", "")
    if not found or closer is None:
        return bool(found) and not rest.strip() and MARKER.search(opener) is not None
    return closer.strip() not in rest and not MARKER.search(rest) and not _ROLE.search(rest)
