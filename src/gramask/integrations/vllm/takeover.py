"""vLLM's backend names are a closed set, so gramask takes the place of the one named xgrammar."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any

from gramask.errors import GramaskError, UsageError
from gramask.integrations.serving import message_for
from gramask.integrations.serving.internals import Internals

_SLOT = "xgrammar"
_PACKAGE = "vllm.v1.structured_output"
_INTERNALS = Internals("vllm", tested="0.35.0")
_RELIED_ON = {
    f"{_PACKAGE}:XgrammarBackend": "vllm_config, tokenizer, vocab_size",
    f"{_PACKAGE}:StructuredOutputManager.__init__": "vllm_config",
    f"{_PACKAGE}:StructuredOutputManager._get_backend": "backend_name",
    f"{_PACKAGE}.backend_xgrammar:XgrammarBackend": None,
    f"{_PACKAGE}.backend_xgrammar:validate_xgrammar_grammar": "sampling_params",
    f"{_PACKAGE}.backend_types:StructuredOutputBackend": None,
    f"{_PACKAGE}.backend_types:StructuredOutputGrammar": None,
    f"{_PACKAGE}.backend_types:StructuredOutputOptions": None,
    f"{_PACKAGE}.request:get_structured_output_key": "params",
    "vllm.exceptions:VLLMValidationError": None,
    "vllm.sampling_params:SamplingParams._validate_structured_outputs": (
        "model_config, structured_outputs_config, tokenizer"
    ),
}

logger = logging.getLogger("vllm.gramask")  # under vLLM's handlers


def take_over() -> None:
    _INTERNALS.require(_RELIED_ON)
    from gramask.integrations.vllm.backend import KINDS, VllmBackend, VllmGrammar

    package, stock = resolve_name(_PACKAGE), resolve_name(f"{_PACKAGE}.backend_xgrammar")
    if package.XgrammarBackend is VllmBackend:
        return
    types = resolve_name(f"{_PACKAGE}.backend_types")
    _INTERNALS.require_overrides(VllmBackend, types.StructuredOutputBackend, "compile_grammar")
    methods = ("accept_tokens", "validate_tokens", "rollback", "fill_bitmask", "is_terminated")
    _INTERNALS.require_overrides(VllmGrammar, types.StructuredOutputGrammar, *methods)
    if new := sorted({option.name for option in types.StructuredOutputOptions} - KINDS.keys()):
        raise _INTERNALS.unrecognised(f"it has a new kind of constraint, {new[0]}")
    _INTERNALS.warn_if_untested()

    package.XgrammarBackend = stock.XgrammarBackend = VllmBackend
    # This one's callers hide its message or turn to another engine, and it is given no tokenizer.
    stock.validate_xgrammar_grammar = lambda sampling_params: None
    params = resolve_name("vllm.sampling_params:SamplingParams")
    params._validate_structured_outputs = _validating(params._validate_structured_outputs)
    manager = package.StructuredOutputManager
    manager.__init__ = _starting_backend(manager.__init__)


def _validating(stock: Callable[..., None]) -> Callable[..., None]:
    """Compiles in the API server too, since only there does an error become an HTTP 400."""
    from vllm.exceptions import VLLMValidationError
    from vllm.v1.structured_output.request import get_structured_output_key

    from gramask.integrations.vllm.backend import compiler_for, constraint_of

    @wraps(stock)
    def validate(
        self: Any, model_config: Any, structured_outputs_config: Any, tokenizer: Any
    ) -> None:
        config = structured_outputs_config
        if config is None or self.structured_outputs is None:
            return stock(self, model_config, config, tokenizer)
        pinned = copy.copy(config)  # "auto" would send some requests to another engine
        pinned.backend = _SLOT
        stock(self, model_config, pinned, tokenizer)
        if self.structured_outputs._backend != _SLOT:
            raise _INTERNALS.unrecognised("it gave a request to another backend")
        compiler = compiler_for(tokenizer, model_config.get_vocab_size(), config)
        try:
            compiler.cursor(*constraint_of(*get_structured_output_key(self.structured_outputs)))
        except GramaskError as error:
            raise VLLMValidationError(message_for(error)) from error

    return validate


def _starting_backend(stock: Callable[..., None]) -> Callable[..., None]:
    """A bad tokenizer, setting or language stops the server, and not its first request."""
    from gramask.integrations.vllm.backend import VllmBackend

    @wraps(stock)
    def start(self: Any, vllm_config: Any) -> None:
        if (chosen := vllm_config.structured_outputs_config.backend) not in ("auto", _SLOT):
            raise UsageError(f"GRAMASK_VLLM is set, and so is the backend {chosen}; drop one")
        stock(self, vllm_config)
        if vllm_config.model_config.skip_tokenizer_init:
            return
        if not isinstance(self._get_backend(_SLOT), VllmBackend):
            raise _INTERNALS.unrecognised("it builds its backend some other way")
        logger.info("Structured outputs are served by gramask")

    return start
