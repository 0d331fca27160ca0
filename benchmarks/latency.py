"""What a request costs in each engine, and whether the engine gets it right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from benchmarks.adapters import ADAPTERS, Adapter
from benchmarks.plot import draw
from benchmarks.replay import Outcome, Verdict
from benchmarks.report import MISSING, duration, table
from benchmarks.runner import Run, StartError, run
from benchmarks.workloads import WORKLOADS, Request

_WRONG = (Verdict.BLOCKS_VALID, Verdict.ALLOWS_INVALID)
_UNFINISHED = (Verdict.ERROR, Verdict.TIME_OUT, Verdict.SKIPPED)
_APART = "*"


def latency(
    corpora: Annotated[
        Path,
        typer.Argument(exists=True, file_okay=False, help="See benchmarks/workloads.py for files."),
    ],
    workloads: Annotated[str, typer.Option(help="Comma-separated.")] = ",".join(WORKLOADS),
    engines: Annotated[
        str, typer.Option(help=f"Comma-separated, from {', '.join(ADAPTERS)}.")
    ] = "gramask,llguidance,xgrammar-jit",
    count: Annotated[int | None, typer.Option(min=1, help="Requests in each workload.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds for one request.")] = 10,
    plot: Annotated[Path | None, typer.Option(help="Draw the distributions in this file.")] = None,
    failures: Annotated[bool, typer.Option(help="List what the first engine fails.")] = False,
) -> None:
    """Time to the first mask, to each later mask and for whole requests."""
    adapters = {name: ADAPTERS[name] for name in choose(engines, ADAPTERS, "--engines")}
    panels = {}
    for name in choose(workloads, WORKLOADS, "--workloads"):
        try:
            requests = WORKLOADS[name].requests(corpora, count)
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="CORPORA") from error
        runs = run_all(name, adapters, requests, timeout)
        timed = timed_outcomes(runs)
        print(f"### {name}\n\n{len(requests)} requests: {WORKLOADS[name].summary}.\n")
        print(comparison(runs), end="\n\n", flush=True)
        if failures:
            _list_failures(requests, next(iter(runs.values())))
        panels[name] = {
            "first mask": {e: [o.first_mask for o in some] for e, some in timed.items()},
            "each later mask": {e: [t for o in some for t in o.masks] for e, some in timed.items()},
        }
    if plot is not None:
        draw(panels, list(adapters), plot)


def choose(listed: str, known: Collection[str], option: str) -> list[str]:
    names = [name.strip() for name in listed.split(",")]
    for name in names:
        if name not in known:
            raise typer.BadParameter(f"{name!r} is not among {', '.join(known)}", param_hint=option)
    return names


def run_all(
    title: str,
    adapters: Mapping[str, Callable[[], Adapter]],
    requests: Sequence[Request],
    timeout: float,
) -> dict[str, Run]:
    """One engine after another, with a progress bar."""
    console = Console(stderr=True)
    runs = {}
    for name, adapter in adapters.items():
        with Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=console,
            transient=True,
            refresh_per_second=1,  # drawing may share a core with the engine
            disable=not console.is_terminal,
        ) as progress:
            task = progress.add_task(f"{title}: {name}", total=len(requests))
            try:
                runs[name] = run(adapter, requests, timeout, partial(progress.advance, task))
            except StartError as error:
                raise SystemExit(
                    f"{name} does not start: {error}. The benchmarks need the `bench` extra."
                ) from error
    return runs


def timed_outcomes(runs: Mapping[str, Run]) -> dict[str, list[Outcome]]:
    """Engines are timed on the same requests: those that all of them pass.

    One that passes under half as many as the best would leave too few, so it narrows only its own.
    """
    passed, comparable = _passed(runs), _comparable(runs)
    shared = set.intersection(*(passed[name] for name in comparable))
    return {
        name: [run.outcomes[i] for i in sorted(shared if name in comparable else passed[name])]
        for name, run in runs.items()
    }


def comparison(runs: Mapping[str, Run]) -> str:
    """A table with a row for each engine."""
    timed, comparable = timed_outcomes(runs), _comparable(runs)
    apart = {name for name in runs if name not in comparable and timed[name]}
    rows = [_row(name + _APART * (name in apart), run, timed[name]) for name, run in runs.items()]
    note = f"Times are over the {len(timed[comparable[0]])} requests with a valid output"
    note += f" passed by {', '.join(comparable)}."
    if apart:
        note += f" {_APART} Over the few that it passes."
    return f"{table(rows)}\n\n{note}"


def _passed(runs: Mapping[str, Run]) -> dict[str, set[int]]:
    return {
        name: {i for i, outcome in enumerate(run.outcomes) if outcome.first_mask}
        for name, run in runs.items()
    }


def _comparable(runs: Mapping[str, Run]) -> list[str]:
    counts = {name: len(passed) for name, passed in _passed(runs).items()}
    return [name for name, count in counts.items() if 2 * count >= max(counts.values())]


def _row(name: str, run: Run, timed: Sequence[Outcome]) -> dict[str, object]:
    masks = [time for outcome in timed for time in outcome.masks]
    verdicts = Counter(outcome.verdict for outcome in run.outcomes)
    return {
        "engine": name,
        "first mask p50": _figure(np.median, [outcome.first_mask for outcome in timed]),
        "mask mean": _figure(np.mean, masks),
        "mask p99": _figure(partial(np.percentile, q=99), masks),
        "request mean": _figure(np.mean, [outcome.total for outcome in timed]),
        "pass": verdicts[Verdict.PASS],
        "refused": verdicts[Verdict.REFUSED],
        **{verdict.value: verdicts[verdict] for verdict in _WRONG},
        "unfinished": sum(verdicts[verdict] for verdict in _UNFINISHED),
        "growth": f"{run.growth / 2**20:.0f} MB",
        "start": duration(run.start),
    }


def _figure(statistic: Callable[[list[int]], float], times: list[int]) -> str:
    return duration(statistic(times)) if times else MISSING


def _list_failures(requests: Sequence[Request], run: Run) -> None:
    for request, outcome in zip(requests, run.outcomes, strict=True):
        if outcome.verdict is not Verdict.PASS:
            typer.echo(f"{request.name}: {outcome.verdict.value} {outcome.detail[:200]}", err=True)
