"""Reads the elements of a flat XML style, where raw text such as `12` may be a string or not."""

from __future__ import annotations

import html
import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from gramask._core import Node
from gramask.tools.arguments import ArgumentOptions, arguments_node
from gramask.tools.matching import advance, matches, start
from gramask.tools.notations import AS_EITHER, AS_JSON, AS_STRING
from gramask.tools.python_literals import literal_as_json
from gramask.tools.styles import BLANKS, CDATA, PYTHON_CONSTANTS, Elements

_SPACE = f"[{BLANKS}]*"
_SEPARATORS = ((", ", ": "), (",", ":"))
_JSON_START = re.compile(r"[-0-9\[{]|(true|false|null)\Z")


class Element(NamedTuple):
    key: str
    label: str
    raw: str
    end: int


def elements(text: str, at: int, style: Elements) -> Iterator[Element]:
    before_key, before_value = _patterns(style)
    while opener := before_key.match(text, at):
        key_end = text.find(style.after_key, opener.end())
        middle = before_value.match(text, key_end) if key_end >= 0 else None
        key = text[opener.end() : key_end]
        if middle is None or "\n" in key or (end := text.find(style.closer, middle.end())) < 0:
            return
        at = end + len(style.closer)
        yield Element(key, middle[1], text[middle.end() : end], at)


@cache
def _patterns(style: Elements) -> tuple[re.Pattern[str], re.Pattern[str]]:
    labels = "|".join(re.escape(label) for _, label in style.labels)
    gap = _SPACE if style.spaced else ""
    return (
        re.compile(_SPACE + re.escape(style.before_key)),
        re.compile(f"{re.escape(style.after_key)}({labels}){gap}{re.escape(style.before_value)}"),
    )


def as_json(text: str, style: Elements, schema: Any, options: ArgumentOptions, fits: bool) -> str:
    """The elements as a JSON object. If they fit the schema under these options, so does it."""
    found = list(elements(text, 0, style))
    candidates = [_candidates(element, style) for element in found]
    chosen = [0] * len(found)
    if fits and any(len(each) > 1 for each in candidates):
        node = arguments_node(schema, options._replace(is_tagged=True))[0]
        spellings = [
            [_tagged(element, tag, style) for tag in each]
            for element, each in zip(found, candidates, strict=True)
        ]
        chosen = _choose(node, spellings, [_tagged(each, AS_EITHER, style) for each in found])
    members = (
        f"{quoted(html.unescape(element.key) if style.escapes_keys else element.key)}:"
        f"{[*each.values()][index]}"
        for element, each, index in zip(found, candidates, chosen, strict=True)
    )
    return "{" + ",".join(members) + "}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _candidates(element: Element, style: Elements) -> dict[str, str]:
    """The JSON texts that an element may stand for, by their tags, the preferred one first."""
    text = element.raw
    if style.cdata and text.startswith(CDATA[0]):
        return {AS_STRING: quoted(text.removeprefix(CDATA[0]).removesuffix(CDATA[1]))}
    if style.on_own_line and not style.cdata:
        text = text.removeprefix("\n").removesuffix("\n")
    string = {AS_STRING: quoted(text)}
    if ("string", element.label) in style.labels:
        return string
    bare = text.strip(BLANKS)
    value = PYTHON_CONSTANTS.get(bare, bare) if style.python_constants else bare
    if style.python_literals and bare.startswith(("[", "{")):
        rewritten, end = literal_as_json(bare, 0)
        value = rewritten if end == len(bare) else bare
    other = {AS_JSON: value}
    if style.labels:
        return other
    if not _JSON_START.match(value):
        return string
    try:
        loaded = json.loads(value)
        spellings = [
            json.dumps(loaded, ensure_ascii=False, allow_nan=False, separators=separators)
            for separators in _SEPARATORS
        ]
    except json.JSONDecodeError:
        return string
    except ValueError:  # a number that Python cannot hold
        return string | other
    except RecursionError:  # a call that says so is better than a list that became a string
        return other | string
    return other | string if bare == text and value in spellings else string | other


def _tagged(element: Element, tag: str, style: Elements) -> str:
    opener = style.before_key + element.key + style.after_key
    return opener + tag + style.before_value + element.raw + style.closer


def _choose(node: Node, spellings: Sequence[Sequence[str]], undecided: Sequence[str]) -> list[int]:
    """For each element the first of its one or two spellings that later elements leave possible.

    One pass takes each spelling that the text so far allows. That can go wrong only where the
    schema has alternatives, and a later element rules out the one that the pass relied on.
    Bisection then finds the choice to change. So the schema, not the text, bounds the passes.
    """
    chosen: list[int] = []

    def written(count: int) -> str:
        return "".join(spellings[at][chosen[at]] for at in range(count))

    def is_hopeless(count: int) -> bool:
        return not matches(node, written(count) + "".join(undecided[count:]))

    while True:
        matcher, settled = start(node), len(chosen)
        advance(matcher, written(settled))
        for texts in spellings[settled:]:
            index = next((i for i, text in enumerate(texts) if advance(matcher, text)), None)
            if index is None:
                break
            chosen.append(index)
        if len(chosen) == len(spellings) and matcher.is_complete:
            return chosen
        wrong = bisect_left(range(len(chosen) + 1), True, settled + 1, key=is_hopeless) - 1
        assert wrong < len(chosen) and not chosen[wrong], "the undecided elements fit the node"
        chosen[wrong:] = [1]
