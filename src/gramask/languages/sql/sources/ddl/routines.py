"""CREATE FUNCTION, CREATE AGGREGATE and CREATE MACRO. What they take is not checked by type."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise

from gramask.languages.sql.database import MAX_ARGUMENTS, Column, FunctionKind, TableFunction
from gramask.languages.sql.sources.ddl import queries
from gramask.languages.sql.sources.ddl.schema import Schema
from gramask.languages.sql.sources.ddl.tokens import Tokens
from gramask.languages.sql.sources.overloads import ALL_FAMILIES, Overload, may_have_effects

_PROMISES = ("stable", "immutable", "deterministic", "no sql", "reads sql data")


def create(tokens: Tokens, schema: Schema, is_aggregate: bool) -> None:
    place, name = schema.placed(tokens.qualified_name())
    if tokens.peek().key != "(":  # it is loaded from a library
        return
    name = name if schema.dialect == "postgres" else name.lower()
    inputs, outputs = [], []
    for parameter in tokens.group():
        mode = parameter.peek().key
        if mode != "out" and mode != "*":
            inputs.append(parameter.copy())
        if parameter.take("out", "inout") and len(parameter) > 1:
            outputs.append(Column(parameter.name()))
    required = sum(len(each.copy().until("default", "=", ":")) == len(each) for each in inputs)
    variadic = ALL_FAMILIES if inputs and inputs[-1].peek().key == "variadic" else None
    kind: FunctionKind = "aggregate" if is_aggregate else "scalar"
    results: list[Column] | None = None
    if schema.dialect == "duckdb":
        if tokens.take("as table"):
            with suppress(queries.UnknownColumnsError):
                results = [c for c in queries.results(tokens.without_end(""), schema)[0] if c.name]
            if results:
                function = TableFunction(name, tuple(results), required, len(inputs))
                schema.table_functions[place, name] = function
            return
        kind = _kind_of_macro(tokens, schema)
    elif not is_aggregate:
        if tokens.take("returns trigger", "returns event_trigger", "returns void"):
            return
        results = _results(tokens, schema, outputs)
        if not _is_harmless(tokens):
            schema.warnings.append(may_have_effects(name, schema.dialect))
            return
    overload = Overload(name, kind, (ALL_FAMILIES,) * len(inputs), required, variadic)
    if len(inputs) <= MAX_ARGUMENTS:
        tokens.script.spend(len(inputs) ** 2)
        schema.functions.setdefault((place, name), []).append(overload)
    if results is not None:
        most = MAX_ARGUMENTS if variadic else len(inputs)
        columns = tuple(results or [Column(name)])
        schema.table_functions[place, name] = TableFunction(
            name, columns, required, most, is_named_by_alias=not results
        )


def drop(tokens: Tokens, schema: Schema) -> None:
    tokens.take("table")
    tokens.take("if exists")
    for item in tokens.split():
        place, name = schema.placed(item.qualified_name())
        key = place, name if schema.dialect == "postgres" else name.lower()
        count = len(item.group()) if item.peek().key == "(" else None
        overloads = schema.functions.get(key, [])
        tokens.script.spend(len(overloads))
        overloads[:] = [each for each in overloads if count not in (None, len(each.parameters))]
        if not overloads:
            schema.table_functions.pop(key, None)


def _results(tokens: Tokens, schema: Schema, outputs: list[Column]) -> list[Column] | None:
    """The columns of a function that returns a set, which are none for a set of plain values."""
    if tokens.take("returns table"):
        return [Column(item.name()) for item in tokens.group()]
    if not tokens.take("returns setof"):
        return None
    if tokens.take("record"):
        return outputs or None
    name = tokens.qualified_name()
    relation = schema.find(name)
    columns = relation.columns if relation else schema.composite_types.get(name[1], outputs)
    tokens.script.spend(len(columns))
    return [Column(column.name) for column in columns if column.name]


def _is_harmless(tokens: Tokens) -> bool:
    has_promised = False
    while tokens and tokens.peek().key not in ("begin", "return"):
        if tokens.take("modifies sql data"):
            return False
        if tokens.take(*_PROMISES):
            has_promised = True
        elif not tokens.take("not deterministic"):
            tokens.skip()
    return has_promised


def _kind_of_macro(body: Tokens, schema: Schema) -> FunctionKind:
    keys = [body.peek(ahead).key for ahead in range(len(body))]
    called = {key for key, after in pairwise(keys) if after == "("}
    body.script.spend(len(schema.empty.functions) // 8)
    has_aggregate = any(f.kind == "aggregate" and f.name in called for f in schema.empty.functions)
    return "group" if has_aggregate and "select" not in keys else "scalar"
