"""Markdown tables, and the figures in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

MISSING = "–"


def duration(nanoseconds: float) -> str:
    """Three significant digits, in the largest unit that fits."""
    units = (("s", 1e9), ("ms", 1e6), ("µs", 1e3))
    unit, scale = next((pair for pair in units if nanoseconds >= pair[1] * 0.9995), units[-1])
    value = nanoseconds / scale
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f} {unit}"


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """The keys are the headings. The first column is set left, and the others right."""
    headings = list(dict.fromkeys(key for row in rows for key in row))
    lines = [headings, *([str(row.get(key, MISSING)) for key in headings] for row in rows)]
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    padded = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
