"""When two names are the same: in which namespace they stand, and whether their case counts."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from gramask.errors import GrammarError


class Namespaces(NamedTuple):
    """Namespace 0 holds every sort that no group lists."""

    groups: tuple[tuple[str, ...], ...] = ()
    ignore_case: bool = False

    @classmethod
    def read(cls, groups: Iterable[Iterable[str]], ignore_case: bool) -> Namespaces:
        read, seen = [], set()
        for group in groups:
            sorts = (group,) if isinstance(group, str) else tuple(group)
            for sort in sorts:
                if not isinstance(sort, str) or sort in seen:
                    raise GrammarError(f"{sort!r} must be a sort that only one namespace lists")
                seen.add(sort)
            read.append(sorts)
        return cls(tuple(filter(None, read)), bool(ignore_case))

    def number(self, sort: str | None) -> int:
        for number, group in enumerate(self.groups, 1):
            if sort in group:
                return number
        return 0

    def fold(self, name: str) -> str:
        if not self.ignore_case:
            return name
        return name.lower() if name.isascii() else "".join(map(_lower, name))

    def respelled(self, name: str, names: Collection[str]) -> str:
        """The name as these names have it."""
        if not self.ignore_case or name in names:
            return name
        return next((each for each in names if self.fold(each) == self.fold(name)), name)

    def key(self, name: str, sort: str | None) -> str:
        """Equal for names that hide each other."""
        name = self.fold(name)
        return f"{self.number(sort)} {name}" if self.groups else name

    def keys(self, name: str) -> list[str]:
        """Those of a name in each namespace."""
        return [self.key(name, sort) for sort in self.sorts()]

    def sorts(self) -> list[str]:
        """One of each namespace."""
        return ["", *(group[0] for group in self.groups)]


ONE_NAMESPACE = Namespaces()


def _lower(letter: str) -> str:
    return letter.lower() if letter.lower().upper() == letter else letter


def cases(letter: str) -> set[str]:
    """The characters that fold to the same one as this."""
    lower = _lower(letter)
    return {lower, upper} if _lower(upper := lower.upper()) == lower else {lower}
