"""Finds how a chat template writes one call, and what it puts around several."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gramask.errors import GrammarError
from gramask.tools.derivation.arguments import derive_style, span_of
from gramask.tools.derivation.diffs import common_prefix, common_suffix, units
from gramask.tools.derivation.probes import FIRST, IDS, SECOND, TYPED, Call, Prober
from gramask.tools.markup import ARGUMENTS, ID, NAME, PLACEHOLDER
from gramask.tools.styles import BLANKS, Style, find_style, is_delimited

_INDEX = re.compile(r"(\w*_)?([0-9]+)")
_LONG_ID = "call_QzLongerThanNine"
_INDEX_PATTERN = "[0-9]{1,4}"
_NINE_CHARACTERS, _ANY_ID = "[a-zA-Z0-9]{9}", "[a-zA-Z0-9_-]{1,64}"


@dataclass(frozen=True)
class Calls:
    """A turn of calls, cut at the first and last placeholder of each."""

    before: str
    call: str  # from the first placeholder to the last
    between: str | None  # None if the template writes one call at most
    after: tuple[str, ...]  # of a turn with one call, and of one with two
    style: str | Style
    id_pattern: str
    any_order: bool


def derive_calls(prober: Prober) -> Calls:
    one = prober.one_call
    style = derive_style(one, prober.written(calls=[TYPED]))
    two = prober.attempt(calls=[FIRST, SECOND])
    first_key, second_key = FIRST.arguments
    any_order = one.find(second_key) < one.find(first_key)
    id_pattern = _INDEX_PATTERN
    if IDS[0] in one:
        takes_any = _LONG_ID in prober.attempt(calls=[FIRST], ids=[_LONG_ID])
        id_pattern = _ANY_ID if takes_any else _NINE_CHARACTERS

    one = _with_placeholders(one, [FIRST], style)
    if FIRST.name not in two or SECOND.name not in two:
        before, *pieces, after = PLACEHOLDER.split(one)
        return Calls(before, "".join(pieces), None, (after,), style, id_pattern, any_order)
    two = _with_placeholders(two, [FIRST, SECOND], style)
    if index := _first_index(two):
        one, two = (_without_indexes(text, index) for text in (one, two))
    before, *pieces, after = PLACEHOLDER.split(one)
    _, *both, after_two = PLACEHOLDER.split(two)
    if both[: len(pieces)] != pieces or both[len(pieces) + 1 :] != pieces:
        raise GrammarError(f"it writes a second call unlike the first: {two[-300:]!r}")
    call, between = "".join(pieces), both[len(pieces)]
    return Calls(before, call, between, (after, after_two), style, id_pattern, any_order)


def split_group(start: str, between: str | None, end: str) -> tuple[str, str, str, str, str]:
    """The opening, the head and tail of a call, the separator and the closing."""
    if between is None:
        return "", start, end, "", ""
    tail = common_prefix(between, end)
    head = common_suffix(start, between[len(tail) :])
    separator = between[len(tail) :].removesuffix(head)
    return start.removesuffix(head), head, tail, separator, end[len(tail) :]


def _with_placeholders(text: str, calls: list[Call], style: str | Style) -> str:
    for call, identifier in zip(calls, IDS, strict=False):
        span = span_of(call, text, style)
        if span is None:
            raise GrammarError(f"it writes a second call unlike the first: {text[-300:]!r}")
        before, after = text[: span[0]], text[span[1] :]
        if not is_delimited(find_style(style)):  # white space around them is the style's own
            before, after = before.rstrip(BLANKS), after.lstrip(BLANKS)
        text = before + ARGUMENTS + after
        text = text.replace(call.name, NAME).replace(identifier, ID)
    return text


def _first_index(two: str) -> int | None:
    """One more than the number of the first call, if the template counts them."""
    numbers = [int(found[2]) for unit in units(two) if (found := _INDEX.fullmatch(unit))]
    return next((n + 1 for n in (0, 1) if 0 < numbers.count(n) == numbers.count(n + 1)), None)


def _without_indexes(text: str, second: int) -> str:
    def replaced(unit: str) -> str:
        found = _INDEX.fullmatch(unit)
        is_index = found and int(found[2]) in (second - 1, second)
        return (found[1] or "") + ID if found and is_index else unit

    return "".join(map(replaced, units(text)))
