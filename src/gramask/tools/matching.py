"""Asks a node about a text, one byte at a time."""

from __future__ import annotations

from collections.abc import Iterator

from gramask._core import Node
from gramask._util.bytewise import follow
from gramask.grammar import Grammar
from gramask.runtime.bytewise import byte_matcher
from gramask.runtime.matcher import Matcher


def start(node: Node) -> Matcher:
    return byte_matcher(Grammar(node))


def advance(matcher: Matcher, text: str) -> bool:
    """Follows the whole text, or stays where it is."""
    for count, byte in enumerate(text.encode(errors="surrogatepass")):
        if not matcher.accept(byte):
            matcher.rollback(count)
            return False
    return True


def matches(node: Node, text: str) -> bool:
    return follow(node, text)[1]


def match_ends(node: Node, text: str, at: int) -> Iterator[int]:
    """The end of each match that starts at `at`, the shortest first."""
    matcher = start(node)
    while True:
        if matcher.is_complete:
            yield at
        if at == len(text) or not advance(matcher, text[at]):
            return
        at += 1
