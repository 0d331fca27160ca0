"""How each family of models writes reasoning, prose and tool calls."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.tools.fields import unknown
from gramask.tools.styles import READABLE_STYLES

DEFAULT_FORMAT = "hermes"
ID = "$id"
ARGUMENTS = "$arguments"


@dataclass(frozen=True)
class CallTemplate:
    """One template of a call, cut at its placeholders."""

    head: str  # the text before the name
    pieces: tuple[str, ...]  # after the name: texts, `ID` and `ARGUMENTS`


@dataclass(frozen=True, kw_only=True)
class ToolFormat:
    """A model's way to call tools. Pass one as `model`, or add it to `FORMATS` under a name.

    Calls come in groups: one of `openings`, calls with `separator` between them, and `closing`.
    """

    calls: tuple[str, ...]
    """Each spelling of a call, with `$name` and after it `$arguments` and perhaps `$id`."""
    triggers: tuple[str, ...] = ()
    """What ends prose and commits to a group; by default, all text before the first name."""
    style: str = "json"
    openings: tuple[str, ...] = ("",)
    separator: str = ""
    closing: str = ""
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
        if self.style not in READABLE_STYLES:
            raise GrammarError(unknown("style of arguments", self.style, READABLE_STYLES))
        if not self.calls or not self.openings:
            raise GrammarError("a tool format's `calls` and `openings` cannot be empty")
        object.__setattr__(self, "call_templates", tuple(map(_call_template, self.calls)))
        starts = [
            text + template.head for text in self.openings for template in self.call_templates
        ]
        if not self.triggers:
            object.__setattr__(self, "triggers", tuple(dict.fromkeys(starts)))
        if "" in self.triggers:
            raise GrammarError("a call needs some text before $name, to tell it from prose")
        for start in starts:
            if not start.startswith(self.triggers):
                raise GrammarError(f"a group of calls starts with {start!r}, but no trigger does")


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


_LISTS = ("calls", "triggers", "openings", "reserved")
_FIELD_TYPES = (
    (_LISTS, _is_texts, "a tuple of strings"),
    (("separator", "closing", "id_pattern", "stop_token"), _is_text, "a string"),
    (("thinking", "preamble"), _is_pair_or_none, "a pair of strings, or None"),
    (("answer",), _is_answer_or_none, "a string with a tuple of strings, or None"),
)


def _call_template(template: str) -> CallTemplate:
    head, _, rest = template.partition("$name")
    if rest.count(ARGUMENTS) != 1 or "$name" in rest or ID in head or ARGUMENTS in head:
        raise GrammarError(
            f"the call template {template!r} needs $name once, and after it $arguments once"
        )
    return CallTemplate(head, tuple(filter(None, re.split(r"(\$id|\$arguments)", rest))))


def _dsml(group: str, invoke: str, style: str) -> ToolFormat:
    return ToolFormat(
        triggers=(f"<｜DSML｜{group}>",),
        openings=(f"<｜DSML｜{group}>\n",),
        calls=(f'<｜DSML｜{invoke} name="$name">$arguments</｜DSML｜{invoke}>\n',),
        closing=f"</｜DSML｜{group}>",
        style=style,
    )


_QWEN = ToolFormat(
    triggers=("<tool_call>",),
    calls=('<tool_call>\n{"name": "$name", "arguments": $arguments}\n</tool_call>',),
    separator="\n",
    reserved=("</tool_call>",),
)
_QWEN_XML = replace(
    _QWEN,
    calls=("<tool_call>\n<function=$name>$arguments</function>\n</tool_call>",),
    style="qwen_xml",
)
_LLAMA_CALLS = (
    '{"name": "$name", "parameters": $arguments}',
    '{"type": "function", "name": "$name", "parameters": $arguments}',
)
_DEEPSEEK = ToolFormat(
    triggers=("<｜tool▁calls▁begin｜>",),
    openings=("<｜tool▁calls▁begin｜>",),
    calls=("<｜tool▁call▁begin｜>$name<｜tool▁sep｜>$arguments<｜tool▁call▁end｜>",),
    closing="<｜tool▁calls▁end｜>",
    reserved=("<｜tool▁call▁begin｜>",),
)
_HARMONY_CALLS = tuple(
    f"{header}{content_type}<|message|>$arguments<|call|>"
    for header in (
        " to=functions.$name<|channel|>commentary",
        "<|channel|>commentary to=functions.$name",
    )
    for content_type in (" <|constrain|>json", "<|constrain|>json", " json", "")
)

FORMATS: dict[str, ToolFormat] = {
    "hermes": _QWEN,
    "qwen_3": _QWEN,
    "qwen_3_coder": _QWEN_XML,
    "qwen_3_5": _QWEN_XML,
    "harmony": ToolFormat(
        calls=_HARMONY_CALLS,
        separator="<|start|>assistant",
        thinking=("<|channel|>analysis<|message|>", "<|end|><|start|>assistant"),
        prompt_may_open_thinking=False,
        preamble=("<|channel|>commentary<|message|>", "<|end|><|start|>assistant"),
        answer=("<|channel|>final<|message|>", ("<|return|>", "<|end|>")),
        reserved=("<|start|>", "<|channel|>", "<|message|>", "<|end|>", "<|call|>", "<|return|>"),
        stop_token="<|call|>",
    ),
    "llama": ToolFormat(
        triggers=('{"name": ', '{"type": "function"', "<|python_tag|>"),
        calls=(*_LLAMA_CALLS, *(f"<|python_tag|>{call}" for call in _LLAMA_CALLS)),
        thinking=None,
    ),
    "llama_function_tag": ToolFormat(
        calls=("<function=$name>$arguments</function>",), thinking=None
    ),
    "deepseek_r1": replace(
        _DEEPSEEK,
        calls=(
            "<｜tool▁call▁begin｜>function<｜tool▁sep｜>$name\n"
            "```json\n$arguments\n```<｜tool▁call▁end｜>",
        ),
        separator="\n",
    ),
    "deepseek_v3_1": _DEEPSEEK,
    "deepseek_v3_2": _dsml("function_calls", "invoke", "deepseek_xml"),
    "deepseek_v4": _dsml("tool_calls", "invoke", "deepseek_xml"),
    "deepseek_v4_1": _dsml(" calls", " invoke", "deepseek_v4_1_xml"),
    "kimi": ToolFormat(
        triggers=("<|tool_calls_section_begin|>",),
        openings=("<|tool_calls_section_begin|>",),
        calls=(
            "<|tool_call_begin|>functions.$name:$id"
            "<|tool_call_argument_begin|>$arguments<|tool_call_end|>",
        ),
        closing="<|tool_calls_section_end|>",
        reserved=("<|tool_call_begin|>",),
    ),
    "glm_4_7": ToolFormat(
        calls=("<tool_call>$name$arguments</tool_call>",),
        style="glm_xml",
        reserved=("</tool_call>", "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"),
    ),
    "minimax": ToolFormat(
        triggers=("<minimax:tool_call>",),
        openings=("<minimax:tool_call>\n",),
        calls=('<invoke name="$name">$arguments</invoke>\n',),
        closing="</minimax:tool_call>",
        style="minimax_xml",
    ),
    "mistral": ToolFormat(
        calls=(
            "[TOOL_CALLS]$name[ARGS]$arguments",
            "[TOOL_CALLS]$name[CALL_ID]$id[ARGS]$arguments",
        ),
        id_pattern="[a-zA-Z0-9]{9}",
        thinking=("[THINK]", "[/THINK]"),
        prompt_may_open_thinking=False,
    ),
    "mistral_v3": ToolFormat(
        triggers=("[TOOL_CALLS]",),
        openings=("[TOOL_CALLS][", "[TOOL_CALLS] ["),
        calls=(
            '{"name": "$name", "arguments": $arguments}',
            '{"name": "$name", "arguments": $arguments, "id": "$id"}',
        ),
        separator=", ",
        closing="]",
        id_pattern="[a-zA-Z0-9]{9}",
        thinking=None,
    ),
    "gemma_4": ToolFormat(
        triggers=("<|tool_call>",),
        calls=("<|tool_call>call:$name$arguments<tool_call|>",),
        style="gemma",
        any_order=True,
        thinking=("<|channel>thought\n", "<channel|>"),
        prompt_may_open_thinking=False,
        reserved=("<|channel>", "<tool_call|>"),
    ),
}


def find_format(model: str | ToolFormat) -> ToolFormat:
    if isinstance(model, ToolFormat):
        return model
    if not isinstance(model, str) or model not in FORMATS:
        raise GrammarError(unknown("tool format", model, FORMATS))
    return FORMATS[model]
