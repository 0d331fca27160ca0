"""The markers with which a model sets its reasoning, prose and tool calls apart."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from string import ascii_letters
from typing import Any

from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.tools.fields import unknown
from gramask.tools.styles import STYLES, Braces, Elements, NestedElements, Style

NAME, ID, ARGUMENTS = "$name", "$id", "$arguments"
PLACEHOLDER = re.compile(r"(\$name|\$id|\$arguments)")
# The usual shapes of a special token's text.
MARKER = re.compile(r"<[^<>\s$]{1,60}>|\[/?[A-Z][A-Z_]{2,30}\]")


@dataclass(frozen=True)
class CallTemplate:
    """One template of a call, cut at its placeholders."""

    head: str  # the text before the first placeholder
    lead: tuple[str, ...]  # what follows it and is the same for all tools: `ID` and texts
    pieces: tuple[str, ...]  # the rest: texts and placeholders


@dataclass(frozen=True, kw_only=True)
class Markup:
    """The fields of a `ToolFormat`.

    Calls come in groups: one of `openings`, calls with `separator` between them, and `closing`.
    """

    calls: tuple[str, ...]
    """Each spelling of a call, with `$name`, `$arguments` and perhaps `$id`."""
    triggers: tuple[str, ...] = ()
    """What ends prose and commits to a group; by default, all text before the first placeholder."""
    style: str | Style = "json"
    openings: tuple[str, ...] = ("",)
    separator: str = ""
    closing: str = ""
    parallel_calls: bool = True
    """Whether a reply can hold more than one call."""
    id_pattern: str = "[0-9]{1,4}"
    any_order: bool = False
    """Whether the model ignores the declared order of arguments."""
    thinking: tuple[str, str] | None = ("<think>", "</think>")
    prompt_may_open_thinking: bool = True
    answer: tuple[str, tuple[str, ...]] | None = None
    """Where prose is framed, not free: the opener of a final answer, and its closers."""
    preamble: tuple[str, str] | None = None
    """With `answer`: the opener and closer of prose that comes before calls."""
    reserved: tuple[str, ...] = ()
    """Further markers that prose must not hold."""
    endings: tuple[str, ...] = ()
    """What the model may write last, to end its turn."""
    stop_token: str = ""
    """A stop token that ends a call, and that a decoder may therefore have dropped."""
    call_templates: tuple[CallTemplate, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in _LISTS:
            if isinstance(value := getattr(self, name), str | list):
                object.__setattr__(self, name, (value,) if isinstance(value, str) else (*value,))
        for names, fits, expected in _FIELD_TYPES:
            for name in names:
                if not fits(getattr(self, name)):
                    raise GrammarError(f"a tool format's `{name}` must be {expected}")
        is_named = isinstance(self.style, str) and self.style in STYLES
        if not is_named and not isinstance(self.style, Elements | NestedElements | Braces):
            raise GrammarError(unknown("style of arguments", self.style, STYLES))
        if not self.calls or not self.openings:
            raise GrammarError("a tool format's `calls` and `openings` cannot be empty")
        if any(pair and not pair[1] for pair in (self.thinking, self.preamble)):
            raise GrammarError("a tool format's `thinking` and `preamble` need a closing marker")
        object.__setattr__(self, "call_templates", tuple(map(_call_template, self.calls)))
        starts = [
            text + template.head for text in self.openings for template in self.call_templates
        ]
        if not self.triggers:
            object.__setattr__(self, "triggers", tuple(dict.fromkeys(starts)))
        if "" in self.triggers and not (self.answer and self.answer[0]):
            raise GrammarError("a call needs some text before $name, to tell it from prose")
        for start in starts:
            if not start.startswith(self.triggers):
                raise GrammarError(f"a group of calls starts with {start!r}, but no trigger does")

    def group_starts(self, names: Iterable[str]) -> tuple[str, ...]:
        """What tells calls from an answer that has no opener.

        A bare bracket before the name may also begin `[1]`, so it counts only with a letter.
        """
        initials = sorted({*ascii_letters, "_", *(name[0] for name in names)})
        before_names = {
            text + template.head
            for text in self.openings
            for template in self.call_templates
            if not template.lead and template.pieces[0] == NAME
        }
        return tuple(
            trigger + initial
            for trigger in self.triggers
            for initial in (initials if len(trigger) == 1 and trigger in before_names else [""])
        )

    def arguments(self) -> dict[str, Any]:
        """The keywords that make this format again."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not has_surrogate(value)


def _is_texts(value: object) -> bool:
    return isinstance(value, tuple) and all(map(_is_text, value))


def _is_pair_or_none(value: Any) -> bool:
    return value is None or (_is_texts(value) and len(value) == 2)


def _is_answer_or_none(value: object) -> bool:
    match value:
        case tuple((opener, closers)):
            return _is_text(opener) and _is_texts(closers) and bool(closers)
    return value is None


_LISTS = ("calls", "triggers", "openings", "reserved", "endings")
_FIELD_TYPES = (
    (_LISTS, _is_texts, "a tuple of strings"),
    (("separator", "closing", "id_pattern", "stop_token"), _is_text, "a string"),
    (("thinking", "preamble"), _is_pair_or_none, "a pair of strings, or None"),
    (("answer",), _is_answer_or_none, "a string with a tuple of strings, or None"),
)


def _call_template(template: str) -> CallTemplate:
    head, *pieces = PLACEHOLDER.split(template)
    if pieces.count(ARGUMENTS) != 1 or NAME not in pieces:
        raise GrammarError(f"the call template {template!r} needs $name, and $arguments once")
    first = min(pieces.index(NAME), pieces.index(ARGUMENTS))
    lead, rest = (tuple(filter(None, part)) for part in (pieces[:first], pieces[first:]))
    return CallTemplate(head, lead, rest)
