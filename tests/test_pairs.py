"""Each kind of grammar works with each other kind, and through each way of carrying a grammar."""

import copy
import os
import pickle
import random
from functools import cache
from itertools import product

import pytest
from support import BYTES, STOP, allowed, sample

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "20")) // 10
LET = '%gramask 1\nroot ::= "let " @declare(var) " use " @ref(var) ";"\n'
TREE = 'start: ("a" _NL [_INDENT start _DEDENT])+\n_NL: /\\n */\n%declare _INDENT _DEDENT'
RECORD = {"properties": {"a": {"type": "integer"}, "b": {"enum": ["x"]}}, "type": "object"}
TOOL = {"name": "f", "parameters": RECORD}
CALL = '<tool_call>\n{"name": "f", "arguments": {"b": "x", "a": 1}}\n</tool_call>'

# Each kind's maker, a text that it accepts, and one that it refuses.
KINDS = {
    "regex": (lambda: gm.regex(r"[a-c]{2}\d"), "ab1", "ad1"),
    "choice": (lambda: gm.choice(["yes", "no"], ignore_case=True), "YES", "ye"),
    "ebnf": (lambda: gm.ebnf('root ::= "(" root? ")"'), "(())", "(()"),
    "lark": (lambda: gm.lark('start: lead "1"\nlead[lazy]: /[a<]*</'), "aa<1", "a<a<1"),
    "indented": (lambda: gm.lark(TREE), "a\n a\na\n", "a\n  a\n a\n"),
    "template": (lambda: gm.Template('root ::= "[" id "]"').bind(id=["a"]), "[a]", "[b]"),
    "closed object": (lambda: gm.json_schema(RECORD, for_generation=True), '{"a": 1}', '{"c": 1}'),
    "open object": (lambda: gm.json_schema(RECORD), '{"c": 1, "a": 1}', '{"c": 1, "c": 1}'),
    "unique items": (lambda: gm.json_schema(set[str]), '["a", "b"]', '["a", "a"]'),
    "tool": (
        lambda: gm.tools([TOOL], tool_choice="f", parallel_tool_calls=False, reasoning=False),
        CALL,
        CALL.replace('"x"', '"y"'),
    ),
    "language": (lambda: gm.scope.language(LET).grammar(), "let q use q;", "let q use r;"),
    "sql": (
        lambda: gm.languages.sql.grammar({"crew": ["age"]}),
        "SELECT age FROM crew;",
        "SELECT pay FROM crew;",
    ),
}
CALLS_PYTHON = {"indented", "language", "sql"}


@cache
def grammar_of(kind):
    return KINDS[kind][0]()


@pytest.mark.parametrize(("first", "second"), list(product(KINDS, repeat=2)))
def test_two_kinds_in_a_row_and_as_a_choice(first, second):
    (_, good, bad), (_, next_good, next_bad) = KINDS[first], KINDS[second]
    row = grammar_of(first) + "\0" + grammar_of(second)
    assert row.accepts(f"{good}\0{next_good}")
    assert not row.accepts(f"{bad}\0{next_good}")
    assert not row.accepts(f"{good}\0{next_bad}")
    either = "1" + grammar_of(first) | "2" + grammar_of(second)
    assert either.accepts("1" + good) and either.accepts("2" + next_good)
    assert not either.accepts("1" + bad) and not either.accepts("2" + next_bad)
    for seed in range(SEEDS):
        if text := sample(row, random.Random(f"{first} {second} {seed}"), max_bytes=150):
            head, _, tail = text.partition("\0")
            assert text.count("\0") > 1 or (
                grammar_of(first).accepts(head) and grammar_of(second).accepts(tail)
            )


def saved(grammar, folder):
    gm.Engine(BYTES).save(grammar, folder / "saved.gramask")
    engine = gm.Engine(BYTES)
    return engine.matcher(engine.load(folder / "saved.gramask"))


def prefetched(grammar, _):
    engine = gm.Engine(BYTES)
    engine.prefetch(grammar, classes=True).result()
    return engine.matcher(grammar)


def after_reasoning(grammar, _):
    matcher = gm.Engine(BYTES).matcher(gm.with_reasoning(grammar))
    assert all(map(matcher.accept, b"<think>[{</think>\n\n"))
    return matcher


# Each gives a matcher that must behave like a plain one.
WAYS = {
    "saved": saved,
    "pickled": lambda grammar, _: gm.Engine(BYTES).matcher(pickle.loads(pickle.dumps(grammar))),
    "prefetched": prefetched,
    "after reasoning": after_reasoning,
    "tenant": lambda grammar, _: gm.Engine(BYTES).tenant().matcher(grammar),
    "no cache": lambda grammar, _: gm.Engine(BYTES, cache_bytes=0).matcher(grammar),
    "ample budget": lambda grammar, _: gm.Engine(BYTES).matcher(grammar, max_tokens=100_000),
    "forked": lambda grammar, _: copy.copy(gm.Engine(BYTES, threads=2).matcher(grammar)),
}


@pytest.mark.parametrize(("kind", "way"), list(product(KINDS, WAYS)))
def test_each_kind_keeps_its_masks_each_way(kind, way, tmp_path):
    grammar, (_, good, _) = grammar_of(kind), KINDS[kind]
    if kind in CALLS_PYTHON and way in ("saved", "pickled"):
        with pytest.raises(gm.UsageError, match="scoped"):
            WAYS[way](grammar, tmp_path)
        return
    walks = (sample(grammar, random.Random(seed), max_bytes=60) for seed in range(SEEDS))
    plain, other = gm.Engine(BYTES).matcher(grammar), WAYS[way](grammar, tmp_path)
    for text in [good, *filter(None, walks)]:
        tokens = [*text.lstrip("\n").encode(), STOP]
        for at, token in enumerate(tokens):
            # Line breaks may follow the thinking, so the first mask can be wider.
            assert (at == 0 and way == "after reasoning") or allowed(other) == allowed(plain)
            assert plain.accept(token) and other.accept(token)
        plain.rollback(len(tokens))
        other.rollback(len(tokens))
