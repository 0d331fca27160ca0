"""Programs about a library that the model cannot know, with the syntax alone and under Γ.

The prompt shows one example, which uses a part of the library. Decoding is greedy. mypy finds the
ghosts, and each finished program is run in a process and a folder of its own.
"""

from __future__ import annotations

import ast
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import gramask as gm
from benchmarks.report import table
from benchmarks.scoped.ghosts import Task, answers

_LIBRARY = Path(__file__).with_name("unknown_library")
_MODULES = ["burrow", "collections", "json", "math"]
_EXAMPLE = """The Python library burrow handles parcels, depots, routes and postage. For example:

import burrow
depot = burrow.Depot("Oslo")
depot.stow(burrow.Parcel("books", 900))
route = burrow.Route("Oslo")
route.add_leg("Bergen", 460)

Write a very short program with burrow, without comments, that """
_TASKS = """prints how many parcels a depot holds after one is added
prints the total weight of a depot with two parcels
prints the heaviest of two parcels in a depot
takes the parcel "books" out of a depot again
finds the parcel "books" in a depot and prints it
checks whether a depot has a parcel called "tea"
prints the labels of a depot's parcels
prints the labels of a depot's parcels in alphabetical order
prints how much room is left in a depot
makes a depot with room for 3 parcels
removes everything from a depot
prints a depot as JSON
prints the town of a depot
moves all the parcels from one depot to another
makes a fragile parcel of 300 g
prints the weight of a parcel
prints the weight of a parcel in kilograms
prints the label of a parcel
gives a parcel a new label
prints the postage for a parcel
prints the postage for sending a parcel by express
formats a price of 450 cents
prints the total length of a route with two legs
prints the longest leg of a route
prints how long a route takes at 80 km/h
prints where a route ends
reverses a route
prints the towns on a route
prints whether a parcel is fragile
loops over the parcels in a depot and prints each one""".splitlines()
_GHOST = re.compile(
    r"^(\w+)\.py:\d+: error: (Unexpected keyword .*|.*\[(?:\w+-defined|import-.*)\])$",
    re.MULTILINE,
)
_RUNNER = f"""
import builtins, sys
sys.path.append(".")
def limited(name, *rest):
    if name not in {_MODULES}:
        raise ImportError(name)
    return __import__(name, *rest)
given = {{k: v for k, v in vars(builtins).items() if k not in ("open", "exec", "eval", "help")}}
exec(sys.argv[1], {{"__builtins__": given | {{"__import__": limited}}, "__name__": "__main__"}})
"""


def python_ghosts(
    model: Annotated[str, typer.Option()] = "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    count: Annotated[int, typer.Option(min=1, max=len(_TASKS))] = len(_TASKS),
    max_tokens: Annotated[int, typer.Option(min=1)] = 112,
    dtype: Annotated[str, typer.Option()] = "bfloat16",
    output: Annotated[Path | None, typer.Option(help="Write the answers as JSON lines.")] = None,
) -> None:
    """How many programs hold a ghost, and how many run."""
    sys.path.append(str(_LIBRARY))

    def grammar(open_names: bool) -> gm.Grammar:
        return gm.languages.python.grammar(modules=_MODULES, open_names=open_names) + "```"

    prompts = [(f"{_EXAMPLE}{task}.", "import burrow\n") for task in _TASKS]
    task = Task(prompts, "python", grammar, lambda *_: [])
    rows, records = [], []
    for names, written in zip(
        ("open", "Γ"), answers(gm.load(model, dtype=dtype), task, count, max_tokens), strict=True
    ):
        texts = [_whole_statements(text.removesuffix("```")) for text, _ in written]
        found = _ghosts(texts)
        faults = [_run(t) if w[1] else "unfinished" for t, w in zip(texts, written, strict=True)]
        rows.append(
            {
                "names": names,
                "programs": count,
                "with a ghost": sum(map(bool, found)),
                "finished": count - faults.count("unfinished"),
                "run": faults.count(None),
            }
        )
        records += [
            {"names": names, "text": text, "ghosts": ghosts, "fault": fault}
            for (text, _), ghosts, fault in zip(written, found, faults, strict=True)
        ]
    if output:
        output.write_text("".join(json.dumps(record) + "\n" for record in records))
    print(table(rows))


def _whole_statements(text: str) -> str:
    """Without the last lines of a text that was cut off."""
    while True:
        text = text[: text.rfind("\n") + 1]
        try:
            ast.parse(text)
        except SyntaxError:
            text = text[:-1]
        else:
            return text


def _ghosts(texts: list[str]) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(_LIBRARY / "burrow.py", folder)
        for at, text in enumerate(texts):
            Path(folder, f"program{at}.py").write_text(text, "utf-8")
        command = [sys.executable, "-m", "mypy", "--check-untyped-defs", "."]
        report = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if report.returncode > 1:
        raise RuntimeError(f"mypy failed: {report.stdout}{report.stderr}")
    found = _GHOST.findall(report.stdout)
    return [[m for file, m in found if file == f"program{at}"] for at in range(len(texts))]


def _run(text: str) -> str | None:
    """What went wrong, if anything."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(_LIBRARY / "burrow.py", folder)
        command = [sys.executable, "-I", "-c", _RUNNER, text]
        try:
            done = subprocess.run(
                command, cwd=folder, input="", capture_output=True, text=True, timeout=10
            )
        except subprocess.TimeoutExpired:
            return "timeout"
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else None
