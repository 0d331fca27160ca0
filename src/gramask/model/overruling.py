"""Telling where the mask overruled the model in a name, a value or a clause.

Much of what a mask bars is harmless: a preamble, a code fence, quotes around a number, another
spelling of a key. The rest is a *conflict*. Its odds compare the probability of what the model
could write with that of the other name or value that it wanted.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from gramask.grammar import Grammar
from gramask.model.place import WORD, Place
from gramask.model.prediction import Prediction, letters
from gramask.tools.prompt import NAME_PLACEHOLDER
from gramask.tools.reasoning import ReasoningReader

_RULED_OUT = 0.02  # odds under which an output is not handed over
_RULED_OUT_LOSS = 0.25  # the same where digits or a name are lost, since those have no near miss
# A name in a scoped language is mostly barred where the model is out of its depth, so what it goes
# on to write there is seldom right unless it is sure of it.
_UNLIKELY_LINE = 0.01
_BENT = 0.5  # odds under which the model would have written something else
MIN_WANTED = 0.25  # with less probability on what was barred, the model had nothing in mind

_NEAR = 4  # conflicts so many tokens apart are one
_IN_WORD = re.compile(WORD)
_NEW_WORD = re.compile(rb"""[\s"'`]*(%s)""" % WORD)
_MORE_DIGITS = re.compile(rb"\d|\.\d*[1-9]")
_SIGNED = re.compile(rb"\s*-\d")
_THOUSANDS = re.compile(rb"\d,\Z")
_IN_NUMBER = re.compile(rb"(?<!%s)\d+,?\Z" % WORD)
_FRACTION = re.compile(rb"\d\.\d+\Z")
_CLOSERS = b";)]}"
_LAYOUT = b" \t\r\n\"'`"


class Conflict(NamedTuple):
    position: int  # of its last token in the output
    unit: int  # of that token
    odds: float
    place: Place  # before its worst token
    wanted: bytes
    worst: float  # that token's own odds
    bar: float  # under these odds, the model all but ruled it out

    @property
    def margin(self) -> float:
        return self.odds / self.bar

    def message(self) -> str:
        before = self.place.tail.decode(errors="ignore")
        where = f"in the field {self.place.field!r}, after" if self.place.field else "after"
        where = f"{where} {before!r}" if before else "at the start"
        wanted = repr(self.wanted.decode(errors="replace")) if self.wanted else "to stop"
        return (
            f"the constraint overruled the model {where}: it wanted {wanted}, and all but ruled "
            f"out what it could write instead (odds of {self.odds:.1g})"
        )


class _Doubt(NamedTuple):
    """`p` was written for `Purple`. That is a conflict only if the word goes on in another way."""

    wanted: bytes
    rest: bytes
    odds: float


