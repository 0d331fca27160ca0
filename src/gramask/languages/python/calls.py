"""The hooks for calls and their keywords."""

from __future__ import annotations

import re
from collections.abc import Collection

from gramask._util.tenancy import memoised
from gramask.languages.python.expressions import arguments, handed_on
from gramask.languages.python.frames import UNKNOWN, popped, pushed
from gramask.languages.python.members import (
    COMPUTED,
    MemberHooks,
    may_be_hidden,
    narrowed,
    with_attribute,
)
from gramask.languages.python.state import (
    ANY_NAME,
    NO_NAMES,
    Call,
    Frame,
    Kind,
    Part,
    State,
    Use,
    Value,
    name_guard,
    offer,
    update,
)
from gramask.scope import AnyName
from gramask.scope.types import ANY, Type

# Functions after which their first argument may have other members than its type shows.
_NARROWS = re.compile(r"_*(is|assert_?[iI]s).*|type|callable|vars|setattr")
_NAMES_ATTRIBUTE = ("hasattr", "getattr", "setattr")
_SECOND_IS_NAME = re.compile(r""".*?,\s*["'](\w+)["']\s*(,.*)?""", re.DOTALL)


class CallHooks(MemberHooks):
    def result(self, state: State, call: Call) -> Type:
        """The type of a finished call."""
        signature = call.callee.type.signature()
        return signature.result if signature else ANY

    @update
    def open_call(self, state: State) -> State:
        return pushed(state, Part(Kind.CALL, state.frame.value or UNKNOWN))

    @update
    def keyword(self, state: State) -> State:
        frame = state.frame
        name, callee, uses = (frame.value or UNKNOWN).path, frame.part.subject, frame.uses
        if (known := _keywords(callee.type)) is not None and name not in known:
            uses |= {(Use.DOUBTED, callee.root)}
        return state.with_frame(
            Frame(None, False, uses, frame.part._replace(keyword=name), frame.outer)
        )

    @name_guard
    def is_keyword(self, state: State, name: str) -> bool:
        return _is_keyword(state.frame, name, _keywords(state.frame.part.subject.type))

    @name_guard
    def is_keyword_in_element(self, state: State, name: str) -> bool:
        return _is_keyword(state.frame, name, _keywords_in_element(state.frame))

    @offer
    def keywords(self, state: State) -> Collection[str] | AnyName:
        return _keywords_left(state.frame, _keywords(state.frame.part.subject.type))

    @offer
    def keywords_in_element(self, state: State) -> Collection[str] | AnyName:
        return _keywords_left(state.frame, _keywords_in_element(state.frame))

    @update
    def close_call(self, state: State, text: str) -> State:
        frame = state.frame
        callee = frame.part.subject
        call = Call(callee, arguments(frame), text[:-1])
        if call.arguments and callee.path:
            state = _after_test(state, call)
        own = self.result(state, call)
        value = (
            UNKNOWN
            if own is ANY and callee.type is ANY
            else Value(own, "", callee.root, NO_NAMES, callee.type)
        )
        return popped(state, value, handed_on(frame))


@memoised(4096)
def _keywords(callee: Type) -> frozenset[str] | None:
    """None if it takes any."""
    signature = callee.signature()
    if signature is None or signature.is_open:
        return None
    return frozenset(each.name for each in signature.parameters)


def _keywords_in_element(frame: Frame) -> frozenset[str] | None:
    callee = frame.part.subject
    return None if may_be_hidden(callee, frame.outer) else _keywords(callee.type)


def _keywords_left(frame: Frame, known: frozenset[str] | None) -> Collection[str] | AnyName:
    """`is_keyword` bars a repeat where any name is offered, so that all such calls share masks."""
    return (
        ANY_NAME
        if known is None
        else known.difference(each.keyword for each in frame.part.arguments)
    )


def _is_keyword(frame: Frame, name: str, known: frozenset[str] | None) -> bool:
    if known is not None and name not in known:
        return False
    return all(each.keyword != name for each in frame.part.arguments)


def _after_test(state: State, call: Call) -> State:
    function, first = call.callee.path.rpartition(".")[2], call.arguments[0].value
    if function in _NAMES_ATTRIBUTE and (match := _SECOND_IS_NAME.fullmatch(call.text)):
        return with_attribute(state, first.type, match[1])
    if function == "setattr" and first.path not in ("self", "cls"):  # those open their own class
        return with_attribute(state, first.type, COMPUTED)
    return (
        narrowed(state, first) if first.type is not ANY and _NARROWS.fullmatch(function) else state
    )
