"""What the text front ends share: source text, places in it, and the limits on compiling it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from gramask import limits
from gramask._util import compile_budget
from gramask._util.text import as_text
from gramask.errors import GrammarError

MAX_COUNT = 2**31 - 1
SHORT_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

# A lone carriage return may be a character of a literal. One before a definition ends a line.
_OLD_MAC_LINE = re.compile(r"\r[ \t]*(?:%\w|[?!]?[\w-]+[ \t]*:)")

_P = ParamSpec("_P")
_T = TypeVar("_T")


def clean(text: str, what: str) -> str:
    """The text of a grammar file, without a byte order mark and with plain line ends."""
    if not isinstance(text, str):
        raise GrammarError(f"{what} must be a string, not {type(text).__name__}")
    limits.check_source(text, what)
    # A token pattern keeps a frame for each comment, escape and dash that it passes.
    compile_budget.spend(len(text) // 8 + sum(map(text.count, "#/\\-")))
    if "\n" not in text and _OLD_MAC_LINE.search(text):
        text = text.replace("\r", "\n")
    return as_text(text, what).replace("\r\n", "\n")


def count(digits: str) -> int:
    """A repetition count, capped at one more than any output can reach."""
    return min(int(digits.lstrip("0")[:11] or "0"), MAX_COUNT + 1)


def count_fault(at_least: int, at_most: int | None) -> str | None:
    """What is wrong with the bounds of a repetition, if anything."""
    if at_least > MAX_COUNT:
        return f"no output can repeat something more than {MAX_COUNT} times; lower the count"
    if at_most is not None and at_most < at_least:
        return f"the minimum {at_least} is above the maximum {at_most}; swap them"
    return None


def depth_guarded(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Gives a front end its budget. Nesting within the limit may still exhaust Python's stack."""

    @compile_budget.with_budget
    @wraps(function)
    def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except RecursionError:
            raise limits.out_of_stack("this constraint") from None

    return guarded


@contextmanager
def placed(source: str, offset: int, prefix: str = "") -> Iterator[None]:
    """Gives errors from below this place in the source, unless they have one there already."""
    try:
        yield
    except GrammarError as error:
        if error.line is not None and not prefix:
            raise
        inner = "" if error.pointer is None else f"at #{error.pointer}: "
        raise error.restated(prefix + inner + error.reason, source=source, offset=offset) from None
