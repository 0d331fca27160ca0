"""From prompts to results: encoding, batches, and a second round for outputs that need steering."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.model.decoding import decode
from gramask.model.healing import TokenHealer
from gramask.model.progress import progress_bar
from gramask.model.prompter import Prompter
from gramask.model.prompts import Encoded, Prompt, as_batch, for_each
from gramask.model.replies import ToolConstraint
from gramask.model.result import Result
from gramask.model.row import Row
from gramask.model.runner import Runner
from gramask.model.sampling import Sampling
from gramask.runtime.engine import Engine
from gramask.schema import json_schema


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `Model.generate`, which explains them."""

    max_tokens: int
    close: bool | None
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

    def finish(self) -> Result | list[Result]:
        for _ in self.passes():
            pass
        results = [self.results[index] for index in range(len(self._encoded))]
        return results if self.is_batch else results[0]

    def passes(self) -> Iterator[None]:
        """Fills `results`, and pauses after each forward pass."""
        options, lengths = self._options, [len(each.ids) for each in self._encoded]
        size = 1 if self._runner.is_recurrent else options.batch_size
        with progress_bar(len(lengths), options.progress, len(lengths) > size) as count_one:
            for indexes in _batches(lengths, size):
                for finished in self._decode(indexes):
                    for index, row in finished.items():
                        self.results[index] = row.result(self.is_batch)
                        if options.on_result is not None:
                            options.on_result(index, self.results[index])
                        count_one()
                    yield

    def _decode(self, indexes: list[int]) -> Iterator[dict[int, Row]]:
        """The rows that each pass finishes. A second round steers those that ran out of room."""
        make: Callable[[int], Row] = self._start
        short: dict[int, Row] = {}
        vocabulary, trace = self._engine.vocabulary, self._options.trace
        while indexes:
            rows = for_each(make, indexes, self.is_batch)
            short.clear()
            for places in decode(self._runner, rows, vocabulary, self._sampling, trace):
                done = {indexes[place]: rows[place] for place in places}
                short.update({index: row for index, row in done.items() if row.needs_steering})
                yield {index: row for index, row in done.items() if index not in short}
            indexes, make = sorted(short), lambda index: short[index].steered()

    def _start(self, index: int) -> Row:
        options, on_text = self._options, self._options.on_text
        return Row(
            self._engine,
            self._encoded[index],
            self.grammars[index],
            max_tokens=options.max_tokens,
            context_room=self._prompter.room(self._encoded[index]),
            close=None if options.close is None else bool(options.close),
            healer=self._healer if options.heal else None,
            generator=self._generators[index],
            on_text=partial(on_text, index) if on_text and self.is_batch else on_text,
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
