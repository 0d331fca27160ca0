"""Field and label accuracy with no grammar, with XGrammar, and with each default of gramask."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Annotated, Any

import typer

import gramask as gm
from benchmarks.quality.records import WORDINGS, Record, records
from benchmarks.quality.texts import Text, texts
from benchmarks.report import table
from gramask.model.result import OverruledResult

_BATCH = 25
_RECORD_TOKENS, _LABEL_TOKENS = 96, 24

Rows = Iterator[dict[str, str]]


class Hosted:
    """Greedy decoding in transformers' own `generate`, with XGrammar's processor or with none."""

    def __init__(self, llm: gm.Model) -> None:
        self._llm = llm

    @cached_property
    def compiler(self) -> Any:
        import xgrammar

        size = self._llm.engine.vocabulary.size
        info = xgrammar.TokenizerInfo.from_huggingface(self._llm.tokenizer, vocab_size=size)
        return xgrammar.GrammarCompiler(info)

    def answer(self, prompts: list[str], compiled: Any, most: int, chat: bool = True) -> list[str]:
        from xgrammar.contrib.hf import LogitsProcessor

        model, tokenizer = self._llm.model, self._llm.tokenizer
        if chat:
            turns = [[{"role": "user", "content": prompt}] for prompt in prompts]
            prompts = tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False
            )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        outputs = []
        for first in range(0, len(prompts), _BATCH):
            inputs = tokenizer(
                prompts[first : first + _BATCH],
                padding=True,
                padding_side="left",
                add_special_tokens=not chat,
                return_tensors="pt",
            ).to(model.device)
            ids = model.generate(
                **inputs,
                logits_processor=[LogitsProcessor(compiled)] if compiled else [],
                max_new_tokens=most,
                do_sample=False,
                pad_token_id=tokenizer.pad_token_id,
            )
            written = ids[:, inputs["input_ids"].shape[1] :]
            outputs += tokenizer.batch_decode(written, skip_special_tokens=True)
        return outputs


def field_rows(llm: gm.Model, items: Sequence[Record], wording: int, only: str) -> Rows:
    """An output that was withheld counts as wrong. The last column says how many were right."""
    hosted, withheld = Hosted(llm), list[bool]()

    def ours(prompts: list[str], kind: Any, require_all: bool | None, **options: Any) -> list[str]:
        grammar = gm.json_schema(kind, require_all=require_all)
        results = llm.generate(
            prompts, grammar, max_tokens=_RECORD_TOKENS, batch_size=_BATCH, **options
        )
        withheld[:] = (isinstance(result, OverruledResult) for result in results)
        return [result.text for result in results]

    masked = partial(ours, search=False, keep_overruled=True)
    ways: dict[str, Callable[[list[str], Any], list[str]]] = {
        "no grammar": lambda prompts, _: hosted.answer(prompts, None, _RECORD_TOKENS),
        "XGrammar, defaults": lambda prompts, kind: hosted.answer(
            prompts, hosted.compiler.compile_json_schema(kind), _RECORD_TOKENS
        ),
        "gramask, masks alone": partial(masked, require_all=False, instructions=False),
        "  with instructions only": partial(masked, require_all=False),
        "  with nullable fields required only": partial(
            masked, require_all=None, instructions=False
        ),
        "  with both, and no search": partial(masked, require_all=None),
        "gramask, defaults": partial(ours, require_all=None),
    }
    for name, way in _chosen(ways, only):
        marks: list[tuple[bool, bool]] = []  # whether the text states the field, and is it right
        whole, lost = [], []
        for group in _groups(items, lambda item: item.kind):
            withheld[:] = [False] * len(group)
            outputs = way([item.prompt(wording) for item in group], group[0].kind)
            for item, output, is_withheld in zip(group, outputs, withheld, strict=True):
                lost += [all(item.marks(output).values())] * is_withheld
                right = item.marks("" if is_withheld else output)
                marks += [(item.truth[field] is not None, right[field]) for field in right]
                whole.append(all(right.values()))
        yield {
            "extraction": name,
            "fields": _share([is_right for _, is_right in marks]),
            "stated fields": _share([is_right for is_stated, is_right in marks if is_stated]),
            "absent fields": _share([is_right for is_stated, is_right in marks if not is_stated]),
            "whole records": _share(whole),
            "right of the withheld": _share(lost),
        }


def label_rows(llm: gm.Model, items: Sequence[Text], wording: int, only: str) -> Rows:
    hosted = Hosted(llm)

    def theirs(group: list[Text], chat: bool, constrained: bool) -> list[str]:
        rule = f"root ::= {' | '.join(map(json.dumps, group[0].labels))}"
        compiled = hosted.compiler.compile_grammar(rule) if constrained else None
        prompts = [item.prompt(wording, chat) for item in group]
        return hosted.answer(prompts, compiled, _LABEL_TOKENS, chat)

    def generated(group: list[Text], chat: bool, **options: Any) -> list[str]:
        prompts = [item.prompt(wording, chat) for item in group]
        grammar = gm.choice(group[0].labels)
        results = llm.generate(prompts, grammar, chat=chat, batch_size=_BATCH, **options)
        return ["" if isinstance(each, OverruledResult) else each.value for each in results]

    def classified(group: list[Text], chat: bool, **options: Any) -> list[str]:
        inputs, template = [item.text for item in group], group[0].template(wording, chat)
        found = llm.classify(inputs, group[0].labels, prompt=template, chat=chat, **options)
        return [each.label for each in found]

    ways: dict[str, Callable[[list[Text], bool], list[str]]] = {
        "no grammar": partial(theirs, constrained=False),
        "XGrammar, defaults": partial(theirs, constrained=True),
        "gramask `generate`, masks alone": partial(
            generated, instructions=False, heal=False, search=False, keep_overruled=True
        ),
        "gramask `generate`, defaults": generated,
        "gramask `classify`, whole labels alone": partial(classified, cue="", calibrate=False),
        "  with the cue": partial(classified, calibrate=False),
        "gramask `classify`, defaults (cue and calibration)": classified,
    }
    for name, way in _chosen(ways, only):
        row = {"classification": name}
        for column, chat in (("chat prompt", True), ("prompt to continue", False)):
            marks = []
            for group in _groups(items, lambda item: item.aspect):
                marks += map(Text.is_right, group, way(group, chat))
            row[column] = _share(marks)
        yield row


def _chosen(ways: dict[str, Any], only: str) -> list[tuple[str, Any]]:
    return [(name, way) for name, way in ways.items() if only in name]


def _groups(items: Sequence[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    return [[item for item in items if key(item) == k] for k in dict.fromkeys(map(key, items))]


def _share(marks: Sequence[bool]) -> str:
    return f"{sum(marks)}/{len(marks)} ({sum(marks) / max(1, len(marks)):.0%})"


def answers(
    model: Annotated[str, typer.Option(help="A hub id or a folder.")] = (
        "HuggingFaceTB/SmolLM2-135M-Instruct"
    ),
    count: Annotated[int, typer.Option(min=1, help="Records, and labelled texts.")] = 100,
    seed: Annotated[int, typer.Option(help="Of the generated items.")] = 0,
    wording: Annotated[
        int, typer.Option(min=0, max=len(WORDINGS) - 1, help="Which user prompt.")
    ] = 0,
    only: Annotated[str, typer.Option(help="Only the rows whose name holds this.")] = "",
    fields: Annotated[bool, typer.Option(help="Measure extraction.")] = True,
    labels: Annotated[bool, typer.Option(help="Measure classification.")] = True,
) -> None:
    """Accuracy on generated records and labelled texts, all under one user prompt."""
    llm = gm.load(model)
    for is_wanted, measure, items in ((fields, field_rows, records), (labels, label_rows, texts)):
        if is_wanted:
            rows = []
            for row in measure(llm, items(count, seed), wording, only):
                typer.echo(" ".join(row.values()), err=True)  # a row takes a while
                rows.append(row)
            print(table(rows) if rows else "no such row", end="\n\n", flush=True)
