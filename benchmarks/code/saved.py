"""The first program on a new engine, from a grammar's text and from a saved file."""

from __future__ import annotations

from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter_ns
from typing import Annotated

import typer

from benchmarks.code.languages import (
    Corpora,
    Language,
    Names,
    cold_engine,
    encode,
    languages,
    mask_times,
)
from benchmarks.report import duration, table


def saved(
    corpora: Corpora,
    names: Names = "cpp.gbnf,java.lark",
    repeats: Annotated[int, typer.Option(min=1, help="New engines for each figure.")] = 5,
) -> None:
    """The slowest mask of the first program: a cold start against a saved grammar."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "saved.gramask")
        rows = [_compare(language, path, repeats) for language in languages(corpora, names, 1)]
    print(f"Llama 3's vocabulary; medians over {repeats} new engines.\n\n{table(rows)}")


def _compare(language: Language, path: Path, repeats: int) -> dict[str, object]:
    grammar, tokens, engine = language.grammar(), encode(language.texts[0]), cold_engine()
    began = perf_counter_ns()
    engine.save(grammar, path)
    saving = perf_counter_ns() - began
    cold, loaded, loading = [], [], []
    for _ in range(repeats):
        cold.append(mask_times(cold_engine(), grammar, tokens))
        engine = cold_engine()
        began = perf_counter_ns()
        restored = engine.load(path)
        loading.append(perf_counter_ns() - began)
        loaded.append(mask_times(engine, restored, tokens))
    slowest_cold, slowest_loaded = median(map(max, cold)), median(map(max, loaded))
    return {
        "grammar": language.name,
        "slowest, cold": duration(slowest_cold),
        "slowest, loaded": duration(slowest_loaded),
        "ratio": f"{slowest_cold / slowest_loaded:.1f}",
        "mean, cold": duration(median(map(mean, cold))),
        "mean, loaded": duration(median(map(mean, loaded))),
        "save": duration(saving),
        "load": duration(median(loading)),
        "file": f"{path.stat().st_size / 1024:.0f} KB",
        "cache": f"{engine.stats().bytes / 2**20:.0f} MB",
    }
