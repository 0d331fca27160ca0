"""Grammars, and the ways to combine them."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

from gramask import _core
from gramask._util.bytewise import follow
from gramask._util.labels import LabelList, LabelReader, in_any_case
from gramask._util.node_list import flatten, rebuild
from gramask.errors import GrammarError, LimitError, UsageError
from gramask.limits import check_grammar


@dataclass(frozen=True, slots=True, repr=False)
class Grammar:
    """A set of texts. Immutable, and independent of any vocabulary.

    `a + b` is a sequence and `a | b` a choice; either side may be a literal string.
    """

    node: _core.Node
    warnings: tuple[str, ...] = ()
    reader: Callable[[str], Any] | None = field(default=None, compare=False)
    # A function, so that a grammar that is never described pays nothing for it.
    describer: Callable[[], str] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.node.is_nothing:
            raise GrammarError("no text satisfies this constraint; loosen it")
        check_grammar(self.node)

    def accepts(self, text: str) -> bool:
        """Whether this whole text is one of the grammar's. It needs no model or vocabulary.

        A text has no tokens, so limits on their number are not checked.
        """
        return follow(self.node, text)[1]

    def viable_prefix(self, text: str) -> str:
        """The longest prefix of `text` that can still be completed, so `text` itself if it can."""
        return follow(self.node, text)[0]

    def parse(self, text: str) -> Any:
        """The value that a finished output stands for; the text itself, for a plain grammar."""
        try:
            return text if self.reader is None else self.reader(text)
        except RecursionError:
            raise LimitError(
                "the output is nested too deeply for Python's stack; bound its depth in the schema"
            ) from None

    def instructions(self) -> str:
        """A short list of the fields, options or tools for a prompt; empty if there is none."""
        return "" if self.describer is None else self.describer()

    def __copy__(self) -> Grammar:
        return self

    def __deepcopy__(self, _memo: object) -> Grammar:
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Tries the parts that may hold the caller's code, so as to say which is at fault."""
        for use, part in ("parse", self.reader), ("instructions", self.describer):
            try:
                pickle.dumps(part, int(protocol))
            except Exception as error:  # an object's own `__reduce__` may raise anything
                raise UsageError(
                    f"what this grammar's `{use}` needs cannot be pickled: {error}; "
                    "define its functions and classes at the top level of a module"
                ) from error
        return _unpickle, (flatten(self.node), self.warnings, self.reader, self.describer)

    def __add__(self, other: Grammar | str) -> Grammar:
        return sequence(self, other) if isinstance(other, Grammar | str) else NotImplemented

    def __radd__(self, other: str) -> Grammar:
        return sequence(other, self) if isinstance(other, str) else NotImplemented

    def __or__(self, other: Grammar | str) -> Grammar:
        return choice([self, other]) if isinstance(other, Grammar | str) else NotImplemented

    def __ror__(self, other: str) -> Grammar:
        return choice([other, self]) if isinstance(other, str) else NotImplemented


def sequence(*parts: Grammar | str) -> Grammar:
    """The parts one after another. A string is literal text."""
    return Grammar(_core.sequence([_node(part) for part in parts]), _warnings(parts))


def choice(
    options: Iterable[Grammar | str], *, leading_space: bool = False, ignore_case: bool = False
) -> Grammar:
    """Any one of the options. A string is literal text; a mapping also says what each means.

    `leading_space` lets one space come first, and `ignore_case` lets the strings' letters be in
    either case. `parse` gives the option as it is spelled here.
    """
    if isinstance(options, str):
        raise GrammarError("choice takes a list of options, not one string")
    meanings = dict(options) if type(options) is not list and isinstance(options, Mapping) else None
    options = list(options)
    if not options:
        raise GrammarError("choice needs at least one option")
    labels = [option for option in options if isinstance(option, str)]
    others = [_node(option) for option in options if not isinstance(option, str)]
    words = map(in_any_case, labels) if ignore_case else [_core.words(labels)]
    node = _core.choice([*words, *others])
    if leading_space:
        node = _core.sequence([_core.repeat(" ", 0, 1), node])
    is_loose = leading_space or ignore_case
    reader = LabelReader(labels, bool(leading_space), bool(ignore_case)) if is_loose else None
    if others:
        return Grammar(node, _warnings(options), reader)
    return Grammar(node, (), reader, LabelList(labels, meanings))


def repeat(part: Grammar | str, at_least: int = 0, at_most: int | None = None) -> Grammar:
    """`part` between `at_least` and `at_most` times; without `at_most`, any number of times."""
    if at_least < 0 or (at_most is not None and at_most < at_least):
        raise GrammarError(f"repeat needs 0 <= at_least <= at_most, not {at_least} and {at_most}")
    return Grammar(_core.repeat(_node(part), at_least, at_most), _warnings([part]))


def _unpickle(nodes: list[list[Any]], *fields: Any) -> Grammar:
    return Grammar(rebuild(nodes), *fields)


def _node(part: Grammar | str) -> _core.Node:
    if isinstance(part, str):
        return _core.literal(part)
    if not isinstance(part, Grammar):
        raise GrammarError(f"expected a Grammar or a string, not {type(part).__name__} {part!r}")
    # A call keeps the part's cached masks independent of what surrounds it.
    return part.node if part.node.is_regular else _core.call(part.node)


def _warnings(parts: Iterable[Grammar | str]) -> tuple[str, ...]:
    found = (w for part in parts if isinstance(part, Grammar) for w in part.warnings)
    return tuple(dict.fromkeys(found))
