"""Free thinking before any grammar."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.dispatch import text_before
from gramask.tools.fields import shown

_MAX_LINE_BREAKS = 2
LINE_BREAKS = _core.repeat("\n", 0, _MAX_LINE_BREAKS)  # as templates set blocks apart


@dataclass(frozen=True)
class Reasoned:
    """What `with_reasoning` reads back. `value` is None if the thinking never ended."""

    reasoning: str
    value: Any


@dataclass(frozen=True)
class Thinking:
    """A block of thinking at the start of an output."""

    begin: str
    end: str
    optional: bool
    may_be_open: bool  # the prompt may hold `begin` already
    is_closed: bool = False  # it is known not to, so `end` alone can only skip the block

    def node(self, max_tokens: int | None, excludes: Iterable[str] = ()) -> Node:
        text = text_before(self.end, filter(None, [self.begin, *excludes]))
        if max_tokens is not None:
            if type(max_tokens) is not int or max_tokens < 0:
                raise GrammarError(
                    f"a budget for reasoning is a number of tokens, not {shown(max_tokens)}"
                )
            text = (
                _core.token_limited(text, min(max_tokens, 2**31 - 1)) if max_tokens else _core.EMPTY
            )
        opener = _core.marker(self.begin)
        if self.may_be_open:
            opener = _core.sequence([LINE_BREAKS, opener])
            opener = opener if self.optional or self.is_closed else _core.repeat(opener, 0, 1)
        block = _core.sequence([opener, _core.call(_core.sequence([text, _core.marker(self.end)]))])
        if not self.optional:
            return block
        skipped = _core.marker(self.end) if self._may_skip else _core.NOTHING
        return _core.choice([block, skipped, _core.EMPTY])

    @property
    def _may_skip(self) -> bool:
        return self.may_be_open and self.is_closed

    def split(self, text: str) -> tuple[str, str | None]:
        """The thinking in an output, and what follows it, if it has ended."""
        opened = text.lstrip("\n")
        if self._may_skip and text.startswith(self.end):
            return "", text[len(self.end) :]
        if opened.startswith(self.begin) and (self.begin or self.end in text):
            text = opened[len(self.begin) :]
        elif self.optional:
            return "", text
        thought, end, rest = text.partition(self.end)
        return thought.strip(), rest if end else None


@dataclass(frozen=True)
class ReasoningReader:
    thinking: Thinking
    inner: Callable[[str], Any] | None  # the reader of what follows the thinking

    def __call__(self, text: str) -> Reasoned:
        thought, rest = self.thinking.split(text)
        if rest is None:
            return Reasoned(thought, None)
        rest = rest[min(len(rest) - len(rest.lstrip("\n")), _MAX_LINE_BREAKS) :]
        return Reasoned(thought, rest if self.inner is None else self.inner(rest))


def with_reasoning(
    grammar: Grammar,
    *,
    max_tokens: int | None = None,
    begin: str = "<think>",
    end: str = "</think>",
    optional: bool = False,
) -> Grammar:
    """Free thinking up to `end`, at most two line breaks, then `grammar`. It parses to `Reasoned`.

    The output may leave out `begin`, which many prompts end with. If `optional`, it may instead
    leave out the whole block. After `max_tokens` tokens of thinking, `end` is forced.
    """
    if not isinstance(grammar, Grammar):
        raise GrammarError(f"with_reasoning takes a Grammar, not {shown(grammar)}")
    if not (isinstance(begin, str) and isinstance(end, str) and end and (begin or not optional)):
        raise GrammarError("reasoning needs a string as `end` and, if it is optional, as `begin`")
    thinking = Thinking(begin, end, optional, may_be_open=True)
    node = _core.sequence([thinking.node(max_tokens), LINE_BREAKS, _core.call(grammar.node)])
    return Grammar(
        node, grammar.warnings, ReasoningReader(thinking, grammar.reader), grammar.describer
    )
