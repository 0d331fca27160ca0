"""A transformers model together with its engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gramask.engine import Engine
from gramask.errors import UsageError
from gramask.extras import require
from gramask.grammar import Grammar
from gramask.model.result import Result
from gramask.model.stream import TextStream
from gramask.schema import json_schema
from gramask.tools import mark_cut_short
from gramask.vocabulary import Vocabulary
from gramask.vocabulary.pretrained import could_be_hub_id

Prompt = str | Sequence[Mapping[str, Any]]
DEFAULT_MAX_TOKENS = 1024


def load(source: str | os.PathLike[str], *, device: str | None = None, **options: Any) -> Model:
    """Loads a causal language model from a hub id or a folder.

    It runs on a CUDA GPU if there is one, unless `device` says otherwise. `options`, such as
    `dtype` or `revision`, go to transformers' `from_pretrained`.
    """
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"load takes a model's name or folder, not a {type(source).__name__}; for a loaded "
            "model, use gramask.Model(model, tokenizer)"
        )
    source = os.path.expanduser(source)
    if not os.path.isdir(source) and not could_be_hub_id(source):
        raise UsageError(f"{source!r} is neither a folder nor a hub id")
    torch = require("torch", "running a model", "gramask[transformers]")
    transformers = require("transformers", "running a model", "gramask[transformers]")
    try:
        target = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=target)
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"cannot use the device {device!r}: {error}") from error
    if target.type == "cpu" and "device_map" not in options:
        options.setdefault("dtype", torch.float32)  # most CPUs emulate 16-bit floats, slowly
    where = {
        key: options[key]
        for key in ("revision", "token", "cache_dir", "subfolder", "local_files_only")
        if key in options
    }
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(source, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **where)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot load {source!r} as a causal language model; give a hub id or a folder "
            f"with config.json, weights and a tokenizer ({reason})"
        ) from error
    return Model(model if "device_map" in options else model.to(target), tokenizer)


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

    def generate(
        self,
        prompt: Prompt,
        constraint: Any,
        *,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        close: bool = True,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int | None = None,
        chat: bool = True,
        on_text: Callable[[str], object] | None = None,
    ) -> Result:
        """Answers a prompt, or chat messages, under a Grammar, a JSON Schema or a Python type.

        The output and its stop token take at most `max_tokens`, or what the model's context has
        left. If `close`, the output is steered to be complete by then. A string goes through the
        model's chat template, if it has one and `chat` is true. `on_text` gets each new piece.
        """
        import torch

        from gramask.integrations.transformers import GrammarLogitsProcessor

        grammar = constraint if isinstance(constraint, Grammar) else json_schema(constraint)
        sampling = _sampling(temperature, top_p)
        prompt_ids = self._encode(prompt, chat)
        max_tokens = self._room(len(prompt_ids), max_tokens)
        processor = GrammarLogitsProcessor(
            self.engine, grammar, max_tokens=max_tokens if close else None
        )
        vocabulary = self.engine.vocabulary
        stream = TextStream(vocabulary, on_text)
        input_ids = torch.tensor([prompt_ids], device=self.model.device)
        gpus = [self.model.device] if self.model.device.type == "cuda" else []
        with torch.random.fork_rng(gpus, enabled=seed is not None):
            if seed is not None:
                torch.manual_seed(seed)
            self.model.generate(
                input_ids,
                attention_mask=torch.ones_like(input_ids),
                logits_processor=[processor],
                streamer=stream,
                max_new_tokens=max_tokens,
                num_beams=1,
                eos_token_id=list(vocabulary.eos_ids),
                pad_token_id=vocabulary.eos_ids[0],
                **sampling,
            )
        if not stream.has_stopped:
            return Result(None, stream.text, "length")
        value = grammar.parse(stream.text)
        if processor.matchers[0].was_cut_short:
            return Result(mark_cut_short(value), stream.text, "budget")
        return Result(value, stream.text, "stop")

    def _encode(self, prompt: Prompt, chat: bool) -> list[int]:
        has_template = bool(getattr(self.tokenizer, "chat_template", None))
        if isinstance(prompt, str):
            if not (chat and has_template):
                ids = self.tokenizer.encode(prompt)
                if not ids and self.tokenizer.bos_token_id is None:
                    raise UsageError("this model needs a prompt that is not empty")
                return list(ids) or [self.tokenizer.bos_token_id]
            prompt = [{"role": "user", "content": prompt}]
        if not _is_conversation(prompt):
            raise UsageError(
                'prompt must be a string, or a list of messages like {"role": "user", "content": '
                '"..."}'
            )
        if not has_template:
            raise UsageError("this model has no chat template; pass the prompt as a string")
        encoded = self.tokenizer.apply_chat_template(
            list(prompt), add_generation_prompt=True, return_dict=True
        )
        return list(encoded["input_ids"])

    def _room(self, prompt_length: int, max_tokens: int) -> int:
        if not isinstance(max_tokens, int) or max_tokens < 1:
            raise UsageError(f"max_tokens must be a positive integer, not {max_tokens!r}")
        window: int | None = getattr(self._config, "max_position_embeddings", None)
        if window is None:
            return max_tokens
        if prompt_length >= window:
            raise UsageError(
                f"the prompt takes {prompt_length} tokens, and this model's context holds "
                f"{window}; shorten it"
            )
        return min(max_tokens, window - prompt_length)


def _is_conversation(prompt: object) -> bool:
    if not isinstance(prompt, list | tuple) or not prompt:
        return False
    return all(isinstance(message, Mapping) and "role" in message for message in prompt)


def _sampling(temperature: float, top_p: float) -> dict[str, Any]:
    if not temperature >= 0 or not 0 < top_p <= 1:
        raise UsageError(
            f"need temperature >= 0 and 0 < top_p <= 1, not {temperature!r} and {top_p!r}"
        )
    if temperature == 0:
        return {"do_sample": False}
    return {"do_sample": True, "temperature": float(temperature), "top_p": top_p, "top_k": 0}
