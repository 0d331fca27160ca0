"""Where each named key may stand in its object, as `members` takes that."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gramask._core import ANYWHERE, EARLY, OPTIONAL, REQUIRED


class KeyOrder(NamedTuple):
    """The first `ordered` names keep their order."""

    names: list[str]
    modes: list[int]
    ordered: int

    def only(self, names: Collection[str]) -> KeyOrder:
        kept = [at for at, name in enumerate(self.names) if name in names]
        ordered = sum(at < self.ordered for at in kept)
        return KeyOrder([self.names[at] for at in kept], [self.modes[at] for at in kept], ordered)


def key_order(
    declared: Collection[str],
    undeclared: Sequence[str],
    required: Collection[str],
    in_order: Collection[str],
    any_order: bool | None,
) -> KeyOrder:
    """By default only the keys `in_order` keep theirs. They are required, so none is skipped.

    Optional keys that are not declared, and extra keys, come once all of `in_order` are written.
    """
    if any_order is not None:
        names = [*declared, *undeclared]
        modes = [REQUIRED if name in required else OPTIONAL for name in names]
        return KeyOrder(names, modes, 0 if any_order else len(declared))
    names = [name for name in declared if name in in_order]
    ordered = len(names)
    modes = [REQUIRED] * ordered
    for name in declared:
        if name not in in_order:
            names.append(name)
            modes.append(ANYWHERE + (REQUIRED if name in required else OPTIONAL))
    for name in undeclared:
        place = EARLY if name in in_order else ANYWHERE
        modes.append(place + REQUIRED if name in required else OPTIONAL)
    return KeyOrder([*names, *undeclared], modes, ordered)
