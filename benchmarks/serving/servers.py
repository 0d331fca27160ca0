"""Different real-world schemas through each real server: does every finished reply validate?

The schemas are the corpus's first that have a short valid and a short invalid instance. The model
is asked to repeat the invalid one, so a server that ignored the schema would fail. The judge is
`jsonschema`, and not gramask. The servers are installed and started as in `tests/serving`.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import jsonschema
import openai
import typer

from benchmarks.report import table
from benchmarks.workloads import records
from tests.serving.hosts import SERVERS, Server, isolate, running

_LONGEST_INSTANCE = 60
_BATCH = 25
_OUTCOMES = ("valid", "invalid", "cut off", "refused", "failed")


class _Case(NamedTuple):
    name: str
    schema: Any
    invalid: str


def servers(
    corpora: Annotated[Path, typer.Argument(help="A folder with maskbench.jsonl.xz.")],
    server: Annotated[list[str] | None, typer.Option(help="vllm or sglang; both if not.")] = None,
    count: int = 100,
    max_tokens: int = 64,
) -> None:
    """Sends different schemas through each real server, and validates every finished reply."""
    if not set(names := server or SERVERS).issubset(SERVERS):
        raise typer.BadParameter(f"the servers are {' and '.join(SERVERS)}")
    isolate(names)
    cases = list(islice(_cases(corpora), count))
    rows = []
    for name in names:
        with running(name, batch=_BATCH) as host, ThreadPoolExecutor(_BATCH) as pool:
            outcomes = Counter(pool.map(partial(_outcome, host, max_tokens), cases))
        rows.append({"server": name, "schemas": len(cases)} | {o: outcomes[o] for o in _OUTCOMES})
    print(table(rows))
    if any(row["invalid"] or row["failed"] for row in rows):
        raise typer.Exit(1)


def _cases(corpora: Path) -> Iterator[_Case]:
    seen = set()
    for record in records(corpora / "maskbench.jsonl.xz"):
        texts = ((test["valid"], json.dumps(test["data"])) for test in record["tests"])
        short = {valid: text for valid, text in texts if len(text) <= _LONGEST_INSTANCE}
        key = json.dumps(record["schema"], sort_keys=True)
        if len(short) == 2 and isinstance(record["schema"], dict) and key not in seen:
            seen.add(key)
            yield _Case(record["id"], record["schema"], short[False])


def _outcome(host: Server, max_tokens: int, case: _Case) -> str:
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": case.schema}}
    try:
        reply = host.chat(f"Repeat: {case.invalid}", response_format=form, max_tokens=max_tokens)
    except openai.APIStatusError as error:
        print(f"{host.name}, {case.name}: {error}")
        return "refused" if error.status_code == 400 else "failed"
    text, reason = reply.choices[0].message.content, reply.choices[0].finish_reason
    if reason == "length":
        return "cut off"
    try:
        jsonschema.validators.validator_for(case.schema)(case.schema).validate(json.loads(text))
    except (ValueError, jsonschema.ValidationError) as error:
        print(f"{host.name}, {case.name}: {text!r}: {str(error).splitlines()[0]}")
        return "invalid"
    return "valid"
