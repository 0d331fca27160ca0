"""WGrammar's operators: write this, wait for that, sequence, branch and loop.

Each gives an ordinary `Grammar`, and takes strings as literal text. Made of regular parts, the
result is one regular node, which runs as a DFA with no stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from gramask import _core
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar, choice, repeat, sequence
from gramask.syntax.dispatch import texts_before

__all__ = ["branch", "is_regular", "loop", "sequence", "wait", "write"]

Step: TypeAlias = Grammar | str


def write(*options: Step) -> Grammar:
    """Exactly this text; of several, the one that the model picks."""
    return choice(options)


@compile_budget.with_budget
def wait(
    until: str | Iterable[str] | Mapping[str, Step],
    *,
    deny: str | Iterable[str] = (),
    allow: Grammar | None = None,
    at_least: int = 0,
    at_most: int | None = None,
) -> Grammar:
    """Free text up to the first of the markers `until`, and that marker.

    A mapping also gives the step that follows each marker. The free text holds none of `deny`,
    matches the regular grammar `allow`, and has from `at_least` to `at_most` characters.
    """
    markers = _texts("until", until)
    if not markers:
        raise GrammarError("wait needs at least one marker to wait for")
    _require_counts("wait", at_least, at_most)
    limits = []
    if at_least or at_most is not None:
        limits.append(_core.repeat(_core.ANY_CHAR, at_least, at_most))
    if allow is not None:
        if not isinstance(allow, Grammar) or not allow.node.is_regular:
            raise GrammarError("`allow` must be a regular Grammar, such as gm.regex('[a-z ]*')")
        limits.append(allow.node)
    ways = []
    for marker, text in zip(markers, texts_before(markers, _texts("deny", deny)), strict=True):
        free = _core.intersection([text, *limits]) if limits else text
        if free.is_nothing:
            raise GrammarError(
                f"no text can lead up to {marker!r}: it holds another marker, or `deny`, `allow` "
                "and the lengths leave none"
            )
        then = until[marker] if isinstance(until, Mapping) else ""
        ways.append(sequence(Grammar(free), marker, then))
    return choice(ways)


def branch(cases: Mapping[str, Step], otherwise: Step | None = None) -> Grammar:
    """One of the keys, then its step; or else `otherwise`."""
    if not isinstance(cases, Mapping) or not cases:
        raise GrammarError("branch needs a mapping from at least one text to the step after it")
    ways: list[Step] = [sequence(text, step) for text, step in cases.items()]
    return choice(ways if otherwise is None else [*ways, otherwise])


def loop(
    body: Step,
    *,
    separator: Step = "",
    until: Step = "",
    at_least: int = 1,
    at_most: int | None = None,
) -> Grammar:
    """`body` again and again, with `separator` between the rounds, and then `until`."""
    _require_counts("loop", at_least, at_most)
    if separator == "" or at_most == 0:
        return sequence(repeat(body, at_least, at_most), until)
    max_more = None if at_most is None else at_most - 1
    rounds = sequence(body, repeat(sequence(separator, body), max(at_least - 1, 0), max_more))
    return sequence(rounds if at_least else repeat(rounds, 0, 1), until)


def is_regular(grammar: Grammar) -> bool:
    """Whether the whole grammar runs as one DFA."""
    if not isinstance(grammar, Grammar):
        raise GrammarError(f"expected a Grammar, not {type(grammar).__name__}")
    return grammar.node.is_regular


def _texts(name: str, given: str | Iterable[str]) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(text, str) and text for text in texts):
        raise GrammarError(f"`{name}` takes one or more strings, none empty, not {given!r:.60}")
    return list(dict.fromkeys(texts))


def _require_counts(operator: str, at_least: int, at_most: int | None) -> None:
    upper = at_least if at_most is None else at_most
    if not (isinstance(at_least, int) and isinstance(upper, int) and 0 <= at_least <= upper):
        raise GrammarError(
            f"{operator} needs whole numbers 0 <= at_least <= at_most, "
            f"not {at_least!r} and {at_most!r}"
        )
