"""How many texts a regular node has. Keys and items that must differ can run out."""

from __future__ import annotations

from typing import TypeAlias

from gramask._core import Node, count_texts, list_texts
from gramask._util.tenancy import memoised
from gramask.errors import LimitError
from gramask.schema.errors import TooComplexError
from gramask.schema.normalize.forms import UNBOUNDED

MAX_LISTED = 1024
ENDLESS = UNBOUNDED  # more than any output can use up

# Every text; or, if there are more than `MAX_LISTED`, a lower bound on their number.
Texts: TypeAlias = tuple[str, ...] | int


@memoised(512)
def texts_of(node: Node) -> Texts:
    try:
        count = count_texts(node, ENDLESS)
        if count > MAX_LISTED:
            return count
        texts = list_texts(node)
    except LimitError:
        raise TooComplexError(
            "its texts are too long to be counted", ("uniqueItems", "pattern")
        ) from None
    return tuple(texts) if len(texts) <= MAX_LISTED else len(texts)


def size(texts: Texts) -> int:
    return texts if isinstance(texts, int) else len(texts)
