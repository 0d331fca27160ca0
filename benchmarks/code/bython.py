"""End to end, as in the CFGzip paper: a small model writes Bython, which it has never seen."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter_ns
from typing import Annotated, Any

import typer

import gramask as gm
from benchmarks.report import duration, table
from examples.bython import MODEL, conversation, parses
from gramask import grammars

_TASKS = (
    "returns the larger of two numbers",
    "reverses a string",
    "tells whether a number is even",
    "computes the factorial of a number",
    "counts the vowels in a word",
    "finds the smallest item of a list",
    "tells whether a number is prime",
    "returns the mean of a list of numbers",
    "removes the duplicates from a list",
    "converts degrees Celsius to Fahrenheit",
    "returns the nth Fibonacci number",
    "tells whether a word is a palindrome",
)

Processors = Callable[[], list[Any]]  # makes the logits processors of one request


def bython(
    count: Annotated[int, typer.Option(min=1, max=len(_TASKS), help="Programs.")] = len(_TASKS),
    max_tokens: Annotated[int, typer.Option(min=8)] = 96,
    model: str = MODEL,
) -> None:
    """Total time, and the share of programs that parse, with no grammar, XGrammar and gramask."""
    llm = gm.load(model)
    _generate(llm, _TASKS[0], [], 2)  # the model's first call is slow
    setups: dict[str, Callable[[], Processors]] = {
        "no grammar": lambda: list,
        "XGrammar": lambda: _xgrammar(llm),
        "gramask": lambda: _gramask(llm, None),
        "gramask, closing in time": lambda: _gramask(llm, max_tokens),
    }
    rows = []
    for name, setup in setups.items():
        began = perf_counter_ns()
        processors = setup()
        outputs = [_generate(llm, task, processors(), max_tokens) for task in _TASKS[:count]]
        total, written = perf_counter_ns() - began, sum(map(len, outputs))
        programs = llm.tokenizer.batch_decode(outputs, skip_special_tokens=True)
        rows.append(
            {
                "masks": name,
                "total": duration(total),
                "tokens": written,
                "a token": duration(total / written),
                "parse": f"{sum(map(parses, programs))} of {count}",
                "at the limit": sum(len(output) == max_tokens for output in outputs),
            }
        )
    print(f"{model}, greedy, up to {max_tokens} tokens; compiling included.\n\n{table(rows)}")


def _xgrammar(llm: gm.Model) -> Processors:
    import xgrammar
    from xgrammar.contrib.hf import LogitsProcessor

    info = xgrammar.TokenizerInfo.from_huggingface(
        llm.tokenizer, vocab_size=llm.engine.vocabulary.size
    )
    compiled = xgrammar.GrammarCompiler(info).compile_grammar(grammars.source("bython"))
    return lambda: [LogitsProcessor(compiled)]


def _gramask(llm: gm.Model, budget: int | None) -> Processors:
    from gramask.integrations.transformers import GrammarLogitsProcessor

    engine, grammar = gm.Engine(llm.engine.vocabulary), gm.ebnf(grammars.source("bython"))
    return lambda: [GrammarLogitsProcessor(engine, grammar, max_tokens=budget)]


def _generate(llm: gm.Model, task: str, processors: list[Any], max_tokens: int) -> list[int]:
    messages = conversation(f"Write a function that {task}.")
    inputs = llm.tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    ).to(llm.model.device)
    output = llm.model.generate(
        **inputs, logits_processor=processors, max_new_tokens=max_tokens, do_sample=False
    )
    return output[0, inputs["input_ids"].shape[1] :].tolist()
