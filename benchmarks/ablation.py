"""XGrammar-2's ablation: each of its three savings is switched off in turn."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.adapters import Gramask
from benchmarks.latency import choose, comparison, run_all
from benchmarks.workloads import WORKLOADS, Kind


class WithoutJit(Gramask):
    """Builds ahead, before the first mask, every mask that `prefetch` can find."""

    def compile(self, kind: Kind, constraint: str) -> Any:
        grammar = super().compile(kind, constraint)
        self.engine.prefetch(grammar, None, classes=False).result()
        return grammar


_VARIANTS = {
    "all on": Gramask,
    "JIT off": WithoutJit,
    "cross-grammar cache off": partial(Gramask, disable=["share"]),
    "repetition compression off": partial(Gramask, disable=["clamp"]),
}


def ablation(
    corpora: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    workloads: Annotated[str, typer.Option(help="Comma-separated.")] = "tools100,bounded",
    count: Annotated[int, typer.Option(min=1, help="Requests in each workload.")] = 100,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds for one request.")] = 30,
) -> None:
    """JIT, the cross-grammar cache and repetition compression, each off in turn."""
    for name in choose(workloads, WORKLOADS, "--workloads"):
        try:
            requests = WORKLOADS[name].requests(corpora, count)
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="CORPORA") from error
        print(f"### {name}\n\n{len(requests)} requests: {WORKLOADS[name].summary}.\n")
        print(comparison(run_all(name, _VARIANTS, requests, timeout)), end="\n\n", flush=True)
