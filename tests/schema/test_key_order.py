"""Where properties may stand, by default and with `any_order`."""

import json
from itertools import permutations

import pytest
from pydantic import create_model
from support import accepts, is_viable

import gramask as gm


def orders(grammar, keys):
    """The orders in which an object can have all these keys, each one letter."""
    every = ("".join(order) for order in permutations(keys))
    return {order for order in every if accepts(grammar, json.dumps(dict.fromkeys(order, 1)))}


def declaring(keys, **more):
    return {"type": "object", "properties": {key: {} for key in keys}, **more}


@pytest.mark.parametrize("wrap", [lambda s: s, lambda s: {"allOf": [s]}], ids=["plain", "algebra"])
@pytest.mark.parametrize("unique_keys", [True, False])
@pytest.mark.parametrize(
    ("any_order", "expected"),
    [
        (None, {"oabx", "aobx", "abox", "abxo"}),
        (False, {"aobx"}),
        (True, set(map("".join, permutations("aobx")))),
    ],
)
def test_required_optional_and_undeclared_keys(wrap, unique_keys, any_order, expected):
    schema = wrap(declaring("aob", required=["b", "a"]))
    grammar = gm.json_schema(schema, any_order=any_order, unique_keys=unique_keys)
    assert orders(grammar, "aobx") == expected
    assert not accepts(grammar, '{"a": 1, "o": 1, "b": 1, "o": 1}')


@pytest.mark.parametrize(
    "condition",
    [
        {"dependentRequired": {"a": ["b"]}},
        {"dependentSchemas": {"b": {"properties": {"a": {}}, "required": ["a"]}}},
        {"if": {"required": ["b"]}, "then": {"required": ["a"]}},
        {"if": {"not": {"required": ["b"]}}, "else": {"required": ["a"]}},
        {"allOf": [{"if": {"required": ["b"]}, "then": declaring("a", required=["a"])}]},
        {"oneOf": [{"required": ["a", "b"]}, {"required": ["c"]}]},
        {"anyOf": [declaring("ab", required=["a", "b"]), {"required": ["c"]}]},
    ],
)
def test_a_key_that_only_a_condition_requires_stands_anywhere(condition):
    assert len(orders(gm.json_schema(declaring("abc", **condition)), "abx")) == 6


def test_each_branch_keeps_the_order_of_its_own_required_keys():
    branches = [
        declaring(keys, required=list(keys), additionalProperties=False) for keys in ["ab", "cba"]
    ]
    grammar = gm.json_schema({"oneOf": branches})
    assert (orders(grammar, "ab"), orders(grammar, "abc")) == ({"ab"}, {"cba"})


def test_require_all_keeps_the_declared_order():
    assert orders(gm.json_schema(declaring("abc"), require_all=True), "abc") == {"abc"}


def test_nullable_fields_of_a_type_are_written_but_stand_anywhere():
    grammar = gm.json_schema(create_model("M", a=int, o=(int | None, None), b=int))
    assert orders(grammar, "aob") == {"oab", "aob", "abo"}
    assert orders(grammar, "ab") == set()


def test_min_properties_counts_extra_keys_among_optional_ones():
    grammar = gm.json_schema(declaring("ab", minProperties=9))
    assert grammar.warnings == ()
    assert accepts(grammar, json.dumps(dict.fromkeys("stubvwaxy", 1)))
    assert not accepts(grammar, json.dumps(dict.fromkeys("stubvwax", 1)))
    assert not is_viable(grammar, '{"s": 1, "b": 1, "s"')


def test_unique_items_see_through_the_order():
    item = {"properties": {"a": {"const": 1}, "o": {"const": 2}, "s": {"type": "string"}}}
    item |= {"type": "object", "required": ["a", "s"], "additionalProperties": False}
    grammar = gm.json_schema({"items": item, "uniqueItems": True})
    assert accepts(grammar, '[{"a":1,"s":"x","o":2},{"o":2,"a":1,"s":"y"},{"a":1,"s":"x"}]')
    assert not is_viable(grammar, '[{"a":1,"s":"x","o":2},{"o":2,"a":1,"s":"x"')
    assert not is_viable(grammar, '[{"o":2,"a":1,"s":"x"},{"a":1,"s":"x",')
