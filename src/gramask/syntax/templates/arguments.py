"""Checks the arguments of `bind`, and turns them into nodes and counts."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from numbers import Integral

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.linker import closest
from gramask.syntax.source import MAX_COUNT

_MAX_HINTS = 10


def text_node(name: str, value: object, warnings: list[str]) -> Node:
    """The node of a string, a grammar, or any one of several. Adds the grammars' warnings."""
    if type(value) is list or type(value) is tuple:
        try:
            node = _core.words(value)
        except GrammarError:
            pass  # not all are strings
        else:
            if value and not node.is_nullable:
                return node
    return _mixed_node(name, value, warnings)


def _mixed_node(name: str, value: object, warnings: list[str]) -> Node:
    is_several = isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray)
    options = list(value) if is_several else [value]  # type: ignore[call-overload]
    if not options:
        raise GrammarError(f"the argument {name!r} is empty; give it at least one option")
    texts, nodes = [], []
    for option in options:
        if isinstance(option, Grammar):
            nodes.append(option.node)
            warnings += option.warnings
        elif not isinstance(option, str):
            raise GrammarError(
                f"the argument {name!r} takes a string, a Grammar or a list of them, "
                f"not {type(option).__name__} {option!r:.60}"
            )
        elif option:
            texts.append(option)
        else:
            raise GrammarError(
                f"the argument {name!r} {'holds' if is_several else 'is'} an empty string; "
                f"to make it optional, write `{name}?` in the template"
            )
    try:
        return _core.choice([_core.words(texts), *nodes])
    except GrammarError as error:
        raise GrammarError(f"the argument {name!r}: {error.reason}") from None


def count(name: str, value: object) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) <= MAX_COUNT:
        return int(value)
    raise GrammarError(
        f"the argument {name!r} is a count, so it takes a whole number from 0 to {MAX_COUNT}, "
        f"not {value!r:.60}"
    )


def mismatch(parameters: Collection[str], given: Collection[str]) -> GrammarError:
    """Names the arguments that are unknown, and those that are missing."""
    missing = [name for name in parameters if name not in given]
    faults: list[str] = []
    for name in given:
        if name not in parameters:
            close = closest(name, missing) if len(faults) < _MAX_HINTS else None
            hint = f" (did you mean {close!r}?)" if close else ""
            faults.append(f"the argument {name!r} is unknown{hint}")
    faults += [f"the argument {name!r} is missing" for name in missing]
    takes = ", ".join(parameters) or "no arguments"
    return GrammarError(f"{'; '.join(faults)}; this template takes {takes}")
