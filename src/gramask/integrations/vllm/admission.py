"""Compiles in the API server too, since only there does an error become an HTTP 400."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any

from vllm.exceptions import VLLMValidationError
from vllm.v1.structured_output.request import get_structured_output_key

from gramask.errors import GramaskError
from gramask.integrations.serving import message_for
from gramask.integrations.vllm.backend import compiler_for, constraint_of
from gramask.integrations.vllm.metrics import keep_publishing

# Not the loop's own, where a slow constraint would hold up vLLM's work for other requests.
_threads = ThreadPoolExecutor(thread_name_prefix="gramask")


def checking(stock: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `add_request` of the offline engine."""

    @wraps(stock)
    def add_request(
        self: Any, request_id: str, prompt: Any, params: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if _is_constrained(params):
            _check(self.input_processor, prompt, params)
        return stock(self, request_id, prompt, params, *args, **kwargs)

    return add_request


def checking_off_the_loop(stock: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `add_request` of the engine behind every Python front end."""

    @wraps(stock)
    async def add_request(
        self: Any, request_id: str, prompt: Any, params: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if not _is_constrained(params):
            return await stock(self, request_id, prompt, params, *args, **kwargs)
        try:
            await asyncio.wrap_future(_threads.submit(_check, self.input_processor, prompt, params))
            return await stock(self, request_id, prompt, params, *args, **kwargs)
        finally:
            keep_publishing(self)

    return add_request


def _is_constrained(params: Any) -> bool:
    return getattr(params, "structured_outputs", None) is not None


def _check(processor: Any, prompt: Any, params: Any) -> None:
    model, config = processor.model_config, processor.structured_outputs_config
    params._validate_structured_outputs(model, config, processor.tokenizer)
    compiler = compiler_for(processor.tokenizer, model.get_vocab_size(), config)
    constraint = constraint_of(*get_structured_output_key(params.structured_outputs))
    try:
        compiler.cursor(*constraint, salt=_salt_of(prompt))
    except GramaskError as error:
        raise VLLMValidationError(message_for(error)) from error


def _salt_of(prompt: Any) -> Hashable:
    if isinstance(prompt, AsyncGenerator):  # its salt is yet to come, so it shares with nobody
        return object()
    if not isinstance(prompt, dict):
        return getattr(prompt, "cache_salt", None) or None
    inner = (prompt[key] for key in ("encoder_prompt", "decoder_prompt") if key in prompt)
    return prompt.get("cache_salt") or next(filter(None, map(_salt_of, inner)), None)
