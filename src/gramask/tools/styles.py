"""The ways in which models write a call's arguments."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from gramask._util.text import has_surrogate
from gramask.errors import GrammarError

BLANKS = " \t\r\n"
CDATA = ("<![CDATA[", "]]>")
COHERE_TAG = "cofl:value"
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
    python_literals: bool = False  # the same for lists and dicts
    cdata: bool = False  # a string may stand in a CDATA section
    escapes_keys: bool = False  # `&` and `"` are entities

    def __post_init__(self) -> None:
        _check([self.before_key, self.after_key, self.closer], may_be_empty=False)
        _check([self.before_value, *dict(self.labels).values()])


@dataclass(frozen=True)
class NestedElements:
    """Elements within elements, each named after its key, with `prefix` before every tag."""

    prefix: str = ""

    def __post_init__(self) -> None:
        _check([self.prefix])


@dataclass(frozen=True)
class Braces:
    """JSON's braces and brackets, with bare keys and `quote` on each side of a raw string."""

    quote: str

    def __post_init__(self) -> None:
        _check([self.quote], may_be_empty=False)


def _check(markers: list[str], may_be_empty: bool = True) -> None:
    for text in markers:
        if not isinstance(text, str) or has_surrogate(text) or not (text or may_be_empty):
            raise GrammarError(f"a style of arguments cannot have {text!r} as a marker")


Style: TypeAlias = (
    Literal["json", "python", "python_dict", "cohere_xml"] | Elements | NestedElements | Braces
)

NOT_STRINGS = ("null", "boolean", "number", "array", "object")
_DEEPSEEK = Elements(
    before_key='<｜DSML｜parameter name="',
    after_key='" string="',
    labels=(("string", "true"), *((kind, "false") for kind in NOT_STRINGS)),
    before_value='">',
    closer="</｜DSML｜parameter>",
)

STYLES: dict[str, Style] = {
    "json": "json",
    "python": "python",
    "python_dict": "python_dict",
    "gemma": Braces('<|"|>'),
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
        labels=tuple((kind, kind) for kind in ("string", *NOT_STRINGS)),
        before_value='"<|sep|>',
        closer="<|close|>argument<|sep|>",
        escapes_keys=True,
    ),
    "cohere_xml": "cohere_xml",
    "minimax_m3_xml": NestedElements("]<]minimax[>["),
}


def in_attribute(key: str) -> str:
    return key.replace("&", "&amp;").replace('"', "&quot;")


def in_cohere_attribute(key: str) -> str:
    return in_attribute(key).replace("<", "&lt;").replace(">", "&gt;")


def cohere_label(kind: str) -> str:
    """The `type` attribute of an element whose value has this JSON type."""
    return {"string": "raw", "object": "dict", "array": "list"}.get(kind, "json")


def find_style(style: str | Style) -> Style:
    return STYLES[style] if isinstance(style, str) else style


def is_delimited(style: Style) -> bool:
    """Whether the arguments have brackets of their own around them."""
    return style in ("json", "python_dict") or isinstance(style, Braces)
