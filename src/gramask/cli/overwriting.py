"""No command writes over a file that it reads, by whatever name or link it was given."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gramask.cli.constraint import Constraint
from gramask.errors import UsageError
from gramask.io.files import STDIN

Input = tuple[str, Path | None]  # the flag, and the file or folder that it names


def files_of(constraint: Constraint) -> dict[str, Path]:
    """The files and folders that a constraint is read from, by flag."""
    given = {name: getattr(constraint, name) for name in constraint.__dataclass_fields__}
    if constraint.schema is not None and not constraint.schema.lstrip().startswith("{"):
        given["schema"] = Path(constraint.schema)
    given["context"] = constraint.context_file
    return {f"--{name}": value for name, value in given.items() if isinstance(value, Path)}


def refuse_overwriting(
    flag: str, output: Path, inputs: Iterable[Input], *, is_earlier_output: bool = False
) -> None:
    """A file in an input folder counts as an input, unless this command wrote it before."""
    target = output.expanduser()
    try:
        status = target.stat()
    except OSError:
        return  # there is nothing to lose, and writing reports the rest
    if not stat.S_ISREG(status.st_mode):
        return
    for name, path in inputs:
        if path is not None and _is_same(path, status):
            raise UsageError(f"{flag} {output} is the same file as {name} {path}; write to another")
        if path is not None and status.st_size and not is_earlier_output and _holds(path, target):
            raise UsageError(
                f"{flag} {output} is one of the files of {name} {path}; write to another"
            )


def refuse_standard_output(flag: str, output: Path) -> None:
    """For a command that also prints a result."""
    with suppress(OSError):
        status = output.expanduser().stat()
        if stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(sys.stdout.fileno())):
            raise UsageError(f"{flag} {output} is also standard output; write to another file")


def _is_same(path: Path, status: os.stat_result) -> bool:
    try:
        own = os.fstat(sys.stdin.fileno()) if path == STDIN else path.expanduser().stat()
    except (OSError, ValueError, RuntimeError):  # reading it reports this
        return False
    return os.path.samestat(own, status)


def _holds(folder: Path, file: Path) -> bool:
    """Whether the file is below the folder, or one of the folder's entries links to it."""
    folder = Path(os.path.expanduser(folder))
    if not os.path.isdir(folder):
        return False
    if file.resolve().is_relative_to(folder.resolve()):
        return True
    status = file.stat()
    return any(_is_same(entry, status) for entry in folder.glob("*"))
