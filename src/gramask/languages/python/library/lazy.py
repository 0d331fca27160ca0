"""Remembers the answers of methods that ask one another, so that the order of asking is irrelevant.

A question under way waits for exactly one other, so the cycles of waiting are disjoint, and are the
same wherever they are entered. All questions of a cycle become unknown at once. Thus no answer is
ever computed from a provisional one.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial, wraps
from threading import Lock
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])
# The method with its arguments, its object, and its answer if it is in a cycle.
_Question: TypeAlias = tuple[tuple[Any, ...], Any, Any]
_PER_STACK = 40  # questions that wait on one thread's stack
_waiting: ContextVar[tuple[_Question, ...]] = ContextVar("waiting", default=())
_storing = Lock()  # makes a cycle's answers one step; no method runs under it


class _Answered(Exception):
    """Abandons the work on a waiting question, which has its answer."""


def lazy(unknown: Any) -> Callable[[_F], _F]:
    """Remembers a method's answers. One that depends on itself, as in an import cycle, is unknown.

    Threads that race compute equal answers, and the first is kept.
    """

    def decorate(method: Any) -> Any:
        @wraps(method)
        def answer(self: Any, *arguments: Hashable) -> Any:
            answers, call = self.__dict__.setdefault("_answers", {}), (method, *arguments)
            if call in answers:
                return answers[call]
            question, waiting = (call, self, unknown), _waiting.get()
            if question in waiting:
                _end_cycle(question, waiting)
            token = _waiting.set((*waiting, question))
            try:
                is_deep = len(waiting) % _PER_STACK == _PER_STACK - 1
                try:
                    found = _afresh(question) if is_deep else method(self, *arguments)
                except RecursionError:
                    found = _afresh(question)
                with _storing:
                    return answers.setdefault(call, found)
            except _Answered as answered:
                if answered.args[0] is not question:
                    raise
                return answers[call]
            finally:
                _waiting.reset(token)

        return answer

    return decorate


def _end_cycle(question: _Question, waiting: tuple[_Question, ...]) -> None:
    """Raises `_Answered` if the question closes a cycle.

    Some objects, such as bound methods, are made anew each time. A cycle closes on the object that
    lasts; only if an equal question comes a third time does it have none.
    """
    equal = [at for at, each in enumerate(waiting) if each == question]
    same = [at for at in equal if waiting[at][1] is question[1]]
    if not same and len(equal) < 2:
        return
    cycle = waiting[(same or equal)[0] :]
    with _storing:
        for each in cycle:
            if each[0] in each[1]._answers:  # from another thread, so it waits no longer
                raise _Answered(each)
        for call, owner, unknown in cycle:
            owner._answers[call] = unknown
    raise _Answered(cycle[0])


def _afresh(question: _Question) -> Any:
    (method, *arguments), owner, unknown = question
    return on_new_stack(partial(method, owner, *arguments), unknown)


def on_new_stack(compute: Callable[[], _T], if_too_deep: _T) -> _T:
    """How deep a call lies depends on what is remembered, so it must not decide the result."""

    def result() -> _T:
        try:
            return compute()
        except RecursionError:  # in a generated expression of great depth
            return if_too_deep

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, result).result()
