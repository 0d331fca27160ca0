"""A file of prompts: plain lines, JSON Lines, a JSON array or a table."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from gramask._util.json_numbers import rounded
from gramask._util.json_text import RepeatedKeyError, decode_json, json_fault
from gramask.cli.table import is_header, read_table
from gramask.errors import UsageError
from gramask.io.files import misread, name_of, read_source
from gramask.model.prompts import Prompt, is_prompt

_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv")
# A first line that opens a JSON value, as "[INST] Hello" does not.
_JSON_START = re.compile(r'\s*(\[\s*)*(\{\s*"[^"\n]*"\s*:|(?<=[\[\s])"[^\n]*"\s*[,\]])')


class Question(NamedTuple):
    line: int  # from 1; in a JSON array, the item's number
    prompt: Prompt
    given: Any  # the whole line, item or row, which goes into the answer as `input`


def read_questions(path: Path, column: str | None = None) -> list[Question]:
    """`column` names the table's column, or the objects' key, that holds the prompt."""
    text, suffix = read_source(path), path.suffix.lower()
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        questions = []
    elif suffix in _JSON or (suffix not in (".txt", *_TABLES) and _is_json(text, lines[0][1])):
        questions = _from_json(path, text, lines, column)
    elif suffix in _TABLES or column or (suffix != ".txt" and is_header(path, lines[0][1])):
        questions = [Question(*row) for row in read_table(path, text, column)]
    else:
        questions = [Question(number, line, line) for number, line in lines]
    if not questions:
        raise UsageError(f"{name_of(path)} holds no prompt")
    return questions


def json_or_none(line: str | bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_json(text: str, first_line: str) -> bool:
    if isinstance(json_or_none(first_line), dict | list):
        return True
    return text.lstrip()[0] in "[{" and bool(_JSON_START.match(text))


def _from_json(
    path: Path, text: str, lines: list[tuple[int, str]], column: str | None
) -> list[Question]:
    first_number, first = lines[0]
    is_open = json_or_none(first) is None and first.lstrip()[0] in "[{"
    has_lines = any(isinstance(json_or_none(line), dict | list) for _, line in lines[1:2])
    if len(lines) > 1 and (not is_open or (has_lines and first.lstrip()[0] == "{")):
        values = [(number, _load(path, text, number, line)) for number, line in lines]
        return [_question(path, "line", number, value, column) for number, value in values]
    whole = _load(path, text, 1, text)
    if isinstance(whole, list) and not _is_conversation(whole, column):
        return [_question(path, "item", at, item, column) for at, item in enumerate(whole, 1)]
    return [_question(path, "line", first_number, whole, column)]


def _is_conversation(items: list[Any], column: str | None) -> bool:
    """Objects that hold a prompt may have a `role` too, as data."""
    keys = {column} if column else {"prompt", "messages"}
    return is_prompt(items) and all(keys.isdisjoint(item) for item in items)


def _load(path: Path, text: str, number: int, part: str) -> Any:
    """The value of `part`, which begins at that line of `text`."""
    try:
        return decode_json(part, parse_float=Decimal)
    except json.JSONDecodeError as error:
        start = sum(len(line) + 1 for line in text.split("\n")[: number - 1])
        reason = (
            error.msg
            if isinstance(error, RepeatedKeyError)
            else (
                f"not JSON: {json_fault(error)}; give an array, one value on each line, or plain "
                "prompts in a .txt file"
            )
        )
        raise misread(path, text, start + error.pos, reason) from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        place = "" if part is text else f"line {number}: "
        reason = "a number is too large" if isinstance(error, ArithmeticError) else str(error)
        raise UsageError(f"{name_of(path)}: {place}{reason}") from None


def _question(path: Path, unit: str, number: int, given: Any, column: str | None) -> Question:
    prompt = given
    if isinstance(given, dict):
        prompt = given.get(column) if column else given.get("prompt", given.get("messages"))
    if not is_prompt(prompt):
        keys = (
            json.dumps(column) if column else '"prompt" or "messages"; --column names another key'
        )
        raise UsageError(
            f"{name_of(path)}: {unit} {number}: expected a string, a list of messages, or an "
            f"object with one of those under {keys}"
        )
    return Question(number, rounded(prompt), given)  # a chat template cannot write a Decimal
