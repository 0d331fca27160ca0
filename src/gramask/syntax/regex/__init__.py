"""Regular expressions: the syntax of ECMA-262, and Python's usual spellings."""

from __future__ import annotations

from gramask import _core, limits
from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.regex.lowering import lower
from gramask.syntax.regex.parser import CLASS_OPERATIONS, FLAGS, changed_flags, parse
from gramask.syntax.source import depth_guarded

__all__ = ["full_match", "regex", "search"]

_MAX_MEMOISED_LENGTH = 4096


def regex(text: str) -> Grammar:
    """The texts that a regular expression matches from first character to last."""
    pattern = as_text(text, "the pattern") if isinstance(text, str) else text
    node = _node(pattern, CLASS_OPERATIONS, False)
    if node.is_nothing:
        raise GrammarError("no text matches this pattern; loosen it", source=text)
    return Grammar(node)


def full_match(text: str, flags: str = "") -> _core.Node:
    """The closed regular node of the texts that match as a whole. `flags` are among `aimsux`."""
    if unknown := flags.strip(FLAGS):
        raise GrammarError(f"unknown flag {unknown[0]!r}; the flags are {', '.join(FLAGS)}")
    return _node(text, flags and changed_flags("", flags), False)


def search(text: str) -> _core.Node:
    """The closed regular node of the texts that hold a match, as JSON Schema's `pattern` asks."""
    return _node(text, "", True)


@compile_budget.with_budget
def _node(text: str, flags: str, anywhere: bool) -> _core.Node:
    if not isinstance(text, str):
        raise GrammarError(f"a regular expression must be a string, not {type(text).__name__}")
    limits.check_source(text, "a regular expression")
    build = _memoised if len(text) <= _MAX_MEMOISED_LENGTH else _compile
    return build(text, flags, anywhere, limits.current().nesting)


@depth_guarded
def _compile(text: str, flags: str, anywhere: bool, _nesting: int) -> _core.Node:
    """The limit is an argument only to be a part of the memo's key."""
    parsed = parse(text, flags)
    try:
        return lower(parsed, anywhere, anywhere)
    except GrammarError as error:
        raise error.restated(error.reason, source=text) from None


_memoised = memoised(1024)(_compile)
