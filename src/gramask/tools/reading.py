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
from gramask.tools.markup import ARGUMENTS, ID, NAME, Markup
from gramask.tools.matching import match_ends
from gramask.tools.reasoning import Thinking
from gramask.tools.reply import Reply, ToolCall
from gramask.tools.styles import BLANKS, find_style

_UNFINISHED = "the call is unfinished or malformed"
_EXCERPT = 100
_NAME_CHAR = re.compile(r"[\w.-]")


@dataclass(frozen=True)
class ReplyReader:
    form: Markup
    thinking: Thinking | None
    tools: Mapping[str, Tool]
    tool_options: Mapping[str, ArgumentOptions]

    def __call__(self, text: str) -> Reply:
        if not isinstance(text, str):
            raise UsageError(f"parse takes the text of an output, not {shown(text)}")
        thought, rest = self.thinking.split(text) if self.thinking else ("", text)
        if rest is None:
            return Reply(thought)
        rest = rest.removesuffix(max(filter(rest.endswith, self.form.endings), key=len, default=""))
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
            if not starts or at == len(text):
                return [*prose, text[at:]], calls
            start = min((start + len(trigger), start) for trigger, start in starts.items())[1]
            prose.append(text[at:start])
            at = self._group(text, start, calls)

    def _framed(self, text: str) -> tuple[list[str], list[ToolCall]]:
        assert self.form.answer is not None
        opener, closers = self.form.answer
        before, after = self.form.preamble or ("", "")
        prose: list[str] = []
        if self.form.preamble and text.startswith(before) and (before != opener or after in text):
            preamble, _, text = text.removeprefix(before).partition(after)
            prose.append(preamble)
        if opener.startswith(text):  # an empty answer, or one that was cut off
            return prose, []
        if opener:
            is_answer = text.startswith(opener)
        else:
            is_answer = not text.lstrip(BLANKS).startswith(self.form.group_starts(self.tools))
        if is_answer:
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
            # With nothing before a name, only the closing tells that no call follows.
            is_closed = "" in further and text.startswith(form.closing or "\0", at)
            if at == len(text) or is_closed or not text.startswith(further, at):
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
            pieces = [*template.lead, *template.pieces]
            first = pieces.index(NAME)
            before = self._follow(pieces[:first], "", text, at + len(template.head))
            if before is None:
                continue
            holes, start = before
            for name in sorted((n for n in self.tools if text.startswith(n, start)), key=len)[::-1]:
                if after := self._follow(pieces[first:], name, text, start):
                    holes |= after[0]
                    call = self._typed(self.tools[name], holes[ARGUMENTS])
                    return replace(call, id=holes.get(ID)), after[1]
                if not broken.name and not _NAME_CHAR.match(text, start + len(name)):
                    broken = ToolCall(name, {}, problem=_UNFINISHED)
        return broken, len(text)

    def _follow(
        self, pieces: list[str], name: str, text: str, at: int
    ) -> tuple[dict[str, str], int] | None:
        """The text of each placeholder and the end of the pieces, if they stand at `at`."""
        holes = {}
        end: int | None
        for piece, sequel in pairwise(
            [name if piece == NAME else piece for piece in pieces] + [""]
        ):
            if piece == ARGUMENTS:
                end = end_of_arguments(text, at, find_style(self.form.style), sequel)
            elif piece == ID:
                end = self._end_of_id(text, at, sequel)
            elif text.startswith(piece, at):
                end = at + len(piece)
            else:
                is_stopped = not sequel and text[at:] + self.form.stop_token == piece
                end = len(text) if is_stopped else None
            if end is None:
                return None
            holes[piece], at = text[at:end], end
        return holes, at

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
