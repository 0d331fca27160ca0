"""Each engine behind one interface, on one thread, through its fastest public Python calls."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from benchmarks.llama3 import Tokenizer
from benchmarks.workloads import Kind


class Steps(NamedTuple):
    """One output's calls, bound beforehand so that no wrapper is timed with them."""

    fill: Callable[[], object]  # writes the adapter's `mask`
    accept: Callable[[int], object]
    may_stop: Callable[[], bool] | None = None  # for an engine whose masks have no stop token


class Adapter(ABC):
    """The constructor imports the engine; `start` is the part that counts as its start-up."""

    module: str
    mask: Any  # int32 words

    def __init__(self) -> None:
        self.library: Any = import_module(self.module)

    def is_refusal(self, error: Exception) -> bool:
        """Whether an error from `compile` turns the constraint down, or is a fault."""
        return True

    @abstractmethod
    def start(self, tokenizer: Tokenizer) -> None: ...

    @abstractmethod
    def compile(self, kind: Kind, constraint: str) -> Any: ...

    @abstractmethod
    def begin(self, compiled: Any) -> Steps: ...


class Gramask(Adapter):
    module = "gramask"

    def __init__(self, **engine_options: Any) -> None:
        super().__init__()
        self._engine_options = engine_options

    def is_refusal(self, error: Exception) -> bool:
        return isinstance(error, self.library.GrammarError)

    def start(self, tokenizer: Tokenizer) -> None:
        gm = self.library
        vocabulary = gm.Vocabulary(tokenizer.tokens, [tokenizer.eos_id], tokenizer.special_ids)
        self.engine = gm.Engine(vocabulary, **self._engine_options)
        self._batch = gm.allocate_mask(1, vocabulary.size)
        self.mask = self._batch[0]

    def compile(self, kind: Kind, constraint: str) -> Any:
        return getattr(self.library, kind)(constraint)

    def begin(self, compiled: Any) -> Steps:
        matcher = self.engine.matcher(compiled)
        return Steps(partial(matcher.fill_mask, self._batch), matcher.accept)


class LLGuidance(Adapter):
    module = "llguidance"

    def __init__(self) -> None:
        super().__init__()
        self._from_tiktoken = import_module("llguidance.tiktoken").lltokenizer_from_encoding

    def start(self, tokenizer: Tokenizer) -> None:
        size = len(tokenizer.tokens)
        self._tokenizer = self._from_tiktoken(
            tokenizer.encoding, n_vocab=size, eos_token=tokenizer.eos_id
        )
        self.mask = _empty_mask(tokenizer)

    def compile(self, kind: Kind, constraint: str) -> Any:
        if kind == "structural_tag":
            grammar = self._from_tags(json.loads(constraint)["format"])
        else:
            grammar = self.library.grammar_from("gbnf" if kind == "ebnf" else kind, constraint)
        matcher = self.library.LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())
        return matcher

    def begin(self, compiled: Any) -> Steps:
        matcher = compiled.deep_copy()
        fill = partial(matcher.unsafe_compute_mask_ptr, self.mask.ctypes.data, self.mask.nbytes)
        return Steps(fill, matcher.consume_token)

    def _from_tags(self, layout: dict[str, Any]) -> Any:
        struct_tag = self.library.StructTag
        tags = []
        for tag in layout["tags"]:
            trigger = next(filter(tag["begin"].startswith, layout["triggers"]))
            schema = tag["content"]["json_schema"]
            tags.append(
                struct_tag(trigger=trigger, begin=tag["begin"], grammar=schema, end=tag["end"])
            )
        return struct_tag.to_grammar(tags, assume_special=False)


class XGrammar(Adapter):
    module = "xgrammar"

    def __init__(self, *, jit: bool = False) -> None:
        super().__init__()
        import_module("torch").set_num_threads(1)
        self._jit = jit

    def start(self, tokenizer: Tokenizer) -> None:
        special = set(tokenizer.special_ids)  # XGrammar knows them by their empty spelling
        tokens = [b"" if i in special else token for i, token in enumerate(tokenizer.tokens)]
        info = self.library.TokenizerInfo(tokens, stop_token_ids=[tokenizer.eos_id])
        self._compiler = self.library.GrammarCompiler(
            info, max_threads=1, enable_dynamic_compilation=self._jit
        )
        self._batch = self.library.allocate_token_bitmask(1, len(tokens))
        self.mask = self._batch[0].numpy()

    def compile(self, kind: Kind, constraint: str) -> Any:
        if kind == "json_schema":
            return self._compiler.compile_json_schema(constraint, strict_mode=False)
        method = "compile_grammar" if kind == "ebnf" else f"compile_{kind}"
        return getattr(self._compiler, method)(constraint)

    def begin(self, compiled: Any) -> Steps:
        matcher = self.library.GrammarMatcher(compiled)
        return Steps(partial(matcher.fill_next_token_bitmask, self._batch), matcher.accept_token)


class GlrMask(Adapter):
    """In the mode that precomputes most, for the fastest masks."""

    module = "glrmask"

    def start(self, tokenizer: Tokenizer) -> None:
        special = set(tokenizer.special_ids)
        ordinary = {i: token for i, token in enumerate(tokenizer.tokens) if i not in special}
        self._vocabulary = self.library.Vocab.from_id_to_bytes(ordinary)
        self.mask = _empty_mask(tokenizer)
        self.compile("json_schema", '{"type": "string"}')  # it indexes a vocabulary on first use

    def compile(self, kind: Kind, constraint: str) -> Any:
        grammar = getattr(self.library.Grammar, f"from_{kind}")(constraint)
        return grammar.compile(self._vocabulary, mask_strategy=self.library.MaskStrategy.FAST_MASKS)

    def begin(self, compiled: Any) -> Steps:
        state = compiled.start()
        return Steps(partial(state.fill_mask, self.mask), state.commit_token, state.is_accepting)


def _empty_mask(tokenizer: Tokenizer) -> Any:
    return np.zeros(-(-len(tokenizer.tokens) // 32), np.int32)


# Each is called in the process that measures it, so it must survive pickling.
ADAPTERS: dict[str, Callable[[], Adapter]] = {
    "gramask": Gramask,
    "llguidance": LLGuidance,
    "xgrammar": XGrammar,
    "xgrammar-jit": partial(XGrammar, jit=True),
    "glrmask": GlrMask,
}
