"""A transformers model together with its engine."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, overload

from gramask.errors import UsageError
from gramask.model.chat import Chat
from gramask.model.healing import TokenHealer
from gramask.model.progress import progress_bar
from gramask.model.prompter import Prompter
from gramask.model.prompts import (
    PLACEHOLDER,
    Encoded,
    Messages,
    Prompt,
    as_batch,
    filled,
    for_each,
)
from gramask.model.replies import ToolConstraint, reply_of, require_whole
from gramask.model.result import Classification, Result
from gramask.model.stream import Stream
from gramask.runtime.engine import Engine
from gramask.tools import Reply, ToolCall, ToolFormat
from gramask.tools import tools as tool_grammar
from gramask.vocabulary import Vocabulary

if TYPE_CHECKING:  # these import torch
    from gramask.model.generation import Generation
    from gramask.model.labels import Scorer

DEFAULT_MAX_TOKENS = 1024
DEFAULT_BATCH_SIZE = 8
_TOOL_OPTIONS = (
    *("tool_choice", "parallel_tool_calls", "reasoning", "max_reasoning_tokens"),
    *("any_order", "lenient", "require_all"),
)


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
        self._last_chat = Chat(tokenizer)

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
        search: bool = True,
        keep_overruled: bool = False,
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
            search: Where the mask overrules the model in a name, value or clause, go back and
                take the likeliest whole alternative.
            keep_overruled: By default, if the model all but ruled out a name or value of the
                output, reading its `value` raises `OverruledError`.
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
        return self._generation(
            prompt,
            constraint,
            max_tokens=max_tokens,
            close=close,
            search=search,
            keep_overruled=keep_overruled,
            temperature=temperature,
            top_p=top_p,
            top_k=top_k,
            min_p=min_p,
            repetition_penalty=repetition_penalty,
            seed=seed,
            chat=chat,
            instructions=instructions,
            heal=heal,
            on_text=on_text,
            on_result=on_result,
            batch_size=batch_size,
            progress=progress,
            trace=trace,
        ).finish()

    def stream(self, prompt: Prompt, constraint: Any, **options: Any) -> Stream:
        """Iterates over the growing JSON value of one answer. It takes the options of `generate`.

        The model runs only while the next value is awaited.
        """
        from gramask.model.partial import PartialJson

        def follow(piece: str) -> None:
            pieces.append(piece)
            if on_text is not None:
                on_text(piece)

        pieces, on_text = deque[str](), options.pop("on_text", None)
        generation = self._generation(prompt, constraint, on_text=follow, **options)
        if generation.is_batch:
            raise UsageError("stream answers one prompt; for a batch, pass on_text to generate")
        return Stream(generation, PartialJson(generation.grammars[0]), pieces)

    @overload
    def search(
        self, prompt: str | Messages, constraint: Any, n: int = 4, **options: Any
    ) -> list[Result]: ...
    @overload
    def search(
        self, prompt: Sequence[Prompt], constraint: Any, n: int = 4, **options: Any
    ) -> list[list[Result]]: ...
    def search(
        self, prompt: Prompt | Sequence[Prompt], constraint: Any, n: int = 4, **options: Any
    ) -> list[Result] | list[list[Result]]:
        """Several answers to a prompt, or to each of a list, each with its `probability`.

        A beam search gives up to `n` different ones, the likeliest first. With a `temperature`,
        they are `n` samples, weighted as whole outputs. Other options are those of `generate`.
        """
        return self._generation(prompt, constraint, **options).several(n)

    @overload
    def reply(self, prompt: str | Messages, tools: Any, **options: Any) -> Reply: ...
    @overload
    def reply(self, prompt: Sequence[Prompt], tools: Any, **options: Any) -> list[Reply]: ...
    def reply(
        self,
        prompt: Prompt | Sequence[Prompt],
        tools: Any,
        *,
        model: str | ToolFormat | None = None,
        **options: Any,
    ) -> Reply | list[Reply]:
        """The model's next turn, in which it may call the tools; or one for each of the prompts.

        `model` names the format of calls; by default it is that of the chat template. Other options
        are those of `gm.tools` and of `generate`. Nothing is run: see `ToolCall.run`. Unless
        `close` is given, a reply that is cut off raises `TruncatedOutputError`, once all are done.
        """
        tools = list(tools) if isinstance(tools, Iterator) else tools  # it is read for each prompt
        own = {name: options.pop(name) for name in _TOOL_OPTIONS if name in options}
        make = partial(tool_grammar, tools, model or self.chat_template.tool_format(), **own)
        generation = self._generation(prompt, ToolConstraint(make), **options)
        answer = generation.finish()
        if not isinstance(answer, list):
            return reply_of(answer, generation.grammars[0])
        require_whole(answer)
        return list(map(reply_of, answer, generation.grammars))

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
        """The calls of the `reply` to a prompt or to each of a list, which must hold some."""
        options |= {"tool_choice": tool_choice, "parallel_tool_calls": parallel_tool_calls}
        answer: Reply | list[Reply] = self.reply(prompt, tools, model=model, **options)
        if isinstance(answer, list):
            return [list(each.calls) for each in answer]
        return list(answer.calls)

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
            ids, is_chat, _ = prompter.encode(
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

    def _generation(self, prompt: Any, constraint: Any, **options: Any) -> Generation:
        from gramask.model.generation import Generation, Options

        given = Options(**(Model.generate.__kwdefaults__ or {}) | options)
        return Generation(
            self.model, self.engine, self._healer, self._prompter, prompt, constraint, given
        )

    @property
    def chat_template(self) -> Chat:
        """What is known of the tokenizer's template, which a user may replace at any time."""
        current = Chat(self.tokenizer)
        if (self._last_chat.tokenizer, self._last_chat.template) != (
            current.tokenizer,
            current.template,
        ):
            self._last_chat = current
        return self._last_chat

    @property
    def _prompter(self) -> Prompter:
        return Prompter(self.chat_template, getattr(self._config, "max_position_embeddings", None))

    @cached_property
    def _scorer(self) -> Scorer:
        from gramask.model.labels import Scorer

        return Scorer(self.engine.vocabulary)
