"""The ways in which models write a call's arguments."""

from __future__ import annotations

from dataclasses import dataclass, replace

BLANKS = " \t\r\n"
GEMMA_QUOTE = '<|"|>'
MINIMAX_NAMESPACE = "]<]minimax[>["
PYTHON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


@dataclass(frozen=True)
class Elements:
    """A flat style: one element for each argument, holding a raw string or else JSON.

    An element is `before_key`, the key, `after_key`, perhaps a label of the value's type,
    `before_value`, the value and `closer`.
    """

    before_key: str
    after_key: str
    before_value: str = ""
    closer: str = "</parameter>"
    labels: tuple[tuple[str, str], ...] = ()  # pairs of a type and its label
    spaced: bool = False  # white space may precede `before_value`
    on_own_line: bool = False  # one line break on each side of a string is no part of it
    python_constants: bool = False  # True, False and None, as Jinja prints them


_NOT_STRINGS = ("null", "boolean", "number", "array", "object")
_DEEPSEEK = Elements(
    before_key='<｜DSML｜parameter name="',
    after_key='" string="',
    labels=(("string", "true"), *((kind, "false") for kind in _NOT_STRINGS)),
    before_value='">',
    closer="</｜DSML｜parameter>",
)

ELEMENTS = {
    "qwen_xml": Elements("<parameter=", ">", on_own_line=True, python_constants=True),
    "minimax_xml": Elements('<parameter name="', '">'),
    "deepseek_xml": _DEEPSEEK,
    "deepseek_v4_1_xml": replace(
        _DEEPSEEK, before_key='<｜DSML｜ parameter name="', closer="</｜DSML｜ parameter>"
    ),
    "glm_xml": Elements("<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", spaced=True),
    "kimi_k3_xml": Elements(
        before_key='<|open|>argument key="',
        after_key='" type="',
        labels=tuple((kind, kind) for kind in ("string", *_NOT_STRINGS)),
        before_value='"<|sep|>',
        closer="<|close|>argument<|sep|>",
    ),
}
READABLE_STYLES = ("json", *ELEMENTS, "gemma")
STYLES = (*READABLE_STYLES, "cohere_xml", "minimax_m3_xml")
