"""Required and exclusive options. The environment is the set of those given so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import gramask as gm
from gramask.languages.commands.description import Command, Option
from gramask.scope import effect, guard

Given = frozenset[str]  # each option by its first name

_NO_TEXT = gm.sequence()
_NONE_GIVEN = effect(lambda _: frozenset())


@dataclass(frozen=True)
class Groups:
    required: tuple[Given, ...]
    exclusive: tuple[Given, ...]

    @staticmethod
    def of(command: Command) -> Groups:
        def by_first_names(groups: Sequence[Sequence[str]]) -> tuple[Given, ...]:
            return tuple(
                frozenset(o.names[0] for o in command.options if not set(o.names).isdisjoint(group))
                for group in groups
            )

        groups = Groups(by_first_names(command.required), by_first_names(command.exclusive))
        if not groups._can_be_met(frozenset()):
            raise gm.GrammarError("the required options exclude each other")
        return groups

    def start(self) -> gm.Grammar:
        return _NONE_GIVEN if self.required or self.exclusive else _NO_TEXT

    def giving(self, option: Option) -> gm.Grammar | None:
        """What stands before the option's name, if it belongs to a group."""
        name = option.names[0]
        if not any(name in group for group in self.required + self.exclusive):
            return None
        note = effect(lambda given: given | {name})
        return guard(partial(self._allows, name)) + note if self.exclusive else note

    def met(self) -> gm.Grammar:
        """What stands where no further option can be given."""
        return guard(self._are_met) if self.required else _NO_TEXT

    def _allows(self, name: str, given: Given) -> bool:
        return self._can_be_met(given | {name})

    def _are_met(self, given: Given) -> bool:
        return all(group & given for group in self.required)

    def _can_be_met(self, given: Given) -> bool:
        if any(len(group & given) > 1 for group in self.exclusive):
            return False
        missing = next((group for group in self.required if not group & given), None)
        return missing is None or any(self._can_be_met(given | {name}) for name in missing)
