"""Runs an engine in a process of its own, which keeps its caches from request to request."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from time import perf_counter_ns

import psutil

from benchmarks import llama3
from benchmarks.adapters import Adapter
from benchmarks.replay import Outcome, Replayer, Verdict
from benchmarks.workloads import Request

_PATIENCE = 3  # time-outs in a row, after which the remaining requests are skipped


class StartError(RuntimeError):
    """An engine is not installed, or cannot take the vocabulary."""


@dataclass
class Run:
    outcomes: list[Outcome] = field(default_factory=list)  # one for each request
    start: int = 0  # nanoseconds from the tokens' bytes to a ready engine
    growth: int = 0  # the most resident bytes seen after a request, above those after the start


def run(
    make_adapter: Callable[[], Adapter],
    requests: Sequence[Request],
    timeout: float,
    on_request: Callable[[], object] = lambda: None,
) -> Run:
    """A request that takes over `timeout` seconds, or kills the process, costs it its caches."""
    result = Run()
    outcomes = result.outcomes
    while len(outcomes) < len(requests):
        if [outcome.verdict for outcome in outcomes[-_PATIENCE:]] == [Verdict.TIME_OUT] * _PATIENCE:
            outcomes += [Outcome(Verdict.SKIPPED)] * (len(requests) - len(outcomes))
            break
        for outcome in _one_process(make_adapter, requests[len(outcomes) :], timeout, result):
            outcomes.append(outcome)
            on_request()
    return result


def _one_process(
    make_adapter: Callable[[], Adapter], requests: Sequence[Request], timeout: float, result: Run
) -> Iterator[Outcome]:
    context = multiprocessing.get_context("spawn")
    worker, parent = context.Pipe()
    process = context.Process(target=_work, args=(make_adapter, requests, parent), daemon=True)
    with closing(parent):
        process.start()
    try:
        try:
            start = worker.recv()
        except EOFError:
            start = "its process died"
        if isinstance(start, str):
            raise StartError(start)
        result.start = result.start or start
        for _ in requests:
            worker.send(None)
            if not worker.poll(timeout):
                yield Outcome(Verdict.TIME_OUT)
                return
            outcome, growth = worker.recv()
            result.growth = max(result.growth, growth)
            yield outcome
    except (EOFError, ConnectionError):
        yield Outcome(Verdict.ERROR, detail="its process died")
    finally:
        process.kill()
        process.join()
        worker.close()


def _work(
    make_adapter: Callable[[], Adapter], requests: Sequence[Request], parent: Connection
) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with open(os.devnull, "w") as silence:  # peers warn of every keyword that they ignore
        os.dup2(silence.fileno(), 2)
    try:
        tokenizer, adapter = llama3.tokenizer(), make_adapter()
        began = perf_counter_ns()
        adapter.start(tokenizer)
        parent.send(perf_counter_ns() - began)
    except Exception as error:
        parent.send(repr(error))
        return
    replayer, memory = Replayer(adapter, tokenizer), psutil.Process().memory_info
    baseline = memory().rss
    for request in requests:
        parent.recv()  # so that the parent, which may share this core, is idle while we time
        parent.send((replayer.serve(request), memory().rss - baseline))
