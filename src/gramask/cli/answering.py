"""`gramask generate` over a file of prompts."""

from __future__ import annotations

import json
import re
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from gramask.cli.answer_file import AnswerFile, JsonText
from gramask.cli.console import CUT_SHORT, FAILED, INTERRUPTED, say, with_flags
from gramask.cli.questions import Question
from gramask.cli.resuming import BatchRun
from gramask.cli.values import as_json
from gramask.model import Result
from gramask.model.prompts import PromptError
from gramask.model.result import WithheldResult

# Answers these questions, and hands each one's index and result to the function.
Ask = Callable[[list[Question], Callable[[int, Result], None]], object]


def answer_all(questions: list[Question], answers: AnswerFile, run: BatchRun, ask: Ask) -> None:
    """Answers those that have no answer yet. One that cannot be asked gets an error as its own."""
    done = run.kept(answers.records)
    pending: list[Question] = []

    def add(index: int, record: dict[str, Any]) -> None:
        answers.add(pending[index], run.stamped(record))
        done.add(pending[index].line)

    try:
        with _termination_as_interrupt(), answers.opened():
            while pending := [each for each in questions if each.line not in done]:
                try:
                    ask(pending, lambda index, result: add(index, _record(result, run)))
                except PromptError as error:
                    for index, reason in error.reasons.items():
                        say("error", f"line {pending[index].line}: {reason}")
                        add(index, {"finish_reason": "error", "error": reason})
    except KeyboardInterrupt:
        written = f"{len(done)} of {len(questions)} answers are written"
        say("note", f"interrupted; {written}, and with --output, --resume goes on from there")
        raise typer.Exit(INTERRUPTED) from None
    counts = Counter(record["finish_reason"] for record in answers.records.values())
    advice = "with --output, --resume and a higher --max-tokens ask those again"
    if cut := counts["length"]:
        say(
            "error",
            f"{cut} of {len(questions)} answers ran out of tokens, and have no value; {advice}",
        )
    if closed := counts["budget"]:
        say("warning", f"{closed} of {len(questions)} answers were closed early; {advice}")
    if overruled := counts["overruled"]:
        held = f"{overruled} of {len(questions)} answers hold a value that the model ruled out"
        if run.settings.get("keep_overruled"):
            say("warning", f"{held}; see their `error`")
            overruled = 0
        else:
            say("error", f"{held}, and have no `value`; see their `error`")
    if failed := counts["error"] + counts["invalid"]:
        say("error", f"{failed} of {len(questions)} prompts have no answer; see their `error`")
    if cut or closed or overruled or failed:
        raise typer.Exit(FAILED if failed else CUT_SHORT)


def _record(result: Result, run: BatchRun) -> dict[str, Any]:
    if isinstance(result, WithheldResult) or result.finish_reason in ("length", "invalid"):
        value = None
    elif run.grammar.reader is json.loads:
        # Through a float, a number would lose digits. No JSON string holds a raw line break.
        value = JsonText(re.sub(r"[\r\n][ \t\r\n]*", " ", result.text).strip())
    else:
        value = as_json(result.value)
    record = {
        "value": value,
        "text": result.text,
        "finish_reason": result.finish_reason,
        "least_probability": float(f"{result.least_probability:.4g}"),
    }
    return record if result.error is None else {**record, "error": with_flags(result.error)}


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
