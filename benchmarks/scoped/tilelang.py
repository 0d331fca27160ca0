"""Public kernels under the TileLang grammar.

The material folder is a checkout of tile-ai/tilelang, or of a project that uses it.

A kernel is a top-level function that is, or holds, a `T.prim_func` or `tilelang.jit` function: so a
factory counts with all that is in it. Its context is its file's other statements.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import gramask as gm
from benchmarks.report import table
from benchmarks.scoped import tilelang_judge
from benchmarks.scoped.judging import BYTES, mask_times, place, refused_at, unblocked

_DECORATOR = re.compile(r"T\.prim_func|((tilelang|tl)\.)?(lazy_)?jit\b")


def _is_kernel(node: ast.AST) -> bool:
    decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
    return any(map(_DECORATOR.match, decorators)) and "T." in ast.unparse(node)


def _kernels(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The name, context and text of each."""
    for path in sorted(folder.rglob("*.py")):
        source = path.read_text("utf-8")
        lines = source.split("\n")
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef) and any(map(_is_kernel, ast.walk(node))):
                first = min(each.lineno for each in (node, *node.decorator_list)) - 1
                context = "\n".join(lines[:first] + lines[node.end_lineno :])
                text = "\n".join(lines[first : node.end_lineno]) + "\n"
                yield f"{path.name}:{node.name}", context, text


def tilelang(
    material: Annotated[Path, typer.Argument(help="A checkout with kernels.", exists=True)],
    folder: Annotated[str, typer.Option(help="Where in it the kernels are.")] = "examples",
    own_names: Annotated[bool, typer.Option(help="Read the T. names from the checkout.")] = False,
    show: Annotated[bool, typer.Option(help="Print where each kernel is refused.")] = False,
    timed: Annotated[int, typer.Option(help="How many kernels' masks to time.")] = 20,
) -> None:
    """How many kernels are accepted, and how many copies with one reference renamed are not."""
    engine, accepted = gm.Engine(BYTES), []
    count = renamed = passed = 0
    for name, context, text in _kernels(material / folder):
        count += 1
        grammar = gm.languages.tilelang.grammar(context, library=material if own_names else None)
        if (offset := refused_at(engine, grammar, text)) is not None:
            if show:
                print(name, place(text, offset))
            continue
        accepted.append((grammar, text))
        references = tilelang_judge.references(text, context, sure=True)
        renamed += len(references)
        for each in unblocked(engine, grammar, text, references):
            passed += 1
            print(name, "may be renamed:", place(text, each.start))
    if not count:
        raise typer.BadParameter(f"{material / folder} holds no kernels")
    row = {"set": folder, "kernels": count, "accepted": len(accepted)}
    print(table([row | {"renamed": renamed, "blocked": renamed - passed}]))
    if timed and accepted:
        print(
            "", table([mask_times(accepted[:: max(1, len(accepted) // timed)][:timed])]), sep="\n"
        )
