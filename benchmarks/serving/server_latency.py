"""Time to first token and per token in a real SGLang server, with a new tool set per request.

One server runs XGrammar and then another runs gramask. Each takes the same requests one at a
time, once with the constraint and once without, in alternating order; a difference is taken
within such a pair. The tools travel as a structural tag and are not in the prompt, whose prefill
would hide their cost. The servers are installed and started as in `tests/serving`.
"""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from benchmarks.report import table
from benchmarks.workloads import WORKLOADS
from tests.serving.hosts import Server, isolate, running

_WARM_UP = 2


class _Timing(NamedTuple):
    first_token: float  # milliseconds
    per_token: float


def server_latency(
    corpora: Annotated[Path, typer.Argument(help="A folder with maskbench.jsonl.xz.")],
    count: Annotated[int, typer.Option(min=2, help="Tool sets, of 100 tools each.")] = 24,
    max_tokens: Annotated[int, typer.Option(min=2)] = 16,
) -> None:
    """Compares unconstrained decoding, XGrammar and gramask in SGLang."""
    isolate(["sglang"])
    requests = islice(WORKLOADS["tools100"].stream(corpora), _WARM_UP + count)
    tags = [json.loads(request.constraint) for request in requests]
    for tag in tags:
        tag["format"]["at_least_one"] = True  # so that the tokens are those of a call
    rows = []
    for backend in ("XGrammar", "gramask"):
        with running("sglang", ["--disable-radix-cache"], plugged_in=backend == "gramask") as host:
            pairs = [_pair(host, tag, max_tokens, i % 2) for i, tag in enumerate(tags)][_WARM_UP:]
        free, constrained = zip(*pairs, strict=True)
        rows += [_row(f"unconstrained, beside {backend}", free), _row(backend, constrained, free)]
    print(table(rows))
    print(f"\nMilliseconds over {count} requests: mean ± standard deviation. What a backend adds")
    print("is the mean difference within pairs ± twice its standard error.")


def _pair(host: Server, tag: Any, max_tokens: int, is_reversed: int) -> list[_Timing]:
    step = -1 if is_reversed else 1
    forms = [{"type": "text"}, tag]
    return [_timed(host, form, max_tokens) for form in forms[::step]][::step]


def _timed(host: Server, form: Any, max_tokens: int) -> _Timing:
    # In extra_body, since the client spends milliseconds on walking a typed argument.
    body = {"response_format": form, "ignore_eos": True}
    options = {"stream": True, "stream_options": {"include_usage": True}, "extra_body": body}
    start, arrivals = time.perf_counter(), []
    for chunk in host.chat("Call a tool.", max_tokens=max_tokens, **options):
        if chunk.choices and chunk.choices[0].delta.content:
            arrivals.append(1000 * (time.perf_counter() - start))
    return _Timing(arrivals[0], (arrivals[-1] - arrivals[0]) / (chunk.usage.completion_tokens - 1))


def _row(name: str, timings: Sequence[_Timing], baseline: Sequence[_Timing] = ()) -> dict[str, str]:
    row = {"decoding": name}
    for field, heading in enumerate(("first token", "per token")):
        values = [timing[field] for timing in timings]
        row[heading] = f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"
        if baseline:
            added = [ours - free[field] for ours, free in zip(values, baseline, strict=True)]
            error = statistics.stdev(added) / len(added) ** 0.5
            row[f"added, {heading}"] = f"{statistics.mean(added):+.1f} ± {2 * error:.1f}"
    return row
