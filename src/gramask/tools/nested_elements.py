"""Reads the styles in which elements hold elements, where `12` may be a string or not."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from gramask._core import Node
from gramask.tools.elements import quoted
from gramask.tools.matching import advance, start
from gramask.tools.styles import BLANKS, COHERE_TAG, NestedElements

_SPACE = f"[{BLANKS}]*"
_COHERE_OPENER = re.compile(
    f'{_SPACE}<{COHERE_TAG}(?: name="(?P<key>[^"]*)")? type="(?P<label>raw|json|dict|list)">'
)
_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_MAX_RETREATS = 10_000


@dataclass
class Element:
    key: str = ""
    label: str = ""  # Cohere's alone
    raw: str = ""
    children: list[Element] = field(default_factory=list)


def read_elements(
    text: str, at: int, style: NestedElements | Literal["cohere_xml"]
) -> tuple[Element, int | None]:
    """The elements at `at` as the children of one, and their end if all are closed."""
    if isinstance(style, NestedElements):
        opener = re.compile(f"{_SPACE}{re.escape(style.prefix)}<(?P<key>[^/>][^>]*)>(?P<label>)")
    else:
        opener = _COHERE_OPENER
    stack = [Element(label="dict")]
    while True:
        top = stack[-1]
        if top.label not in ("raw", "json") and (found := opener.match(text, at)):
            stack.append(Element(found["key"] or "", found["label"]))
            top.children.append(stack[-1])
            at = found.end()
        elif len(stack) == 1:
            return top, at
        else:
            is_named = isinstance(style, NestedElements)
            closer = (
                f"{style.prefix}</{top.key}>"
                if isinstance(style, NestedElements)
                else f"</{COHERE_TAG}>"
            )
            end = text.find(closer, at)
            if end < 0 or (top.children and text[at:end].strip(BLANKS)):
                return stack[0], None
            top.raw, top.key = text[at:end], top.key if is_named else html.unescape(top.key)
            stack.pop()
            at = end + len(closer)


def as_json(root: Element, values: Node) -> str:
    """The first reading that `values`, the schema's JSON texts, admits, or else the likeliest."""
    matcher = start(values)
    written: list[str] = []
    # Depth first, with the choices that are left at each piece of the text.
    choices = [_readings(root, None)]
    for _ in range(_MAX_RETREATS):
        while choices and (reading := next(choices[-1], None)):
            text, rest = reading
            if advance(matcher, text):
                written.append(text)
                if rest is None:
                    return "".join(written)
                choices.append(_readings(*rest))
        choices.pop()
        if not choices:
            break
        matcher.rollback(len(written.pop().encode(errors="surrogatepass")))
    written = []
    pending: _Pending = (root, None)
    while pending:
        text, pending = next(_readings(*pending))
        written.append(text)
    return "".join(written)


# What is still to be written, as a linked list.
_Pending = tuple["Element | str", "_Pending"] | None


def _readings(element: Element | str, rest: _Pending) -> Iterator[tuple[str, _Pending]]:
    """Each way to begin the element as JSON, the likeliest first, with what then remains."""
    if isinstance(element, str):
        yield element, rest
        return
    label, children = element.label, element.children
    is_leaf = not label and not children
    if label == "json" or (is_leaf and _SCALAR.fullmatch(element.raw)):
        yield element.raw.strip(BLANKS) or " ", rest
    if label == "raw" or is_leaf:
        yield quoted(element.raw), rest
    if label in ("raw", "json") or (is_leaf and element.raw.strip(BLANKS)):
        return
    if label == "list" or (not label and all(child.key == "item" for child in children)):
        yield "[", _listed(children, [""] * len(children), "]", rest)
    if label != "list":
        yield "{", _listed(children, [f"{quoted(child.key)}:" for child in children], "}", rest)


def _listed(children: list[Element], keys: list[str], closer: str, rest: _Pending) -> _Pending:
    pending: _Pending = (closer, rest)
    for at in reversed(range(len(children))):
        pending = ("," * bool(at) + keys[at], (children[at], pending))
    return pending
