import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("psutil", reason="the benchmarks need the bench extra")
pytest.importorskip("matplotlib", reason="the benchmarks need the bench extra")


def test_latency_counts_each_verdict_and_draws(tmp_path):
    cases = [
        ({"type": "array"}, True, [1, 2]),
        ({"type": "array"}, False, {}),
        ({"type": "nonsense"}, True, 1),
        ({"type": "integer"}, True, "mislabelled"),
        ({"type": "integer"}, False, 1),
    ]
    with lzma.open(tmp_path / "maskbench.jsonl.xz", "wt") as file:
        for schema, valid, data in cases:
            record = {"id": "case", "schema": schema, "tests": [{"valid": valid, "data": data}]}
            print(json.dumps(record), file=file)
    plot = tmp_path / "latency.png"
    options = ["--workloads", "schemas", "--engines", "gramask", "--plot", plot]
    command = [sys.executable, "-m", "benchmarks", "latency", tmp_path, *options]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    headings, _, cells = (
        [cell.strip() for cell in line.split("|")] for line in output.splitlines() if "|" in line
    )
    row = dict(zip(headings, cells, strict=True))
    verdicts = ("pass", "refused", "blocks valid", "allows invalid", "unfinished")
    assert [row[verdict] for verdict in verdicts] == ["2", "1", "1", "1", "0"]
    assert plot.read_bytes().startswith(b"\x89PNG")
