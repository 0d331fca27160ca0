"""`gramask generate`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from gramask.cli.console import CUT_SHORT, say
from gramask.cli.constraint import Constraint, takes_constraint
from gramask.cli.files import plain_line_ends, read_text
from gramask.extras import require
from gramask.model import load
from gramask.model.local import DEFAULT_MAX_TOKENS

_SHORTFALLS = {
    "budget": "the output was closed early: it is valid, but may not be what the model meant",
    "length": "the output was cut off, and is incomplete",
}


@takes_constraint
def generate(
    constraint: Constraint,
    model: Annotated[str, typer.Option("--model", "-m", help="A hub id or a folder.")],
    prompt: Annotated[str | None, typer.Option("--prompt", "-p", help="What to ask.")] = None,
    prompt_file: Annotated[
        Path | None, typer.Option(help="Read the prompt from here; - for standard input.")
    ] = None,
    system: Annotated[str | None, typer.Option(help="A system message.")] = None,
    chat: Annotated[bool, typer.Option(help="Use the model's chat template, if any.")] = True,
    max_tokens: Annotated[
        int, typer.Option(min=1, help="The most tokens to write, the stop token included.")
    ] = DEFAULT_MAX_TOKENS,
    close: Annotated[bool, typer.Option(help="Steer the output to end within that.")] = True,
    temperature: Annotated[float, typer.Option(min=0, help="0 takes the likeliest token.")] = 0,
    top_p: Annotated[float, typer.Option(min=0, max=1, help="Nucleus sampling.")] = 1,
    seed: Annotated[int | None, typer.Option(help="Makes sampling repeatable.")] = None,
    device: Annotated[str | None, typer.Option(help="Such as cpu, cuda:1 or mps.")] = None,
) -> None:
    """Stream a local model's answer, kept within a constraint."""
    if (prompt is None) == (prompt_file is None):
        raise typer.BadParameter("give one of --prompt and --prompt-file")
    if system is not None and not chat:
        raise typer.BadParameter("--system needs the chat template, so leave out --no-chat")
    grammar = constraint.build()  # before the slow part
    question = plain_line_ends(read_text(prompt_file)).rstrip("\n") if prompt_file else prompt or ""
    if chat and (instructions := constraint.instructions()):
        system = instructions if system is None else f"{system}\n\n{instructions}"
    messages = [{"role": "system", "content": system or ""}, {"role": "user", "content": question}]
    if not sys.stderr.isatty():
        transformers = require("transformers", "running a model", "gramask[transformers]")
        transformers.logging.disable_progress_bar()
    llm = load(model, device=device)
    if constraint.saved_file is not None:
        llm.engine.load(constraint.saved_file)  # checks the vocabulary, and warms the masks
    result = llm.generate(
        question if system is None else messages,
        grammar,
        max_tokens=max_tokens,
        close=close,
        temperature=temperature,
        top_p=top_p,
        seed=seed,
        chat=chat,
        on_text=_write,
    )
    if not result.text.endswith("\n"):
        _write("\n")
    if result.finish_reason != "stop":
        say("warning", f"{_SHORTFALLS[result.finish_reason]}; raise --max-tokens")
        if constraint.tools is not None:
            say("note", "its tool calls are unsafe to run")
        raise typer.Exit(CUT_SHORT)


def _write(text: str) -> None:
    """As UTF-8 with these very line ends, whatever the platform's habits."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
