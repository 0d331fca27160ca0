"""Public P4 programs under the P4 grammar.

The material folder holds checkouts of p4lang/tutorials as `tutorials` and of p4lang/p4c as `p4c`,
both by the P4 Language Consortium's contributors, under Apache-2.0. Any other checkouts in it are
scored together, on their v1model programs. The references are found after `cpp` has run.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import gramask as gm
from benchmarks.report import table
from benchmarks.scoped import p4_judge
from benchmarks.scoped.judging import BYTES, Reference, mask_times, place, refused_at, unblocked

_OTHER_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"](?!core\.p4|v1model\.p4)', re.MULTILINE)
_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^">\n]+)', re.MULTILINE)
_MOST_OF_A_CHECKOUT = 20  # some hold hundreds of generated programs
_MAIN = re.compile(r"^\s*V1Switch", re.MULTILINE)
_LINE_MARKER = re.compile(rb'# (\d+) "(.*)"')
_MISSING_NAME = re.compile(
    r"declaration not found|does not have a field|does not have field|has no member|has no field"
    r"|is not a member|Could not find|not present in action list|could not find(?! default)"
)


def _programs(paths: list[Path]) -> dict[Path, str]:
    """Those that include nothing but the two standard files."""
    texts = {path: path.read_text("utf-8", errors="replace") for path in sorted(paths)}
    return {path: text for path, text in texts.items() if not _OTHER_INCLUDE.search(text)}


def _lacks_a_name(path: Path) -> bool:
    message = path.parent.with_name("p4_16_errors_outputs") / f"{path.name}-stderr"
    return message.is_file() and bool(_MISSING_NAME.search(message.read_text(errors="replace")))


def _included(path: Path, text: str) -> dict[str, str]:
    """The files that a program names, wherever they are in its checkout."""
    found, pending = {}, [("", text)]
    for own, content in pending:
        for name in _INCLUDE.findall(content):
            for each in map(os.path.normpath, (Path(own).parent / name, name)):
                if each not in found and (path.parent / each).is_file():
                    found[each] = (path.parent / each).read_text("utf-8", errors="replace")
                    pending.append((each, found[each]))
    return found


def _references(path: Path, text: str) -> list[Reference] | None:
    """Those that stand in the program's own file. None if `cpp` fails or a name is missing."""
    command = ["cpp", "-undef", "-nostdinc", "-x", "assembler-with-cpp", f"-I{p4_judge.STANDARD}"]
    done = subprocess.run([*command, f"-I{path.parent}", path], capture_output=True)
    flat = done.stdout.decode(errors="replace")
    pending = sorted(p4_judge.references(flat), key=lambda each: -each.start)
    if done.returncode or not all(each.exists for each in pending):
        return None
    own, found = text.encode().split(b"\n"), []
    number, file, end = 0, b"", 0
    for line in flat.encode().split(b"\n"):
        end += len(line) + 1
        while pending and pending[-1].start < end:
            name = pending.pop().name
            raw = own[number] if file == bytes(path) else b""
            if len(places := [*re.finditer(rb"\b%s\b" % name.encode(), raw)]) == 1:
                start = sum(map(len, own[:number])) + number + places[0].start()
                found.append(Reference(name, start, True))
        marker = _LINE_MARKER.match(line)
        number, file = (int(marker[1]) - 1, marker[2]) if marker else (number + 1, file)
    return found


def _other_checkouts(material: Path, engine: gm.Engine, show: bool) -> Counter[str]:
    """The distinct programs that `cpp` takes, and in which the judge finds every name."""
    counts, tried, seen = Counter(), Counter(), set()
    for path in sorted(material.rglob("*.p4")):
        text = path.read_text("utf-8", errors="replace")
        checkout = path.relative_to(material).parts[0]
        if checkout in ("tutorials", "p4c") or not _MAIN.search(text) or text in seen:
            continue
        if tried[checkout] == _MOST_OF_A_CHECKOUT:
            continue
        seen.add(text)
        tried[checkout] += 1
        if (references := _references(path, text)) is None:
            if show:
                print(path, "lacks a file or a name")
            continue
        grammar = gm.languages.p4.grammar(includes=_included(path, text))
        offset = refused_at(engine, grammar, text)
        counts.update(programs=1, accepted=int(offset is None))
        if offset is None:
            passed = list(unblocked(engine, grammar, text, references))
            counts.update(renamed=len(references), blocked=len(references) - len(passed))
            for each in passed:
                print(path, "may be renamed:", place(text, each.start))
        elif show:
            print(path, place(text, offset))
    return counts


def p4(
    material: Annotated[Path, typer.Argument(help="Holds tutorials/ and p4c/.", exists=True)],
    show: Annotated[bool, typer.Option(help="Print where each program is refused.")] = False,
    timed: Annotated[int, typer.Option(help="How many programs' masks to time.")] = 12,
) -> None:
    """How many programs are accepted, and how many copies with one reference renamed are not."""
    engine, grammar = gm.Engine(BYTES), gm.languages.p4.grammar()
    tests = material / "p4c" / "testdata"
    solutions = _programs([*material.glob("tutorials/exercises/*/solution/*.p4")])
    if not solutions:
        raise typer.BadParameter(f"{material} has no tutorials/exercises/*/solution/*.p4")
    sets = {
        "tutorial solutions": solutions,
        "p4c samples": _programs([*tests.glob("p4_16_samples/*.p4")]),
        "p4c errors: a missing name": _programs(
            [*filter(_lacks_a_name, tests.glob("p4_16_errors/*.p4"))]
        ),
    }
    rows = []
    for name, programs in sets.items():
        is_valid, accepted, renamed, passed = "errors" not in name, 0, 0, 0
        for path, text in programs.items():
            offset = refused_at(engine, grammar, text)
            accepted += offset is None
            if show and is_valid != (offset is None):
                print(path.name, "accepted" if offset is None else place(text, offset))
            if is_valid and offset is None:
                references = _references(path, text) or []
                renamed += len(references)
                for each in unblocked(engine, grammar, text, references):
                    passed += 1
                    print(path.name, "may be renamed:", place(text, each.start))
        row = {"set": name, "programs": len(programs), "accepted": accepted}
        rows.append(row | {"renamed": renamed, "blocked": renamed - passed} if is_valid else row)
    if others := _other_checkouts(material, engine, show):
        rows.append({"set": "other checkouts", **others})
    print(table(rows))
    if timed:
        print("", table([mask_times([(grammar, t) for t in solutions.values()][:timed])]), sep="\n")
