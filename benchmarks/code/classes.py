"""What token classes cost to build, and what they save on a cold start."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter_ns
from typing import Annotated

import typer

import gramask as gm
from benchmarks.code.languages import (
    NAMES,
    Corpora,
    Language,
    Names,
    cold_engine,
    encode,
    languages,
    mask_times,
)
from benchmarks.report import duration, table

_ALL = ",".join(NAMES)
_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def classes(
    corpora: Corpora,
    names: Names = _ALL,
    count: Annotated[int, typer.Option(min=1, help="Texts in a cold start.")] = 10,
    cfgzip: Annotated[bool, typer.Option(help="Compare with CFGzip's preprocessor.")] = True,
) -> None:
    """Token classes: their number, their build time, and cold masks with and without them."""
    print(f"Llama 3's vocabulary; masks of the first {count} texts on a new engine.\n")
    print(table([_on_and_off(language) for language in languages(corpora, names, count)]))
    if cfgzip:
        print(f"\ncpp.gbnf and the vocabulary of {_MODEL}, on one core, from files to classes.\n")
        print(table(_beside_cfgzip(corpora / "cpp.gbnf")))


def _on_and_off(language: Language) -> dict[str, object]:
    grammar, texts = language.grammar(), list(map(encode, language.texts))
    engines = {"off": cold_engine(), "on": cold_engine()}
    began = perf_counter_ns()
    found = engines["on"].token_classes(grammar)
    engines["on"].prefetch(grammar, 0, classes=True).result()
    took = perf_counter_ns() - began
    row = {"grammar": language.name, **_sizes(len(found.class_of), len(found), took)}
    for state, engine in engines.items():
        times = [time for text in texts for time in mask_times(engine, grammar, text)]
        row |= {f"mean, {state}": duration(mean(times)), f"slowest, {state}": duration(max(times))}
    return row


def _sizes(tokens: int, count: int, took: int) -> dict[str, object]:
    return {"classes": count, "tokens a class": f"{tokens / count:.1f}", "build": duration(took)}


def _beside_cfgzip(grammar_file: Path) -> list[dict[str, object]]:
    program = shutil.which("cfgzip-preprocess", path=sysconfig.get_path("scripts"))
    if program is None:
        raise SystemExit("CFGzip is missing; install the `bench` extra, or pass --no-cfgzip")
    from cfgzip import EquivalenceClassData

    gm.Vocabulary.from_pretrained(_MODEL)  # so that neither is timed on a download
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    began = perf_counter_ns()
    vocabulary = gm.Vocabulary.from_pretrained(_MODEL)
    found = gm.Engine(vocabulary).token_classes(gm.ebnf(grammar_file.read_text(encoding="utf-8")))
    rows = [{"tool": "gramask", **_sizes(vocabulary.size, len(found), perf_counter_ns() - began)}]

    with TemporaryDirectory() as folder:
        output = Path(folder, "classes")
        files = ["--model-id", _MODEL, "--grammar-file", grammar_file, "--output", output]
        began = perf_counter_ns()
        done = subprocess.run(
            [program, *files, "--num-threads", "1", "--no-progress", "--skip-repeat-bytes"],
            capture_output=True,
            text=True,
        )
        took = perf_counter_ns() - began
        if done.returncode:
            raise SystemExit(f"CFGzip failed: {done.stderr.strip()}")
        count = len(EquivalenceClassData.load(str(output)).class_representatives)
    name = "CFGzip, skipping runs of one byte"
    return [*rows, {"tool": name, **_sizes(vocabulary.size, count, took)}]
