"""Finds the reasoning, the prose and the calls in a reply.

The text need not have been generated under the grammar: a call that is unfinished, names no tool
or breaks its schema comes back with a `problem`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from gramask.errors import GramaskError, UsageError
from gramask.syntax.regex import regex
from gramask.tools.arguments import ArgumentOptions
from gramask.tools.decoding import TOO_DEEP, end_of_arguments, read_arguments
from gramask.tools.definitions import Tool
from gramask.tools.fields import shown
from gramask.tools.formats import ARGUMENTS, ID, CallTemplate, ToolFormat
from gramask.tools.matching import match_ends
from gramask.tools.reasoning import Thinking
from gramask.tools.reply import Reply, ToolCall

_UNFINISHED = "the call is unfinished or malformed"
_EXCERPT = 100


@dataclass(frozen=True)
class ReplyReader:
    form: ToolFormat
    thinking: Thinking | None
    tools: Mapping[str, Tool]
    tool_options: Mapping[str, ArgumentOptions]

    def __call__(self, text: str) -> Reply:
        if not isinstance(text, str):
            raise UsageError(f"parse takes the text of an output, not {shown(text)}")
        thought, rest = self.thinking.split(text) if self.thinking else ("", text)
        if rest is None:
            return Reply(thought)
        prose, calls = self._framed(rest) if self.form.answer else self._free(rest)
        return Reply(thought, "\n".join(filter(None, map(str.strip, prose))), tuple(calls))

    def _free(self, text: str) -> tuple[list[str], list[ToolCall]]:
        prose: list[str] = []
        calls: list[ToolCall] = []
        at = 0
        starts = dict.fromkeys(self.form.triggers, -1)  # of each trigger's next occurrence
        while True:
            found = {t: text.find(t, at) if start < at else start for t, start in starts.items()}
            starts = {trigger: start for trigger, start in found.items() if start >= 0}
            if not starts:
                return [*prose, text[at:]], calls
            start = min((start + len(trigger), start) for trigger, start in starts.items())[1]
            prose.append(text[at:start])
            at = self._group(text, start, calls)

    def _framed(self, text: str) -> tuple[list[str], list[ToolCall]]:
        assert self.form.answer is not None
        prose = []
        if self.form.preamble and text.startswith(self.form.preamble[0]):
            opener, closer = self.form.preamble
            preamble, _, text = text.removeprefix(opener).partition(closer)
            prose.append(preamble)
        opener, closers = self.form.answer
        if text.startswith(opener):
            closer = next((closer for closer in closers if text.endswith(closer)), "")
            return [*prose, text.removeprefix(opener).removesuffix(closer)], []
        unframed, calls = self._free(text)
        return prose + unframed, calls

    def _group(self, text: str, at: int, calls: list[ToolCall]) -> int:
        """Adds the calls of the group at `at`, and returns where it ends."""
        form = self.form
        at += max((len(o) for o in form.openings if text.startswith(o, at)), default=0)
        further = tuple(form.separator + template.head for template in form.call_templates)
        while True:
            call, at = self._call(text, at)
            calls.append(call)
            if not text.startswith(further, at):
                break
            at += len(form.separator)
        if text.startswith(form.closing, at):
            return at + len(form.closing)
        return len(text)  # a group that never closes leaves no prose

    def _call(self, text: str, at: int) -> tuple[ToolCall, int]:
        """The call at `at` and its end. Nothing after a call without an end can be trusted."""
        excerpt = shown(text[at : at + _EXCERPT])
        broken = ToolCall("", {}, problem=f"no tool on offer is named in {excerpt}")
        for template in self.form.call_templates:
            if not text.startswith(template.head, at):
                continue
            start = at + len(template.head)
            for name in sorted((n for n in self.tools if text.startswith(n, start)), key=len)[::-1]:
                after = start + len(name)
                if read := self._after_name(self.tools[name], template, text, after):
                    return read
                if not broken.name and not re.match(r"[\w.-]", text[after : after + 1]):
                    broken = ToolCall(name, {}, problem=_UNFINISHED)
        return broken, len(text)

    def _after_name(
        self, tool: Tool, template: CallTemplate, text: str, at: int
    ) -> tuple[ToolCall, int] | None:
        identifier = None
        arguments = ""
        for piece, sequel in pairwise([*template.pieces, ""]):
            if piece == ARGUMENTS:
                end = end_of_arguments(text, at, self.form.style, sequel)
                if end is None:
                    return None
                arguments, at = text[at:end], end
            elif piece == ID:
                end = self._end_of_id(text, at, sequel)
                if end is None:
                    return None
                identifier, at = text[at:end], end
            elif text.startswith(piece, at):
                at += len(piece)
            elif not sequel and text[at:] + self.form.stop_token == piece:
                at = len(text)
            else:
                return None
        return replace(self._typed(tool, arguments), id=identifier), at

    def _end_of_id(self, text: str, at: int, sequel: str) -> int | None:
        """The first end that the template's next text follows, or else the last."""
        end = None
        for end in match_ends(regex(self.form.id_pattern).node, text, at):
            if sequel and text.startswith(sequel, end):
                break
        return end

    def _typed(self, tool: Tool, text: str) -> ToolCall:
        arguments, as_json, problem = read_arguments(
            text, tool.schema, self.tool_options[tool.name]
        )
        if problem:
            return ToolCall(tool.name, arguments, problem=problem)
        try:
            value = tool.convert(arguments, as_json)
        except RecursionError:
            return ToolCall(tool.name, arguments, problem=TOO_DEEP)
        except (ValueError, ArithmeticError, GramaskError) as error:  # which no grammar foresees
            return ToolCall(tool.name, arguments, problem=str(error))
        return ToolCall(tool.name, arguments, value=value, function=tool.function)
