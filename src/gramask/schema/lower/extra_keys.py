"""The members of a JSON object whose extra keys never repeat.

An output slot costs a Python call whenever a token runs into it. So where the order allows, the
first extra key has none, and objects with only declared keys pay nothing.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, TypeAlias

from gramask._core import (
    COUNTED,
    NOTHING,
    OPTIONAL,
    REQUIRED,
    Node,
    choice,
    literal,
    members,
    repeat,
    sequence,
)
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.notation import JsonNotation
from gramask.schema.normalize.forms import UNBOUNDED, ObjectShape
from gramask.schema.unique.sizes import ENDLESS, size, texts_of

_MAX_SPELLED_OUT = 64  # so few keys become members of their own, which need no output slot
_MAX_CASES = 16  # lists of the same members, which the parser follows side by side

# From the least and the most extra members to the numbers of named ones that leave these bounds.
_Cases: TypeAlias = dict[tuple[int, int], list[int]]


class Named(NamedTuple):
    """Members that come once at most, as `members` takes them."""

    items: list[Node]
    modes: list[int]
    ordered: int


class Extra(NamedTuple):
    keys: Node
    value: Node


def unique_members(
    notation: JsonNotation,
    shape: ObjectShape,
    named: Named,
    extras: list[Extra],
    covers: list[frozenset[int]],
) -> Node | None:
    """The separated list, or None if running out of keys could be a dead end.

    Each of `covers` names extras that, with one member each, meet all its existential rules.
    """
    try:
        texts = [texts_of(notation.spellable(extra.keys)) for extra in extras]
    except TooComplexError:
        return None
    if any(texts[at] != ENDLESS for chosen in covers for at in chosen):
        return None
    items, modes, free, supply = [*named.items], [*named.modes], [], 0
    for extra, keys in zip(extras, texts, strict=True):
        if isinstance(keys, tuple) and len(keys) <= _MAX_SPELLED_OUT:
            items += [notation.member(literal(key), extra.value) for key in keys]
            modes += [OPTIONAL] * len(keys)
        elif not extra.value.is_nothing:
            free.append(extra)
            supply += size(keys)

    required, separator = len(shape.required), notation.member_separator
    missing = shape.minimum - required
    if not free:
        if shape.existentials:
            return NOTHING
        minimum, maximum = max(shape.minimum, 1), _bound(shape.maximum)
        return members(items, modes, separator, named.ordered, minimum, maximum)
    if supply < missing:
        return None

    if len(items) == named.ordered and not shape.existentials:
        cases = _row_lengths(shape, len(items), supply)
        if len(cases) <= _MAX_CASES:
            return _in_order(notation, named, free, cases)

    repeated = [notation.new_member(*extra) for extra in free]
    lists = []
    for chosen in covers:
        existentials = [notation.new_member(*extras[at]) for at in sorted(chosen)]
        lists.append(
            members(
                [*items, *existentials, *repeated],
                modes + [REQUIRED] * len(existentials) + [COUNTED] * len(repeated),
                separator,
                named.ordered,
                max(shape.minimum, 1),
                _bound(min(shape.maximum, supply + required)),
            )
        )
    return choice(lists)


def _row_lengths(shape: ObjectShape, named: int, supply: int) -> _Cases:
    cases: _Cases = {}
    for count in range(len(shape.required), min(named, shape.maximum) + 1):
        room = supply if shape.maximum == UNBOUNDED else min(supply, shape.maximum - count)
        cases.setdefault((max(shape.minimum - count, 0), room), []).append(count)
    return cases


def _in_order(notation: JsonNotation, named: Named, extras: list[Extra], cases: _Cases) -> Node:
    """The named members, then all the extra ones in a row."""
    separator, required = notation.member_separator, named.modes.count(REQUIRED)
    first = choice([notation.member(*extra) for extra in extras])
    later = sequence([separator, choice([notation.new_member(*extra) for extra in extras])])
    lists = []
    for (minimum, maximum), counts in cases.items():
        more = repeat(
            later, max(minimum - 1, 0), None if maximum >= UNBOUNDED else max(maximum - 1, 0)
        )
        row = sequence([first, more]) if maximum else NOTHING
        fewest, bound = counts[0], None if counts[-1] == len(named.items) else counts[-1]
        listed = partial(members, [*named.items, row], separator=separator, ordered=named.ordered)
        if not minimum and fewest == required and bound is None:
            lists.append(listed(modes=[*named.modes, OPTIONAL], at_least=1))
            continue
        if not minimum:
            lists.append(
                members(named.items, named.modes, separator, named.ordered, max(fewest, 1), bound)
            )
        with_row = None if bound is None else bound + 1
        lists.append(listed(modes=[*named.modes, REQUIRED], at_least=fewest + 1, at_most=with_row))
    return choice(lists)


def _bound(maximum: int) -> int | None:
    return maximum if maximum < UNBOUNDED else None
