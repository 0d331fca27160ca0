"""Walks that would never end, under a token budget and the SQL grammar of Spider's schemas."""

from __future__ import annotations

import gc
import random
import sqlite3
import time
from collections import Counter
from itertools import islice
from typing import Annotated

import numpy as np
import typer

import gramask as gm
from benchmarks import llama3, report
from benchmarks.scoped.sql import Corpora, databases, verdict
from gramask.languages.sql import grammar as sql_grammar

_KINDS = ("gold", "careless", "unresolved")
_BUDGETS = (48, 64, 96, 160, 400)
_SLOW = 50e6  # nanoseconds


class _Walker:
    def __init__(self, model: str | None, queries: list[str], rng: random.Random) -> None:
        if model is None:
            meta = llama3.tokenizer()
            self.encode, self.stop = meta.encoding.encode_ordinary, meta.eos_id
            self.vocabulary = gm.Vocabulary(
                meta.tokens, eos_ids=[self.stop], special_ids=meta.special_ids
            )
        else:
            from transformers import AutoTokenizer

            loaded = AutoTokenizer.from_pretrained(model)
            self.encode, self.stop = loaded.encode, loaded.eos_token_id
            self.vocabulary = gm.Vocabulary.from_tokenizer(loaded)
        self.engine, self.rng = gm.Engine(self.vocabulary), rng
        self.mask = gm.allocate_mask(1, self.vocabulary.size)
        self.usual = np.unique([token for query in queries for token in self.encode(query)])

    def guide(self, kind: str, golds: list[str]) -> list[int]:
        if kind != "unresolved":
            return self.encode(self.rng.choice(golds))
        qualifiers = self.rng.choice([[""], ["", "a.", "b."], [f"t{n}." for n in range(40)]])
        names = (f"{self.rng.choice(qualifiers)}c{number}" for number in range(60))
        return self.encode("SELECT " + ", ".join(names))

    def walk(
        self, grammar: gm.Grammar, budget: int | None, kind: str, guide: list[int], steps: list[int]
    ) -> list[int]:
        """Follows the guide, and only a gold one stops before it must. Adds each step's time."""
        began = time.thread_time_ns()
        matcher, output = self.engine.matcher(grammar, max_tokens=budget), list[int]()
        while not matcher.is_finished and len(output) < 2 * (budget or 50):
            matcher.fill_mask(self.mask)
            spent = time.thread_time_ns() - began
            wanted = guide[len(output)] if len(output) < len(guide) else self.stop
            is_lost = kind != "gold" and wanted == self.stop
            is_slip = kind == "careless" and self.rng.random() < 0.1
            output.append(self._token(None if is_lost or is_slip else wanted))
            began = time.thread_time_ns()
            assert matcher.accept(output[-1]), self.vocabulary.decode(output)
            steps.append(spent + time.thread_time_ns() - began)
            began = time.thread_time_ns()
        return output

    def _token(self, wanted: int | None) -> int:
        allowed = np.unpackbits(self.mask[0].view(np.uint8), bitorder="little").view(bool)
        if wanted is not None and allowed[wanted]:
            return wanted
        allowed[self.stop] = False
        options = self.usual[allowed[self.usual]]
        if not len(options) or self.rng.random() < 0.2:
            options = np.flatnonzero(allowed)
        return int(options[self.rng.randrange(len(options))]) if len(options) else self.stop

    def outcome(self, connection: sqlite3.Connection, output: list[int], budget: int) -> str:
        if len(output) > budget:
            return "overruns"
        text = self.vocabulary.decode(output[:-1]).decode()
        return "ghosts" if verdict(connection, text) == "ghost" else "fine"


def budget(
    corpora: Corpora,
    walks: Annotated[int, typer.Option(help="Of each kind, for each database.")] = 3,
    schemas: Annotated[int, typer.Option(help="How many of the databases.")] = 20,
    model: Annotated[str | None, typer.Option(help="Whose vocabulary, if not Llama 3's.")] = None,
    limited: Annotated[bool, typer.Option(help="Without, time 100 steps with no budget.")] = True,
    seed: int = 0,
) -> None:
    """Count the overruns, and measure each step's processor time, from cold."""
    rng, cases = random.Random(seed), list(islice(databases(corpora), schemas))
    walker = _Walker(model, [each["query"] for _, questions in cases for each in questions], rng)
    steps: dict[str, list[int]] = {kind: [] for kind in _KINDS}
    counts = {kind: Counter[str]() for kind in _KINDS}
    gc.freeze()  # or a step would now and then pay for collecting the tokenizer and the corpus
    for connection, questions in cases:
        grammar, golds = sql_grammar(connection), [each["query"] for each in questions]
        for kind in _KINDS * walks:
            limit = rng.choice(_BUDGETS) if limited else None
            output = walker.walk(grammar, limit, kind, walker.guide(kind, golds), steps[kind])
            counts[kind][walker.outcome(connection, output, limit) if limit else "fine"] += 1
    rows = [
        {
            "walk": kind,
            "walks": counts[kind].total(),
            "overruns": counts[kind]["overruns"],
            "ghosts": counts[kind]["ghosts"],
            "steps": len(steps[kind]),
            "over 50 ms": sum(step > _SLOW for step in steps[kind]),
            "mean": report.duration(np.mean(steps[kind])),
            "worst": report.duration(max(steps[kind])),
        }
        for kind in _KINDS
    ]
    print(report.table(rows))
