"""The part of an unfinished JSON output that is settled."""

from __future__ import annotations

import json
from typing import Any

from pydantic_core import from_json

from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.schema.pydantic.reader import TypeReader
from gramask.tools.matching import advance, start
from gramask.tools.reasoning import ReasoningReader, Thinking

_NUMBER = frozenset("0123456789+-.eE")
_PROSE = ' ¿"'  # ends a string of free text, but no option, date, address or the like


class PartialJson:
    """Follows an output of a grammar of JSON, which may begin with thinking.

    The parser takes `2` for a whole number and `"New York` for a whole string. So it gets the text
    only up to the last place that is in no number, and in no string but one of free text.
    """

    def __init__(self, grammar: Grammar) -> None:
        reader = grammar.reader
        self._thinking: Thinking | None = None
        if isinstance(reader, ReasoningReader):
            self._thinking, reader = reader.thinking, reader.inner
        if reader is not json.loads and not isinstance(reader, TypeReader):
            raise UsageError(
                "stream takes a JSON Schema or a Python type; for the text of another grammar, "
                "pass on_text to generate"
            )
        self._matcher = start(grammar.node)
        self._output = self._answer = ""
        self._settled = 0  # a length of the answer
        self._is_in_string = self._is_escaped = False

    def add(self, piece: str) -> None:
        advance(self._matcher, piece)
        self._output += piece
        answer = self._thinking.split(self._output)[1] if self._thinking else self._output
        if answer is None or (self._thinking and self._may_yet_think()):
            return
        for at in range(len(self._answer), len(answer)):
            if self._is_escaped:
                self._is_escaped = False
            elif answer[at] == "\\":
                self._is_escaped = True
            elif answer[at] == '"':
                self._is_in_string = not self._is_in_string
            if not self._is_in_string and answer[at] not in _NUMBER:
                self._settled = at + 1
        self._answer = answer
        if self._is_in_string and advance(self._matcher.fork(), _PROSE):
            self._settled = len(answer)

    def value(self, is_whole: bool) -> Any:
        """Raises ValueError if there is none yet."""
        if is_whole:
            return json.loads(self._answer)
        return from_json(self._answer[: self._settled], allow_partial="trailing-strings")

    def _may_yet_think(self) -> bool:
        """Whether the output so far is the start of an optional block's opener."""
        assert self._thinking is not None
        return self._thinking.begin.startswith(self._output.lstrip("\n"))
