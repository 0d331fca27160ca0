"""Messages go to standard error, so that standard output holds the result alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import typer

from gramask.errors import without_logins
from gramask.runtime.prefetch import Progress

# Exit codes. Typer gives 2 for a bad command line.
FAILED = 1
CUT_SHORT = 3
INTERRUPTED = 130

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def say(kind: Literal["error", "warning", "note"], message: str) -> None:
    label = typer.style(f"{kind}:", fg=_COLOURS[kind], bold=True)
    typer.echo(f"{label} {without_logins(message)}", err=True)


def with_flags(message: str) -> str:
    """A result's error, which ends in advice, for the command line."""
    before, option, after = message.rpartition("keep_overruled=True")
    return f"{before}--keep-overruled" if option and not after else message


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import console, progress

    stderr = console.Console(stderr=True)
    with progress.Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )
