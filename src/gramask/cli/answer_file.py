"""The JSON Lines file of answers to a file of prompts."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from gramask._util.json_numbers import dump_unrounded, rounded
from gramask.cli.questions import Question, json_or_none
from gramask.errors import UsageError
from gramask.saved.files import replace_content


class JsonText(str):
    """A record's field that is already written as one line of JSON."""


class AnswerFile:
    """Writes each answer as it comes. A file is sorted at the end; a pipe is kept in order.

    Of two answers to one prompt the later holds, so the earlier is kept until that is written.
    """

    def __init__(self, path: Path | None, questions: list[Question], resume: bool) -> None:
        """Reads and checks what is there, and changes nothing yet."""
        self._path = path and path.expanduser()
        self._is_file = self._path is not None and (self._path.is_file() or not self._path.exists())
        self._questions = {question.line: question for question in questions}
        self._lines: dict[int, bytes] = {}
        self._written: list[int] = []  # the prompts' lines, in the order of the file
        self._unsent = list(reversed(self._questions))
        self._sink: BinaryIO = sys.stdout.buffer
        self.records: dict[int, Mapping[str, Any]] = {}  # by the prompt's line
        if self._path is not None and not self._path.parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {self._path.parent}")
        if self._path is not None and self._path.is_file() and self._path.stat().st_size:
            if not resume:
                raise UsageError(f"{path} exists; pass --resume to go on with it, or remove it")
            self._read(self._path)

    @contextmanager
    def opened(self) -> Iterator[None]:
        try:
            if self._is_file and self._path and self._path.exists():
                self._rewrite()  # without a line that was cut off
            if self._path is not None:
                self._sink = self._path.open("ab")
        except OSError as error:
            raise UsageError(f"cannot write {self._path}: {error.strerror}") from error
        try:
            yield
        finally:
            if not self._is_file:  # after an interruption, those that waited for an earlier one
                self._write(b"".join(self._lines.get(n, b"") for n in reversed(self._unsent)))
            if self._path is not None:
                self._sink.close()
            if self._is_file and self._written != sorted(self._lines):
                self._rewrite()

    def add(self, question: Question, answer: Mapping[str, Any]) -> None:
        record = {"line": question.line, "input": question.given, **answer}
        fields = ", ".join(f"{_json(key)}: {_json(value)}" for key, value in record.items())
        # Escapes carry what UTF-8 cannot, such as half of a surrogate pair in the input.
        data = f"{{{fields}}}\n".encode(errors="backslashreplace")
        self._lines[question.line], self.records[question.line] = data, record
        if self._is_file:
            self._written.append(question.line)
            self._write(data)
        while not self._is_file and self._unsent and self._unsent[-1] in self._lines:
            self._write(self._lines[self._unsent.pop()])

    def _write(self, data: bytes) -> None:
        try:
            self._sink.write(data)
            self._sink.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UsageError(
                f"cannot write {self._path or 'the answers'}: {error.strerror}"
            ) from error

    def _read(self, path: Path) -> None:
        try:
            lines = path.read_bytes().split(b"\n")
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from error
        for number, data in enumerate(lines, 1):
            match record := json_or_none(data):
                case {"line": int(line), "input": given, "finish_reason": str()} if (
                    line in self._questions and rounded(self._questions[line].given) == given
                ):
                    self._lines[line], self.records[line] = data.strip() + b"\n", record
                case None if number == len(lines) and b'{"line": '.startswith(data[:9]):
                    pass  # the run was killed while it wrote this one
                case _ if data.strip():
                    raise UsageError(
                        f"{path}: line {number} is no answer to one of these prompts; "
                        "resume with the same file of prompts, or write to another file"
                    )

    def _rewrite(self) -> None:
        assert self._path is not None
        self._written = sorted(self._lines)
        try:
            replace_content(self._path, b"".join(self._lines[line] for line in self._written))
        except OSError as error:
            raise UsageError(f"cannot write {self._path}: {error.strerror}") from error


def _json(value: Any) -> str:
    return value if isinstance(value, JsonText) else dump_unrounded(value, ensure_ascii=False)
