"""Ways to combine grammars that the languages share."""

from __future__ import annotations

from collections.abc import Iterable

import gramask as gm
from gramask import _core


def optional(part: gm.Grammar | str) -> gm.Grammar:
    return gm.repeat(part, 0, 1)


def choice_or_none(options: Iterable[gm.Grammar | str | None]) -> gm.Grammar | None:
    """A choice of the options that are not None. To a slot, None means that nothing fits."""
    present = [option for option in options if option is not None]
    return gm.choice(present) if present else None


def without(texts: gm.Grammar, others: gm.Grammar) -> gm.Grammar:
    """The texts that are not among `others`. Both are regular, and some text is left."""
    return gm.Grammar(_core.intersection([texts.node, _core.complement(others.node)]))


def shared_texts(first: gm.Grammar, second: gm.Grammar) -> gm.Grammar | None:
    """The texts of both regular grammars, if there are any."""
    node = _core.intersection([first.node, second.node])
    return None if node.is_nothing else gm.Grammar(node)


def as_rule(part: gm.Grammar) -> gm.Grammar:
    """The same texts, whose masks are cached apart from what surrounds them."""
    return gm.Grammar(_core.call(part.node))
