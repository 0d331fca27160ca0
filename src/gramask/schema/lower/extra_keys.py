"""The members of an object whose extra keys never repeat."""

from __future__ import annotations

from typing import NamedTuple

from gramask._core import (
    COUNTED,
    NOTHING,
    OPTIONAL,
    REQUIRED,
    Node,
    choice,
    distinct_scope,
    literal,
    members,
)
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.notation import Notation
from gramask.schema.lower.text_counts import ENDLESS, size, texts_of
from gramask.schema.normalize.forms import UNBOUNDED, ObjectShape

_MAX_SPELLED_OUT = 64  # so few keys become members of their own, each written once at most


class Named(NamedTuple):
    """Members that come once at most, as `members` takes them."""

    items: list[Node]
    modes: list[int]
    ordered: int


class Extra(NamedTuple):
    keys: Node
    value: Node


def unique_members(
    notation: Notation,
    shape: ObjectShape,
    named: Named,
    extras: list[Extra],
    covers: list[frozenset[int]],
) -> Node | None:
    """The separated list, or None if running out of keys could be a dead end.

    Each of `covers` names extras that, with one member each, meet all its existential rules.
    """
    try:
        texts = [texts_of(notation.spellable_keys(extra.keys)) for extra in extras]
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
    return distinct_scope(choice(lists), max(missing, *map(len, covers), 1))


def _bound(maximum: int) -> int | None:
    return maximum if maximum < UNBOUNDED else None
