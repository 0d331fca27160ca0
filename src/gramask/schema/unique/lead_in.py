"""Spares an output slot the tokens that end one value and begin the next string, such as `","#`.

Every mask within a value meets a few of these, and each would cost a Python call. In practice they
reach only some punctuation into the string. Where that can go on in endless ways, no earlier key or
item can bar it, so a static alternative reads it. That alternative never finishes: it only lets
the engine see, without asking, what the output slot beside it would allow anyway.
"""

from __future__ import annotations

from string import punctuation

from gramask._core import (
    NOTHING,
    Node,
    call,
    chars,
    choice,
    complement,
    intersection,
    literal,
    repeat,
    sequence,
)
from gramask._util.tenancy import memoised
from gramask.schema.unique.policy import NamedPolicy


def _nothing(setting: None, like: Node, output: str) -> Node:
    return NOTHING


ALLOW_NOTHING = NamedPolicy("nothing", _nothing)

_MARKS = repeat(chars([(ord(mark), ord(mark)) for mark in punctuation if mark not in '"\\']), 0, 3)
_SPELLED = intersection([sequence([_MARKS, repeat("\\", 0, 1)]), complement("")])
_WAYS_ON = sequence([_SPELLED, repeat(chars([(ord("a"), ord("z"))]), 7, 7)])
# No token runs into this `like`. A token budget counts on its length, which covers a way on.
_NEVER = ALLOW_NOTHING.slot(literal("\0" * 4))

LEAD_IN = call(sequence([_SPELLED, _NEVER]))


def with_lead_in(slot: Node, texts: Node) -> Node:
    """`slot`, which follows an opening quote and takes finitely many strings out of `texts`."""
    return choice([slot, LEAD_IN]) if _is_safe(texts) else slot


@memoised(256)
def _is_safe(texts: Node) -> bool:
    return intersection([_WAYS_ON, complement(texts)]).is_nothing
