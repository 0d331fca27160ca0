"""How cost grows with the size of a constraint, and with the length of the output."""

import gc
import json
import time
from collections.abc import Callable
from typing import Annotated

import typer

import gramask as gm
from benchmarks.limits.cases import BYTES, INTEGER, STRING, array_of, object_of, tool
from benchmarks.limits.vocabulary import llama
from benchmarks.report import duration, table

# For a size: what makes the grammar, and an output.
Workload = tuple[Callable[[], gm.Grammar], str]

_LET = r"""
%gramask 1
%names /[a-z][a-z0-9_]*/
%reserved "let" "print"
root ::= (@defer("let " @declare(var) " = " term) ";\n" | "print " term ";\n")+
term ::= /[0-9]{1,9}/ | @ref(var)
"""


def _names(count):
    return [f"n{i * 7919 % 1_000_003}" for i in range(count)]


def _json(schema, value, **options) -> Workload:
    return lambda: gm.json_schema(schema, **options), json.dumps(value)


def _properties(count, are_required=True, **options):
    schema = object_of(**dict.fromkeys(_names(count), INTEGER))
    if not are_required:
        del schema["required"]
    return _json(
        schema, dict.fromkeys(_names(count)[:: 1 if are_required else count // 10], 1), **options
    )


def _branches(count):
    branches = [object_of(kind={"const": name}, x=INTEGER) for name in _names(count)]
    return _json({"oneOf": branches}, {"kind": "n0", "x": 1})


def _tools(count):
    offered = [tool({"enum": [name]}, name) for name in _names(count)]
    call = '<tool_call>\n{"name": "n0", "arguments": {"x": "n0"}}\n</tool_call>'
    return lambda: gm.tools(offered, "qwen_3", reasoning=False), call


def _seeded(count):
    seed = dict.fromkeys(_names(count), "var")
    return lambda: gm.scope.language(_LET).grammar(seed), "let x = n0;\nprint x;\n"


def _declared(count):
    text = "".join(f"let {name} = 1;\nprint {name};\n" for name in _names(count))
    return lambda: gm.scope.language(_LET).grammar(), text


def _tables(count):
    tables = {name: ["id", f"{name}_x"] for name in _names(count)}
    return lambda: gm.languages.sql.grammar(tables), "SELECT id FROM n0 WHERE n0_x > 1;"


def _records(count, **extra):
    records = [{"name": name, **extra} for name in _names(count)]
    return _json(array_of(object_of(name=STRING)), records)


def _unique(item, values):
    return _json({**array_of(item), "uniqueItems": True}, list(values))


WORKLOADS: dict[str, Callable[[int], Workload]] = {
    "required properties, all written": _properties,
    "optional properties, ten written": lambda n: _properties(n, False),
    "the same in any order": lambda n: _properties(n, False, any_order=True),
    "enum values": lambda n: _json({"enum": _names(n)}, "n0"),
    "oneOf branches": _branches,
    "tools": _tools,
    "names seeded in Γ": _seeded,
    "SQL tables": _tables,
    "output: records": _records,
    "output: records with extra keys": lambda n: _records(n, a=1, b="x"),
    "output: depth": lambda n: (lambda: gm.json_schema(True), "[ " * n + " ]" * n),
    "output: keys of one object": lambda n: _json(True, dict.fromkeys(_names(n), 1)),
    "output: unique strings": lambda n: _unique(STRING, _names(n)),
    "output: unique integers": lambda n: _unique(
        INTEGER, range(10_000, 10_000 + n)
    ),  # of one length
    "output: declarations": _declared,
}


def cost(vocabulary, encode, workload: Workload) -> int:
    """CPU nanoseconds to compile, and to mask and accept each token, as a new tenant."""
    make, output = workload
    tokens, mask = encode(output), gm.allocate_mask(1, vocabulary.size)
    tenant = gm.Engine(vocabulary).tenant()
    gc.collect()
    began = time.process_time_ns()
    with tenant:
        matcher = tenant.matcher(make())
        for token in tokens:
            matcher.fill_mask(mask)
            if not matcher.accept(token):
                raise AssertionError(f"the token {vocabulary.tokens[token]!r} was refused")
    return time.process_time_ns() - began


def scaling(
    only: Annotated[list[str] | None, typer.Option(help="Workloads that contain this.")] = None,
    size: Annotated[int, typer.Option(help="The least of three sizes, each ten times more.")] = 100,
    on_bytes: Annotated[bool, typer.Option(help="Use 256 bytes, not Llama 3's tokens.")] = False,
) -> None:
    """Time a whole cold request at three sizes."""
    vocabulary, encode = (BYTES, str.encode) if on_bytes else llama()
    rows = []
    for name, workload in WORKLOADS.items():
        if only and not any(part in name for part in only):
            continue
        cost(vocabulary, encode, workload(10))  # imports, and what a process builds once
        costs = {n: cost(vocabulary, encode, workload(n)) for n in (size, 10 * size, 100 * size)}
        times = {f"{n:,}": duration(spent) for n, spent in costs.items()}
        last = costs[100 * size] / costs[10 * size]
        rows.append({"workload": name, **times, "last step": f"{last:.1f}×"})
    print(table(rows))
