"""Constrained decoding in llama-cpp-python. See docs/generate.md."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from gramask._util.optional import require
from gramask.errors import UsageError, VocabularyError
from gramask.grammar import Grammar
from gramask.integrations.closing import ClosingMatcher, host_matcher
from gramask.runtime.engine import Engine
from gramask.runtime.logits import apply_mask
from gramask.runtime.matcher import Matcher, allocate_mask
from gramask.vocabulary import Vocabulary

__all__ = ["GrammarLogitsProcessor", "read_vocabulary"]

_Processor = Callable[[Any, Any], Any]

_engines: WeakKeyDictionary[Any, Engine] = WeakKeyDictionary()
# llama.cpp's converter makes each added token of this shape a control token. Its loader then calls
# some user-defined, such as Harmony's markers, only so that they are printed.
_MARKER = re.compile(rb"<\|.+\|>")


def read_vocabulary(llama: Any) -> Vocabulary:
    """The vocabulary in a `Llama`'s GGUF file. Every end-of-generation token is a stop token."""
    api = _api(llama)
    vocab = api.llama_model_get_vocab(llama.model)
    not_text = api.LLAMA_TOKEN_ATTR_CONTROL | api.LLAMA_TOKEN_ATTR_UNKNOWN
    buffer = ctypes.create_string_buffer(64)

    def piece(token: int) -> bytes:
        nonlocal buffer
        while (length := api.llama_token_to_piece(vocab, token, buffer, len(buffer), 0, True)) < 0:
            buffer = ctypes.create_string_buffer(-length)
        return buffer.raw[:length]

    def is_special(token: int) -> bool:
        attributes = api.llama_vocab_get_attr(vocab, token)
        if attributes & api.LLAMA_TOKEN_ATTR_USER_DEFINED:
            return _MARKER.fullmatch(pieces[token]) is not None
        return bool(attributes & not_text)

    ids = range(llama.n_vocab())
    pieces = list(map(piece, ids))
    return Vocabulary(
        pieces,
        eos_ids=[token for token in ids if api.llama_vocab_is_eog(vocab, token)],
        special_ids=filter(is_special, ids),
    )


