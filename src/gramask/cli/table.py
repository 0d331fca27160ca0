"""Prompts in a column of a CSV or TSV file."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gramask.cli.console import say
from gramask.errors import UsageError
from gramask.io.files import name_of

_COLUMN = "prompt"
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_MAX_TITLE_ROWS = 20
_QUOTING = 'put a cell in quotes if it holds a separator or a line break, and write a quote as ""'


class _Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str


class _BrokenRow(csv.Error):
    pass


def begins_with_header(line: str, needs_two_columns: bool) -> bool:
    header = _find_header(line, _COLUMN)
    return header is not None and len(header.names) > needs_two_columns


def read_table(path: Path, text: str, column: str | None) -> list[tuple[int, str, dict[str, str]]]:
    """The first line, the prompt and the cells of each row below the header that is not blank."""
    column = column or _COLUMN
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    header = _find_header(text, column)
    if header is None:
        first = text.strip().partition("\n")[0]
        raise UsageError(
            f"{name_of(path)} has no column {column!r}; it begins with {first!r:.100}. Name the "
            "column of prompts with --column, or give plain prompts in a .txt file"
        )
    names = [name or f"column {number}" for number, name in enumerate(header.names, 1)]
    # Case counts only where it tells two columns apart.
    key = column if column in names else names[_folded(names).index(column.casefold())]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"{name_of(path)}: line {header.line}: two columns are named {twice!r}")
    if any(line.strip() for line in text.split("\n", header.line)[: header.line - 1]):
        say("note", f"{name_of(path)}: the header is line {header.line}; what is above is skipped")
    found = []
    try:
        for line, cells in _rows(text, header.delimiter, header.line):
            if _names(cells) == header.names:
                continue
            if len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
                count = f"the header has {len(names)} cells, and this row {len(cells)}"
                raise _BrokenRow(f"line {line}: {count}; {_QUOTING}")
            row = dict(zip(names, cells, strict=False))
            if not row[key].strip():
                raise _BrokenRow(f"line {line}: its {key!r} is empty; fill it, or remove the row")
            found.append((line, row[key], row))
    except _BrokenRow as error:
        raise UsageError(f"{name_of(path)}: {error}") from None
    return found


def _find_header(text: str, column: str) -> _Header | None:
    """The first row that names the column. Its delimiter is the one that sets the name apart."""
    headers = []
    for delimiter in _DELIMITERS:
        with suppress(_BrokenRow):
            for line, cells in islice(_rows(text, delimiter), _MAX_TITLE_ROWS + 1):
                if column.casefold() in _folded(_names(cells)):
                    # In a single column, any of the delimiters may stand unquoted.
                    own = delimiter if len(cells) > 1 else _NO_DELIMITER
                    headers.append(_Header(line, _names(cells), own))
                    break
    return min(headers, key=lambda header: (header.line, -len(header.names)), default=None)


def _rows(text: str, delimiter: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank from the line `first` on, with the line at which it begins."""
    lines = islice(io.StringIO(text), first - 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise _BrokenRow(f"line {line}: not CSV: {error}; {_QUOTING}") from None


def _names(cells: list[str]) -> list[str]:
    """Without the empty columns that a spreadsheet adds at the end."""
    names = [cell.strip() for cell in cells]
    while not names[-1]:
        names.pop()
    return names


def _folded(names: list[str]) -> list[str]:
    return [name.casefold() for name in names]
