"""Finds what a chat template writes around thinking, prose and calls."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from gramask.tools.derivation.calls import Calls, split_group
from gramask.tools.derivation.diffs import between, common_prefix, common_suffix, units
from gramask.tools.derivation.probes import FIRST, PROSE, THOUGHT, Prober
from gramask.tools.markup import MARKER, Markup
from gramask.tools.styles import BLANKS

_THINKING_MARKER = re.compile(r"</?(\w+:)?think[\w:]*>|\[/?THINK\]")
_LIKE_DATA = re.compile(r"[\[{]")


class Frame:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._end = prober.end
        self._with_prose = prober.attempt(prose=PROSE, calls=[FIRST])
        self._earlier = prober.earlier()
        plains = [prober.plain, self._earlier, self._switched(False, prose=PROSE)]
        thoughts = [
            self._switched(True, thought=THOUGHT, prose=PROSE),
            self._switched(True, thought=THOUGHT, calls=[FIRST]),
        ]
        self._header = self._derive_header([*plains, *thoughts])
        leads = [self._turn(text).partition(PROSE)[0] for text in plains if PROSE in text]
        self._lead = min(leads, key=len, default="")  # before the prose of an answer
        self._thinking = self._derive_thinking(*map(self._turn, thoughts))

    def adapted(self, form: Markup) -> Markup:
        """A named format with this template's thinking, and its ends of a turn."""
        if form.answer and form.answer[0]:
            return form
        thinking = self._thinking and _stripped(self._thinking)
        if form.thinking and form.thinking[1] in self._prober.source:
            thinking = form.thinking if thinking in (None, _stripped(form.thinking)) else thinking
        end = self._ending_of(self._prober.one_call)
        own = [form.closing, *form.calls]
        end = "" if any(text.endswith(end) for text in own) else end
        endings = (*form.endings, *_prefixes(self._end, end))
        return replace(form, thinking=thinking, prompt_may_open_thinking=True, endings=endings)

    def around(self, calls: Calls) -> Markup:
        opener = self._after_thinking(self._lead)
        start, preamble = self._preamble(self._after_thinking(self._turn(calls.before)), calls)
        is_framed = all(text.strip(BLANKS) for text in preamble or [opener])
        start = start if is_framed else start.lstrip(BLANKS)
        ending = self._ending_of(calls.after[0], calls.between or "")
        end = common_prefix(*calls.after, calls.after[0].removesuffix(ending)).rstrip(BLANKS)
        endings = _prefixes(self._end, *(after[len(end) :] for after in calls.after))
        opening, head, tail, separator, closing = split_group(start, calls.between, end)
        form = Markup(
            calls=(head + calls.call + tail,),
            style=calls.style,
            openings=(opening,),
            separator=separator,
            closing=closing,
            parallel_calls=calls.between is not None,
            id_pattern=calls.id_pattern,
            any_order=calls.any_order,
            thinking=self._thinking and _stripped(self._thinking),
            answer=(opener, ("",)) if is_framed else None,
            endings=endings,
            stop_token=self._stop_token(tail, calls),
        )
        if is_framed:
            return replace(
                form,
                thinking=self._thinking,
                prompt_may_open_thinking=False,
                preamble=preamble,
                reserved=tuple(dict.fromkeys(MARKER.findall("".join(endings)))),
            )
        if not preamble and not MARKER.search(start) and _LIKE_DATA.match(start):
            return replace(form, answer=("", ("",)))  # within prose, it would be no call
        closers = tuple(marker for marker in MARKER.findall(end)[-1:] if marker not in self._end)
        form = replace(form, triggers=(self._trigger(start),), reserved=closers)
        if preamble and (gap := preamble[1].lstrip(BLANKS)):
            return replace(form, openings=(opening, gap + opening), triggers=(*form.triggers, gap))
        return form

    def _switched(self, thinks: bool, **message: Any) -> str:
        """A turn with thinking on or off, less any words that the switch adds to the question."""
        text = self._prober.attempt(**message, enable_thinking=thinks, thinking=thinks)
        return text[max(text.find("".join(units(self._prober.plain)[:1])), 0) :]

    def _derive_header(self, turns: list[str]) -> str:
        """What ends the question, and starts every turn of the assistant."""
        prompt, call = self._prober.prompt, self._prober.one_call
        header = common_prefix(prompt, call, *filter(None, turns))
        last = "".join(units(header)[-1:])
        opens_blocks = MARKER.fullmatch(last) and last in between(call, header, FIRST.name)
        return header.removesuffix(last) if opens_blocks and prompt != header else header

    def _turn(self, text: str) -> str:
        return text.removeprefix(self._header)

    def _derive_thinking(self, with_prose: str, with_call: str) -> tuple[str, str] | None:
        if THOUGHT in with_prose and with_prose.find(THOUGHT) < with_prose.find(PROSE):
            begin, after = with_prose.partition(THOUGHT)[0], between(with_prose, THOUGHT, PROSE)
            shorter = after.removesuffix(self._lead)
            end = shorter if shorter.strip(BLANKS) else after
        elif THOUGHT in with_call and with_call.find(THOUGHT) < with_call.find(FIRST.name):
            begin, after = with_call.partition(THOUGHT)[0], between(with_call, THOUGHT, FIRST.name)
            without = self._turn(self._prober.one_call).partition(FIRST.name)[0]
            end = after.removesuffix(common_suffix(after, without))
            if not end.strip(BLANKS):  # a turn without thinking has an empty block
                end = next(iter(MARKER.findall(after)), "")
        else:
            return self._thinking_in_source()
        if not begin.strip(BLANKS):  # every turn has the opener, or history has none
            last = MARKER.findall(self._header)[-1:]
            begin = next((m for m in last if m == end.strip(BLANKS).replace("/", "")), "")
            self._header = self._header.rpartition(begin)[0] if begin else self._header
        return (begin.lstrip("\n"), end.lstrip("\n")) if end.strip(BLANKS) else None

    def _thinking_in_source(self) -> tuple[str, str] | None:
        """Many templates drop all thinking from history, but name its end or open it."""
        source, opened = self._prober.source, self._turn(self._prober.prompt).strip(BLANKS)
        if MARKER.fullmatch(opened) and (end := f"{opened[0]}/{opened[1:]}") in source:
            return opened, end
        if found := _THINKING_MARKER.search(source):
            begin = found[0].replace("/", "")
            return begin, f"{begin[0]}/{begin[1:]}"
        return None

    def _after_thinking(self, text: str) -> str:
        """Without an empty block of thinking, or its end alone."""
        if self._thinking is None:
            return text
        begin, end = _stripped(self._thinking)
        before, found, rest = text.partition(end)
        return rest if found and before.strip(BLANKS) in ("", begin) else text

    def _preamble(self, start: str, calls: Calls) -> tuple[str, tuple[str, str] | None]:
        """What starts a group, and what stands around the prose before it if any is written."""
        before, found, rest = self._turn(self._with_prose).partition(PROSE)
        if not found or FIRST.name in before or FIRST.name not in rest:
            return start, None
        if self._thinking and before.strip(BLANKS) == self._thinking[0].strip(BLANKS) != "":
            return start, None  # the template takes it for thinking
        opener = self._after_thinking(before)
        shared = common_suffix(rest, self._prober.one_call)
        length = len(self._prober.one_call) - len(calls.before)
        rest = rest[: len(rest) - length] if len(shared) >= length else rest
        if opener.strip(BLANKS) and start.startswith(opener):  # even empty prose is written
            closer = common_prefix(rest, self._end) or "".join(units(rest)[:1])
            return rest[len(closer) :], (opener, closer)
        return start, (opener, rest.removesuffix(start if rest.endswith(start) else start.lstrip()))

    def _ending_of(self, after: str, between: str = "") -> str:
        """The end of a turn of calls, which the model may leave to its stop token."""
        if (shared := common_suffix(after, self._end)).strip(BLANKS):
            return shared
        last = "".join(units(after.rstrip(BLANKS))[-1:])
        has_stop = self._end.strip(BLANKS) or PROSE + last in self._earlier
        is_stop = has_stop and MARKER.fullmatch(last) and last not in between
        return after[after.rindex(last) :] if is_stop else shared

    def _stop_token(self, tail: str, calls: Calls) -> str:
        """Where other turns have an end and one of calls has none, its last marker must stop it."""
        last = "".join(units(tail)[-1:])
        is_last = all(after == tail for after in calls.after) and self._end.strip(BLANKS)
        return last if is_last and MARKER.fullmatch(last) else ""

    def _trigger(self, start: str) -> str:
        """Up to its first marker, unless other turns hold that too."""
        marker = MARKER.search(start)
        return start[: marker.end()] if marker and marker[0] not in self._end else start


def _stripped(markers: tuple[str, str]) -> tuple[str, str]:
    return markers[0].strip(BLANKS), markers[1].strip(BLANKS)


def _prefixes(*endings: str) -> tuple[str, ...]:
    """Any marker of an ending may be the stop token, so a reply may end before or after each."""
    found: dict[str, None] = {}
    for ending in endings:
        parts = units(ending)
        for prefix, neighbours in zip(accumulate(parts), pairwise([*parts, ""]), strict=True):
            if prefix == ending or any(map(MARKER.fullmatch, neighbours)):
                found[prefix] = None
    return tuple(found)