class Judge(NamedTuple):
    """Follows an output. It is immutable, so forks share it."""

    is_scoped: bool
    thinking_end: bytes | None
    place: Place = Place()
    has_choice: bool = False  # the grammar did not fix the word or value under way
    is_open: bool = False  # and it is free text, not one of a list
    doubt: _Doubt | None = None
    trusted: int = 0  # before this position stands what the model meant, spelled otherwise
    latest: Conflict | None = None
    worst: Conflict | None = None
    dropped: Conflict | None = None  # a word that a search took out of a clause, until it recurs
    bent: Conflict | None = None  # the last that changed this line of a scoped language
    line_log_probability: float = 0.0  # in which steering on layout does not count

    @classmethod
    def of(cls, grammar: Grammar) -> Judge:
        reader = grammar.reader
        end = reader.thinking.end.strip().encode() if isinstance(reader, ReasoningReader) else None
        return cls(grammar.node.is_scoped, end)

    @property
    def ruled_out(self) -> Conflict | None:
        return self.worst if self.worst and self.worst.margin < 1 else self.dropped

    @property
    def may_be_cut(self) -> bool:
        """Whether an end here could cut a word that the model chose."""
        last = self.place.tail[-1:]
        return self.has_choice and (last.isdigit() or (self.is_open and bool(_IN_WORD.match(last))))

    def blaming(self, cause: Conflict, begin: int) -> Judge:
        """After a search from `begin` on, errors name what it avoided, and not its own steps."""

        def blamed(own: Conflict | None) -> Conflict | None:
            if own is None or own.position < begin:
                return own
            return own._replace(place=cause.place, wanted=cause.wanted)

        bent = blamed(self.bent)
        return self._replace(worst=blamed(self.worst), dropped=blamed(self.dropped), bent=bent)

    def unit_of(self, after: Judge) -> int:
        """The value or word that the token between the two belongs to."""
        return self.place.unit if self.place.path else after.place.unit

    def after(
        self,
        position: int,
        data: bytes,
        log_chance: float,
        prediction: Prediction | None,
        passed_over: tuple[bytes, float] | None = None,
    ) -> Judge:
        """`passed_over` is the token that a search put `data` for, with the odds of `data`."""
        place = self.place.after(data, not self.is_scoped)
        is_same = place.unit == self.place.unit
        has_choice, is_open = is_same and self.has_choice, is_same and self.is_open
        if prediction and not is_open and _IN_WORD.match(data[-1:]):
            has_choice, is_open = has_choice or prediction.has_choice, prediction.is_open
        after = self._replace(place=place, has_choice=has_choice, is_open=is_open, doubt=None)
        if self.dropped and letters(data).startswith(letters(self.dropped.wanted)):
            after = after._replace(dropped=None)
        found = [passed_over] if passed_over else []
        if self.doubt and _IN_WORD.match(data):
            rest, written = self.doubt.rest, letters(data)
            if rest.startswith(written):
                after = after._replace(doubt=self.doubt._replace(rest=rest[len(written) :]))
            elif not written.startswith(rest):
                found.append((self.doubt.wanted, self.doubt.odds))
        if prediction and prediction.left < 1 - MIN_WANTED and position >= self.trusted:
            lost = [each for each in prediction.refused if self._differs(each[0], data, prediction)]
            if (total := sum(probability for _, probability in lost)) >= MIN_WANTED:
                wanted, odds = lost[0][0], prediction.left / (prediction.left + total)
                if rest := _rest_of_word(wanted, data):
                    after = after._replace(doubt=_Doubt(wanted, rest, odds))
                else:
                    found.append((wanted, odds))
        for wanted, odds in found:
            is_begun = bool(passed_over or _IN_NUMBER.search(self.place.tail))
            is_number = is_begun and bool(_MORE_DIGITS.match(wanted.lstrip(_LAYOUT)))
            bar = _RULED_OUT_LOSS if is_number else _RULED_OUT
            conflict = Conflict(position, self.unit_of(after), odds, self.place, wanted, odds, bar)
            if odds < 1:
                after = after._with(conflict)
            if self.is_scoped and (passed_over or odds < _BENT):
                after = after._replace(bent=conflict)
        if not self.is_scoped:
            return after
        if passed_over and not after.dropped:
            wanted, odds = passed_over
            if odds < _RULED_OUT_LOSS and letters(wanted) not in letters(data):
                lost_word = Conflict(
                    position, place.unit, odds, self.place, wanted, odds, _RULED_OUT_LOSS
                )
                after = after._replace(dropped=lost_word)
        if prediction and not found and prediction.left:
            log_chance -= math.log(prediction.left)
        return after._in_line(position, data, log_chance if prediction else 0.0)

    def _in_line(self, position: int, data: bytes, log_chance: float) -> Judge:
        total, bent, worst = self.line_log_probability + log_chance, self.bent, self.worst
        if bent and not self.ruled_out and math.exp(total) < _UNLIKELY_LINE:
            worst = bent._replace(odds=math.exp(total), bar=_UNLIKELY_LINE)
        # A line break is often all that a barred clause leaves, and then the next line is its own.
        if b"\n" in data and (not bent or position - bent.position > _NEAR):
            total, bent = 0.0, None
        return self._replace(line_log_probability=total, bent=bent, worst=worst)

    def _with(self, conflict: Conflict) -> Judge:
        last = self.latest
        is_near = last is not None and conflict.position - last.position <= _NEAR
        if last and is_near and last.place.path == conflict.place.path:
            conflict = min(last, conflict, key=lambda each: each.worst)._replace(
                position=conflict.position, unit=conflict.unit, odds=last.odds * conflict.odds
            )
        worst = min(self.worst or conflict, conflict, key=lambda each: each.margin)
        return self._replace(latest=conflict, worst=worst)

    def _differs(self, wanted: bytes, taken: bytes, prediction: Prediction) -> bool:
        """Whether the barred token stands for another name, value or clause than the one taken."""
        place = self.place
        if _THOUSANDS.search(place.tail) and wanted[:1].isdigit() and place.is_key:
            return True
        if place.is_key or _is_respelling(wanted, taken):
            return False
        if _IN_WORD.match(place.tail[-1:]):
            if _IN_WORD.match(taken):
                return self.has_choice or prediction.has_choice
            if self.has_choice and self._is_cut(wanted):
                return True
        word, other = _NEW_WORD.match(taken), _NEW_WORD.match(wanted)
        if place.path and not place.is_in_string and wanted.strip() in (b"n", b"null"):
            return True
        if _SIGNED.match(wanted) and not place.is_in_string:
            return not taken.strip() or taken.strip()[:1].isdigit()
        if self._is_at_start:
            return False
        if self.is_scoped:
            if place.tail.rstrip().endswith(b";") and not taken.strip():  # it would add a remark
                return False
            is_closing = taken.strip()[:1] in _CLOSERS and not taken.isspace()
            is_layout = bool(wanted) and not wanted.strip(_LAYOUT)
            return not is_layout and (bool(other) or not is_closing)
        if wanted.strip(_LAYOUT) == NAME_PLACEHOLDER.encode():  # it copied the instructions
            return False
        if not word:  # a string that may hold no more is cut between its words
            return place.is_in_string and self.is_open and bool(other) and b'"' not in wanted
        # Letters where digits must stand, or the reverse, are another way to write the same.
        is_alike = other is not None and word[1].isdigit() == other[1].isdigit()
        return is_alike and prediction.has_choice

    def _is_cut(self, wanted: bytes) -> bool:
        """An option may well be short for the model's word, as `F` is for `Female`."""
        if self.place.tail[-1:].isdigit():
            is_padding = _FRACTION.search(self.place.tail) and not wanted.strip(b"0")
            return not is_padding and bool(_MORE_DIGITS.match(wanted))
        return self.is_open and bool(_IN_WORD.match(wanted))

    @property
    def _is_at_start(self) -> bool:
        """There, a model that wants another word mostly wants to begin with a sentence."""
        if self.thinking_end and self.place.tail.rstrip().endswith(self.thinking_end):
            return True
        return not self.place.unit


def _is_respelling(wanted: bytes, taken: bytes) -> bool:
    """Whether the token is the wanted one but for case and layout, or a longer form of its word."""
    if _SIGNED.match(wanted) or _MORE_DIGITS.match(wanted.lstrip(_LAYOUT)):
        return wanted.strip(_LAYOUT) == taken.strip(_LAYOUT)
    return bool(letters(wanted)) and letters(taken).startswith(letters(wanted))


def _rest_of_word(wanted: bytes, taken: bytes) -> bytes:
    """What a token that only begins the wanted word leaves of it. 80 does not begin 803, though."""
    whole, begun = letters(wanted), letters(taken)
    is_begun = begun and whole.startswith(begun) and not begun[-1:].isdigit()
    return whole[len(begun) :] if is_begun else b""
