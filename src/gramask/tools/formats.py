"""How each family of models writes reasoning, prose and tool calls."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from gramask.errors import GrammarError
from gramask.tools.chat_template import ChatTemplate
from gramask.tools.derivation import derive
from gramask.tools.fields import unknown
from gramask.tools.markup import Markup

DEFAULT_FORMAT = "hermes"


@dataclass(frozen=True, kw_only=True)
class ToolFormat(Markup):
    """A model's way to call tools. Pass one as `model`, or add it to `FORMATS` under a name."""

    @classmethod
    def from_chat_template(
        cls, template: Any, *, bos_token: str | None = None, eos_token: str | None = None
    ) -> ToolFormat:
        """The format in which a chat template, given as Jinja text or a tokenizer, writes calls.

        Raises:
            NoToolCallsError: The template writes no tool calls.
            GrammarError: It writes them in a way that no format describes.
        """
        found = derive(ChatTemplate.read(template, bos_token, eos_token), FORMATS)
        return cls(**found.arguments())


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
    for channel in ("<|channel|>commentary", "<|channel|>analysis")
    for header in (f" to=functions.$name{channel}", f"{channel} to=functions.$name")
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
    "pythonic": ToolFormat(
        openings=("[", "<|python_start|>["),
        calls=("$name($arguments)",),
        separator=", ",
        closing="]",
        style="python",
        thinking=None,
        answer=("", ("",)),
        endings=("<|python_end|>",),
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
