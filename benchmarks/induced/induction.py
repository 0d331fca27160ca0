"""Induces real languages from at most 50 examples each, and scores them on the others."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated

import typer

import gramask as gm
from benchmarks.induced import braces, files, kernels, lines
from benchmarks.induced.scoring import Surface, score
from benchmarks.report import table
from benchmarks.scoped.judging import mask_times
from gramask.induce import Example, induce

SURFACES = {
    "ffmpeg": lambda folder: lines.ffmpeg(folder / "ffmprovisr"),
    "git": lambda folder: lines.git(folder / "tldr"),
    "tilelang": lambda folder: kernels.tilelang(folder / "tilelang"),
    "p4": lambda folder: braces.p4(folder / "tutorials", folder / "p4c"),
    "ascendc": lambda folder: braces.ascendc(folder / "tilelang-ascend"),
    "dockerfile": lambda folder: files.dockerfile(folder / "dockerfiles"),
    "protobuf": lambda folder: files.protobuf(folder / "api-common-protos"),
    "kernel-classes": lambda folder: files.kernel_classes(folder / "LLM4AscendC"),
    "glsl": lambda folder: files.glsl(folder / "gl-transitions"),
    "solidity": lambda folder: files.solidity(folder / "solidity-by-example.github.io"),
    "circom": lambda folder: files.circom(folder / "circomlib"),
    "prisma": lambda folder: files.prisma(folder / "prisma-examples"),
}


def induction(
    material: Annotated[Path, typer.Argument(help="The folder that holds the clones.")],
    surfaces: Annotated[str, typer.Option(help="Some of those names, with commas.")] = ",".join(
        SURFACES
    ),
    seed: Annotated[int, typer.Option(help="Of the first split.")] = 0,
    splits: Annotated[int, typer.Option(min=1, help="Counts are summed over these.")] = 1,
    unseen: Annotated[int, typer.Option(min=1, help="Programs to score in a split.")] = 100,
    timed: Annotated[int, typer.Option(help="Programs of a split whose masks are timed.")] = 0,
    keep: Annotated[Path | None, typer.Option(help="A folder for languages and misses.")] = None,
) -> None:
    """Induce languages, and score them on unseen programs.

    They are ffmpeg, git, tilelang, p4, ascendc, dockerfile, protobuf, kernel-classes, glsl,
    solidity, circom and prisma.

    Clone into one folder: amiaopensource/ffmprovisr and tldr-pages/tldr (CC BY 4.0),
    tile-ai/tilelang and tile-ai/tilelang-ascend (MIT), p4lang/tutorials and p4lang/p4c
    (Apache-2.0), jessfraz/dockerfiles, googleapis/api-common-protos, CenZhihan/LLM4AscendC,
    gl-transitions/gl-transitions, solidity-by-example/solidity-by-example.github.io,
    iden3/circomlib and prisma/prisma-examples.
    git and ffmpeg must be installed with their manuals.
    """
    rows = []
    for name in surfaces.split(","):
        if name not in SURFACES:
            raise typer.BadParameter(f"{name!r} is not one of {', '.join(SURFACES)}")
        surface = SURFACES[name](material)
        if len(surface.programs) < 4:
            raise typer.BadParameter(f"{material} lacks the material for {name}")
        total: Counter[str] = Counter()
        times, programs = [], []
        for each in range(seed, seed + splits):
            folder = keep and keep / f"{name}-{each}"
            counts, seconds, accepted = _split(surface, each, unseen, folder)
            programs += islice(accepted, timed)
            total += counts
            times.append(seconds)
        rows.append(
            {
                "surface": name,
                "examples accepted": f"{total['covered']} of {total['examples']}",
                "unseen statements": _share(total["accepted"], total["statements"]),
                "ghosts blocked": f"{total['blocked']:,} of {total['ghosts']:,}",
                "whole programs": _share(total["whole"], total["programs"]),
                "as reported": _share(total["held out and accepted"], total["held out"]),
                "slowest induction": f"{max(times):.1f} s",
            }
        )
        if programs:
            masks = mask_times(programs)
            rows[-1] |= {"mask, mean": masks["mean"], "mask, p99": masks["p99"]}
    print(table(rows))


def _split(
    surface: Surface, seed: int, unseen: int, keep: Path | None
) -> tuple[Counter, float, Iterator[tuple[gm.Grammar, str]]]:
    programs = Random(seed).sample(surface.programs, len(surface.programs))
    count = min(surface.examples, 3 * len(programs) // 4)
    examples = [Example(each.text, environment=each.environment) for each in programs[:count]]
    start = time.perf_counter()
    result = induce(examples, names=surface.names)
    seconds = time.perf_counter() - start
    scored = score(result.language, surface, programs[count : count + unseen])
    if keep:
        keep.parent.mkdir(parents=True, exist_ok=True)
        keep.with_suffix(".lang").write_text(result.text, encoding="utf-8")
        notes = [str(result.report), "", *scored.misses, "", *scored.leaks]
        keep.with_suffix(".txt").write_text("\n".join(notes) + "\n", encoding="utf-8")
    report = result.report
    counts = Counter(examples=count, covered=len(report.covered))
    counts.update(
        {"held out and accepted": report.accepted.part, "held out": report.accepted.whole}
    )
    pairs = ((result.language.grammar(x.environment), x.text) for x in programs[count:])
    return scored.counts + counts, seconds, (x for x in pairs if x[0].accepts(x[1]))


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.1%} of {whole:,}"
