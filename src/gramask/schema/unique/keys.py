"""Keeps an object's extra keys apart, by looking back at those already written."""

from __future__ import annotations

from gramask._core import (
    ANY_TEXT,
    NOTHING,
    Node,
    Quoting,
    call,
    choice,
    complement,
    describe,
    intersection,
    quoted,
    words,
)
from gramask._util.persistent import PersistentSet
from gramask._util.tenancy import memoised
from gramask.schema.escapes import quoting_of
from gramask.schema.unique.lead_in import LEAD_IN, with_lead_in
from gramask.schema.unique.policy import NamedPolicy
from gramask.schema.unique.written import KEY, OPENER, decode, marks, note, noted

_NONE = PersistentSet()


def unseen_key(keys: Node, escapes: Quoting, is_all_but_some: bool = False) -> Node:
    """One of `keys` that the object lacks, from after its opening quote."""
    if keys.is_nothing:
        return NOTHING
    slot = UNSEEN_KEY.slot(quoted(keys, escapes))
    if is_all_but_some or _all_but(keys) is not None:
        return choice([slot, LEAD_IN])
    return with_lead_in(slot, keys)


def _unseen(_: None, like: Node, output: str) -> Node:
    """Masks within a value may ask too, so the answer is noted at the key of that value."""
    keys: list[str] = []
    last, known = 0, None
    for kind, start, end in marks(output, len(output) - 1):
        if kind == OPENER:
            break
        if kind == KEY:
            if known := noted(output, end, like):
                break
            key = output[start:end]
            keys.append(decode(key) if "\\" in key else key[1:-1])
            last = last or end
    seen: PersistentSet
    answer: Node
    seen, answer = known or (_NONE, _without(like, _NONE.recent, ()))
    if keys:
        declared = _keys_of(like)[1] or ()
        seen = seen.plus([key for key in keys if key not in declared], words)
        answer = _without(like, seen.recent, seen.blocks)
        note(output, last, like, (seen, answer))
    return answer


@memoised(256)
def _without(like: Node, recent: frozenset[str], blocks: tuple[Node, ...]) -> Node:
    keys, declared = _keys_of(like)
    if recent or blocks:
        others = complement(choice([words([*(declared or ()), *recent]), *blocks]))
        keys = intersection([keys, others]) if declared is None else others
    return call(quoted(keys, quoting_of(like)))


@memoised(256)
def _keys_of(like: Node) -> tuple[Node, frozenset[str] | None]:
    keys = describe(like)[1][0]
    declared = _all_but(keys)
    return keys, None if declared is None else frozenset(declared)


def _all_but(keys: Node) -> list[str] | None:
    """The words that `keys` leaves out, if that is all there is to it."""
    if keys == ANY_TEXT:
        return []
    kind, parts, _ = describe(keys)
    if kind != "complement":
        return None
    kind, _, arguments = describe(parts[0])
    return list(arguments[0]) if kind == "words" else [*arguments] if kind == "literal" else None


UNSEEN_KEY = NamedPolicy("unseen key", _unseen)