class _Hooks:
    """Wraps some methods of one `Llama`, which otherwise tells a processor too little.

    It does not say where a generation begins. And it calls a processor from C, where an exception
    is lost and sampling goes on, so the error is raised once `sample` is back in Python.

    Its replies leave out control tokens, which a grammar may have matched, and garble long tokens.
    So while it writes a constrained reply, its text comes from the processor's vocabulary.
    """

    def __init__(self, llama: Any) -> None:
        self._llama = ref(llama)  # a cycle would keep the model in memory
        self.generations = 0
        self.error: BaseException | None = None
        self.vocabulary: Vocabulary | None = None  # if this generation is constrained
        self._is_replying = False
        llama.generate, llama.sample, llama._gramask_hooks = self._generate, self._sample, self
        llama.create_completion, llama.detokenize = self._create_completion, self._detokenize

    def _generate(self, *args: Any, **kwargs: Any) -> Any:
        llama: Any = self._llama()
        self.generations += 1
        self.vocabulary = None
        return type(llama).generate(llama, *args, **kwargs)

    def _sample(self, *args: Any, **kwargs: Any) -> Any:
        llama: Any = self._llama()
        token = type(llama).sample(llama, *args, **kwargs)
        error, self.error = self.error, None
        if error is not None:
            raise error
        return token

    def _create_completion(self, *args: Any, **kwargs: Any) -> Any:
        llama: Any = self._llama()
        reply = self._replying(partial(type(llama).create_completion, llama, *args, **kwargs))
        return self._stream(reply) if isinstance(reply, Generator) else reply

    def _stream(self, chunks: Generator[Any, None, None]) -> Iterator[Any]:
        with closing(chunks):
            while (chunk := self._replying(partial(next, chunks, None))) is not None:
                yield chunk

    def _replying(self, work: Callable[[], Any]) -> Any:
        self._is_replying = True
        try:
            return work()
        finally:
            self._is_replying = False

    def _detokenize(self, tokens: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_replying and self.vocabulary is not None:
            return self.vocabulary.decode(tokens)
        llama: Any = self._llama()
        return type(llama).detokenize(llama, tokens, *args, **kwargs)


class GrammarLogitsProcessor:
    """Keeps what a `Llama` generates inside a grammar. Pass it as `logits_processor` itself.

    An error is raised by the call that generates, and kept in `error`. The end of a `with` block
    raises one if the processor was never called.
    """

    def __init__(
        self,
        llama: Any,
        grammar: Grammar,
        *,
        engine: Engine | None = None,
        max_tokens: int | None = None,
    ) -> None:
        _api(llama)
        if llama.draft_model is not None:
            raise UsageError(
                "with a draft_model, llama-cpp-python does not tell a logits processor which "
                "position it samples; load the model without one"
            )
        if engine is None:
            if llama not in _engines:
                _engines[llama] = Engine(read_vocabulary(llama))
            engine = _engines[llama]
        vocabulary = engine.vocabulary
        if vocabulary.size != llama.n_vocab() or not vocabulary.eos_ids:
            raise VocabularyError(
                f"the engine needs this model's {llama.n_vocab()} tokens and a stop token among "
                "them; build it from read_vocabulary(llama)"
            )
        self.error: BaseException | None = None
        self._vocabulary, self._stop_ids = vocabulary, vocabulary.eos_ids
        self._start = host_matcher(engine, grammar, max_tokens)
        self._matcher = self._start.fork()
        self._mask = allocate_mask(1, vocabulary.size)
        self._seen: Any = None
        self._hooks: _Hooks = getattr(llama, "_gramask_hooks", None) or _Hooks(llama)
        self._generation = self._hooks.generations

    @property
    def matcher(self) -> Matcher:
        """As of the last call, which is before the last token was chosen."""
        return self._matcher

    def __enter__(self) -> GrammarLogitsProcessor:
        self.error = self._seen = None
        return self

    def __exit__(self, _kind: object, raised: BaseException | None, _traceback: object) -> None:
        if raised is None and self.error is None and self._seen is None:
            raise UsageError(
                "the processor was never called, so nothing was constrained; pass it as "
                "logits_processor= itself (logit_bias discards a list), and read a stream inside "
                "the with block"
            )

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        return self._run((), input_ids, scores)

    def __iter__(self) -> Iterator[_Processor]:
        yield self

    def extend(self, others: Iterable[_Processor]) -> Any:
        """A list for `logits_processor` that runs `others` first, and this one last.

        For `logit_bias`, llama-cpp-python replaces its processors with the result of `extend`.
        That of a real list is None.
        """
        return _Chain(self, tuple(others))

    def _run(self, others: Iterable[_Processor], input_ids: Any, scores: Any) -> Any:
        size = len(scores)
        self._hooks.vocabulary = self._vocabulary
        if self._generation != self._hooks.generations:
            self._generation, self.error, self._seen = self._hooks.generations, None, None
        if self.error is None:
            try:
                for other in others:
                    scores = other(input_ids, scores)
                return self._masked(input_ids, scores)
            except BaseException as error:  # an interrupt too
                self.error = error
        self._hooks.error = self.error
        stop = np.full(size, -np.inf, np.float32)
        stop[self._stop_ids[0]] = 0
        return stop

    def _masked(self, input_ids: Any, scores: Any) -> Any:
        ids = np.array(input_ids)  # the host overwrites its own
        if not np.array_equal(ids[:-1], self._seen) or ids[-1] in self._stop_ids:
            self._matcher = self._start.fork()
        elif not self._matcher.accept(int(ids[-1])):
            raise UsageError(
                f"token {ids[-1]} was chosen although it was masked; put this processor last"
            )
        self._seen = ids
        self._matcher.fill_mask(self._mask)
        if isinstance(self._matcher, ClosingMatcher):
            self._matcher.compare(scores, self._mask[0])
        masked = np.array(scores, np.float32)
        apply_mask(masked, self._mask)
        if not masked.max() > -np.inf:
            if not self._mask.any():
                raise VocabularyError("no token of this vocabulary can continue the output")
            raise UsageError("logit_bias or another processor bans all that the grammar allows")
        return masked


class _Chain(list[_Processor]):
    def __init__(self, last: GrammarLogitsProcessor, others: tuple[_Processor, ...]) -> None:
        super().__init__([partial(last._run, others)])
        self._last, self._others = last, others

    def extend(self, others: Iterable[_Processor]) -> _Chain:  # type: ignore[override]
        return _Chain(self._last, (*self._others, *others))


def _api(llama: Any) -> Any:
    api = require("llama_cpp", "this integration", "llama-cpp-python")
    if not isinstance(llama, api.Llama):
        raise UsageError(f"expected a llama_cpp.Llama, not a {type(llama).__name__}")
    return api
