"""The fast path for plain schemas gives the masks that the algebra would."""

import gc
import os
import random

import pytest
from support import ENGINE, STOP, allowed

import gramask as gm
from gramask.schema.lower.fast_path import FastPathLowering

SEEDS = int(os.environ.get("GRAMASK_SCHEMA_SEEDS", "30"))
KEYS = ["a", "b", "ab", "é", 'q"']
LEAVES = [
    {},
    {"type": "integer"},
    {"type": "number", "minimum": 0.5},
    {"type": ["boolean", "null"]},
    {"type": "string", "nullable": True},
    {"type": "string", "minLength": 1, "maxLength": 3},
    {"type": "string", "pattern": "^a+$"},
    {"enum": KEYS},
    {"const": 2},
    {"type": "integer", "$id": "old", "$schema": "http://json-schema.org/draft-04/schema#"},
    {"oneOf": [{"type": ["integer", "null"]}, {"type": "number", "maximum": 1}]},
]
OPTIONS = {
    "for_generation": [False, True],
    "any_order": [None, False, True],
    "unique_keys": [True, False],
    "indent": [None, None, 1],
}


def plain_schema(rng, depth, may_recur=False):
    kind = rng.choice(["leaf", "array", "object", "object", "anyOf"]) if depth else "leaf"
    if kind == "leaf":
        return {"$ref": "#"} if may_recur and rng.random() < 0.1 else dict(rng.choice(LEAVES))
    if kind == "anyOf":
        return {"anyOf": [plain_schema(rng, depth - 1, may_recur) for _ in range(2)]}
    if kind == "array":
        optional = {"items": plain_schema(rng, depth - 1, True), "minItems": 1, "maxItems": 2}
        optional |= {"additionalItems": False, "uniqueItems": False}
    else:
        keys = rng.sample(KEYS, rng.randrange(4))
        optional = {
            "properties": {key: plain_schema(rng, depth - 1, True) for key in keys},
            "required": rng.sample(keys, rng.randint(0, len(keys))),
            "additionalProperties": rng.choice([False, True, plain_schema(rng, 0)]),
        }
    types = rng.choice([kind, kind, [kind, *rng.sample(["null", "integer", "array"], 2)], [kind]])
    schema = {"type": types, **optional}
    return {keyword: value for keyword, value in schema.items() if rng.random() < 0.75}


def compiled(schema, options):
    try:
        return gm.json_schema(schema, max_whitespace=1, **options)
    except gm.GrammarError as error:
        assert "nothing satisfies" in error.reason
        return None


@pytest.mark.parametrize("seed", range(SEEDS))
def test_both_give_the_same_masks(seed, monkeypatch):
    rng = random.Random(seed)
    for _ in range(10):
        schema = plain_schema(rng, rng.randint(1, 3))
        options = {name: rng.choice(values) for name, values in OPTIONS.items()}
        fast = compiled(schema, options)
        with monkeypatch.context() as patch:
            patch.setattr(FastPathLowering, "_plain", lambda *_: None)
            slow = compiled(schema, options)
        assert (fast is None) == (slow is None), (schema, options)
        for _ in range(3 if fast else 0):
            walk_together(rng, ENGINE.matcher(fast), ENGINE.matcher(slow), (schema, options))


@pytest.mark.parametrize(
    ("schema", "pointer"),
    [
        ({"type": "[('const', 1)]"}, "/type"),
        ({"type": ["array", "text"], "items": {}}, "/type"),
        ({"type": ["object", []], "properties": {}}, "/type"),
        ({"type": "array", "additionalItems": 1}, "/additionalItems"),
        ({"type": "array", "uniqueItems": 0}, "/uniqueItems"),
        ({"oneOf": [{"type": "null"}, {"minimum": "1"}]}, "/oneOf/1/minimum"),
    ],
)
def test_a_malformed_subschema_is_refused_whatever_is_remembered(schema, pointer):
    gm.json_schema({"const": 1})
    with pytest.raises(gm.GrammarError) as caught:
        gm.json_schema(schema)
    assert caught.value.pointer == pointer


@pytest.mark.parametrize(
    "branch", [{"required": ["b"]}, {"$ref": "#/$defs/b"}, {"allOf": [{"$ref": "#/$defs/b"}]}]
)
def test_a_key_that_a_branch_only_requires_may_come_late(branch):
    needs_b = {"required": ["b"], "properties": {"next": {"$ref": "#"}}}
    grammar = gm.json_schema({"anyOf": [{"type": "null"}, branch], "$defs": {"b": needs_b}})
    assert grammar.accepts('{"a":1,"next":{"a":1,"b":1},"b":1}')
    assert not grammar.accepts('{"a":1}')


def test_compiling_leaves_nothing_for_the_cycle_collector():
    schema = {"allOf": [{"properties": {"a": {"$ref": "#"}}}, {"type": "object"}]}
    gm.json_schema(schema)
    gc.collect(0)
    gm.json_schema(schema)
    assert gc.collect(0) == 0


def walk_together(rng, first, second, case):
    output = bytearray()
    while len(output) < 80:
        options = allowed(first)
        assert options == allowed(second), (*case, bytes(output))
        if options == [STOP]:
            return
        options = [byte for byte in options if byte != STOP]
        liked = [byte for byte in options if byte in b'ab"{}[],:1']
        output.append(rng.choice(liked if liked and rng.random() < 0.85 else options))
        assert first.accept(output[-1]) and second.accept(output[-1])
