"""`gramask induce`."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gramask.cli.console import FAILED, progress_bar, say
from gramask.cli.overwriting import Input, refuse_overwriting, refuse_standard_output
from gramask.errors import UsageError
from gramask.io.files import STDIN, name_of, read_source, read_text

if TYPE_CHECKING:
    from gramask.induce import Example

_LANGUAGE_MARK = re.compile(r"^%gramask\b", re.MULTILINE)


def induce(
    examples: Annotated[
        list[Path],
        typer.Argument(metavar="EXAMPLES...", help="Files, folders, or - for standard input."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Such as my.lang.")
    ],
    lines: Annotated[bool, typer.Option("--lines", help="Each line is an example.")] = False,
    names: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Outside names, one a line: T.copy, git add --all."),
    ] = None,
    module: Annotated[
        list[str] | None,
        typer.Option(metavar="[ALIAS=]NAME", help="A Python module to import for its names."),
    ] = None,
    syntax: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A Lark or GBNF grammar; only its scoping is induced."),
    ] = None,
    bad: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder of texts that must be rejected."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Exits with 0 for a valid text, which is the file {} or else standard input.",
        ),
    ] = None,
    samples: Annotated[int, typer.Option(min=1, help="Texts to draw for the judge.")] = 20,
    timeout: Annotated[float, typer.Option(help="Seconds that the judge has for a text.")] = 10.0,
    comment: Annotated[
        list[str] | None,
        typer.Option(metavar="MARKER", help="What begins a comment, if the guess is wrong."),
    ] = None,
    min_accepted: Annotated[
        float, typer.Option(min=0, max=1, help="The share of held-out examples to accept.")
    ] = 0.5,
    min_blocked: Annotated[
        float, typer.Option(min=0, max=1, help="The share of their ghosts to block.")
    ] = 0.6,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that differs.")] = False,
) -> None:
    """Write a scoped language that accepts texts like the examples, and no ghost."""
    from gramask import induce as inductor

    output = output.expanduser()
    if output.is_dir() or not output.parent.is_dir():
        why = "it is a folder" if output.is_dir() else "its folder does not exist"
        raise UsageError(f"cannot write {output}: {why}")
    files, bad_files = list(_files(examples, output)), list(_files(bad or [], output))
    inputs: list[Input] = [
        *(("the examples", path) for path in [*examples, *files]),
        *(("--bad", path) for path in [*(bad or ()), *bad_files]),
        *(("--names", path) for path in names or ()),
        ("--syntax", syntax),
        *(("--judge", path) for path in _files_in_command(judge or "")),
    ]
    refuse_overwriting("--output", output, inputs, is_earlier_output=_is_language(output))
    refuse_standard_output("--output", output)
    good = _examples(files, lines)
    with progress_bar() as progress:
        result = inductor.induce(
            good,
            names=[line for path in names or () for line in read_text(path).splitlines()],
            modules=module or (),
            syntax=None if syntax is None else read_text(syntax),
            bad=_examples(bad_files, lines),
            judge=None
            if judge is None
            else inductor.Judge(judge, samples, timeout, files[0].suffix),
            comments=comment,
            min_accepted=min_accepted,
            min_blocked=min_blocked,
            progress=progress,
        )
    print(report := result.report)
    if not report.covered:
        say("error", f"the language accepts none of the examples, so {output} is not written")
        raise typer.Exit(FAILED)
    if report.needs:
        advice = "give what it needs, or lower --min-accepted or --min-blocked"
        say("error", f"the language is not good enough, so {output} is not written; {advice}")
        raise typer.Exit(FAILED)
    refuse_overwriting("--output", output, map(_source_of, module or ()))
    _write(output, result.text.encode(), force)
    if report.passed and report.accepted.part and report.blocked.part:
        print(f"ok: wrote {output}")
    else:
        say("warning", "not everything passed the gate; see the report above")
        print(f"wrote {output}")


def _files(paths: list[Path], output: Path) -> Iterator[Path]:
    """A folder stands for its files, but for hidden ones and the output."""
    for path in paths:
        if path == STDIN or not path.expanduser().is_dir():
            yield path
            continue
        folder = path.expanduser()
        found = [
            file
            for file in sorted(folder.rglob("*"))
            if file.is_file() and file.resolve() != output.resolve()
            if not any(part.startswith(".") for part in file.relative_to(folder).parts)
        ]
        if not found:
            raise UsageError(f"{path} holds no files")
        yield from found


def _files_in_command(command: str) -> list[Path]:
    with suppress(ValueError):  # the judge reports a command that cannot be split
        return [Path(word) for word in shlex.split(command) if os.path.isfile(word)]
    return []


def _source_of(module: str) -> Input:
    """Of a module that has been imported."""
    file = getattr(sys.modules.get(module.rpartition("=")[2]), "__file__", None)
    return "--module", file and Path(file)


def _is_language(path: Path) -> bool:
    with suppress(UsageError):
        return path.is_file() and bool(_LANGUAGE_MARK.search(read_text(path)))
    return False


def _examples(files: list[Path], by_line: bool) -> list[Example]:
    from gramask.induce import Example

    found = []
    for path in files:
        try:
            text = read_source(path)
        except UsageError:
            if path != STDIN and path.is_file() and _is_binary(path):
                raise UsageError(f"{path} is binary; examples must be text") from None
            raise
        if by_line and text.strip():
            numbered = enumerate(text.split("\n"), 1)
            found += [Example(x, f"{name_of(path)}:{at}") for at, x in numbered if x.strip()]
        else:
            found.append(Example(text, name_of(path)))
    return found


def _is_binary(path: Path) -> bool:
    try:
        return b"\0" in path.read_bytes()
    except OSError:
        return False


def _write(output: Path, data: bytes, force: bool) -> None:
    try:
        # The file is meant to be edited, so one that differs may hold the user's work.
        if not force and output.is_file() and output.read_bytes() not in (b"", data):
            raise UsageError(f"{output} exists and differs; pass --force to replace it")
        output.write_bytes(data)
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from error
