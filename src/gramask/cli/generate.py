"""`gramask generate`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gramask._util.optional import require
from gramask.cli.console import CUT_SHORT, say, with_flags
from gramask.cli.constraint import Constraint, takes_constraint
from gramask.cli.overwriting import Input, files_of, refuse_overwriting, refuse_standard_output
from gramask.cli.trace import is_trace, trace_page
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.io.files import read_source
from gramask.model import Model, Result, load
from gramask.model.local import DEFAULT_BATCH_SIZE, DEFAULT_MAX_TOKENS
from gramask.model.prompts import Prompt
from gramask.model.replies import ToolConstraint
from gramask.saved import Unsaved


def _many(help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Many prompts", **options)


@takes_constraint
def generate(
    constraint: Constraint,
    model: Annotated[str, typer.Option("--model", "-m", help="A hub id or a folder.")],
    prompt: Annotated[str | None, typer.Option("--prompt", "-p", help="What to ask.")] = None,
    prompt_file: Annotated[
        Path | None, typer.Option(help="Read the prompt from here; - for standard input.")
    ] = None,
    prompts: Annotated[Path | None, _many("Text, JSON Lines, a JSON array or CSV.")] = None,
    column: Annotated[
        str | None, _many("The column or key of the prompts, if not `prompt`.")
    ] = None,
    output: Annotated[Path | None, _many("Write the JSON Lines here.", "--output", "-o")] = None,
    resume: Annotated[bool, _many("Keep the answers that --output has.", "--resume")] = False,
    batch_size: Annotated[int, _many("Prompts at a time.", min=1)] = DEFAULT_BATCH_SIZE,
    system: Annotated[str | None, typer.Option(help="A system message.")] = None,
    chat: Annotated[bool, typer.Option(help="Use the model's chat template, if any.")] = True,
    instructions: Annotated[
        bool | None, typer.Option(help="List the fields or tools in the prompt; on with --chat.")
    ] = None,
    heal: Annotated[bool, typer.Option(help="Mend the tokens where the prompt ends.")] = True,
    max_tokens: Annotated[
        int, typer.Option(min=1, help="The most tokens to write, the stop token included.")
    ] = DEFAULT_MAX_TOKENS,
    close: Annotated[bool, typer.Option(help="Steer the output to end within that.")] = False,
    search: Annotated[bool, typer.Option(help="Go back where the model is overruled.")] = True,
    keep_overruled: Annotated[
        bool, typer.Option("--keep-overruled", help="Keep a value that the model ruled out.")
    ] = False,
    temperature: Annotated[float, typer.Option(min=0, help="0 takes the likeliest token.")] = 0,
    top_p: Annotated[float, typer.Option(min=0, max=1, help="Nucleus sampling.")] = 1,
    top_k: Annotated[int, typer.Option(min=0, help="Sample among so many; 0 for all.")] = 0,
    min_p: Annotated[float, typer.Option(min=0, max=1, help="A floor, as a share of the top.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Makes sampling repeatable.")] = None,
    device: Annotated[str | None, typer.Option(help="Such as cpu, cuda:1 or mps.")] = None,
    trace: Annotated[
        Path | None, typer.Option(help="Explain each token in this HTML page.")
    ] = None,
) -> None:
    """Stream a local model's answer, or answer a file of prompts, within a constraint."""
    if [prompt, prompt_file, prompts].count(None) != 2:
        raise typer.BadParameter("give one of --prompt, --prompt-file and --prompts")
    if system is not None and not chat:
        raise typer.BadParameter("--system needs the chat template, so leave out --no-chat")
    if prompts is None and output is not None:
        raise typer.BadParameter("--output goes with --prompts only")
    if prompts is None and column is not None:
        raise typer.BadParameter("--column goes with --prompts only")
    if resume and output is None:
        raise typer.BadParameter("--resume needs --output")
    if trace is not None and prompts is not None:
        raise typer.BadParameter("--trace follows one prompt, so leave out --prompts")
    inputs = [
        *files_of(constraint).items(),
        ("--prompts", prompts),
        ("--prompt-file", prompt_file),
        ("--model", Path(model)),
    ]
    if output is not None:  # it is added to only if it holds answers
        refuse_overwriting("--output", output, inputs, is_earlier_output=True)
    if trace is not None:
        _check_page(trace, inputs)
    # Before the slow part, though the format of tool calls may have to wait for the model.
    awaits_format = constraint.tools is not None and constraint.tool_format is None
    grammar = constraint.build(warn=not awaits_format)
    if isinstance(grammar.reader, Unsaved):  # saved from a Python type, so its value is its text
        grammar = replace(grammar, reader=None)
    options: dict[str, Any] = {
        "max_tokens": max_tokens,
        "close": close,
        "search": search,
        "keep_overruled": keep_overruled,
        "temperature": temperature,
        "top_p": top_p,
        "top_k": top_k,
        "min_p": min_p,
        "chat": chat,
        "instructions": instructions,
        "heal": heal,
    }
    llm = cache(lambda: _load(model, device, constraint))

    @cache
    def for_model(adapt: Callable[[Grammar], Grammar] = lambda g: g) -> Grammar | ToolConstraint:
        if constraint.tools is None:
            return adapt(grammar)
        form = constraint.tool_format or llm().chat_template.tool_format("--tool-format")
        make = partial(constraint.build, model=form)
        return ToolConstraint(lambda **end: adapt(make(warn=awaits_format and not end, **end)))

    if prompts is not None:
        from gramask.cli.answer_file import AnswerFile
        from gramask.cli.answering import answer_all
        from gramask.cli.questions import Question, read_questions
        from gramask.cli.resuming import BatchRun
        from gramask.cli.settings import settings_of
        from gramask.cli.values import keeping_digits

        def ask(questions: list[Question], on_result: Callable[[int, Result], None]) -> None:
            llm().generate(
                [_with_system(each.prompt, system) for each in questions],
                for_model(keeping_digits),
                seed=None if seed is None else [seed + each.line - 1 for each in questions],
                on_result=on_result,
                batch_size=batch_size,
                progress=False if output is None and sys.stdout.isatty() else None,
                **options,
            )

        questions = read_questions(prompts, column)
        settings = settings_of(
            constraint, model, system, {**options, "seed": seed, "column": column}
        )
        run = BatchRun(output, grammar, settings, max_tokens, close)
        return answer_all(questions, AnswerFile(output, questions, resume), run, ask)

    question = read_source(prompt_file).rstrip("\n") if prompt_file else prompt or ""
    asked = _with_system(question, system)
    result: Result = llm().generate(
        asked, for_model(), seed=seed, on_text=_write, trace=trace is not None, **options
    )
    if not result.text.endswith("\n"):
        _write("\n")
    if trace is not None:
        if isinstance(tools := for_model(), ToolConstraint):
            grammar = tools.after(result.prompt)
        _save_page(trace, trace_page(model, grammar, llm().engine.vocabulary, result))
    if result.finish_reason != "stop":
        if result.finish_reason == "length":
            say("error", str(result.error).replace("max_tokens", "--max-tokens"))
        elif result.finish_reason == "overruled":
            if keep_overruled:
                return say("warning", str(result.error))
            say("error", with_flags(str(result.error)))
        else:
            closed = "the output was closed early: it is valid, but may not be what the model meant"
            say("warning", f"{closed}; raise --max-tokens")
        if constraint.tools is not None:
            say("note", "its tool calls are unsafe to run")
        raise typer.Exit(CUT_SHORT)


