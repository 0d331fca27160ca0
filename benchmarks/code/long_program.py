"""Whether a token costs more late in a program than early.

The same passage opens and closes each program, and the engine has seen that passage alone before,
so the two figures differ by what came before and by nothing else.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from statistics import mean, median
from typing import Annotated

import typer

import gramask as gm
from benchmarks.code.languages import Corpora, cold_engine, encode, languages, mask_times
from benchmarks.report import duration, table

_PASSAGE = 1000  # tokens
_HEADER = re.compile(r"^\s*(#include|using|import)\b.*\n", re.MULTILINE)
_OPENERS = {"cpp.gbnf": "int main() {\n", "java.lark": "class Main { void main() {\n"}


def long_program(
    corpora: Corpora,
    tokens: Annotated[int, typer.Option(min=2 * _PASSAGE, help="The least length.")] = 20_000,
    repeats: Annotated[int, typer.Option(min=1, help="New engines for each figure.")] = 5,
) -> None:
    """The cost of a token at the start and at the end of a long program."""
    rows = []
    for language in languages(corpora, ",".join(_OPENERS), tokens):
        grammar, opener = language.grammar(), _OPENERS[language.name]
        declarations = [_HEADER.sub("", text) + "\n" for text in language.texts]
        blocks = list(_blocks(grammar, opener, declarations))
        shapes = {"many declarations": ("", declarations), "one function": (opener, blocks)}
        for shape, (start, pieces) in shapes.items():
            figures = _compare(grammar, encode(start), pieces, tokens, repeats)
            rows.append({"program": f"{language.name}, {shape}", **figures})
    print(f"Llama 3's vocabulary; medians over {repeats} new engines.\n\n{table(rows)}")


def _blocks(grammar: gm.Grammar, opener: str, declarations: Sequence[str]) -> Iterator[str]:
    """The function bodies that can stand as statements after `opener`."""
    engine = cold_engine()
    for text in declarations:
        body = text[text.find("{", text.find("(")) :].rstrip()
        block = body.removesuffix("}" * (body.count("}") - body.count("{"))) + "\n"
        tokens = encode(opener + block + block)
        is_closed = block.count("{") == block.count("}")
        if is_closed and engine.matcher(grammar).validate(tokens) == len(tokens):
            yield block


def _compare(
    grammar: gm.Grammar, opener: list[int], pieces: Sequence[str], length: int, repeats: int
) -> dict[str, object]:
    supply = map(encode, cycle(pieces))
    passage, middle = [], []
    while len(passage) < _PASSAGE:
        passage += next(supply)
    while len(middle) < length - 2 * len(passage):
        middle += next(supply)
    program, starts, ends = opener + passage + middle + passage, [], []
    for _ in range(repeats):
        engine = cold_engine()
        mask_times(engine, grammar, opener + passage)
        times = mask_times(engine, grammar, program)[1 + len(opener) :]
        starts.append(mean(times[: len(passage)]))
        ends.append(mean(times[-len(passage) :]))
    start, end = median(starts), median(ends)
    return {
        "tokens": len(program),
        "start": duration(start),
        "end": duration(end),
        "ratio": f"{end / start:.2f}",
    }
