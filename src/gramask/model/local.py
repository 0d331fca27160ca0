"""A transformers model together with its engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, overload

from gramask.errors import TruncatedOutputError, UsageError
from gramask.grammar import Grammar
from gramask.model.healing import TokenHealer
from gramask.model.progress import progress_bar
from gramask.model.prompts import (
    PLACEHOLDER,
    Encoded,
    Messages,
    Prompt,
    Prompter,
    as_batch,
    filled,
    for_each,
)
from gramask.model.result import Classification, Result, TruncatedResult
from gramask.model.row import Row
from gramask.model.tool_formats import format_of
from gramask.runtime.engine import Engine
from gramask.schema import json_schema
from gramask.tools import ToolCall, ToolFormat, mark_cut_short
from gramask.tools import tools as tool_grammar
from gramask.vocabulary import Vocabulary

if TYPE_CHECKING:  # this imports torch, as do the modules that the methods import
    from gramask.model.labels import Scorer

DEFAULT_MAX_TOKENS = 1024
DEFAULT_BATCH_SIZE = 8
_TOOL_OPTIONS = ("reasoning", "max_reasoning_tokens", "any_order", "lenient", "require_all")


class Model:
    """A causal language model of transformers that answers within a constraint."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self._config = model.config.get_text_config()
        configured = model.generation_config.eos_token_id
        stops = configured if isinstance(configured, list) else [configured]
        eos_ids = [token for token in [*stops, tokenizer.eos_token_id] if token is not None]
        self.engine = Engine(
            Vocabulary.from_tokenizer(
                tokenizer, eos_ids=eos_ids or None, size=self._config.vocab_size
            )
        )
        self._healer = TokenHealer(self.engine)

    @overload
    def generate(self, prompt: str | Messages, constraint: Any, **options: Any) -> Result: ...
    @overload
    def generate(
        self, prompt: Sequence[Prompt], constraint: Any, **options: Any
    ) -> list[Result]: ...
    def generate(  # type: ignore[misc]
        self,
        prompt: Prompt | Sequence[Prompt],
        constraint: Any,
        *,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        close: bool | None = None,
        temperature: float = 0.0,
        top_p: float = 1.0,
        top_k: int = 0,
        min_p: float = 0.0,
        repetition_penalty: float | None = None,
        seed: int | Sequence[int] | None = None,
        chat: bool = True,
        instructions: bool | None = None,
        heal: bool = True,
        on_text: Callable[..., object] | None = None,
        on_result: Callable[[int, Result], object] | None = None,
        batch_size: int = DEFAULT_BATCH_SIZE,
        progress: bool | None = None,
        trace: bool = False,
    ) -> Result | list[Result]:
        """Answers a string or chat messages with a `Result`, or a list of those with a list.

        Args:
            constraint: A Grammar, a JSON Schema or a Python type; or a Grammar for each prompt.
            max_tokens: For the output and its stop token; less if the context has less room.
            close: By default, an output that needs more is cut off, and reading its `value` raises
                `TruncatedOutputError`. True steers it to be complete by then; False cuts it off
                with the `value` None.
            repetition_penalty: By default the model's own.
            seed: Prompt i of a batch takes `seed + i`; or give a seed for each.
            chat: Put a string through the model's chat template, if it has one.
            instructions: Add `grammar.instructions()` to the prompt. By default, unless `chat`
                is false or the context is too tight.
            heal: Let the model begin with a space, which `text` leaves out, and rewrite the end
                of a prompt that stops inside a token.
            on_text: Gets each new piece of text; in a batch, the prompt's index and the piece.
            on_result: Gets the prompt's index and its result, as soon as there is one.
            progress: Show a bar; by default, on a terminal for more than one batch.
            trace: Record each token in `Result.steps`.
        """
        from gramask.model.decoding import decode
        from gramask.model.runner import Runner
        from gramask.model.sampling import Sampling

        prompts, is_batch = as_batch(prompt)
        grammars = _grammars(constraint, len(prompts))
        _require_count("max_tokens", max_tokens)
        _require_count("batch_size", batch_size)
        if repetition_penalty is None:
            repetition_penalty = self.model.generation_config.repetition_penalty or 1.0
        sampling = Sampling(temperature, top_p, top_k, min_p, repetition_penalty)
        generators = sampling.generators(seed, len(prompts))
        prompter = self._prompter

        def encode(index: int) -> Encoded:
            describer = grammars[index].describer
            return prompter.encode(prompts[index], describer, chat=chat, instructions=instructions)

        def start(index: int) -> Row:
            return Row(
                self.engine,
                encoded[index],
                grammars[index],
                max_tokens=max_tokens,
                context_room=prompter.room(encoded[index]),
                close=None if close is None else bool(close),
                healer=self._healer if heal else None,
                generator=generators[index],
                on_text=partial(on_text, index) if on_text and is_batch else on_text,
            )

        def finished(indexes: list[int]) -> Iterator[tuple[int, Row]]:
            """A second round, if any, steers the outputs that ran out under `close`."""
            make: Callable[[int], Row] = start
            short: dict[int, Row] = {}
            while indexes:
                rows = for_each(make, indexes, is_batch)
                short.clear()
                for place in decode(runner, rows, self.engine.vocabulary, sampling, trace):
                    if rows[place].needs_steering:
                        short[indexes[place]] = rows[place]
                    else:
                        yield indexes[place], rows[place]
                indexes, make = sorted(short), lambda index: short[index].steered()

        encoded = for_each(encode, range(len(prompts)), is_batch)  # before any time is spent
        runner = Runner(self.model)
        size = 1 if runner.is_recurrent else batch_size
        results: dict[int, Result] = {}
        with progress_bar(len(prompts), progress, len(prompts) > size) as count_one:
            for indexes in _batches([len(each.ids) for each in encoded], size):
                for index, row in finished(indexes):
                    result = results[index] = row.result(is_batch)
                    if on_result is not None:
                        on_result(index, result)
                    count_one()
        return [results[index] for index in range(len(prompts))] if is_batch else results[0]

    @overload
    def call_tools(self, prompt: str | Messages, tools: Any, **options: Any) -> list[ToolCall]: ...
    @overload
    def call_tools(
        self, prompt: Sequence[Prompt], tools: Any, **options: Any
    ) -> list[list[ToolCall]]: ...
    def call_tools(
        self,
        prompt: Prompt | Sequence[Prompt],
        tools: Any,
        *,
        model: str | ToolFormat | None = None,
        tool_choice: Any = "required",
        parallel_tool_calls: bool = True,
        **options: Any,
    ) -> list[ToolCall] | list[list[ToolCall]]:
        """The calls with which the model answers a prompt, or each of a list of prompts.

        `model` names their format; by default it is that of the chat template. Other options are
        those of `gm.tools` and of `generate`. Nothing is run: see `ToolCall.run`. Unless `close`
        is given, a reply that is cut off raises `TruncatedOutputError`, once all are done.
        """
        own = {name: options.pop(name) for name in _TOOL_OPTIONS if name in options}
        grammar = tool_grammar(
            tools,
            model or format_of(self._prompter),
            tool_choice=tool_choice,
            parallel_tool_calls=parallel_tool_calls,
            **own,
        )

        def calls(result: Result) -> list[ToolCall]:
            return list((result.value or mark_cut_short(grammar.parse(result.text))).calls)

        answer = self.generate(prompt, grammar, **options)
        if not isinstance(answer, list):
            return calls(answer)
        _require_whole(answer)
        return [calls(each) for each in answer]

    @overload
    def classify(self, text: str | Messages, labels: Any, **options: Any) -> Classification: ...
    @overload
    def classify(
        self, text: Sequence[Prompt], labels: Any, **options: Any
    ) -> list[Classification]: ...
    def classify(  # type: ignore[misc]
        self,
        text: Prompt | Sequence[Prompt],
        labels: Any,
        *,
        prompt: str = PLACEHOLDER,
        calibrate: bool = True,
        cue: str = "Answer:",
        chat: bool = True,
        instructions: bool | None = None,
        progress: bool | None = None,
    ) -> Classification | list[Classification]:
        """Scores every label as the answer to a text, or to each of a list of texts.

        Args:
            labels: Strings, an Enum, a Literal, or a mapping from labels to descriptions.
            prompt: What to ask, with `{text}` where the text goes; without it, the text follows.
                Of chat messages, the last is the text.
            calibrate: Divide out the probabilities that the labels have for an empty text.
            cue: Begins the model's turn in a chat, so that a label comes next and not a sentence.
        """
        from gramask.model.labels import Labels
        from gramask.model.runner import Runner

        texts, is_batch = as_batch(text)
        known, prompter, runner = Labels(labels), self._prompter, Runner(self.model)
        if not isinstance(prompt, str) or not isinstance(cue, str):
            raise UsageError(f"prompt and cue must be strings, not {prompt!r:.60} and {cue!r:.60}")

        def encode(index: int, is_empty: bool = False) -> Encoded:
            asked = filled(prompt, texts[index], is_empty)
            ids, is_chat = prompter.encode(
                asked, known.describer, chat=chat, instructions=instructions
            )
            begun = self.engine.vocabulary.encode(cue.encode(), ids) if is_chat else []
            return Encoded(ids + begun, is_chat and not begun)

        def scores(each: Encoded) -> Any:
            spaced = self._healer.wants_space(each.ids)
            return self._scorer.scores(runner, each, known, spaced=spaced, room=prompter.room(each))

        found: list[Classification] = []
        priors: dict[tuple[int, ...], Any] = {}
        with progress_bar(len(texts), progress, len(texts) > DEFAULT_BATCH_SIZE) as count_one:
            for index, each in enumerate(for_each(encode, range(len(texts)), is_batch)):
                prior = None
                if calibrate:
                    empty = encode(index, is_empty=True)
                    if (prior := priors.get(tuple(empty.ids))) is None:
                        prior = priors[tuple(empty.ids)] = scores(empty)
                found.append(known.classification(scores(each), prior))
                count_one()
        return found if is_batch else found[0]

    @property
    def _prompter(self) -> Prompter:
        return Prompter(self.tokenizer, getattr(self._config, "max_position_embeddings", None))

    @cached_property
    def _scorer(self) -> Scorer:
        from gramask.model.labels import Scorer

        return Scorer(self.engine.vocabulary)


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


def _require_whole(results: Sequence[Result]) -> None:
    if cut := [index for index, each in enumerate(results) if isinstance(each, TruncatedResult)]:
        first = results[cut[0]]
        raise TruncatedOutputError(
            f"prompt {cut[0]}: {first.error} ({len(cut)} of {len(results)} replies were cut off; "
            "this error's `results` has them all)",
            first.text,
            results,
        )


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise UsageError(f"{name} must be a positive integer, not {value!r}")
