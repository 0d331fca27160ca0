"""One output while it is written."""

from __future__ import annotations

import copy
import math
import random
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gramask.errors import UsageError, VocabularyError
from gramask.grammar import Grammar
from gramask.model.healing import HealingStep, TokenHealer
from gramask.model.overruling import Judge
from gramask.model.prediction import Prediction
from gramask.model.prompts import Encoded
from gramask.model.result import OverruledResult, Result, Step, TruncatedResult
from gramask.model.text_stream import TextStream
from gramask.model.token_budget import TokenBudget
from gramask.runtime.engine import Engine
from gramask.runtime.matcher import allocate_mask
from gramask.tools import mark_cut_short

_CONTEXT_TOKENS = 8
_LEAST = 1e-300


class Mark(NamedTuple):
    """One token of a row, with the sums up to it."""

    data: bytes = b""
    log_probability: float = 0.0
    regret: float = 0.0  # the same, against the model's favourite at each step
    unit: int = 0  # of the place after it


class Choice(NamedTuple):
    """A place where the model chose a token."""

    row: Row  # before it
    prediction: Prediction
    step: Callable[[int], Step] | None  # under tracing


class Branch(NamedTuple):
    """A token that was passed over. It costs nothing until it is taken."""

    choice: Choice
    token: int
    log_chance: float  # its own log probability
    rival: bytes  # what was written instead
    rival_log_chance: float
    unit: int

    @property
    def row(self) -> Row:
        return self.choice.row

    @property
    def odds(self) -> float:
        return math.exp(min(0.0, self.log_chance - self.rival_log_chance))

    @property
    def is_respelling(self) -> bool:
        return self.row.data_of(self.token).strip().lower() == self.rival.strip().lower()

    @property
    def log_probability(self) -> float:
        return self.row.log_probability + self.log_chance

    @property
    def regret(self) -> float:
        return self.row.last.regret + self.log_chance - self.choice.prediction.best

    def taken(self, is_repair: bool = False) -> Row:
        """A repair has to answer for its odds, as a token that the mask left does."""
        row = self.row.fork()
        passed_over = (self.rival, self.odds) if is_repair else None
        row.write(self.token, self.log_chance, self.choice, passed_over)
        return row


