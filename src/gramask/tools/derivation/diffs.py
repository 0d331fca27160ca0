"""Compares texts by whole markers and words, so that no cut falls inside one."""

from __future__ import annotations

import re
from itertools import takewhile

from gramask.tools.markup import MARKER

_UNIT = re.compile(rf"(?s){MARKER.pattern}|\$?\w+|.")
_SOLID = re.compile(rf"{MARKER.pattern}|\w+|\S")


def units(text: str) -> list[str]:
    return _UNIT.findall(text)


def common_prefix(*texts: str) -> str:
    return "".join(_shared(list(map(units, texts))))


def common_suffix(*texts: str) -> str:
    return "".join(reversed(_shared([units(text)[::-1] for text in texts])))


def spaced_like(model: str, text: str) -> str:
    """The text with the white space of `model`, as far as the two differ in nothing else."""
    in_model, in_text = 0, 0
    for first, second in zip(_SOLID.finditer(model), _SOLID.finditer(text), strict=False):
        if first[0] != second[0]:
            break
        in_model, in_text = first.end(), second.end()
    return model[:in_model] + text[in_text:]


def between(text: str, first: str, second: str) -> str:
    return text.partition(first)[2].partition(second)[0]


def _shared(lists: list[list[str]]) -> list[str]:
    columns = zip(*lists, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
