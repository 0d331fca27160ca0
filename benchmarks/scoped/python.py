"""The time of a mask under the Python grammar, over the files of installed packages."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from random import Random
from time import process_time_ns
from typing import Annotated

import numpy as np
import typer

import gramask as gm
from benchmarks.code.languages import cold_engine, encode
from benchmarks.report import duration, table

_PACKAGES = "email,concurrent,xml,wsgiref,ctypes,json,rich,pygments"
_SIZES = range(301, 8000)


def python(
    packages: Annotated[str, typer.Option(help="Comma-separated.")] = _PACKAGES,
    count: Annotated[int, typer.Option(help="Files of under 8 KB.")] = 100,
) -> None:
    """Processor time to accept a token and fill the next mask, with Llama 3's vocabulary.

    Each file is new to its engine. The first row includes reading the modules that they import.
    """
    outputs = [encode(text) for text in _texts(packages.split(","), count)]
    rows = []
    for name, open_names in (("Cold", False), ("Modules read", False), ("Syntax alone", True)):
        engine, grammar = cold_engine(), gm.languages.python.grammar(open_names=open_names)
        each = [_times(engine, grammar, tokens) for tokens in outputs]
        times = np.concatenate(each)
        whole = sum(len(own) == len(tokens) for own, tokens in zip(each, outputs, strict=True))
        rows.append(
            {
                "Run": name,
                "Files accepted": f"{whole} of {len(outputs)}",
                "Tokens": f"{len(times):,}",
                "Mask, mean": duration(times.mean()),
                "p50": duration(np.percentile(times, 50)),
                "p99": duration(np.percentile(times, 99)),
                "Slowest": duration(times.max()),
            }
        )
    print(table(rows))


def _texts(packages: Sequence[str], count: int) -> list[str]:
    paths = []
    for package in packages:
        spec = find_spec(package)
        if not spec or not spec.submodule_search_locations:
            raise typer.BadParameter(f"{package!r} is no package here", param_hint="--packages")
        paths += sorted(Path(spec.submodule_search_locations[0]).rglob("*.py"))
    Random(0).shuffle(paths)
    texts = (path.read_text(encoding="utf-8") for path in paths)
    return [text for text in texts if len(text) in _SIZES and not _is_relative(text)][:count]


def _is_relative(text: str) -> bool:
    """Nothing is known of what a relative import names, which would make masks cheaper."""
    return any(isinstance(n, ast.ImportFrom) and n.level for n in ast.walk(ast.parse(text)))


def _times(engine: gm.Engine, grammar: gm.Grammar, tokens: Sequence[int]) -> list[int]:
    """As far as the grammar allows the tokens."""
    mask, matcher = gm.allocate_mask(1, engine.vocabulary.size), engine.matcher(grammar)
    matcher.fill_mask(mask)
    times = []
    for token in tokens:
        began = process_time_ns()
        if not matcher.accept(token):
            break
        matcher.fill_mask(mask)
        times.append(process_time_ns() - began)
    return times
