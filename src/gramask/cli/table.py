"""Prompts in a column of a CSV or TSV file."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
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


def is_header(path: Path, line: str) -> bool:
    """For the first line of a file whose suffix says nothing. A sentence can look like a header."""
    header = _find_header(line, _COLUMN)
    if header is not None and len(header.names) > 1 and " " in line.strip():
        raise UsageError(
            f"{name_of(path)} begins with {line!r:.100}, which may be a header or a prompt; pass "
            f"--column {_COLUMN} for a table, or give plain prompts in a .txt file"
        )
    return header is not None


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
    is_tsv = header.delimiter == "\t" or (len(names) == 1 and path.suffix.lower() == ".tsv")
    found = []
    try:
        for line, cells in _body(text, header, is_tsv):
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
        above: list[list[str]] = []
        with suppress(_BrokenRow):
            for line, cells in islice(_rows(text, delimiter), _MAX_TITLE_ROWS + 1):
                if column.casefold() in _folded(_names(cells)):
                    # In a single column, any of the delimiters may stand unquoted.
                    own = delimiter if len(cells) > 1 else _NO_DELIMITER
                    if all(_is_title(row, cells) for row in above):
                        headers.append(_Header(line, _names(cells), own))
                    break
                above.append(cells)
    return min(headers, key=lambda header: (header.line, -len(header.names)), default=None)


def _is_title(row: list[str], header: list[str]) -> bool:
    """A row as wide as a later one is the real header, or data. Spreadsheets pad a title."""
    width = len(_names(row))
    return width < len(_names(header)) and (width == 1 or len(row) < len(header))


def _body(text: str, header: _Header, is_tsv: bool) -> Iterable[tuple[int, list[str]]]:
    """The rows from the header on. Some programs quote the cells of a TSV file, and some never."""
    if not is_tsv:
        return _rows(text, header.delimiter, header.line)
    lines = islice(enumerate(text.split("\n"), 1), header.line - 1, None)
    unquoted = {number: line.split(header.delimiter) for number, line in lines if line.strip()}
    whole = {number for number, cells in unquoted.items() if len(cells) >= len(header.names)}
    try:
        rows = list(_rows(text, header.delimiter, header.line))
    except _BrokenRow:
        if len(whole) < len(unquoted):
            raise
        return islice(unquoted.items(), 1, None)
    for first, cells in rows:
        last = first + "".join(cells).count("\n")
        if last > first and all(n in whole or n not in unquoted for n in range(first, last + 1)):
            raise _BrokenRow(
                f"lines {first} to {last} may be one row with a quoted line break, or a row each; "
                "give these prompts as CSV or JSON Lines"
            )
    return rows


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
