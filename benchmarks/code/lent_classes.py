"""XGrammar on our token classes, as in the CFGzip paper, in step with XGrammar on its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import mean
from time import perf_counter_ns
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import llama3
from benchmarks.adapters import XGrammar
from benchmarks.code.languages import (
    NAMES,
    Corpora,
    Language,
    Names,
    cold_engine,
    encode,
    languages,
)
from benchmarks.report import duration, table

_IN_EBNF = ",".join(name for name in NAMES if not name.endswith(".lark"))
_DIFFERING = "masks that differ"


def lent_classes(
    corpora: Corpora,
    names: Names = _IN_EBNF,
    masks: Annotated[int, typer.Option(min=1, help="The most masks for each grammar.")] = 200,
) -> None:
    """XGrammar with and without our token classes. Fails if a mask differs."""
    rows = [_compare(language, masks) for language in languages(corpora, names, masks)]
    print("XGrammar on Llama 3's vocabulary. With classes, a mask includes the gather.\n")
    print(table(rows))
    if any(row[_DIFFERING] for row in rows):
        raise typer.Exit(1)


def _compare(language: Language, most: int) -> dict[str, object]:
    tokenizer, times = llama3.tokenizer(), defaultdict(list)

    def timed(name: str, step: Callable[..., Any], *arguments: Any) -> Any:
        began = perf_counter_ns()
        result = step(*arguments)
        times[name].append(perf_counter_ns() - began)
        return result

    classes = timed("finding classes", cold_engine().token_classes, language.grammar())
    few, class_of = classes.vocabulary, classes.class_of.tolist()
    alone, helped = XGrammar(), XGrammar()
    alone.start(tokenizer)
    helped.start(
        replace(tokenizer, tokens=few.tokens, special_ids=few.special_ids, eos_id=few.eos_ids[0])
    )
    compiled = [
        timed(name, adapter.compile, language.kind, language.source)
        for name, adapter in (("compile", alone), ("compile, with classes", helped))
    ]

    def gathered(fill: Callable[[], object]) -> Any:
        fill()
        return classes.expand(helped.mask)

    differing = 0
    for text in language.texts:
        own, lent = alone.begin(compiled[0]), helped.begin(compiled[1])
        for token in encode(text)[: most - len(times["mask"])]:
            timed("mask", own.fill)
            mask = timed("mask, with classes", partial(gathered, lent.fill))
            differing += not np.array_equal(mask, alone.mask)
            if not (own.accept(token) and lent.accept(class_of[token])):
                raise SystemExit(f"XGrammar refuses a text of {language.name}: {text!r}")
    means = {name: duration(mean(each)) for name, each in times.items()}
    return {"grammar": language.name, **means, "masks": len(times["mask"]), _DIFFERING: differing}
