"""A model on Spider's questions through `generate`: with no grammar, with masks, and with search.

`benchmarks.scoped.sql` describes the folder. A checksum of the gold query puts each question in the
part for tuning or in the one that is held out, so that two wordings of a question stay together.
"""

from __future__ import annotations

import json
import random
import sqlite3
import time
import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import Annotated, Any

import typer

import gramask as gm
from benchmarks import report
from benchmarks.scoped.sql import Corpora, databases, verdict
from gramask.languages import sql

FREE, GREEDY, DEFAULTS = "no grammar", "search=False", "defaults"
_MOST_SECONDS = 2.0  # to run one query
_OUTCOMES = (
    *("right", "wrong column order", "wrong rows", "error"),
    *("withheld, wrong", "withheld, right", "unfinished"),
)
_MOST_PERMUTED = 6  # columns


@dataclass
class _Row:
    outcomes: Counter[str] = field(default_factory=Counter)
    passes: int = 0
    positions: int = 0
    model_seconds: float = 0.0
    seconds: float = 0.0

    def answer(self, llm: gm.Model, *arguments: Any, **options: Any) -> Any:
        """`generate`, with its cost counted. That includes reading the prompts."""

        def before(_: Any, __: Any, inputs: dict[str, Any]) -> None:
            self.passes += 1
            self.positions += inputs["input_ids"].numel()
            self.model_seconds -= time.process_time()

        def after(*_: Any) -> None:
            self.model_seconds += time.process_time()

        began = time.process_time()
        with (
            llm.model.register_forward_pre_hook(before, with_kwargs=True),
            llm.model.register_forward_hook(after),
        ):
            results = llm.generate(*arguments, **options)
        self.seconds += time.process_time() - began
        return results


def is_for_tuning(question: dict[str, Any]) -> bool:
    return zlib.crc32("".join(question["query"].lower().rstrip("; ").split()).encode()) % 2 == 0


def _rows_of(connection: sqlite3.Connection, query: str) -> list[Any] | None:
    deadline = time.process_time() + _MOST_SECONDS
    connection.set_progress_handler(lambda: time.process_time() > deadline, 10_000)
    try:
        return connection.execute(query).fetchall()
    except (sqlite3.Error, sqlite3.Warning, ValueError):
        return None
    finally:
        connection.set_progress_handler(None, 0)


def _outcome(connection: sqlite3.Connection, result: gm.Result, gold: str) -> str:
    """A right query has the gold query's rows, and their order if that has an ORDER BY."""
    if result.finish_reason == "length":
        return "unfinished"
    got, wanted = _rows_of(connection, result.text), _rows_of(connection, gold)
    compared: Any = list if "order by" in gold.lower() else Counter
    is_right = got is not None and compared(got) == compared(wanted)
    if result.finish_reason == "overruled":
        return "withheld, right" if is_right else "withheld, wrong"
    if is_right:
        return "right"
    if got and wanted and len(got) == len(wanted) and len(got[0]) <= _MOST_PERMUTED:
        orders = permutations(zip(*got, strict=True))
        if any(compared(zip(*columns, strict=True)) == compared(wanted) for columns in orders):
            return "wrong column order"
    return "wrong rows" if verdict(connection, result.text) == "prepares" else "error"


def spider(
    corpora: Corpora,
    count: Annotated[int, typer.Option(help="Questions, drawn at random.")] = 200,
    model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    dtype: str = "bfloat16",
    tuning: Annotated[bool, typer.Option(help="Ask the questions that are for tuning.")] = False,
    only: Annotated[str, typer.Option(help="Only the rows whose name holds this.")] = "",
    max_tokens: int = 96,
    batch_size: int = 32,
    seed: int = 0,
    log: Annotated[Path | None, typer.Option(help="A file for every query, as JSON lines.")] = None,
) -> None:
    """Count right, wrong and withheld queries, and their cost in the model."""
    cases, llm = list(databases(corpora)), gm.load(model, dtype=dtype)
    part = [each for _, questions in cases for each in questions if is_for_tuning(each) == tuning]
    drawn = random.Random(seed).sample(part, min(count, len(part)))
    rows = {name: _Row() for name in (FREE, GREEDY, DEFAULTS) if only in name}
    written = []
    for connection, questions in cases:
        asked = [question for question in drawn if question in questions]
        grammar = sql.grammar(connection)
        free = replace(gm.regex("[^;]*;?"), describer=grammar.describer)
        connection.execute("PRAGMA query_only = ON")
        connection.set_authorizer(_no_files)
        for name, row in rows.items():
            results = row.answer(
                llm,
                [question["question"] for question in asked],
                free if name == FREE else grammar,
                search=name == DEFAULTS,
                max_tokens=max_tokens,
                batch_size=batch_size,
            )
            for question, result in zip(asked, results, strict=True):
                outcome = _outcome(connection, result, question["query"])
                row.outcomes[outcome] += 1
                facts = {"output": result.text, "outcome": outcome, "error": result.error}
                written.append({**question, "row": name, **facts})
        if log is not None:
            log.write_text("".join(json.dumps(line) + "\n" for line in written), encoding="utf-8")
    print(report.table([_summary(name, row) for name, row in rows.items()]))


def _no_files(action: int, *_: object) -> int:
    """With no grammar, the model may write any statement."""
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _summary(name: str, row: _Row) -> dict[str, object]:
    return {
        "decoding": name,
        **{outcome: row.outcomes[outcome] for outcome in _OUTCOMES},
        "passes": row.passes,
        "positions": row.positions,
        "in the model": f"{row.model_seconds:.0f} s",
        "in all": f"{row.seconds:.0f} s",
    }
