"""Feeds a request's outputs to an engine token by token, as a decoding loop would."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from time import perf_counter_ns
from typing import Any

from benchmarks.adapters import Adapter
from benchmarks.llama3 import Tokenizer
from benchmarks.workloads import Request


class Verdict(Enum):
    PASS = "pass"
    REFUSED = "refused"
    BLOCKS_VALID = "blocks valid"
    ALLOWS_INVALID = "allows invalid"
    ERROR = "error"
    TIME_OUT = "time-out"
    SKIPPED = "skipped"


@dataclass
class Outcome:
    """The times, in nanoseconds, are those of the request's first valid output."""

    verdict: Verdict
    first_mask: int = 0  # from the constraint's text
    masks: list[int] = field(default_factory=list)  # accepting a token, then filling the next mask
    detail: str = ""

    @property
    def total(self) -> int:
        return self.first_mask + sum(self.masks)


class Replayer:
    def __init__(self, adapter: Adapter, tokenizer: Tokenizer) -> None:
        self._adapter = adapter
        self._tokenizer = tokenizer
        self._constraint: str | None = None
        self._compiled: Any = None

    def serve(self, request: Request) -> Outcome:
        compiling = 0
        if request.constraint != self._constraint:  # a server, too, would keep the last one
            self._constraint = self._compiled = None
            began = perf_counter_ns()
            try:
                self._compiled = self._adapter.compile(request.kind, request.constraint)
            except Exception as error:
                refused = self._adapter.is_refusal(error)
                return Outcome(Verdict.REFUSED if refused else Verdict.ERROR, detail=repr(error))
            compiling = perf_counter_ns() - began
            self._constraint = request.constraint
        try:
            valid = [self._replay(text) for text in request.valid]
            if any(self._replay(text) for text in request.invalid):
                return Outcome(Verdict.ALLOWS_INVALID)
        except Exception as error:
            return Outcome(Verdict.ERROR, detail=repr(error))
        if not all(valid):
            return Outcome(Verdict.BLOCKS_VALID)
        if not valid:
            return Outcome(Verdict.PASS)
        return Outcome(Verdict.PASS, compiling + valid[0][0], valid[0][1:])

    def _replay(self, text: str) -> list[int]:
        """The time to each mask, or an empty list if one of them blocks the text or its end."""
        tokens = self._tokenizer.encoding.encode_ordinary(text)
        began = perf_counter_ns()
        fill, accept, may_stop = self._adapter.begin(self._compiled)
        fill()
        times = [perf_counter_ns() - began]
        for token in tokens:
            if not self._allows(token):
                return []
            began = perf_counter_ns()
            accept(token)
            fill()
            times.append(perf_counter_ns() - began)
        can_end = may_stop() if may_stop else self._allows(self._tokenizer.eos_id)
        return times if can_end else []

    def _allows(self, token: int) -> bool:
        return bool(int(self._adapter.mask[token // 32]) >> token % 32 & 1)
