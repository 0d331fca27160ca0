"""Two ways to combine grammars that the languages share."""

from __future__ import annotations

from collections.abc import Iterable

import gramask as gm


def optional(part: gm.Grammar | str) -> gm.Grammar:
    return gm.repeat(part, 0, 1)


def choice_or_none(options: Iterable[gm.Grammar | str | None]) -> gm.Grammar | None:
    """A choice of the options that are not None. To a slot, None means that nothing fits."""
    present = [option for option in options if option is not None]
    return gm.choice(present) if present else None
