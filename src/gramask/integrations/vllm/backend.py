"""vLLM's structured-output interface. vLLM allocates and applies the masks, and gates reasoning."""

from __future__ import annotations

import logging
import threading
from copy import copy
from typing import Any

from vllm.v1.structured_output.backend_types import StructuredOutputBackend, StructuredOutputGrammar

from gramask.errors import GramaskError, GrammarError
from gramask.integrations.serving import (
    Compiler,
    Cursor,
    Kind,
    Settings,
    message_for,
    read_vocabulary,
)

KINDS: dict[str, Kind] = {
    "JSON": "json",
    "JSON_OBJECT": "json",
    "REGEX": "regex",
    "CHOICE": "choice",
    "GRAMMAR": "grammar",
    "STRUCTURAL_TAG": "structural_tag",
}
_MAX_MODELS = 4

logger = logging.getLogger("vllm.gramask")

# Each holds its tokenizer, so that the id in its key cannot pass to another object.
_compilers: dict[tuple[int, int, bool], tuple[Any, Compiler]] = {}
_compilers_lock = threading.Lock()


def compiler_for(tokenizer: Any, vocab_size: int, config: Any) -> Compiler:
    """Kept, because validation and offline beam search ask again for every request."""
    key = id(tokenizer), vocab_size, config.disable_any_whitespace
    with _compilers_lock:
        if key not in _compilers:
            vocabulary = read_vocabulary(tokenizer, vocab_size)
            separators = (",", ":") if config.disable_any_whitespace else None
            compiler = Compiler(vocabulary, Settings.from_environment(), separators=separators)
            if len(_compilers) == _MAX_MODELS:
                del _compilers[next(iter(_compilers))]
            _compilers[key] = tokenizer, compiler
        return _compilers[key][1]


def compilers() -> list[Compiler]:
    """Does not wait for one that is being made."""
    return [compiler for _, compiler in list(_compilers.values())]


def constraint_of(request_type: Any, spec: str) -> tuple[Kind, str]:
    name = request_type.name
    return KINDS[name], '{"type": "object"}' if name == "JSON_OBJECT" else spec


class VllmBackend(StructuredOutputBackend):  # type: ignore[misc]
    def __init__(self, vllm_config: Any, tokenizer: Any, vocab_size: int) -> None:
        super().__init__(vllm_config, tokenizer, vocab_size)
        self._compiler = compiler_for(tokenizer, vocab_size, vllm_config.structured_outputs_config)
        self._salt: str | None = None

    def salted(self, salt: str | None) -> VllmBackend:
        """This backend for one request, since `compile_grammar` is told nothing of it."""
        backend = copy(self)
        backend._salt = salt or None
        return backend

    def compile_grammar(
        self, request_type: Any, grammar_spec: str, stop_token_ids: set[int] | None = None
    ) -> VllmGrammar:
        constraint = constraint_of(request_type, grammar_spec)
        try:
            return VllmGrammar(self._compiler.cursor(*constraint, stop_token_ids, self._salt))
        except GramaskError as error:  # the Rust front end sends this text to its client
            raise GrammarError(message_for(error)) from error

    def destroy(self) -> None:
        self._compiler.clear()


class VllmGrammar(StructuredOutputGrammar):  # type: ignore[misc]
    def __init__(self, cursor: Cursor) -> None:
        self._start = cursor
        self.reset()

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        accepted = self._cursor.accept(tokens)
        if self._cursor.error is not None:  # vLLM's own message has no room for the cause
            logger.error("gramask failed request %s: %s", request_id, self._cursor.error)
        return accepted

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        return tokens[: self._cursor.validate(tokens)]

    def rollback(self, num_tokens: int) -> None:
        self._cursor.rollback(num_tokens)

    def fill_bitmask(self, bitmask: Any, batch_index: int) -> None:
        self._cursor.fill(bitmask.numpy(), batch_index)

    def is_terminated(self) -> bool:
        return self._cursor.is_finished

    def reset(self) -> None:
        self._cursor = self._start.fork()
