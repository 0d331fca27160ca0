"""White space, extra keys and other notations."""

import json

import pytest
from support import accepts, is_viable

import gramask as gm
from gramask import _core
from gramask.schema import Notation, json_notation, schema_node

VALUE = {"a": [1, {"b": [], "c": {}}], "d": [[None]]}
LAYOUTS = [
    {"separators": (",", ":")},
    {"separators": (", ", ": ")},
    {"indent": 0},
    {"indent": 2},
    {"indent": "\t", "separators": (",", " : ")},
]


@pytest.mark.parametrize("schema", [{}, {"properties": {"a": {"items": {"$ref": "#"}}}}])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fixed_layout_is_that_of_json_dumps(schema, layout):
    assert accepts(gm.json_schema(schema), json.dumps(VALUE, **layout))
    fixed = gm.json_schema(schema, **layout)
    assert [other for other in LAYOUTS if accepts(fixed, json.dumps(VALUE, **other))] == [layout]


def test_white_space_is_bounded():
    assert is_viable(gm.json_schema({}), "[" + "\n" * 100)
    assert not is_viable(gm.json_schema({}), "[" + "\n" * 101)
    assert not is_viable(gm.json_schema({}, max_whitespace=2), '{"a"   ')


@pytest.mark.parametrize(
    ("schema", "keys"),
    [
        ({"properties": {"a": {}}}, "a"),
        ({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}, "a b"),
        ({"properties": {"a": {}}, "patternProperties": {"^x": {}}}, "a x1"),
        ({"properties": {"a": {}}, "additionalProperties": True}, "a b x1"),
        ({"properties": {}, "allOf": [{"additionalProperties": {}}]}, "a b x1"),
        ({"type": "object"}, "a b x1"),
    ],
)
def test_without_extra_keys(schema, keys):
    grammar = gm.json_schema(schema, extra_keys=False)
    assert [key for key in ("a", "b", "x1") if accepts(grammar, f'{{"{key}": 1}}')] == keys.split()


def test_excluded_strings():
    node, _ = schema_node({}, notation=json_notation(excludes=("</x>",)))
    assert accepts(gm.Grammar(node), '{"</x": "x>"}')
    for text in ('["a</x>"]', r'"<\/x>"', '{"</x>": 1}'):
        assert not accepts(gm.Grammar(node), text)


class Lines(Notation):
    """A top-level object as `key=value` lines, with JSON values."""

    member_separator = item_separator = "\n"
    inner = json_notation()

    def string(self, text):
        return _core.NOTHING

    def member(self, key, value):
        return _core.sequence([key, "=", value])

    def new_member(self, keys, value):
        return _core.NOTHING

    def object(self, members, may_be_empty):
        return _core.repeat(members, int(not may_be_empty), 1)

    def array(self, items, may_be_empty):
        return _core.NOTHING


def test_another_notation():
    properties = {"n": {"type": "integer"}, "more": {"$ref": "#"}}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    node, warnings = schema_node(schema, notation=Lines())
    assert warnings == ()
    assert accepts(gm.Grammar(node), 'n=1\nmore={"n": 2}')
    assert not accepts(gm.Grammar(node), "n=1\nmore=n=2")
