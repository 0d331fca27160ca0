"""Draws latency distributions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

# row title -> column title -> engine -> nanoseconds
Panels = Mapping[str, Mapping[str, Mapping[str, Sequence[int]]]]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_PERCENTILES = (0, 50, 90, 99, 99.9, 99.99)
_MAX_POINTS = 400


def draw(panels: Panels, engines: Sequence[str], path: Path) -> None:
    """Latency by percentile. Both axes are logarithmic, so that the tail is as wide as the body."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    columns = max(map(len, panels.values()))
    figure = Figure(figsize=(5.5 * columns, 3 * len(panels) + 0.4), layout="constrained")
    grid = figure.subplots(len(panels), columns, squeeze=False)
    legend = {}
    for row_of_axes, (row_title, row) in zip(grid, panels.items(), strict=True):
        for axes, (title, samples) in zip(row_of_axes, row.items(), strict=True):
            most = max(2, *map(len, samples.values()))
            for engine, times in samples.items():
                if times:
                    rarity = np.geomspace(1, len(times), _MAX_POINTS)
                    colour = _COLOURS[engines.index(engine) % len(_COLOURS)]
                    seconds = np.quantile(times, 1 - 1 / rarity) / 1e9
                    (legend[engine],) = axes.plot(rarity, seconds, color=colour)
            axes.set(title=f"{row_title}: {title}", xscale="log", yscale="log", xlabel="percentile")
            axes.set_xticks([100 / (100 - p) for p in _PERCENTILES], map(str, _PERCENTILES))
            axes.set_xlim(1, most)
            axes.xaxis.minorticks_off()
            axes.yaxis.set_major_formatter(EngFormatter("s"))
            low, high = np.log10(axes.get_ylim())
            axes.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))
            axes.tick_params(axis="y", which="minor", labelleft=False)
            axes.grid(alpha=0.3)
            axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        legend.values(), legend, loc="outside upper center", ncols=len(engines), frameon=False
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
