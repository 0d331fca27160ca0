"""The operands and brackets of the statement under way."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.languages.python.state import Frame, Part, State, Use, Value, check_depth

UNKNOWN = Value()
Uses = frozenset[tuple[Use, str]]


def targets(frame: Frame) -> frozenset[str]:
    """The paths that an `=` would bind."""
    return frame.part.targets | frame.value.targets if frame.value else frame.part.targets


def reading(uses: Uses, paths: Iterable[str]) -> Uses:
    """A dotted path has been read as far as its first dot."""
    read = [(Use.READ, path) for path in paths if "." not in path]
    return uses.union(read) if read else uses


def all_uses(frame: Frame) -> Uses:
    """Its uses, now that no `=` can follow."""
    return reading(frame.uses, targets(frame))


def item(frame: Frame) -> Value:
    """What stands since the last comma."""
    return UNKNOWN if frame.is_compound or not frame.value else frame.value


def whole(frame: Frame) -> Value:
    return UNKNOWN if frame.part.has_comma else item(frame)


def operand_read(frame: Frame, is_compound: bool) -> Frame:
    """The frame once its last operand is known to be no target."""
    uses = reading(frame.uses, frame.value.targets) if frame.value else frame.uses
    return Frame(None, is_compound, uses, frame.part, frame.outer)


def pushed(state: State, part: Part) -> State:
    check_depth(state.frame)
    outer = operand_read(state.frame, state.frame.is_compound)
    return state.with_frame(Frame(None, False, frozenset(), part, outer))


def popped(state: State, value: Value | None, uses: Uses) -> State:
    outer = state.frame.outer
    assert outer
    return state.with_frame(Frame(value, outer.is_compound, outer.uses | uses, *outer[3:]))


def without(uses: Uses, names: frozenset[str], kind: Use) -> Uses:
    """The uses of an inner scope that binds these names. Its own reads become of this kind."""
    return frozenset(
        (kind if use < kind else use, name)
        for use, name in uses
        if name not in names or use is Use.MEMBER
    )