class Row:
    """`tokens` is the prompt and the output so far; `forced` is what must follow them.

    A token budget is cautious, so under `close` the model first writes freely. The row keeps a copy
    of itself from before the first token that the budget would bar, and only that much is streamed.
    Only if the output then runs out does that copy go on, steered by the budget.
    """

    def __init__(
        self,
        engine: Engine,
        prompt: Encoded,
        grammar: Grammar,
        *,
        max_tokens: int,
        context_room: int,
        close: bool | None,
        healer: TokenHealer | None,
        generator: random.Random,
    ) -> None:
        spaced = healer.with_optional_space(prompt.ids, grammar) if healer else None
        self.matcher = engine.matcher(spaced or grammar)
        self.room = min(max_tokens, context_room)
        self.is_steered = False
        self._budget: TokenBudget | None = None  # for as long as the output fits it
        self._fallback: Row | UsageError | None = None
        try:
            self._budget = TokenBudget(engine, spaced or grammar, self.room) if close else None
        except UsageError as error:  # it sees no room for any output
            self._fallback = error
        healing_steps = []
        if healer and not prompt.is_chat:  # a model is trained on its template as it stands
            healing_steps = healer.healing_steps(prompt.ids, spaced or grammar)
        self._healing_steps = deque(healing_steps)
        self._first_mask = healer.first_mask(self.matcher) if healer else None
        self.tokens = prompt.ids[: len(prompt.ids) - len(healing_steps)]
        self._context = list(self.tokens)  # what comes before the matcher's first token
        self.forced: deque[int] = deque()
        self.generator = generator
        self.least_probability = 1.0
        self.log_weight = 0.0  # of the product of what the masks left
        self.steps: list[Step] = []
        self.trail: list[Mark] = []
        self.branches: list[Branch] = []  # at the last token
        self.judge = Judge.of(grammar)
        self._vocabulary, self._grammar, self._prompt = engine.vocabulary, grammar, prompt.ids
        self._engine, self._close = engine, close
        self._max_tokens, self._context_room = max_tokens, context_room
        self._was_changed = False
        self._may_drop_space = spaced is not None
        self._checkpoint()

    @property
    def last(self) -> Mark:
        return self.trail[-1] if self.trail else Mark()

    @property
    def log_probability(self) -> float:
        return self.last.log_probability

    @property
    def data(self) -> bytes:
        return b"".join(mark.data for mark in self.trail)

    @property
    def settled(self) -> int:
        """How many of its tokens no steering can take back."""
        if isinstance(self._fallback, UsageError):
            return 0
        return len((self._fallback or self).trail)

    @property
    def is_done(self) -> bool:
        return not self.room or self.matcher.is_finished

    @property
    def needs_steering(self) -> bool:
        """Whether a row that is done ran out of tokens, after one that the budget would bar."""
        return self._fallback is not None and self._budget is None and not self.is_whole

    @property
    def is_whole(self) -> bool:
        """Where nothing but the end can follow, the output is whole without its stop token."""
        return self.matcher.is_finished or bool(self._sole_stops())

    @property
    def healing(self) -> HealingStep | None:
        """Set while the next token still belongs to the prompt."""
        return self._healing_steps[0] if self._healing_steps else None

    def fork(self) -> Row:
        twin = copy.copy(self)
        twin.matcher, twin._budget = self.matcher.fork(), self._budget and self._budget.fork()
        twin.tokens, twin._context = self.tokens[:], self._context[:]
        twin.steps, twin.trail, twin.branches = self.steps[:], self.trail[:], []
        twin._healing_steps, twin.forced = self._healing_steps.copy(), self.forced.copy()
        twin.generator = copy.copy(self.generator)
        return twin

    def meaning(self, data: bytes) -> Row | None:
        """A fork that writes this for what the model spelled otherwise; None if it cannot."""
        tokens = self._vocabulary.encode(data, self.tokens[-_CONTEXT_TOKENS:])
        if self.healing or len(tokens) > self.room or self.matcher.validate(tokens) < len(tokens):
            return None
        twin = self.fork()
        twin.forced += tokens
        twin.judge = self.judge._replace(trusted=len(self.trail) + len(tokens))
        return twin

    def _checkpoint(self) -> None:
        """If all so far fits the budget, steering could begin here."""
        if self._budget is not None and not self.is_steered:
            self._fallback = twin = self.fork()
            twin.is_steered, twin._fallback = True, None

    def steered(self) -> Row:
        """The row that takes the place of one that `needs_steering`."""
        assert self._fallback is not None
        if isinstance(self._fallback, UsageError):
            raise self._fallback
        return self._fallback

    def queue_forced(self, max_count: int) -> None:
        """Queues the tokens that the grammar forces next (jump-forward), unless some wait."""
        self.branches = []
        if not self.forced and not self._healing_steps:
            forced = self.matcher.forced_tokens(self._context)[: min(max_count, self.room)]
            if self._budget and self.is_steered:
                del forced[self._budget.fitting(forced) :]
            self.forced += forced

    def only_stop(self) -> int | None:
        """A stop token, if the output has no way to go on."""
        if self._healing_steps or self.is_done or not self.matcher.is_complete:
            return None
        return next(iter(self._sole_stops()), None)

    def _sole_stops(self) -> list[int]:
        """The allowed stop tokens, if no other token is allowed."""
        mask = allocate_mask(1, self._vocabulary.size)
        self.matcher.fill_mask(mask)
        words = mask[0].view(np.uint32)
        stops = [stop for stop in self._vocabulary.eos_ids if words[stop // 32] >> stop % 32 & 1]
        for stop in stops:
            words[stop // 32] ^= 1 << stop % 32
        return [] if words.any() else stops

    def fill_mask(self, mask: Any, line: int) -> None:
        if self._healing_steps:
            mask[line] = self._healing_steps[0].allowed
        elif self._first_mask is not None:
            mask[line] = self._first_mask
        else:
            self.matcher.fill_mask(mask, line)

    def fits(self, token: int) -> bool:
        """Whether the budget, if there is one, allows a token that the grammar does."""
        if self._budget is None or (self.healing and token == self.healing.token):
            return True
        return bool(self._budget.fitting([token], self.healing))

    def narrow(self, mask: Any) -> None:
        """Narrows the row that `fill_mask` wrote to the budget, since the model's choice is out."""
        assert self._budget is not None
        fitting = self._budget.mask(self.healing)
        if healing := self.healing:
            fitting &= mask
            fitting.view(np.uint32)[healing.token // 32] |= np.uint32(1 << healing.token % 32)
        # Healing may have left out the lone space, which can be all that fits.
        mask[:] = mask & fitting if (mask & fitting).any() else fitting

    def note_change(self, wanted: int, token: int) -> None:
        """The budget puts `token` for `wanted`. Another spelling of the same text is no change."""
        is_plain = token not in self._vocabulary.eos_ids and not (
            self.healing and token == self.healing.token
        )
        if not is_plain or self._text_forced_by(wanted) != self._text_forced_by(token):
            self._was_changed = True

    def _text_forced_by(self, token: int) -> bytes:
        joined = self.healing.grammar if self.healing else None
        after = self.matcher.fork() if joined is None else self._engine.matcher(joined)
        after.accept(token)
        return self.data_of(token) + after.forced_bytes()

    def data_of(self, token: int) -> bytes:
        """What the token would add to the output."""
        if token in self._vocabulary.eos_ids:
            return b""
        data = self._vocabulary.tokens[token][self.healing.overlap if self.healing else 0 :]
        return data.removeprefix(b" ") if self._may_drop_space else data

    def write(
        self,
        token: int,
        log_chance: float,
        choice: Choice,
        passed_over: tuple[bytes, float] | None = None,
    ) -> None:
        """Takes a chosen token, and then a stop token that needs no pass."""
        data, is_asked = self.data_of(token), self._unasked_stop() is None
        self.take(token, choice.step(token) if choice.step else None)
        self.weigh(data, log_chance, choice.prediction if is_asked else None, passed_over)
        if not choice.step and (stop := self._unasked_stop()) is not None:
            self.take(stop, None)
            self.weigh(b"", 0.0, None)
        self._checkpoint()

    def _unasked_stop(self) -> int | None:
        """Where only the end can follow, the model is still asked if it was inside a word."""
        return None if self.judge.may_be_cut else self.only_stop()

    def weigh(
        self,
        data: bytes,
        log_chance: float,
        prediction: Prediction | None,
        passed_over: tuple[bytes, float] | None = None,
    ) -> None:
        """Follows `take`. Without a prediction, the token is certain."""
        _, log_probability, regret, _ = self.last
        if not self._was_changed:  # from there on, the budget is what overrules the model
            self.judge = self.judge.after(
                len(self.trail), data, log_chance, prediction, passed_over
            )
        if prediction:
            log_probability += log_chance
            regret += log_chance - prediction.best
            self.log_weight += math.log(max(prediction.left, _LEAST))
        self.trail.append(Mark(data, log_probability, regret, self.judge.place.unit))

    def take(self, token: int, step: Step | None) -> None:
        if step:
            self.steps.append(step)
        if not self.is_steered and not self.fits(token):
            self._budget = None
        self.tokens.append(token)
        if healing := self.healing:
            self._healing_steps.popleft()
            if token == healing.token:
                self._context.append(token)
                return
            self._healing_steps.clear()
            if healing.grammar is not None:
                self.matcher = self._engine.matcher(healing.grammar)
        if not self.matcher.accept(token):
            raise self.stuck()
        if self._budget:
            self._budget.take(token, healing)
        self.room -= 1
        self._may_drop_space, self._first_mask = False, None

    def stuck(self) -> VocabularyError:
        tail = self._vocabulary.decode(self.tokens[-10:])
        return VocabularyError(f"no token of this vocabulary spells what must follow {tail!r}")

    def result(self, keeps_errors: bool, keeps_overruled: bool) -> Result:
        """If `keeps_errors`, a validator's refusal is a result too, and is not raised."""
        known = (token for token in self._prompt if token < self._vocabulary.size)
        stream = TextStream(None)
        stream.put(self.data)
        text, conflict = stream.text, self.judge.ruled_out
        facts: dict[str, Any] = {
            "least_probability": self.least_probability,
            "prompt": self._vocabulary.decode(known).decode(errors="replace"),
            "steps": tuple(self.steps),
            "log_probability": self.log_probability,
        }
        if not self.is_whole:
            error = self._shortfall()
            if conflict and not keeps_overruled:  # a model that is lost often rambles
                error = f"{conflict.message()}; then {error.partition('; ')[0]}"
            if self._close is False:
                return Result(None, text, "length", error=error, **facts)
            return TruncatedResult(text, "length", error=error, **facts)
        if conflict and not keeps_overruled:
            advice = "check the input and the constraint, or pass keep_overruled=True"
            error, field = f"{conflict.message()}; {advice}", conflict.place.field
            return OverruledResult(text, "overruled", error=error, field=field, **facts)
        try:
            value = self._grammar.parse(text)
        except Exception as refusal:  # users' validators may raise anything
            if not keeps_errors:
                raise
            return Result(None, text, "invalid", error=str(refusal), **facts)
        if self._was_changed:
            return Result(mark_cut_short(value), text, "budget", **facts)
        if conflict:
            return Result(value, text, "overruled", error=conflict.message(), **facts)
        return Result(value, text, "stop", **facts)

    def _shortfall(self) -> str:
        if self._max_tokens < self._context_room:
            return f"the output was cut off at max_tokens={self._max_tokens}; raise that"
        return (
            f"the output was cut off after {self._context_room} tokens, where the model's context "
            "is full; shorten the prompt, since a higher max_tokens cannot help"
        )
