"""Endless or finite streams of requests, drawn from a folder of corpora.

maskbench.jsonl.xz   {"id", "schema", "tests": [{"valid", "data"}]}; BFCL's ids begin "BFCL"
programs.jsonl.xz    {"id", "language": "cpp" | "java", "text"}
cpp.gbnf, java.lark  grammars that accept those programs
"""

from __future__ import annotations

import json
import lzma
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from typing import Any, Literal

Kind = Literal["json_schema", "structural_tag", "ebnf", "lark"]

_PROSE = (
    "The night ferry left Tromsø at 21:40, and the quiet deck was anything but. "
    "Nobody slept; we played cards until the coast came back into view. "
)


@dataclass(frozen=True)
class Request:
    """A constraint as a server receives it, with outputs that it must allow and must block."""

    name: str
    kind: Kind
    constraint: str
    valid: tuple[str, ...]
    invalid: tuple[str, ...]


@dataclass(frozen=True)
class Workload:
    summary: str
    default_count: int
    stream: Callable[[Path], Iterator[Request]]

    def requests(self, corpora: Path, limit: int | None = None) -> list[Request]:
        return list(islice(self.stream(corpora), limit or self.default_count))


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: Any
    arguments: Any  # of one valid call


def records(path: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(path) as lines:
        yield from map(json.loads, lines)


@cache
def bfcl_tools(corpora: Path) -> list[Tool]:
    """MaskBench writes a BFCL task as a choice of objects, each `{tool name: parameters}`."""
    tools: dict[str, Tool] = {}
    for record in records(corpora / "maskbench.jsonl.xz"):
        if not record["id"].startswith("BFCL"):
            continue
        branches = record["schema"].get("anyOf") or [record["schema"]]
        offered = {name: s for b in branches for name, s in b.get("properties", {}).items()}
        for call in (test["data"] for test in record["tests"] if test["valid"]):
            for name in sorted(offered.keys() & call.keys()):
                tools.setdefault(name, Tool(name, offered[name], call[name]))
    return list(tools.values())


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _schemas(corpora: Path) -> Iterator[Request]:
    for record in records(corpora / "maskbench.jsonl.xz"):
        valid = tuple(_json(test["data"]) for test in record["tests"] if test["valid"])
        invalid = tuple(_json(test["data"]) for test in record["tests"] if not test["valid"])
        yield Request(record["id"], "json_schema", _json(record["schema"]), valid, invalid)


def _bounded(corpora: Path) -> Iterator[Request]:
    rng = random.Random(0)
    for number in count():
        longest = rng.randint(150, 1200)
        keyword = {"type": "string", "maxLength": rng.randint(16, 4096)}
        properties = {
            "keywords": {"type": "array", "items": keyword, "maxItems": rng.randint(64, 65536)},
            "story": {"type": "string", "minLength": longest // 4, "maxLength": longest},
        }
        schema = {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
        keywords = rng.sample(_PROSE.split(), 12)
        story = _PROSE * (longest // len(_PROSE) + 1)
        at_bound = _json({"keywords": keywords, "story": story[:longest]})
        past_bound = _json({"keywords": keywords, "story": story[: longest + 1]})
        yield Request(f"bounded-{number}", "json_schema", _json(schema), (at_bound,), (past_bound,))


def _tools(size: int, corpora: Path) -> Iterator[Request]:
    pool, rng = bfcl_tools(corpora), random.Random(0)
    for number in count():
        tools = rng.sample(pool, size)
        tags = [
            {
                "type": "tag",
                "begin": f"<function={tool.name}>",
                "content": {"type": "json_schema", "json_schema": tool.parameters},
                "end": "</function>",
            }
            for tool in tools
        ]
        layout = {"type": "triggered_tags", "triggers": ["<function="], "tags": tags}
        first, second = (
            f"<function={tool.name}>{_json(tool.arguments)}</function>"
            for tool in rng.sample(tools, 2)
        )
        yield Request(
            f"tools-{number}",
            "structural_tag",
            _json({"type": "structural_tag", "format": layout}),
            (f"That takes two steps. First:\n{first}\nAnd then:\n{second}\nOne moment, please.",),
            (f"<function={tools[0].name}>[]</function>",),
        )


def _programs(language: str, kind: Kind, grammar: str, corpora: Path) -> Iterator[Request]:
    constraint = (corpora / grammar).read_text(encoding="utf-8")
    for record in records(corpora / "programs.jsonl.xz"):
        if record["language"] == language:
            unclosed = record["text"].rpartition("}")[0]
            yield Request(record["id"], kind, constraint, (record["text"],), (unclosed,))


WORKLOADS = {
    "schemas": Workload("a new real-world JSON Schema each", 1000, _schemas),
    "bounded": Workload("new, large length and item bounds each", 200, _bounded),
    "tools100": Workload("another 100 BFCL tools each", 100, partial(_tools, 100)),
    "tools500": Workload("another 500 BFCL tools each", 20, partial(_tools, 500)),
    "cpp": Workload("C++ programs, from cold", 158, partial(_programs, "cpp", "ebnf", "cpp.gbnf")),
    "java": Workload(
        "Java programs, from cold", 135, partial(_programs, "java", "lark", "java.lark")
    ),
}
