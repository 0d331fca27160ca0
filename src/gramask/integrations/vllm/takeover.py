"""vLLM's backend names are a closed set, so gramask takes the place of the one named xgrammar."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any

from gramask.errors import UsageError
from gramask.integrations.serving.internals import Internals

_SLOT = "xgrammar"
_PACKAGE = "vllm.v1.structured_output"
_ENGINE = "vllm.v1.engine"
_INTERNALS = Internals("vllm", "0.35.0", "0.36.0")
_RELIED_ON = {
    f"{_PACKAGE}:XgrammarBackend": "vllm_config, tokenizer, vocab_size",
    f"{_PACKAGE}:StructuredOutputManager.__init__": "vllm_config",
    f"{_PACKAGE}:StructuredOutputManager._get_backend": "backend_name",
    f"{_PACKAGE}:StructuredOutputManager._create_grammar": "request, backend",
    f"{_PACKAGE}.backend_xgrammar:XgrammarBackend": None,
    f"{_PACKAGE}.backend_xgrammar:validate_xgrammar_grammar": "sampling_params",
    f"{_PACKAGE}.backend_types:StructuredOutputBackend": None,
    f"{_PACKAGE}.backend_types:StructuredOutputGrammar": None,
    f"{_PACKAGE}.backend_types:StructuredOutputOptions": None,
    f"{_PACKAGE}.request:get_structured_output_key": "params",
    f"{_ENGINE}.async_llm:AsyncLLM.add_request": "request_id, prompt, params, ...",
    f"{_ENGINE}.llm_engine:LLMEngine.add_request": "request_id, prompt, params, ...",
    f"{_ENGINE}.core:EngineCore": None,
    f"{_ENGINE}.core_client:AsyncMPClient.call_utility_all_async": "method, args",
    "vllm.envs:VLLM_ENFORCE_STRICT_TOOL_CALLING": None,
    "vllm.envs:VLLM_USE_RUST_FRONTEND": None,
    "vllm.parser.abstract_parser:Parser.adjust_request": "request",
    "vllm.parser.abstract_parser:Parser.tool_strict_level": None,
    "vllm.parser.parser_manager:ParserManager.get_parser": None,
    "vllm.exceptions:VLLMValidationError": None,
    "vllm.sampling_params:SamplingParams._validate_structured_outputs": (
        "model_config, structured_outputs_config, tokenizer"
    ),
}
_UNDER_RUST = (
    "The Rust front end builds constraints by itself. gramask enforces them all, but "
    "tools follow --tool-strict-level alone, and /metrics lacks gramask's"
)

logger = logging.getLogger("vllm.gramask")  # under vLLM's handlers


def take_over() -> None:
    _INTERNALS.require(_RELIED_ON)
    from gramask.integrations.vllm import admission, metrics, tool_calls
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
    wrappers: dict[str, Callable[[Any], Any]] = {
        "vllm.sampling_params:SamplingParams._validate_structured_outputs": _pinning,
        f"{_PACKAGE}:StructuredOutputManager.__init__": _starting_backend,
        f"{_PACKAGE}:StructuredOutputManager._get_backend": _under_every_name,
        f"{_PACKAGE}:StructuredOutputManager._create_grammar": _salting,
        f"{_ENGINE}.async_llm:AsyncLLM.add_request": admission.checking_off_the_loop,
        f"{_ENGINE}.llm_engine:LLMEngine.add_request": admission.checking,
        "vllm.parser.parser_manager:ParserManager.get_parser": tool_calls.following_schemas,
    }
    for name, wrap in wrappers.items():
        owner, _, method = name.rpartition(".")
        setattr(resolve_name(owner), method, wrap(resolve_name(name)))
    setattr(resolve_name(f"{_ENGINE}.core:EngineCore"), metrics.REPORT_METHOD, metrics.reports)


def _pinning(stock: Callable[..., None]) -> Callable[..., None]:
    """Under "auto", vLLM would check some requests against another engine."""

    @wraps(stock)
    def validate(
        self: Any, model_config: Any, structured_outputs_config: Any, tokenizer: Any
    ) -> None:
        pinned = structured_outputs_config
        if pinned is not None and self.structured_outputs is not None:
            pinned = copy.copy(pinned)
            pinned.backend = _SLOT
        stock(self, model_config, pinned, tokenizer)

    return validate


def _under_every_name(stock: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    """A front end that does not run this plugin, as the Rust one, names a backend of its choice."""

    @wraps(stock)
    def get_backend(self: Any, backend_name: str) -> Any:
        return stock(self, _SLOT)

    return get_backend


def _salting(stock: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @wraps(stock)
    def create_grammar(request: Any, backend: Any) -> Any:
        return stock(request, backend.salted(request.cache_salt))

    return staticmethod(create_grammar)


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
        if resolve_name("vllm.envs:VLLM_USE_RUST_FRONTEND"):
            logger.warning(_UNDER_RUST)

    return start
