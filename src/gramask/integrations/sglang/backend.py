"""SGLang's grammar interface. Here the backend also allocates, moves and applies the masks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.torch_ops.token_filter_torch_ops import set_token_filter_torch
from sglang.srt.utils.device import is_pin_memory_available

from gramask.errors import GramaskError
from gramask.integrations.serving import (
    Compiler,
    Cursor,
    Kind,
    Settings,
    fill_batch,
    message_for,
    read_vocabulary,
)
from gramask.integrations.sglang.salts import SaltedCache, salt
from gramask.runtime.logits import apply_mask

_CACHE_BYTES = 64 << 20
_NODE_BYTES_PER_CHARACTER = 8  # an estimate; the masks count against the engine's own budget


class _Masks:
    """SGLang asks both the backend and any one request of a batch for these."""

    @staticmethod
    def allocate_vocab_mask(vocab_size: int, batch_size: int, device: Any) -> torch.Tensor:
        shape = batch_size, -(-vocab_size // 32)
        return torch.full(shape, -1, dtype=torch.int32, pin_memory=is_pin_memory_available())

    @staticmethod
    def reset_vocab_mask(vocab_mask: torch.Tensor) -> None:
        vocab_mask.fill_(-1)

    @staticmethod
    def move_vocab_mask(vocab_mask: torch.Tensor, device: Any) -> torch.Tensor:
        return vocab_mask.to(device, non_blocking=True)

    @staticmethod
    def apply_vocab_mask(logits: torch.Tensor, vocab_mask: torch.Tensor) -> None:
        apply_mask(logits, vocab_mask)


class SglangGrammar(_Masks, BaseGrammarObject):  # type: ignore[misc]
    def __init__(self, start: Cursor, source_size: int, stats: Any) -> None:
        super().__init__()
        self.start, self.source_size = start, source_size
        self.grammar_stats = stats
        self.current_token: int | None = None
        self._cursor = start.fork()

    def accept_token(self, token: int) -> None:
        if not self._cursor.accept((token,)):
            reason = self._cursor.error or f"the grammar does not allow token {token}"
            raise ValueError(message_for(reason))  # the one error that fails a single request
        self.current_token = token

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        accepted = not self._cursor.is_finished and self._cursor.accept(tokens)
        if accepted and tokens:
            self.current_token = tokens[-1]
        return accepted

    def rollback(self, k: int) -> None:
        self._cursor.rollback(k)

    def is_terminated(self) -> bool:
        return self._cursor.is_finished

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self._cursor.fill(vocab_mask.numpy(), idx)

    @staticmethod
    def fill_vocab_mask_batched(entries: Sequence[Any], vocab_mask: torch.Tensor) -> None:
        cursors, rows = [], []
        for row, grammar in entries:
            if isinstance(grammar, SglangGrammar):
                cursors.append(grammar._cursor)
                rows.append(row)
            else:  # in a reasoning wrapper
                grammar.fill_vocab_mask(vocab_mask, row)
        fill_batch(cursors, vocab_mask.numpy(), rows)

    def copy(self) -> SglangGrammar:
        """A grammar at its start, as SGLang's cache expects."""
        stats = replace(self.grammar_stats, is_cache_hit=True, tree_traversal_time=[])
        return SglangGrammar(self.start, self.source_size, stats)

    def memory_size_bytes(self) -> int:
        return 1024 + _NODE_BYTES_PER_CHARACTER * self.source_size


class SglangBackend(_Masks, SaltedCache, BaseGrammarBackend):  # type: ignore[misc]
    is_support_token_filter = True

    def __init__(
        self, tokenizer: Any, vocab_size: int, eos_ids: Iterable[int] | None, serving: Any
    ) -> None:
        super().__init__(cache_limit_bytes=_CACHE_BYTES)
        self.compiler = Compiler(
            read_vocabulary(tokenizer, vocab_size, eos_ids or ()),
            Settings.from_environment(),
            separators=(", ", ": ") if serving.constrained_json_disable_any_whitespace else None,
            max_whitespace=serving.constrained_json_max_whitespace_cnt,
            specials_in_ebnf=True,
            absent_schemas=True,
        )
        self.statistics = self.compiler.statistics

    def dispatch_json(self, key_string: str) -> Any:
        return self._compile("json", "true" if key_string == "$$ANY$$" else key_string)

    def dispatch_regex(self, key_string: str) -> Any:
        return self._compile("regex", key_string)

    def dispatch_ebnf(self, key_string: str) -> Any:
        return self._compile("grammar", key_string)

    def dispatch_structural_tag(self, key_string: str) -> Any:
        return self._compile("structural_tag", key_string)

    def compile_framed_grammar(self, grammar: Any, frame: Callable[[Any], Any]) -> Any:
        try:
            cursor = self.compiler.framed(grammar.start, frame)
        except GramaskError as error:
            return InvalidGrammarObject(message_for(error))
        return SglangGrammar(cursor, grammar.source_size, grammar.grammar_stats)

    def set_token_filter(
        self,
        vocab_mask: torch.Tensor,
        token_ids: list[int],
        batch_idx: int,
        is_allowed: bool = True,
        reset_vocab_mask: bool = True,
    ) -> None:
        set_token_filter_torch(vocab_mask, token_ids, batch_idx, is_allowed, reset_vocab_mask)

    def reset(self) -> None:
        super().reset()
        self.compiler.clear()

    def _compile(self, kind: Kind, source: str) -> Any:
        try:
            cursor = self.compiler.cursor(kind, source, salt=salt.get())
        except GramaskError as error:
            return InvalidGrammarObject(message_for(error))
        stats = GrammarStats(dispatch_type="ebnf" if kind == "grammar" else kind)
        return SglangGrammar(cursor, len(source), stats)
