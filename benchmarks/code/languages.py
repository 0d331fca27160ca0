"""The grammars that these benchmarks run, with texts in each, and a way to time their masks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from time import perf_counter_ns
from typing import Annotated, Any
from xml.etree import ElementTree

import typer

import gramask as gm
from benchmarks import llama3
from benchmarks.latency import choose
from benchmarks.workloads import WORKLOADS, Kind, records
from examples.bython import EXAMPLES
from gramask import grammars

Corpora = Annotated[
    Path, typer.Argument(exists=True, file_okay=False, help="See benchmarks/workloads.py.")
]
Names = Annotated[str, typer.Option("--grammars", help="Comma-separated.")]

_IN_CORPORA = {"cpp.gbnf": "cpp", "java.lark": "java"}  # each with its workload
NAMES = (*grammars.NAMES, *_IN_CORPORA)

_BYTHON = """\
import math;

class Histogram {
    def __init__(self, width=0.5) {
        self.width = width;
        self.counts = {};  # bucket -> how many
    }
    def add(self, *values) {
        for value in values {
            bucket = math.floor(value / self.width);
            self.counts[bucket] = self.counts.get(bucket, 0) + 1;
        }
    }
    def draw(self) {
        if not self.counts { raise ValueError("nothing to draw"); }
        return [f"{key:>4} " + "*" * n for key, n in sorted(self.counts.items()) if n > 0];
    }
}
"""


@dataclass(frozen=True)
class Language:
    name: str
    kind: Kind
    source: str
    texts: Sequence[str]

    def grammar(self) -> gm.Grammar:
        return getattr(gm, self.kind)(self.source)


def languages(corpora: Path, listed: str, count: int) -> list[Language]:
    """The named languages, each with at most `count` texts."""
    try:
        return [_language(corpora, name, count) for name in choose(listed, NAMES, "--grammars")]
    except OSError as error:
        raise typer.BadParameter(str(error), param_hint="CORPORA") from error


def _language(corpora: Path, name: str, count: int) -> Language:
    if name == "bython":
        texts = [_BYTHON, *EXAMPLES.values()][:count]
    elif name in ("json", "xml"):
        texts = list(map(json.dumps if name == "json" else _xml, islice(_values(corpora), count)))
    else:
        requests = WORKLOADS[_IN_CORPORA.get(name, name)].requests(corpora, count)
        texts = [request.valid[0] for request in requests]
        if name in _IN_CORPORA:
            return Language(name, requests[0].kind, requests[0].constraint, texts)
    return Language(name, "ebnf", grammars.source(name), texts)


def _values(corpora: Path) -> Iterator[Any]:
    for record in records(corpora / "maskbench.jsonl.xz"):
        yield from islice((test["data"] for test in record["tests"] if test["valid"]), 1)


def _xml(value: Any) -> str:
    return ElementTree.tostring(_element("document", value), encoding="unicode")


def _element(key: object, value: Any) -> ElementTree.Element:
    element = ElementTree.Element(type(value).__name__, key=ascii(key).strip("'"))
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        element.extend([_element(*pair) for pair in pairs])
    else:
        element.text = ascii(value).strip("'")
    return element


def cold_engine() -> gm.Engine:
    """An engine for Llama 3 that shares nothing with earlier ones."""
    tokenizer = llama3.tokenizer()
    return gm.Engine(gm.Vocabulary(tokenizer.tokens, [tokenizer.eos_id], tokenizer.special_ids))


def encode(text: str) -> list[int]:
    return llama3.tokenizer().encoding.encode_ordinary(text)


def mask_times(engine: gm.Engine, grammar: gm.Grammar, tokens: Sequence[int]) -> list[int]:
    """Nanoseconds to the first mask, then to accept each token and fill the next mask."""
    mask = gm.allocate_mask(1, engine.vocabulary.size)
    began = perf_counter_ns()
    matcher = engine.matcher(grammar)
    matcher.fill_mask(mask)
    times = [perf_counter_ns() - began]
    for token in tokens:
        began = perf_counter_ns()
        is_allowed = matcher.accept(token)
        matcher.fill_mask(mask)
        times.append(perf_counter_ns() - began)
        if not is_allowed:
            before = engine.vocabulary.decode(tokens[: len(times) - 1])[-60:]
            raise SystemExit(f"the grammar refuses a text of the benchmark, at {before!r}")
    return times
