"""The GraphQL grammar on a real schema, judged by graphql-core in both directions."""

from __future__ import annotations

import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Annotated

import graphql as gql
import numpy as np
import typer

import gramask as gm
from benchmarks import llama3
from benchmarks.report import table
from benchmarks.scoped.graphql_queries import valid_documents

_BUDGET = 400
_MARKS = [*'{}()[]:$@"', " {", " }", " ...", " on", " query", " fragment", " ", "\n"]


def _walk(matcher: gm.Matcher, guide: list[int], liked: list[int], rng: Random) -> str:
    """Follows a document where the masks allow, and strays from it now and then."""
    tokenizer, output = llama3.tokenizer(), list[int]()
    mask = gm.allocate_mask(1, len(tokenizer.tokens))
    while not (len(output) >= len(guide) and matcher.is_complete):
        matcher.fill_mask(mask)
        bits = np.unpackbits(mask.view(np.uint8), bitorder="little")
        options = [t for t in guide[len(output) :][:1] if bits[t] and rng.random() < 0.93]
        options = options or [t for t in liked if bits[t] and rng.random() < 0.8]
        token = int(rng.choice(options or np.flatnonzero(bits)))
        if token == tokenizer.eos_id:
            break
        matcher.accept(token)
        output.append(token)
    return b"".join(tokenizer.tokens[token] for token in output).decode()


def graphql(
    schema_file: Annotated[Path, typer.Argument(help="A schema in SDL.", exists=True)],
    count: Annotated[int, typer.Option(help="How many documents, and how many walks.")] = 300,
    seed: int = 0,
    folder: Annotated[
        Path | None, typer.Option(help="Valid documents to use in place of random ones.")
    ] = None,
) -> None:
    """How many valid documents are accepted, and how many walks under the masks are valid."""
    sdl, tokenizer = schema_file.read_text("utf-8"), llama3.tokenizer()
    vocabulary = gm.Vocabulary(
        tokenizer.tokens, eos_ids=[tokenizer.eos_id], special_ids=tokenizer.special_ids
    )
    engine, mask = gm.Engine(vocabulary), gm.allocate_mask(1, len(tokenizer.tokens))
    start = time.perf_counter()
    grammar = gm.languages.graphql.grammar(sdl)
    engine.matcher(grammar).fill_mask(mask)
    first = time.perf_counter() - start

    schema, rng, times = gql.build_schema(sdl, assume_valid=True), Random(seed), []
    if folder:
        documents = [path.read_text("utf-8") for path in sorted(folder.glob("*.graphql"))[:count]]
    else:
        documents = valid_documents(schema, count, seed)
    guides = [tokenizer.encoding.encode(text) for text in documents]
    accepted = [text for text in documents if grammar.accepts(text)]
    for text in documents:
        if text not in accepted:
            print("refused after:", grammar.viable_prefix(text))
    for text in accepted:
        matcher = engine.matcher(grammar)
        for token in tokenizer.encoding.encode(text):
            start = time.perf_counter()
            matcher.fill_mask(mask)
            matcher.accept(token)
            times.append(time.perf_counter() - start)

    marks, walks = [tokenizer.encoding.encode(each)[0] for each in _MARKS], Counter[str]()
    for guide in guides:
        matcher = engine.matcher(grammar, max_tokens=_BUDGET)
        try:
            text = _walk(matcher, guide[: _BUDGET // 2], guide + marks, rng)
        except gm.LimitError:
            walks["unfinished"] += 1
            continue
        errors = gql.validate(schema, gql.parse(text))
        walks["invalid" if errors else "valid"] += 1
        for error in errors[:1]:
            print("invalid:", error.message)
    row = {"types": len(schema.type_map), "documents": len(documents), "accepted": len(accepted)}
    row |= {f"walks {kind}": walks[kind] for kind in ("valid", "invalid", "unfinished")}
    speed = {"first mask, s": f"{first:.2f}", "mean, µs": f"{1e6 * np.mean(times):.0f}"}
    speed |= {
        "p99, µs": f"{1e6 * np.percentile(times, 99):.0f}",
        "worst, ms": f"{1e3 * max(times):.0f}",
    }
    print(table([row | speed]))
