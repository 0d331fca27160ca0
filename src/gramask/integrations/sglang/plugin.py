"""Registers the backend, and keeps the features that SGLang gives only to its built-in one.

SGLang only logs what a plugin raises. But then the name gramask is never offered, so a server
that asks for it does not start. No other backend answers to that name.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from gramask.integrations.serving.internals import Internals
from gramask.integrations.serving.statistics import PUBLISH_SECONDS, publish
from gramask.integrations.sglang.salts import SaltedCache, with_salt

_NAME = "gramask"
_CHOSEN = "_GRAMASK_SGLANG_CHOSEN"  # tells the launcher's children, which resolve no arguments
_BASE = "sglang.srt.constrained.base_grammar_backend"
_CONTEXT = "sglang.srt.runtime_context"
_MANAGER = "sglang.srt.constrained.grammar_manager:GrammarManager"
_INTERNALS = Internals("sglang", "1.0.1")
_TO_OFFER = {
    f"{_BASE}:register_grammar_backend": "name, init_func",
    "sglang.srt.server_args:add_grammar_backend_choices": None,
    "sglang.srt.arg_groups.resolution_hooks:register_resolution_hook": "name",
    "sglang.srt.arg_groups.model_override_base:resolving_view": None,
    f"{_CONTEXT}:RuntimeContext.config_leaf": "name",
}
_TO_SERVE = {
    f"{_BASE}:BaseGrammarBackend": "cache_limit_bytes",
    f"{_BASE}:BaseGrammarBackend.get_request_grammar_key": "key, ...",
    f"{_BASE}:BaseGrammarBackend.get_cached_or_future_value": "key, require_reasoning",
    f"{_BASE}:BaseGrammarBackend._init_value_dispatch": "key, require_reasoning",
    f"{_BASE}:BaseGrammarBackend.set_cache": "key, value",
    f"{_BASE}:BaseGrammarObject": "",
    f"{_BASE}:GrammarStats": None,
    f"{_BASE}:InvalidGrammarObject": "error_message",
    f"{_CONTEXT}:get_serving": "",
    f"{_CONTEXT}:get_observability": "",
    f"{_CONTEXT}:get_parallel": "",
    f"{_MANAGER}.process_req_with_grammar": "req",
    "sglang.srt.managers.req:Req._plain_cache_salt": "",
    "sglang.srt.constrained.reasoner_grammar_backend:ReasonerGrammarBackend": (
        "grammar_backend, reasoning_parser, tokenizer, enable_strict_thinking, cache_limit_bytes"
    ),
    "sglang.srt.constrained.torch_ops.token_filter_torch_ops:set_token_filter_torch": (
        "vocab_mask, token_ids, batch_idx, is_allowed, reset_vocab_mask"
    ),
    "sglang.srt.parser.reasoning_parser:ReasoningParser": None,
    "sglang.srt.utils.device:is_pin_memory_available": None,
}


def offer_backend() -> None:
    _INTERNALS.require(_TO_OFFER)
    register_hook = resolve_name("sglang.srt.arg_groups.resolution_hooks:register_resolution_hook")
    register_hook("handle_grammar_backend")(_note_choice)
    if os.environ.get(_CHOSEN):
        _pass_for_xgrammar()
    resolve_name(f"{_BASE}:register_grammar_backend")(_NAME, _create)
    resolve_name("sglang.srt.server_args:add_grammar_backend_choices")([_NAME])


def _note_choice(server_args: Any, previous: Callable[[Any], None]) -> None:
    previous(server_args)
    resolved = resolve_name("sglang.srt.arg_groups.model_override_base:resolving_view")(server_args)
    if resolved.grammar_backend == _NAME:
        os.environ[_CHOSEN] = "1"
        _pass_for_xgrammar()


def _pass_for_xgrammar() -> None:
    """The chat route sends automatic tool tags only if this look-up gives xgrammar.

    The scheduler reads the setting another way, and so still builds the backend named gramask.
    """
    context = resolve_name(f"{_CONTEXT}:RuntimeContext")
    stock = context.config_leaf
    if stock.__module__ == __name__:
        return

    def config_leaf(self: Any, name: str) -> Any:
        value = stock(self, name)
        return "xgrammar" if name == "grammar_backend" and value == _NAME else value

    context.config_leaf = config_leaf


def _create(server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: Any) -> Any:
    """Runs in each scheduler at start-up, where an error stops the server."""
    _INTERNALS.require(_TO_SERVE)
    from gramask.integrations.sglang.backend import SglangBackend, SglangGrammar

    base = resolve_name(_BASE)
    dispatchers = [f"dispatch_{kind}" for kind in ("json", "regex", "ebnf", "structural_tag")]
    framing = ("set_token_filter", "compile_framed_grammar")
    _INTERNALS.require_overrides(SglangBackend, base.BaseGrammarBackend, *dispatchers, *framing)
    steps = ("accept_token", "try_accept_tokens", "rollback", "is_terminated", "copy")
    masks = [f"{verb}_vocab_mask" for verb in ("allocate", "fill", "move", "apply")]
    methods = (*steps, *masks, "fill_vocab_mask_batched")
    _INTERNALS.require_overrides(SglangGrammar, base.BaseGrammarObject, *methods)
    _INTERNALS.warn_if_untested()

    context, manager = resolve_name(_CONTEXT), resolve_name(_MANAGER)
    serving = context.get_serving()
    backend = SglangBackend(tokenizer, vocab_size, eos_token_ids, serving)
    manager.process_req_with_grammar = with_salt(manager.process_req_with_grammar)
    # Parallel ranks do the same work, so one of them speaks for all.
    parallel = context.get_parallel()
    is_first_rank = parallel.attn_tp_rank == parallel.attn_cp_rank == parallel.pp_rank == 0
    if context.get_observability().enable_metrics and is_first_rank:
        threading.Thread(target=_keep_publishing, args=[backend.compiler], daemon=True).start()
    return _with_reasoning(backend, tokenizer, serving) if serving.reasoning_parser else backend


def _keep_publishing(compiler: Any) -> None:
    while True:
        publish("engine", compiler.report())
        time.sleep(PUBLISH_SECONDS)


def _with_reasoning(backend: Any, tokenizer: Any, serving: Any) -> Any:
    """SGLang wraps only its own backends. Without this, the thinking would be constrained too."""
    from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend
    from sglang.srt.parser.reasoning_parser import ReasoningParser

    parser = ReasoningParser(
        model_type=serving.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer
    )
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend

    class SaltedReasoner(SaltedCache, ReasonerGrammarBackend):  # type: ignore[misc]
        statistics = backend.statistics

    return SaltedReasoner(
        backend, parser, tokenizer, enable_strict_thinking=serving.enable_strict_thinking
    )
