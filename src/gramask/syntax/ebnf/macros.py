"""XGrammar's macros: from checked arguments to an expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, TypeVar

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.syntax import dispatch
from gramask.syntax.expression import Expression, Name
from gramask.syntax.regex.lowering import lower
from gramask.syntax.regex.parser import CLASS_OPERATIONS, PYTHON, parse
from gramask.syntax.special_tokens import SpecialTokens
from gramask.syntax.substrings import substring_rules, substrings

Value: TypeAlias = "str | int | bool | Name | tuple[Value, ...]"

_T = TypeVar("_T")
_KINDS = {
    str: "a string",
    int: "a token id",
    bool: "true or false",
    Name: "a rule",
    tuple: "a tuple",
}
_UNESCAPED_IN_JSON = ((0x20, 0x21), (0x23, 0x5B), (0x5D, 0x10FFFF))


@dataclass(frozen=True, slots=True)
class Closed(Expression):
    """A part that names no rule, and so is a node already."""

    node: Node
    # Builds it again so that special tokens may spell its literals, if it can hold any.
    with_markers: Callable[[SpecialTokens], Node] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Dispatch(Expression):
    """A macro that waits for the nodes of the rules it names."""

    rules: tuple[Name, ...]
    build: Callable[[list[Node]], Node]
    offset: int


@dataclass(slots=True)
class Arguments:
    offset: int
    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)

    def option(self, key: str, default: _T) -> _T:
        return _checked(self.named.pop(key, default), type(default), key)

    def options(self, key: str, kind: type[_T]) -> list[_T]:
        return _all_checked(self.option(key, ()), kind, f"each of {key}")

    def pairs(self, kind: type[_T]) -> tuple[list[_T], tuple[Name, ...]]:
        """The triggers and the rules of positional `(trigger, rule)` arguments."""
        pairs = [pair for pair in self.positional if isinstance(pair, tuple) and len(pair) == 2]
        if len(pairs) < len(self.positional):
            raise GrammarError("each argument without a name must be a pair (trigger, rule)")
        triggers = _all_checked((pair[0] for pair in pairs), kind, "a trigger")
        return triggers, tuple(_all_checked((pair[1] for pair in pairs), Name, "a trigger's body"))

    def finish(self) -> None:
        for key in self.named:
            raise GrammarError(f"unknown argument {key!r}; remove it")


def _checked(value: object, kind: type[_T], what: str) -> _T:
    if type(value) is not kind:
        raise GrammarError(f"{what} must be {_KINDS[kind]}")
    return value


def _all_checked(values: Iterable[object], kind: type[_T], what: str) -> list[_T]:
    return [_checked(value, kind, what) for value in values]


def _tag_dispatch(arguments: Arguments) -> Expression:
    triggers, rules = arguments.pairs(str)
    loop = arguments.option("loop_after_dispatch", True)
    excludes = arguments.options("excludes", str)
    stops = arguments.options("stop_str", str)  # these two come from earlier releases of XGrammar
    may_end = arguments.option("stop_eos", not stops)

    def build(bodies: list[Node]) -> Node:
        pairs = zip(triggers, bodies, strict=True)
        return dispatch.tag_dispatch(
            pairs, stops=stops, excludes=excludes, loop=loop, may_end=may_end
        )

    return Dispatch(rules, build, arguments.offset)


def _token_dispatch(arguments: Arguments) -> Expression:
    triggers, rules = arguments.pairs(int)
    loop = arguments.option("loop_after_dispatch", True)
    excludes = arguments.options("excludes", int)

    def build(bodies: list[Node]) -> Node:
        pairs = zip(triggers, bodies, strict=True)
        return dispatch.token_dispatch(pairs, excludes=excludes, loop=loop)

    return Dispatch(rules, build, arguments.offset)


def _token(arguments: Arguments, negate: bool) -> Expression:
    if not arguments.positional:
        raise GrammarError("give at least one token id")
    ids = _all_checked(arguments.positional, int, "each argument")
    return Closed(dispatch.token_set(ids, negate=negate))


def _regex(arguments: Arguments) -> Expression:
    if len(arguments.positional) != 1:
        raise GrammarError("give exactly one pattern")
    pattern = _checked(arguments.positional[0], str, "the pattern")
    # In XGrammar, a dot matches line ends unless flags are given, and `u` changes nothing.
    flags = arguments.option("flags", "s")
    if flags.strip("isu"):
        raise GrammarError(f"the flags are i, s and u, not {flags!r}")
    parsed = parse(pattern, PYTHON + CLASS_OPERATIONS + flags.replace("u", ""))
    node = lower(parsed)
    if arguments.option("json_string", False):
        unescaped = _core.repeat(_core.chars(_UNESCAPED_IN_JSON))
        return Closed(_core.intersection([node, unescaped]))
    return Closed(node, lambda special: special.regex(parsed))


def _substring(arguments: Arguments) -> Expression:
    chunks = _all_checked(arguments.positional, str, "each chunk")
    node = substrings(chunks)

    def with_markers(special: SpecialTokens) -> Node:
        has_markers = any(map(special.occur_in, chunks))
        return substring_rules(chunks, special.literal) if has_markers else node

    return Closed(node, with_markers)


MACROS: dict[str, Callable[[Arguments], Expression]] = {
    "ExcludeToken": partial(_token, negate=True),
    "Regex": _regex,
    "Substring": _substring,
    "TagDispatch": _tag_dispatch,
    "Token": partial(_token, negate=False),
    "TokenTagDispatch": _token_dispatch,
}
