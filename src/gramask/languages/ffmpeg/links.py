"""The environment of an ffmpeg command line: its inputs, and the labels not yet used."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import gramask as gm
from gramask.languages.combinators import optional
from gramask.languages.commands import shell
from gramask.scope import effect, memoised, slot, update


class Links(NamedTuple):
    inputs: int = 0
    labels: frozenset[str] = frozenset()
    outer: frozenset[str] = frozenset()  # the labels that a self-contained graph hides
    filter: str = ""  # whose options are being written
    lavfi: bool = False  # the next input is a filter graph


# What picks streams within a file, as in `-c:a:0` and `0:m:language:eng`.
SPECIFIER = gm.regex(r"(:([vVasdtugcp]|\d{1,5}|(#|i:)\w{1,10}|(m|disp)(:[\w+-]{1,40}){1,2})){0,4}")
_LABEL = gm.regex(r"\[[\w.:+-]{1,40}\]")
_MAPPED = gm.regex(r"""[-\d\['"\\].*""")


def _declare(links: Links, text: str) -> Links:
    return links._replace(labels=links.labels | {text[1:-1]})


def _use(label: str, links: Links) -> Links:
    return links._replace(labels=links.labels - {label})


@memoised(1024)
def _used(label: str) -> gm.Grammar:
    return label + effect(partial(_use, label))


@memoised(64)
def _stream(inputs: int) -> gm.Grammar:
    """The first input may always be named, so that `-map` is never left without a value."""
    return gm.choice(map(str, range(max(inputs, 1)))) + SPECIFIER


def _source(links: Links) -> gm.Grammar:
    return "[" + gm.choice([_stream(links.inputs), *map(_used, sorted(links.labels))]) + "]"


def _mapped(links: Links) -> gm.Grammar:
    word = optional("-") + _stream(links.inputs) + optional("?")
    if not links.labels:
        return shell.quotable(word)
    label = gm.choice(map(_used, sorted(links.labels)))
    # Bare, `[out]` is a pattern for the files o, u and t.
    brackets = [("'[", "]'"), ('"[', ']"'), ("\\[", "\\]")]
    return shell.quotable(word) | gm.choice(left + label + right for left, right in brackets)


DECLARATION = update(_LABEL, _declare)
SOURCE = slot(_source, _LABEL | "[" + gm.regex(r"\d+") + SPECIFIER + "]")
MAPPED = slot(_mapped, _MAPPED)
NEW_INPUT = effect(lambda links: links._replace(inputs=links.inputs + 1, lavfi=False))
LAVFI = effect(lambda links: links._replace(lavfi=True))
_ENTER = effect(lambda links: links._replace(labels=frozenset({"in"}), outer=links.labels))
_LEAVE = effect(lambda links: links._replace(labels=links.outer, outer=frozenset()))


def self_contained(graph: gm.Grammar) -> gm.Grammar:
    """A graph with labels of its own, as that of `-vf`, whose input is called `in`."""
    return gm.sequence(_ENTER, graph, _LEAVE)
