"""The hooks for the patterns of a `match`, in which all alternatives capture the same names.

Each pattern that may have alternatives is a frame. Its `bound` are the names of the alternative
under way. Once that is not the first, it `has_clause`, and its `targets` are those of the first.
"""

from __future__ import annotations

from collections.abc import Collection

from gramask.languages.python import frames, scopes
from gramask.languages.python.blocks import BlockHooks
from gramask.languages.python.state import (
    NO_NAMES,
    Kind,
    Part,
    State,
    guard,
    offer,
    outwards,
    update,
)
from gramask.languages.python.statements import last_name
from gramask.scope import AnyName

_WILDCARD = frozenset(["_"])


class PatternHooks(BlockHooks):
    @update
    def open_pattern(self, state: State) -> State:
        return frames.pushed(state, Part(Kind.PATTERN))

    @update
    def next_alternative(self, state: State) -> State:
        return state.with_part(has_clause=True, targets=state.frame.part.bound, bound=NO_NAMES)

    @update
    def close_pattern(self, state: State) -> State:
        frame = state.frame
        state = frames.popped(state, None, frame.uses)
        return state.with_part(bound=state.frame.part.bound | frame.part.bound)

    @guard
    def captures_all(self, state: State) -> bool:
        return not _missing(state)

    @guard
    def lacks_at_most_one(self, state: State) -> bool:
        return len(_missing(state)) <= 1

    @offer
    def captures(self, state: State) -> Collection[str] | AnyName:
        names = _capturable(state)
        return AnyName(names.but - _WILDCARD) if isinstance(names, AnyName) else names | _WILDCARD

    @offer
    def named_captures(self, state: State) -> Collection[str] | AnyName:
        return _capturable(state)

    @update
    def capture(self, state: State) -> State:
        name, state = last_name(state), state.with_value(None)
        if name in _WILDCARD:
            return state
        state = state.with_part(bound=state.frame.part.bound | {name})
        return self.bind(state, name, scopes.UNKNOWN)


def _missing(state: State) -> frozenset[str]:
    return state.frame.part.targets - state.frame.part.bound


def _capturable(state: State) -> frozenset[str] | AnyName:
    parts, scope = [each.part for each in outwards(state.frame)], state.scope
    taken = _WILDCARD.union(*(part.bound for part in parts))
    for part in parts:
        if part.has_clause:
            return part.targets - taken
    return AnyName(taken.union(name for name in scope.read if not scopes.may_be_local(scope, name)))