def _load(model: str, device: str | None, constraint: Constraint) -> Model:
    if not sys.stderr.isatty():
        transformers = require("transformers", "running a model", "gramask[transformers]")
        transformers.logging.disable_progress_bar()
    llm = load(model, device=device)
    if constraint.saved_file is not None:
        llm.engine.load(constraint.saved_file)  # checks the vocabulary, and warms the masks
    return llm


def _with_system(prompt: Prompt, system: str | None) -> Prompt:
    """Messages that begin with a system message keep their own."""
    if system is None:
        return prompt
    messages: Sequence[Any] = (
        [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    )
    if messages[0]["role"] == "system":
        return messages
    return [{"role": "system", "content": system}, *messages]


def _check_page(path: Path, inputs: list[Input]) -> None:
    file = path.expanduser()
    if file.is_dir() or not file.parent.is_dir():
        raise UsageError(f"cannot write {path}: give a file in a folder that exists")
    refuse_overwriting("--trace", path, inputs, is_earlier_output=True)
    refuse_standard_output("--trace", path)
    if not file.is_file():
        return
    try:
        with file.open("rb") as stream:
            head = stream.read(1024)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if head and not is_trace(head):
        raise UsageError(f"--trace {path} exists and is no trace; remove it, or write to another")


def _save_page(path: Path, page: str) -> None:
    try:
        path.expanduser().write_text(page, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _write(text: str) -> None:
    """As UTF-8 with these very line ends, whatever the platform's habits."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
