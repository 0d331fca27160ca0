"""Fuzzes each target in turn, then replays what was found. Fails if any finding still stands."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from tests.fuzz.targets import TARGETS, Target

_MOST_SECONDS = 2


def main(
    targets: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(TARGETS)}.")] = None,
    seconds: Annotated[int, typer.Option(help="CPU time for each target; 0 only replays.")] = 600,
    folder: Annotated[Path, typer.Option(help="For corpora and findings.")] = Path("build/fuzz"),
) -> None:
    for name in set(targets or ()).difference(TARGETS):
        raise typer.BadParameter(f"there is no target {name!r}")
    faults = 0
    for name in targets or TARGETS:
        findings = folder / name / "findings"
        findings.mkdir(parents=True, exist_ok=True)
        if seconds and not _fuzz(name, seconds, folder / name):
            faults += 1
            continue  # what ended that process would end this one
        target = TARGETS[name]()
        for path in sorted(findings.iterdir()):
            if fault := _replay(target, path.read_bytes()):
                print(f"{path}: {fault}", flush=True)
                faults += 1
    raise typer.Exit(1 if faults else 0)


def _fuzz(name: str, seconds: int, folder: Path) -> bool:
    command = [sys.executable, "-m", "tests.fuzz.session", name, str(seconds), str(folder)]
    with (folder / "log").open("w") as log:
        status = subprocess.run(command, stderr=log).returncode
    if status:
        print(f"{name}: the fuzzer ended with status {status}; see {folder / 'log'}", flush=True)
    return status == 0


def _replay(target: Target, data: bytes) -> str | None:
    """Time is judged here, where no instrumentation slows the code."""
    began = time.process_time()
    try:
        target.run(data)
    except Exception as error:
        return f"{type(error).__name__}: {error!s:.200}"
    spent = time.process_time() - began
    return f"took {spent:.1f} s of CPU" if spent > _MOST_SECONDS else None


if __name__ == "__main__":
    typer.run(main)
