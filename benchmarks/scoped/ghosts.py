"""How often a small model writes a name that does not exist, with open identifiers and under Γ.

Decoding is greedy. Each answer is made to begin with a prefix, and is judged by code that shares
nothing with the grammars. No command is run. In "git-told", the prompt lists the names in the
repository.
"""

from __future__ import annotations

import inspect
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import torch
import typer

import gramask as gm
from benchmarks.report import table
from benchmarks.scoped import command_judges, command_lines, command_prompts, kernel_prompts


class Task(NamedTuple):
    prompts: Sequence[tuple[str, str]]  # a request, and how its answer begins
    fence: str
    grammar: Callable[[bool], gm.Grammar]  # of `open_names`
    judge: Callable[[str, bool], list[str]]  # of a text, and whether it is finished


def ghosts(
    language: Annotated[
        list[str] | None, typer.Option(help="git, git-told, ffmpeg, tilelang or p4; else all.")
    ] = None,
    model: Annotated[str, typer.Option()] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    count: Annotated[int, typer.Option(min=1, max=20, help="Prompts for each language.")] = 20,
    max_tokens: Annotated[int, typer.Option(min=1, help="After the prefix.")] = 60,
    output: Annotated[Path | None, typer.Option(help="Write the answers as JSON lines.")] = None,
) -> None:
    """The share of answers with a ghost, for each language other than SQL."""
    if unknown := set(language or ()) - set(_TASKS):
        raise typer.BadParameter(f"there is no language {unknown.pop()!r}")
    llm, rows, records = gm.load(model), [], []
    for name in language or _TASKS:
        task = _TASKS[name]()
        row: dict[str, object] = {"language": name, "prompts": count}
        for condition, written in zip(
            ("open", "Γ"), answers(llm, task, count, max_tokens), strict=True
        ):
            found = [task.judge(text, finished) for text, finished in written]
            row[f"with a ghost, {condition}"] = sum(map(bool, found))
            row[f"finished, {condition}"] = sum(finished for _, finished in written)
            records += [
                {"language": name, "names": condition, "text": text, "ghosts": names}
                for (text, _), names in zip(written, found, strict=True)
            ]
        rows.append(row)
        if output:
            output.write_text("".join(json.dumps(record) + "\n" for record in records))
    print(table(rows))


@torch.inference_mode()
def answers(llm: gm.Model, task: Task, count: int, limit: int) -> list[list[tuple[str, bool]]]:
    """Each text and whether it finished, with open names and under Γ. Both share the prompts."""
    vocabulary, tokenizer = llm.engine.vocabulary, llm.tokenizer
    # A final space belongs to the next token, so it is left to the model.
    prompts = [(request, prefix.rstrip(" ")) for request, prefix in task.prompts[:count]]
    texts = [
        tokenizer.apply_chat_template(
            [{"role": "user", "content": request}], tokenize=False, add_generation_prompt=True
        )
        + f"```{task.fence}\n{prefix}"
        for request, prefix in prompts
    ]
    grammars, matchers, written = [task.grammar(True), task.grammar(False)], [], []
    for _, prefix in prompts:
        for grammar in grammars:
            written.append(vocabulary.encode(prefix.encode()))
            matchers.append(llm.engine.matcher(grammar))
            if not all(map(matchers[-1].accept, written[-1])):
                raise AssertionError(f"the grammar refuses the prefix {prefix!r}")

    batch = tokenizer(
        texts, padding=True, padding_side="left", add_special_tokens=False, return_tensors="pt"
    ).to(llm.model.device)
    seen = batch.attention_mask
    step = llm.model(**batch, position_ids=(seen.cumsum(1) - 1).clamp(min=0), logits_to_keep=1)
    # Later versions of transformers have a new name for it.
    key = (
        "cache" if "cache" in inspect.signature(llm.model.forward).parameters else "past_key_values"
    )
    cache = step[key]
    cache.batch_repeat_interleave(2)
    seen, logits = seen.repeat_interleave(2, 0), step.logits[:, -1].repeat_interleave(2, 0)
    mask = gm.allocate_mask(len(matchers), vocabulary.size)
    for _ in range(limit):
        for row, matcher in enumerate(matchers):
            matcher.fill_mask(mask, row)
        gm.apply_mask(logits, mask)
        chosen = logits.argmax(-1, keepdim=True)
        for matcher, tokens, token in zip(matchers, written, chosen[:, 0].tolist(), strict=True):
            if not matcher.accept(token):
                raise AssertionError(f"a dead end after {vocabulary.decode(tokens)!r}")
            if not matcher.is_finished:
                tokens.append(token)
        if all(matcher.is_finished for matcher in matchers):
            break
        seen = torch.nn.functional.pad(seen, (0, 1), value=1)
        step = llm.model(
            chosen,
            attention_mask=seen,
            position_ids=seen.sum(1, keepdim=True) - 1,
            **{key: cache},
        )
        logits = step.logits[:, -1]
    results = [
        (vocabulary.decode(tokens).decode(errors="ignore"), matcher.is_finished)
        for tokens, matcher in zip(written, matchers, strict=True)
    ]
    return [results[0::2], results[1::2]]


def _whole_words(line: str, finished: bool) -> str:
    return line if finished else line.rpartition(" ")[0]


def _git(told: bool) -> Task:
    with tempfile.TemporaryDirectory() as folder:
        names = command_lines.make_repository(Path(folder))
        grammars = {each: gm.languages.git.grammar(folder, open_names=each) for each in (0, 1)}
    facts = (
        f"My repository has the branches {', '.join(command_lines.BRANCHES)}, the tags "
        f"{' and '.join(command_lines.TAGS)}, the remote origin, and the files "
        f"{' and '.join(command_lines.FILES)}. "
    )
    return Task(
        [
            (f"{facts * told}Write one git command to {task}.", "git")
            for task in command_prompts.GIT
        ],
        "bash",
        lambda open_names: grammars[open_names] + "\n",
        lambda *answer: command_judges.git_ghosts(_whole_words(*answer), names),
    )


def _ffmpeg() -> Task:
    return Task(
        [(f"Write one ffmpeg command to {task}.", "ffmpeg") for task in command_prompts.FFMPEG],
        "bash",
        lambda open_names: gm.languages.ffmpeg.grammar(open_names=open_names) + "\n",
        lambda *answer: command_judges.ffmpeg_ghosts(_whole_words(*answer)),
    )


def _tilelang() -> Task:
    from benchmarks.scoped.tilelang_judge import ghosts as judge

    grammar = gm.languages.tilelang.grammar
    return Task(kernel_prompts.TILELANG, "python", lambda each: grammar(open_names=each), judge)


def _p4() -> Task:
    from benchmarks.scoped import p4_judge

    def judge(text: str, finished: bool) -> list[str]:
        # Cut off before its brace, a state's heading would read as a use of the name "state".
        return p4_judge.ghosts(re.sub(r"\bstate\s+\w*\s*\Z", "", text), finished)

    grammar = gm.languages.p4.grammar
    return Task(kernel_prompts.P4, "p4", lambda each: grammar(open_names=each), judge)


_TASKS = {
    "git": partial(_git, False),
    "git-told": partial(_git, True),
    "ffmpeg": _ffmpeg,
    "tilelang": _tilelang,
    "p4": _p4,
}
