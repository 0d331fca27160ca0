"""From prompts to results: encoding, batches, and a second round for outputs that need steering."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.model.beams import Beams, Particles
from gramask.model.decoding import Strategy, decode
from gramask.model.healing import TokenHealer
from gramask.model.progress import progress_bar
from gramask.model.prompter import Prompter
from gramask.model.prompts import Encoded, Prompt, as_batch, for_each
from gramask.model.replies import ToolConstraint
from gramask.model.result import Result
from gramask.model.row import Row
from gramask.model.runner import Runner
from gramask.model.sampling import Sampling
from gramask.model.search import Search
from gramask.runtime.engine import Engine
from gramask.schema import json_schema


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `Model.generate`, which explains them."""

    max_tokens: int
    close: bool | None
    search: bool
    keep_overruled: bool
    temperature: float
    top_p: float
    top_k: int
    min_p: float
    repetition_penalty: float | None
    seed: int | Sequence[int] | None
    chat: bool
    instructions: bool | None
    heal: bool
    on_text: Callable[..., object] | None
    on_result: Callable[[int, Result], object] | None
    batch_size: int
    progress: bool | None
    trace: bool


class Generation:
    """Answers one prompt or a batch. Making it checks the request, before any time is spent."""

    def __init__(
        self,
        model: Any,
        engine: Engine,
        healer: TokenHealer,
        prompter: Prompter,
        prompt: Prompt | Sequence[Prompt],
        constraint: Any,
        options: Options,
    ) -> None:
        self._engine, self._healer, self._prompter = engine, healer, prompter
        self._options, self._runner = options, Runner(model)
        prompts, self.is_batch = as_batch(prompt)
        tools = constraint if isinstance(constraint, ToolConstraint) else None
        self.grammars = _grammars(tools.grammar if tools else constraint, len(prompts))
        _require_count("max_tokens", options.max_tokens)
        _require_count("batch_size", options.batch_size)
        penalty = options.repetition_penalty
        if penalty is None:
            penalty = model.generation_config.repetition_penalty or 1.0
        self._sampling = Sampling(
            options.temperature, options.top_p, options.top_k, options.min_p, penalty
        )
        self._generators = self._sampling.generators(options.seed, len(prompts))

        def encode(index: int) -> Encoded:
            return prompter.encode(
                prompts[index],
                self.grammars[index].describer,
                chat=options.chat,
                instructions=options.instructions,
                grammar=self.grammars[index],
                is_left_open=tools is not None,
            )

        self._encoded = for_each(encode, range(len(prompts)), self.is_batch)
        if tools:
            self.grammars = [tools.after(each.text) for each in self._encoded]
        self.results: dict[int, Result] = {}
        self._searches: dict[int, Search] = {}  # of the batch under way

    def is_withheld(self, index: int) -> bool:
        """Whether the text that was streamed may hold a value that will not be handed over."""
        is_ruled_out = self._searches[index].row.judge.ruled_out is not None
        return is_ruled_out and not self._options.keep_overruled

    def finish(self) -> Result | list[Result]:
        for _ in self.passes():
            pass
        results = [self.results[index] for index in range(len(self._encoded))]
        return results if self.is_batch else results[0]

    def passes(self) -> Iterator[None]:
        """Fills `results`, and pauses after each forward pass."""
        options = self._options
        for finished in self._finished(self._search, options.batch_size):
            for index, strategy in finished.items():
                (row,) = strategy.answers
                self.results[index] = row.result(self.is_batch, options.keep_overruled)
                if options.on_result is not None:
                    options.on_result(index, self.results[index])
            yield

    def several(self, count: int) -> list[Result] | list[list[Result]]:
        """So many answers to each prompt, by beams or, at a temperature, by sampling."""
        options, kind = self._options, Particles if self._sampling.temperature else Beams
        _require_count("n", count)
        for name in ("close", "on_text", "on_result"):
            if getattr(options, name):
                raise UsageError(f"search takes no {name}, which is for one answer; use generate")
        found: list[list[Result]] = [[] for _ in self._encoded]
        size = max(1, options.batch_size // count)
        for finished in self._finished(lambda index: kind(self._row(index), count), size):
            for index, strategy in finished.items():
                found[index] = [
                    row.result(True, options.keep_overruled) for row in strategy.answers
                ]
        return found if self.is_batch else found[0]

    def _finished(
        self, make: Callable[[int], Strategy], batch_size: int
    ) -> Iterator[dict[int, Strategy]]:
        """What each pass finishes. A second round steers the rows that ran out of room."""
        options, lengths = self._options, [len(each.ids) for each in self._encoded]
        size, vocabulary = 1 if self._runner.is_recurrent else batch_size, self._engine.vocabulary
        with progress_bar(len(lengths), options.progress, len(lengths) > size) as count_one:
            for indexes in _batches(lengths, size):
                self._searches.clear()
                start = make
                while indexes:
                    batch, short = for_each(start, indexes, self.is_batch), list[int]()
                    for places in decode(
                        self._runner, batch, vocabulary, self._sampling, options.trace
                    ):
                        short += (
                            indexes[at] for at in places if batch[at].answers[0].needs_steering
                        )
                        done = {indexes[at]: batch[at] for at in places if indexes[at] not in short}
                        yield done
                        for _ in done:
                            count_one()
                    indexes, start = sorted(short), lambda index: self._searches[index].steered()

    def _search(self, index: int) -> Search:
        options, on_text = self._options, self._options.on_text
        self._searches[index] = Search(
            self._row(index),
            partial(on_text, index) if on_text and self.is_batch else on_text,
            is_enabled=bool(options.search),
            is_serial=self._runner.is_recurrent,
            temperature=self._sampling.temperature,
        )
        return self._searches[index]

    def _row(self, index: int) -> Row:
        options = self._options
        return Row(
            self._engine,
            self._encoded[index],
            self.grammars[index],
            max_tokens=options.max_tokens,
            context_room=self._prompter.room(self._encoded[index]),
            close=None if options.close is None else bool(options.close),
            healer=self._healer if options.heal else None,
            generator=self._generators[index],
        )


def _grammars(constraint: Any, count: int) -> list[Grammar]:
    if isinstance(constraint, list | tuple) and all(isinstance(c, Grammar) for c in constraint):
        if len(constraint) != count:
            raise UsageError(f"there are {count} prompts, but {len(constraint)} grammars")
        return list(constraint)
    if not isinstance(constraint, Grammar):
        constraint = json_schema(constraint, for_generation=True)
    return [constraint] * count


def _batches(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """Prompts of like length go together, but only among neighbours, so results come early."""
    for first in range(0, len(lengths), 8 * size):
        near = sorted(range(len(lengths))[first : first + 8 * size], key=lengths.__getitem__)
        yield from (near[at : at + size] for at in range(0, len(near), size))


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise UsageError(f"{name} must be a positive integer, not {value!r}")
